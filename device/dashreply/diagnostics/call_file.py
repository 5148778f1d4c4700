"""Reads the calls of `bench --input` and `verify --input`: JSON Lines, in the format of `suggest --input`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dashreply.errors import InputError
from dashreply.io import files
from dashreply.serving.methods import METHODS, select_arguments


class FileCall(NamedTuple):
    row: int
    method_name: str
    arguments: dict[str, Any]
    expected: Any  # None if the line has no `expected`


def read_calls(path: str) -> Iterator[FileCall]:
    """Yield each line's call. Without a `method` key, it is `rerank` if the line has `candidates`, else `suggest`."""
    for row, record in files.read_json_lines(path):
        with files.locate_errors(path, row):
            if not isinstance(record, dict):
                raise InputError(f"expected a JSON object, not {type(record).__name__}")
            method_name = record.get("method", "rerank" if "candidates" in record else "suggest")
            if not isinstance(method_name, str) or method_name not in METHODS:
                raise InputError(f"method must be one of {', '.join(METHODS)}")
        arguments = select_arguments(method_name, record)
        if "payload" in record and "hypotheses" not in record:
            arguments |= {"recogniser": record.get("recogniser"), "payload": record["payload"]}
        yield FileCall(row, method_name, arguments, record.get("expected"))
