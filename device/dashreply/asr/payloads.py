"""Validating accessors for a payload, whose records may be mappings or a library's objects."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from numbers import Real
from typing import Any

from dashreply import limits
from dashreply.errors import InputError
from dashreply.io.files import parse_json

MAX_ITEMS = 10_000  # in any one list
_REQUIRED = object()


@contextmanager
def describe_format(recogniser: str, expected_shape: str) -> Iterator[None]:
    """Prefix any InputError with the `expected_shape` of `recogniser`'s output."""
    try:
        yield
    except InputError as error:
        raise InputError(f"expected {recogniser} output, {expected_shape}: {error}") from None


def decode_payload(payload: object) -> object:
    try:
        return payload.decode() if isinstance(payload, bytes | bytearray) else payload
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text") from None


def parse_payload(payload: object) -> Any:
    """Return `payload` parsed as JSON if it is text, and otherwise unchanged."""
    payload = decode_payload(payload)
    return parse_json(payload) if isinstance(payload, str) else payload


def has_field(record: object, name: str) -> bool:
    return name in record if isinstance(record, Mapping) else hasattr(record, name)


def require_field(record: object, name: str) -> None:
    if not has_field(record, name):
        raise InputError(f'there is no "{name}"')


def get_field(record: object, name: str, default: object = _REQUIRED) -> Any:
    """Return the key or attribute `name` of `record`, or `default` if it is absent or null."""
    if record is None or isinstance(record, str | bytes | Real | list):
        raise InputError(f'found {type(record).__name__} in place of an object with "{name}"')
    if default is _REQUIRED:
        require_field(record, name)
    value = record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)
    return default if value is None and default is not _REQUIRED else value


def get_text(record: object, name: str, default: object = _REQUIRED) -> str:
    return check_string(get_field(record, name, default), f'"{name}"')


def get_number(record: object, name: str) -> float | None:
    return check_number(get_field(record, name, None), f'"{name}"')


def get_items(record: object, name: str, default: object = _REQUIRED) -> list[Any]:
    return check_items(get_field(record, name, default), f'"{name}"')


def check_string(value: object, label: str) -> str:
    return limits.check_text(value, label, limits.MESSAGE_LENGTH)


def check_number(value: object, label: str) -> float | None:
    """Return `value` as a float, or None if it is null or not finite."""
    if isinstance(value, bool) or not isinstance(value, Real | None):
        raise InputError(f"{label} must be a number, not {type(value).__name__}")
    try:
        return float(value) if value is not None and math.isfinite(value) else None
    except OverflowError:  # an integer beyond the range of a float
        return None


def check_items(value: object, label: str = "the payload") -> list[Any]:
    """Return the iterable `value` as a list of at most MAX_ITEMS."""
    items = [*islice(check_iterable(value, label), MAX_ITEMS + 1)]
    if len(items) > MAX_ITEMS:
        raise InputError(f"{label} exceeds the limit of {MAX_ITEMS:,} items")
    return items


def check_iterable(value: object, label: str = "the payload") -> Iterable[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{label} is {type(value).__name__}, not a list")
    return value
