"""Compares a catalogue with a baseline, by template id."""

from typing import NamedTuple

from dashreply_export.catalogue.entries import Entry


class Change(NamedTuple):
    entry: Entry  # the current version, or the baseline's if it was removed
    old: Entry | None
    new: Entry | None


def compare_entries(baseline: list[Entry], current: list[Entry]) -> dict[str, list[Change]]:
    """Return the templates that were added, removed, reworded and regrouped. One may be in both of the last two."""
    old_entries, new_ids = {entry.id: entry for entry in baseline}, {entry.id for entry in current}
    kept = [(old_entries[entry.id], entry) for entry in current if entry.id in old_entries]
    return {
        "added": [Change(entry, None, entry) for entry in current if entry.id not in old_entries],
        "removed": [Change(entry, entry, None) for entry in baseline if entry.id not in new_ids],
        "reworded": [Change(new, old, new) for old, new in kept if old.text != new.text],
        "regrouped": [Change(new, old, new) for old, new in kept if old.group != new.group],
    }
