"""The adaptation job: from labelled logs to a model directory and, optionally, an extended catalogue."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from dashreply_export.bundling.exporting import fit_catalogue
from dashreply_export.catalogue.catalogue_file import write_catalogue
from dashreply_export.formats.outputs import check_outputs
from dashreply_export.formats.table_file import check_table_name
from dashreply_export.formats.writing import read_models, write_models
from dashreply_training.adaptation.fitting import Adaptation, adapt_weights
from dashreply_training.adaptation.logs import load_grouped_catalogue, read_logs
from dashreply_training.adaptation.teaching import teach_catalogue
from dashreply_training.adaptation.validation import measure_first_accuracy
from dashreply_training.models.directory import check_models_replaceable


def adapt_to_logs(
    log_paths: Sequence[Path],
    catalogue_path: Path | None,
    output_directory: Path,
    taught_path: Path | None,
    *,
    seed: int,
    overwrite: bool,
) -> str:
    """Write the adapted models and, if `taught_path` is given, the extended catalogue. Return the summary.

    Adaptation always starts from the built-in models, so that a second run gives the same bytes.
    """
    if taught_path:
        check_table_name(taught_path)
    for log_path in log_paths:
        outputs = {"--out": output_directory / "ranker.onnx", "--teach": taught_path}
        check_outputs(outputs, {"--templates": catalogue_path, "--nbest": log_path})
    models = read_models()
    with threadpool_limits(1):  # a fixed summation order makes the output reproducible
        catalogue = load_grouped_catalogue(catalogue_path, models)
        queries = read_logs(log_paths, catalogue)
        adaptation = adapt_weights(models, catalogue, queries, taught_path is not None, seed)
        initial_accuracy = measure_first_accuracy(catalogue.entries, [(fit_catalogue(catalogue, models), queries)])
    check_models_replaceable(output_directory, adaptation.sections, overwrite=overwrite)
    lines = [*_format_summary(adaptation, len(queries), initial_accuracy, output_directory)]
    if taught_path:
        entries = teach_catalogue(catalogue.entries, queries)
        write_catalogue(taught_path, replace(catalogue, entries=entries), overwrite=overwrite)
        added_count = sum(len(new.heard_as) - len(old.heard_as) for new, old in zip(entries, catalogue.entries))
        lines.append(
            f'{taught_path}: {added_count:,} variants added to "heard_as"; review them, then export it with --templates'
        )
    write_models(output_directory, adaptation.sections)
    return "\n".join(lines)


def _format_summary(
    adaptation: Adaptation, query_count: int, initial_accuracy: float, output_directory: Path
) -> Iterator[str]:
    """The final metrics are those of the weights that are written, which are the current ones unless they improved."""
    final = adaptation.after if adaptation.improved else adaptation.before
    yield (
        f"{query_count:,} lists, cross-validated: right reply first {initial_accuracy}% -> {final.first}%,"
        f" log loss {adaptation.before.losses.mean():.3f} -> {final.losses.mean():.3f}"
    )
    if adaptation.improved:
        yield f"{output_directory}: the adapted reranker and calibration; use them with dashreply-export --models"
    else:
        yield f"{output_directory}: no clear gain, so it has the built-in reranker and calibration; try more lists"
