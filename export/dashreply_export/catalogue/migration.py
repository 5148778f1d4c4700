"""Reads the catalogue stored in a bundle or a model directory, of this release or an earlier one.

It does not use the runtime's `Catalogue`, which requires every current table. A table that is added after 0.1.0 must
be optional here.
"""

from itertools import pairwise
from pathlib import Path

from dashreply.bundle.reader import MAGIC, Sections
from dashreply.bundle.tables import StringTable
from dashreply_export.catalogue.entries import CatalogueFile, Entry, NearDuplicates
from dashreply_export.catalogue.slot_lists import read_slot_lists


def is_bundle(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return path.suffix == ".bundle" or file.read(len(MAGIC)) == MAGIC


def extract_catalogue(sections: Sections) -> CatalogueFile:
    return CatalogueFile(read_entries(sections), read_near_duplicates(sections), slot_lists=read_slot_lists(sections))


def read_entries(sections: Sections) -> list[Entry]:
    """Return the templates stored in `sections`, each with its id, group, count and `heard_as` variants."""
    tables = sections.tables("catalogue")
    texts, ids, group_ids = (StringTable(tables, name) for name in ("texts", "ids", "group_ids"))
    template_indices, counts = tables["sent_as"].tolist(), tables["counts"].tolist()
    heard_as: dict[int, list[str]] = {index: [] for index in template_indices}
    for variant_index, template_index in enumerate(template_indices):
        if variant_index != template_index:
            heard_as[template_index].append(texts[variant_index])
    return [
        Entry(texts[index], group_ids[group_index], ids[index], counts[index], tuple(heard_as[index]))
        for group_index, (start, end) in enumerate(pairwise(tables["starts"].tolist()))
        for index in range(start, end)
        if index in heard_as
    ]


def read_near_duplicates(sections: Sections) -> NearDuplicates:
    tables = sections.tables("catalogue")
    group_ids = StringTable(tables, "group_ids")
    return {
        group_ids[group_index]: [group_ids[index] for index in indices if index >= 0]
        for group_index, indices in enumerate(tables["twins"].tolist())
    }
