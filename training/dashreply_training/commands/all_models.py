"""The `all` subcommand: fits the models of the built-in bundle."""

from argparse import Namespace
from pathlib import Path

from dashreply.io.command import Parser
from dashreply_export.formats.outputs import check_output_directory
from dashreply_training.commands import add_fitting_options


def add_jobs(parser: Parser) -> None:
    command = parser.add_job(
        "all",
        _fit_all_models,
        "fit every model, and sample the built-in catalogue",
        "dashreply-train all --data public --out models",
    )
    add_fitting_options(command)
    command.add_argument(
        "--data", type=Path, metavar="DIR", help="the public data; without it, the models that need it are not refitted"
    )
    command.add_argument("--cache", type=Path, metavar="DIR", help="caches the encoder's teacher between runs")
    command.set_defaults(extra="encoder")


def _fit_all_models(options: Namespace) -> None:
    from dashreply_training.datasets import public
    from dashreply_training.models.pipeline import Pipeline

    check_output_directory(options.out)
    if options.data:  # report a missing file before any model is replaced
        public.load_tatoeba_clusters(options.data)
        public.load_sentences(options.data)
    Pipeline(options.out, options.seed, overwrite=options.overwrite).fit_all(options.data, options.cache)
