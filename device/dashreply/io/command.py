"""The framework of all four commands: help with an example, and errors as one line with exit status 2."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from dashreply.errors import DashreplyError
from dashreply.io.formatting import sanitise_lines

Job = Callable[[argparse.Namespace], int | None]  # runs a subcommand, and returns its exit status (None is 0)


class _VersionAction(argparse.Action):
    """Looks the version up only on request, since importlib.metadata is slow to import."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> NoReturn:
        from importlib.metadata import version

        print(parser.prog, version("dashreply"))
        parser.exit()


class Parser(argparse.ArgumentParser):
    def __init__(self, *, example: str, **options: Any) -> None:
        formatter = partial(argparse.RawDescriptionHelpFormatter, width=100)
        super().__init__(epilog=f"example:\n  {example}", formatter_class=formatter, **options)
        self._subcommands: Any = None

    def add_job(self, name: str, job: Job, summary: str, example: str) -> Parser:
        """Add the subcommand `name`, which runs `job`, and return its parser."""
        self._subcommands = self._subcommands or self.add_subparsers(required=True, metavar="COMMAND")
        parser: Parser = self._subcommands.add_parser(name, help=summary, description=summary, example=example)
        parser.set_defaults(job=job)
        return parser

    def add_bundle_option(self) -> None:
        self.add_argument("--bundle", metavar="FILE", help="default: the built-in English bundle")

    def add_version_option(self) -> None:
        self.add_argument("--version", action=_VersionAction, nargs=0, help="print the release and exit")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help\n")


def bounded_integer(minimum: int, maximum: int) -> Callable[[str], int]:
    """Return an argparse `type` that accepts an integer from `minimum` to `maximum`."""

    def parse_integer(text: str) -> int:
        if not (text.isdecimal() and minimum <= int(text) <= maximum):
            raise argparse.ArgumentTypeError(f"must be an integer from {minimum} to {maximum:,}")
        return int(text)

    return parse_integer


def run_command(parser: Parser, arguments: Sequence[str] | None, extra: str = "") -> int:
    """Run the job that `arguments` select, and return the exit status. A failed import suggests installing `extra`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a head unit has no locale
    parser.add_version_option()
    options = parser.parse_args(arguments)
    try:
        status = options.job(options)
        sys.stdout.flush()
    except DashreplyError as error:
        return _report_error(parser, str(error))
    except ModuleNotFoundError as error:
        extra = getattr(options, "extra", extra)
        return _report_error(parser, f"{error.name} is not installed; from a checkout, run: pip install '.[{extra}]'")
    except MemoryError:
        return _report_error(parser, "out of memory")
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # otherwise the flush at exit fails again
        if isinstance(error, BrokenPipeError):
            return 141
        return _report_error(parser, f"{error.filename or 'output'}: {error.strerror}")
    return status or 0


def _report_error(parser: Parser, message: str) -> int:
    print(f"{parser.prog}: {sanitise_lines(message)}", file=sys.stderr)
    return 2
