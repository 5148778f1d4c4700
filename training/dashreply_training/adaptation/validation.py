"""Measures ranking accuracy through the engine, exactly as `dashreply-train evaluate` does."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from dashreply import Engine
from dashreply.bundle.reader import Sections, parse_bundle
from dashreply_export.catalogue.entries import Entry
from dashreply_export.formats.writing import pack_bundle
from dashreply_training.evaluation.metrics import Row, score_replies
from dashreply_training.evaluation.runs import run_query


def measure_first_accuracy(entries: Sequence[Entry], folds: Iterable[tuple[Sections, Sequence[Row]]]) -> float:
    """Return the metric `first` over all `folds`. Each is the sections of a bundle, and the queries to run on it."""
    queries, results = list[Row](), list[Row]()
    for sections, fold_queries in folds:
        engine = Engine(parse_bundle(memoryview(pack_bundle(sections)), Path("in-memory.bundle")))
        queries += fold_queries
        results += [run_query(engine, query, 0) for query in fold_queries]
    templates = [{"text": entry.text, "group": entry.group, "family": entry.group} for entry in entries]
    return float(score_replies(templates, queries, results)["first"] or 0)
