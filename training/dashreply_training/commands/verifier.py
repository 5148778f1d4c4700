"""`verifier`: the pair verifier, and the regressions that use its score."""

from argparse import Namespace
from pathlib import Path

from dashreply.io.command import Parser, bounded_integer
from dashreply_training.commands import add_fitting_options


def add_jobs(parser: Parser) -> None:
    command = parser.add_job(
        "verifier",
        _fit_verifier,
        "train the pair verifier further on the corpus, and refit the regressions that use it",
        "dashreply-train verifier --out models",
    )
    add_fitting_options(command)
    command.add_argument("--data", type=Path, metavar="DIR", help="the public data; WordNet must be installed too")
    command.add_argument("--from-scratch", action="store_true", help="start a new model, with a new vocabulary")
    command.add_argument(
        "--teacher", metavar="MODEL", help="an entailment cross-encoder that labels the pairs; slow without a GPU"
    )
    command.add_argument(
        "--pairs",
        type=bounded_integer(1_000, 10_000_000),
        default=450_000,
        help="the pairs to draw from the corpus; edits add as many again (default: %(default)s)",
    )
    command.add_argument("--epochs", type=bounded_integer(1, 100), default=2, help="default: %(default)s")
    command.set_defaults(extra="encoder")


def _fit_verifier(options: Namespace) -> None:
    from dashreply_export.formats.outputs import check_output_directory
    from dashreply_training.models.pipeline import Pipeline
    from dashreply_training.models.verifier.recipe import Recipe

    check_output_directory(options.out)
    recipe = Recipe(options.pairs, options.epochs, options.from_scratch, options.data, options.teacher)
    Pipeline(options.out, options.seed, overwrite=options.overwrite).fit_verifier(recipe)
