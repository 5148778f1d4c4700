"""Runs a bundle, and optionally a baseline bundle, on each labelled file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dashreply import Engine
from dashreply.bundle.reader import read_bundle
from dashreply_export.catalogue.migration import read_entries
from dashreply_training.evaluation.labelled_data import read_messages, read_nbest_lists, read_pairs
from dashreply_training.evaluation.metrics import Row
from dashreply_training.evaluation.reference import apply_reference_groups, read_reference_groups
from dashreply_training.evaluation.runs import Run, run_messages, run_nbest_lists, run_pairs


class FileEvaluation(NamedTuple):
    path: Path
    kind: str
    run: Run
    baseline: Run | None = None


def evaluate_files(
    bundle_path: str | None,
    baseline_path: Path | None,
    paths_by_kind: Mapping[str, Sequence[Path]],
    reference_path: Path | None,
    min_confidence: float | None,
) -> tuple[list[FileEvaluation], list[str]]:
    """Return an evaluation of each file, and warnings. `paths_by_kind` has the keys "lists", "pairs" and "messages".

    All files are validated before any is run.
    """
    bundles = [read_bundle(bundle_path), *map(read_bundle, filter(None, [baseline_path]))]
    reference = read_reference_groups(reference_path) if reference_path else []
    catalogues = [
        apply_reference_groups(((entry.text, entry.group) for entry in read_entries(bundle.sections)), reference)
        for bundle in bundles
    ]
    all_templates = [template for catalogue in catalogues for template in catalogue]
    nbest_files = [(path, read_nbest_lists(path, all_templates)) for path in paths_by_kind["lists"]]
    pair_files = [(path, read_pairs(path)) for path in paths_by_kind["pairs"]]
    message_files = [(path, read_messages(path)) for path in paths_by_kind["messages"]]

    engines, evaluations = [*map(Engine, bundles)], []
    for path, rows in nbest_files:
        runs = (
            run_nbest_lists(engine, path, rows, templates, min_confidence)
            for engine, templates in zip(engines, catalogues)
        )
        evaluations.append(FileEvaluation(path, "lists", *runs))
    for kind, files, run_file in (("pairs", pair_files, run_pairs), ("messages", message_files, run_messages)):
        for path, rows in files:
            evaluations.append(FileEvaluation(path, kind, *(run_file(engine, path, rows) for engine in engines)))
    return evaluations, _check_coverage(catalogues[0], reference, reference_path) if reference_path else []


def _check_coverage(templates: list[Row], reference: list[Row], reference_path: Path) -> list[str]:
    """Warn of `templates` outside every reference group: no label that names a reference group can match them."""
    reference_groups = {row["group"] for row in reference}
    count = sum(template["group"] not in reference_groups for template in templates)
    return (
        [f"{reference_path}: lacks {count:,} of the bundle's templates, which keep their own groups"] if count else []
    )
