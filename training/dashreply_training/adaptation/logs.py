"""Reads a recogniser's labelled logs, and the catalogue that their labels refer to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dashreply import Engine
from dashreply.bundle.reader import Sections
from dashreply.errors import InputError
from dashreply_export.bundling.exporting import fit_catalogue, open_catalogue
from dashreply_export.catalogue.entries import CatalogueFile
from dashreply_export.catalogue.migration import extract_catalogue
from dashreply_training.datasets.queries import NONE
from dashreply_training.evaluation.labelled_data import read_nbest_lists, resolve_groups
from dashreply_training.evaluation.metrics import Row
from dashreply_training.evaluation.runs import map_rows, run_query

_MIN_IN_SCOPE_QUERIES = 50


def load_grouped_catalogue(path: Path | None, models: Sections) -> CatalogueFile:
    """Return the catalogue at `path`, or that of `models`. Ungrouped rows get the groups that export would assign."""
    catalogue = open_catalogue(path) if path else extract_catalogue(models)
    if all(entry.group for entry in catalogue.entries):
        return catalogue
    grouped = extract_catalogue(fit_catalogue(catalogue, models))
    return replace(catalogue, entries=grouped.entries, near_duplicate_groups=grouped.near_duplicate_groups)


def read_logs(paths: Sequence[Path], catalogue: CatalogueFile) -> list[Row]:
    """Return the queries of `paths` that have a single `group`, with the top hypothesis, or "", as `heard`."""
    templates = [{"text": entry.text, "group": entry.group} for entry in catalogue.entries]
    engine, queries = Engine.load(), list[Row]()
    for path in paths:
        labelled = [query for query in resolve_groups(read_nbest_lists(path, templates), templates) if "group" in query]
        results = map_rows(path, labelled, partial(run_query, engine))
        queries += [{**query, "heard": result["heard"]} for query, result in zip(labelled, results)]
    if (count := sum(query["group"] != NONE for query in queries if query["heard"])) < _MIN_IN_SCOPE_QUERIES:
        raise InputError(
            f"{', '.join(map(str, paths))}: too little data; adaptation needs {_MIN_IN_SCOPE_QUERIES} N-best lists"
            f" labelled with a reply of the catalogue, and there are {count}"
        )
    return queries
