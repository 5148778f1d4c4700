"""The subcommands of `dashreply-train`. Each imports its libraries lazily, so that a missing extra can be reported."""

from pathlib import Path

from dashreply.io.command import Parser, bounded_integer
from dashreply_export.formats.outputs import add_overwrite_option

NBEST_HELP = (
    "JSON Lines, each with `hypotheses` and the expected `group` or `template`;"
    " or a table with the columns `said` and `group`"
)
_MAX_SEED = 2**32 - 1  # scikit-learn's limit


def add_fitting_options(command: Parser) -> None:
    command.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model directory to write to")
    add_seed_option(command)
    add_overwrite_option(command)


def add_seed_option(command: Parser) -> None:
    command.add_argument(
        "--seed",
        type=bounded_integer(0, _MAX_SEED),
        default=0,
        help="the same inputs and seed give the same output (default: 0)",
    )
