"""The built-in slot types, and the validation of slot markers."""

import re
from collections.abc import Collection

from dashreply.errors import InputError
from dashreply.slots.code_type import CodeType
from dashreply.slots.day_type import DayType
from dashreply.slots.list_type import ListType
from dashreply.slots.name_types import NameType, PlaceType
from dashreply.slots.number_types import MoneyType, NumberType, TimeType
from dashreply.slots.slot_type import SlotType

_TYPES: tuple[SlotType, ...] = (NumberType(), TimeType(), DayType(), MoneyType(), CodeType(), NameType(), PlaceType())
BUILT_IN_TYPES = {slot_type.marker: slot_type for slot_type in _TYPES}

_MARKER_LIKE = re.compile(r"<\s*\w+\s*>|<[A-Za-z][\w -]{0,30}>")
_FOREIGN_PLACEHOLDER = re.compile(r"(?<![\d%])%(?:\d\$|\(\w+\))?(?:\.?\d+)?(?:l?[df]\b|s\b|@)|\{\s*\w*\s*}")


def get_slot_type(marker: str) -> SlotType:
    """Return the built-in type of `marker`, or else that of a custom slot."""
    return BUILT_IN_TYPES.get(marker) or ListType(marker)


def is_opaque(marker: str) -> bool:
    """Return whether `marker` stays a word that no model was trained on, as <day> and the custom slots do."""
    slot_type = BUILT_IN_TYPES.get(marker)
    return not slot_type or not (slot_type.is_numeric or slot_type.is_free_text)


def check_slot_names(text: str, custom_markers: Collection[str] = ()) -> None:
    """Raise InputError if `text` has a marker that is neither built in nor one of `custom_markers`."""
    for marker in _MARKER_LIKE.findall(text):
        if marker not in BUILT_IN_TYPES and marker not in custom_markers:
            *markers, last_marker = *BUILT_IN_TYPES, *custom_markers
            name = marker if re.fullmatch(r"<[a-z_]{1,18}>", marker) else "in <...>"  # other text may be private
            raise InputError(f"unknown slot {name}; the slots are {', '.join(markers)} and {last_marker}")


def check_host_template(text: str, custom_markers: Collection[str]) -> None:
    """Raise InputError if `text` has an unknown slot, or a format placeholder that would be sent unfilled."""
    check_slot_names(text, custom_markers)
    if ("%" in text or "{" in text) and (match := _FOREIGN_PLACEHOLDER.search(text)):
        form = "a printf placeholder such as %d" if match[0][0] == "%" else "a placeholder in braces such as {0}"
        raise InputError(f"a template has {form}; write a slot as <d>, <time>, <name> and so on")
