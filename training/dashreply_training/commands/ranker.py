"""The `ranker` subcommand: fits the reranker and its calibration on the corpus, or adapts them to a user's logs."""

from argparse import Namespace
from pathlib import Path

from dashreply.errors import InputError
from dashreply.io.command import Parser
from dashreply_export.formats.outputs import check_output_directory
from dashreply_training.commands import NBEST_HELP, add_fitting_options


def add_jobs(parser: Parser) -> None:
    command = parser.add_job(
        "ranker",
        _fit_ranker,
        "adapt the reranker and its calibration to your recogniser's logs, or refit them from the corpus",
        "dashreply-train ranker --nbest logs.jsonl --templates replies.tsv --out models",
    )
    add_fitting_options(command)
    command.add_argument("--nbest", type=Path, nargs="+", action="extend", metavar="FILE", help=NBEST_HELP)
    command.add_argument(
        "--templates", type=Path, metavar="FILE", help="the catalogue of those labels (default: the built-in one)"
    )
    command.add_argument(
        "--teach",
        type=Path,
        metavar="FILE",
        help="also write the catalogue here, with usage added to `count` and frequent variants to `heard_as`",
    )


def _fit_ranker(options: Namespace) -> None:

    check_output_directory(options.out)
    if options.nbest:
        from dashreply_training.adaptation.job import adapt_to_logs

        print(
            adapt_to_logs(
                options.nbest,
                options.templates,
                options.out,
                options.teach,
                seed=options.seed,
                overwrite=options.overwrite,
            )
        )
    elif options.templates or options.teach:
        raise InputError("--templates and --teach need labelled N-best lists; give them with --nbest")
    else:
        from dashreply_training.models.pipeline import Pipeline

        Pipeline(options.out, options.seed, overwrite=options.overwrite).fit_ranking()
