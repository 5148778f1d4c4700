"""Preserves near-duplicate groups, by group id, from one export to the next.

Near duplicates are too uncertain to merge and too similar to read out together. Only automatic grouping finds them,
so they would otherwise be lost once every row has an explicit group.
"""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import StringTable, hash_text, pack_tables
from dashreply_export.catalogue.entries import Entry, NearDuplicates, index_by_group
from dashreply_export.catalogue.grouping import MAX_NEAR_DUPLICATES


class CloseTo(NamedTuple):
    """The `close_to` and `close_to_checksum` cells of a row."""

    groups: tuple[str, ...]
    checksum: str


def compute_group_checksums(entries: Iterable[Entry]) -> dict[str, str]:
    """Return, by group id, a checksum that changes when the group gains, loses or rewords a template."""
    return {
        group: f"c{hash_text(json.dumps(sorted(entry.text for entry in members))):08x}"  # a letter keeps it a text cell
        for group, members in index_by_group(entries).items()
    }


def drop_stale_links(entries: Iterable[Entry], links: Mapping[str, set[CloseTo]]) -> NearDuplicates:
    """Return the near duplicates that still hold, given the distinct `close_to` values of each group's rows.

    A link was found between two groups as they were, so an edit to either one voids it. In an unedited group every
    row has the same value, any checksum matches, and the linked groups list it in return, unless their list is full.
    """
    checksums = compute_group_checksums(entries)
    unedited = {
        group: close_to.groups
        for group, (close_to, *other_values) in links.items()
        if group in checksums and not other_values and close_to.checksum in ("", checksums[group])
    }

    def is_reciprocal(group: str, other: str) -> bool:
        return other in unedited and (group in unedited[other] or len(unedited[other]) >= MAX_NEAR_DUPLICATES)

    return {group: [other for other in others if is_reciprocal(group, other)] for group, others in unedited.items()}


def add_near_duplicates(sections: Sections, near_duplicates: NearDuplicates) -> Sections:
    """Return `sections` with `near_duplicates` added to the stored ones. Unknown group ids are ignored."""
    if not any(near_duplicates.values()):
        return sections
    tables = sections.tables("catalogue")
    group_ids = StringTable(tables, "group_ids")
    index_by_id = {group_ids[index]: index for index in range(len(group_ids))}
    matrix = np.full((len(group_ids), MAX_NEAR_DUPLICATES), -1, np.int32)
    for index, stored in enumerate(tables["twins"].tolist()):
        listed = [index_by_id.get(group_id, -1) for group_id in near_duplicates.get(group_ids[index], ())]
        others = [other for other in dict.fromkeys(listed + stored) if other not in (-1, index)][:MAX_NEAR_DUPLICATES]
        matrix[index, : len(others)] = others
    return sections.with_sections({"catalogue.msgpack": pack_tables(tables | {"twins": matrix})})
