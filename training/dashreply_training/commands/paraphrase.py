"""The `paraphrase` subcommand: fits the detector's models on the corpus, and optionally on a user's pairs."""

from argparse import Namespace
from pathlib import Path

from dashreply.io.command import Parser
from dashreply_export.formats.outputs import check_output_directory
from dashreply_training.commands import add_fitting_options

_PLOT_NAME = "paraphrase-errors.png"


def add_jobs(parser: Parser) -> None:
    command = parser.add_job(
        "paraphrase",
        _fit_paraphrase_models,
        "fit the paraphrase models, and compare them as the paper does",
        "dashreply-train paraphrase --pairs labelled.tsv --out models",
    )
    add_fitting_options(command)
    source = command.add_mutually_exclusive_group()
    source.add_argument("--pairs", type=Path, metavar="FILE", help="also learn from a table of a, b and label (1 or 0)")
    source.add_argument("--templates", type=Path, metavar="FILE", help="also learn from a catalogue of text and group")
    command.add_argument("--no-report", action="store_true", help=f"skip the paper's tables and DIR/{_PLOT_NAME}")


def _fit_paraphrase_models(options: Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from dashreply_export.formats.writing import read_models
    from dashreply_training.models.directory import save_models
    from dashreply_training.models.paraphrase import experiments, fitting, pairs, report, user_data

    output_directory, seed, user_pairs = options.out, options.seed, None
    check_output_directory(output_directory)
    if options.pairs:
        user_pairs = user_data.read_labelled_pairs(options.pairs)
    elif options.templates:
        user_pairs = user_data.read_catalogue_pairs(options.templates, seed)
    models = read_models(output_directory if any(output_directory.glob("*.msgpack")) else None)
    with threadpool_limits(1):  # a fixed summation order makes the output reproducible
        splits = (
            user_data.add_user_pairs(pairs.build_corpus_splits(seed), user_pairs, seed)
            if user_pairs
            else pairs.build_corpus_splits(seed)
        )
        sections = fitting.fit_on_splits(splits, models)
        save_models(output_directory, sections, overwrite=options.overwrite)
        print(f"{output_directory}: {', '.join(sections)}", flush=True)
        if not options.no_report:
            results = experiments.run_experiments(splits, models.with_sections(sections))
            report.plot_curves(results, output_directory / _PLOT_NAME)
            print(f"\n{report.format_tables(results)}\nDetection error curves: {output_directory / _PLOT_NAME}")
