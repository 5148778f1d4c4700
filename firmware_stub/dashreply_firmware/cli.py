"""The `dashreply-drive` command."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from dashreply import InputError
from dashreply.io import files
from dashreply.io.command import Parser, run_command
from dashreply.io.formatting import format_json, format_text
from dashreply_firmware.events import SYNTAX, Event, Speech, parse_event
from dashreply_firmware.microphone import recognise_wav
from dashreply_firmware.transport import open_transport
from dashreply_firmware.voice_loop import run_voice_loop

DEMO_PATH = Path(__file__).parent / "data" / "demo.txt"
_LABEL_WIDTH = 8


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="dashreply-drive",
        description=f"Simulates a head unit: reads messages out, takes replies, and sends only on a yes.\n\n{SYNTAX}",
        example="dashreply-drive --text 'Sam: where r u?' --wav reply.wav yes.wav",
    )
    source = parser.add_argument_group("the drive (default: typed lines)").add_mutually_exclusive_group()
    source.add_argument("--script", "--input", default="-", metavar="FILE", help="an event on each line")
    source.add_argument("--demo", action="store_const", dest="script", const=DEMO_PATH, help="the built-in script")
    source.add_argument(
        "--wav", nargs="+", type=Path, metavar="FILE", help="a recording for each of the driver's turns"
    )
    parser.add_argument("--text", metavar="MESSAGE", help="an incoming message to start with")
    transport = parser.add_mutually_exclusive_group()
    transport.add_argument("--bundle", metavar="FILE", help="default: the built-in English bundle")
    transport.add_argument("--socket", metavar="PATH", help="use a running `dashreply serve`")
    parser.add_argument("--no-dictation", action="store_true", help="offer only catalogue replies")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each step")
    parser.set_defaults(job=_run_drive)
    return run_command(parser, arguments, extra="recogniser")


def _run_drive(options: Namespace) -> None:
    row = 0  # of the script's current line, to which any error refers

    def iter_events() -> Iterator[Event]:
        nonlocal row
        if options.text is not None:
            yield parse_event(f"> {' '.join(options.text.split())}", Path())
        if options.wav:
            yield from (Speech(recognise_wav(path)) for path in options.wav)
            return
        if options.script == "-" and sys.stdin.isatty():
            print(f"{SYNTAX}\nCtrl-D ends the drive.", file=sys.stderr)
        for line_number, line in enumerate(files.read_lines(options.script), 1):
            row = line_number
            if line.strip():
                yield parse_event(line, Path(options.script).parent)
            row = 0

    with open_transport(options.socket, options.bundle) as call:
        try:
            run_voice_loop(call, iter_events(), partial(_print_step, options.json), not options.no_dictation)
        except InputError:
            if not row:
                raise
            with files.locate_errors(options.script, row):
                raise


def _print_step(as_json: bool, kind: str, text: str, **details: str) -> None:
    print(
        format_json({"step": kind, "text": text, **details}) if as_json else _format_step(kind, text, details),
        flush=True,
    )


def _format_step(kind: str, text: str, details: dict[str, str]) -> str:
    if kind == "remark":
        return format_text({"text": f"\n# {text}"})
    participants = "".join(f"  ({name} {person})" for name, person in details.items() if person)
    lines = f"{text or '...'}{participants}".replace("\n", "\n" + " " * _LABEL_WIDTH)
    return format_text({"text": f"{kind:<{_LABEL_WIDTH}}{lines}"})
