"""The data model of a catalogue on the workstation."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dashreply.slots.value_lists import SlotLists
from dashreply_export.formats.problems import Problem

type NearDuplicates = Mapping[str, Sequence[str]]  # by group id, the groups that may have the same meaning


class Entry(NamedTuple):
    """A row of a catalogue."""

    text: str
    group: str = ""
    id: str = ""
    frequency: float = 0  # the `count` column
    heard_as: tuple[str, ...] = ()


@dataclass(frozen=True)
class CatalogueFile:
    """A catalogue as loaded from a table or extracted from a bundle."""

    entries: list[Entry]
    near_duplicate_groups: NearDuplicates = field(default_factory=dict)
    unapproved_rows: list[dict[str, str]] = field(default_factory=list)  # cells by column
    warnings: list[Problem] = field(default_factory=list)
    row_numbers: Mapping[str, int] = field(default_factory=dict)  # by template; empty for a bundle
    slot_lists: SlotLists = field(default_factory=dict)

    def get_rows(self, *texts: str) -> tuple[int, ...]:
        return tuple(self.row_numbers[text] for text in texts if text in self.row_numbers)


def get_entry_id(entry: Entry) -> str:
    """Return the entry's explicit id, or else a hash of its text, which does not depend on other rows."""
    return entry.id or hashlib.sha256(entry.text.encode()).hexdigest()[:12]


def index_by_group(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Return the `entries` of each group, in order. Entries with no group are omitted."""
    members: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.group:
            members.setdefault(entry.group, []).append(entry)
    return members
