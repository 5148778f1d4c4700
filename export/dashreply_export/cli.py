"""The `dashreply-export` command. It imports lazily, so that a plain install gets an error that names the extra."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from dashreply.io.command import Parser, run_command
from dashreply_export.formats.outputs import add_overwrite_option

_DESCRIPTION = """\
Turns a catalogue of replies into a bundle for the head unit.

A catalogue is a text file with a reply on each line, or an xlsx, CSV or TSV table with a "text"
column and, optionally, group, id, count, approved and heard_as. A reply may hold the slots
<d> (a number), <time>, <day>, <money>, <code>, <name> and <place>, and any that --slots defines."""
_EXAMPLE = "dashreply-export --templates replies.xlsx --out replies.bundle --report review.html --grouped grouped.xlsx"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="dashreply-export", description=_DESCRIPTION, example=_EXAMPLE)
    for option, metavar, help_text in [
        ("--templates", "FILE", "the catalogue, or a bundle to migrate (default: the built-in catalogue)"),
        (
            "--slots",
            "FILE",
            'custom slots: a table with the columns slot, value and heard_as (default: a "slots" sheet)',
        ),
        ("--out", "BUNDLE", "the bundle to write"),
        ("--models", "DIR", "a directory from dashreply-train; any model that it lacks is the built-in one"),
        ("--report", "FILE.html", "also write a page that shows what the car will do with each reply"),
        ("--grouped", "TABLE", "also write the catalogue with every id and group, to correct and export again"),
        ("--baseline", "BUNDLE", "list the ids added, removed, reworded and regrouped since this bundle"),
    ]:
        parser.add_argument(option, type=Path, metavar=metavar, help=help_text, required=option == "--out")
    parser.add_argument("--json", action="store_true", help="print the counts, warnings and changes as JSON")
    parser.add_argument("--strict", action="store_true", help="on any warning, write nothing and exit with status 2")
    add_overwrite_option(parser)
    parser.set_defaults(job=_run_export)
    return run_command(parser, arguments, extra="workstation")


def _run_export(options: Namespace) -> None:
    from dashreply_export.job import run_export

    run_export(options)
