"""The `mine` subcommand: extracts a catalogue from a log of messages."""

from argparse import Namespace
from pathlib import Path

from dashreply import limits
from dashreply.errors import InputError
from dashreply.io.command import Parser
from dashreply_export.formats.outputs import add_overwrite_option, check_outputs
from dashreply_training.mining import MIN_SENDERS

_DEFAULT_MAX_TEMPLATES = 20_000


def add_jobs(parser: Parser) -> None:
    command = parser.add_job(
        "mine",
        _run_mine,
        "find the common replies in a log of messages, and write them as a catalogue to review",
        "dashreply-train mine messages.csv --out replies.xlsx",
    )
    add_argument = command.add_argument
    add_argument(
        "log", type=Path, metavar="LOG", help='a message a line, or a table with "text" and, if known, "sender"'
    )
    add_argument("--out", type=Path, required=True, metavar="CATALOGUE", help="an .xlsx, .csv or .tsv file")
    add_argument("--known", type=Path, metavar="CATALOGUE", help="leave out its rows, approved or not")
    add_argument(
        "--min-senders",
        type=int,
        default=MIN_SENDERS,
        metavar="N",
        help="senders that a template needs, or occurrences if the log names none (default and minimum: %(default)s)",
    )
    add_argument(
        "--max-templates",
        type=int,
        default=_DEFAULT_MAX_TEMPLATES,
        metavar="N",
        help="keep the most frequent (default: %(default)s)",
    )
    add_argument("--jobs", type=int, metavar="N", help="cores to use (default: all)")
    add_argument(
        "--bundle", type=Path, metavar="BUNDLE", help="refine and group with its models (default: the built-in one)"
    )
    add_overwrite_option(command)


def _run_mine(options: Namespace) -> None:
    from joblib import cpu_count

    from dashreply_export.formats.table_file import check_table_name, write_table
    from dashreply_training.mining.catalogue import CatalogueRow
    from dashreply_training.mining.known import KnownCatalogue
    from dashreply_training.mining.miner import MiningOptions, mine_log
    from dashreply_training.mining.summary import format_summary

    _check_options(options)
    check_table_name(options.out)
    worker_count = min(options.jobs or cpu_count(), cpu_count())
    mining_options = MiningOptions(options.min_senders, options.max_templates, worker_count, options.bundle)
    result = mine_log(options.log, KnownCatalogue(options.known), mining_options)
    write_table(options.out, CatalogueRow._fields, result.rows, overwrite=options.overwrite)
    print(*format_summary(result, mining_options, options.out), sep="\n")


def _check_options(options: Namespace) -> None:

    if options.min_senders < MIN_SENDERS:
        raise InputError(f"--min-senders must be at least {MIN_SENDERS}, to keep individual senders' text out")
    if not 1 <= options.max_templates <= limits.TEMPLATES:
        raise InputError(f"--max-templates must be from 1 to {limits.TEMPLATES:,}")
    if options.jobs is not None and options.jobs < 1:
        raise InputError("--jobs must be at least 1")
    check_outputs({"--out": options.out}, {"LOG": options.log, "--known": options.known})
