"""The `simulate` subcommand: generates real recogniser output from text."""

from argparse import Namespace
from pathlib import Path
from random import Random

from dashreply import limits
from dashreply.io.command import Parser
from dashreply.io.files import locate_errors, read_lines
from dashreply.slots.registry import check_slot_names
from dashreply_training.commands import add_seed_option


def add_jobs(parser: Parser) -> None:
    command = parser.add_job(
        "simulate",
        _run_simulate,
        "speak texts into cabin noise and recognise them; run it again to resume",
        "dashreply-train simulate texts.txt --recogniser whisper --out heard.jsonl",
    )
    command.add_argument("texts", type=Path, metavar="TEXTS", help="one text per line; slots are filled in")
    command.add_argument(
        "--recogniser", choices=["pocketsphinx", "whisper"], default="pocketsphinx", help="default: %(default)s"
    )
    command.add_argument("--out", type=Path, required=True, metavar="FILE", help="N-best lists, as JSON Lines")
    add_seed_option(command)
    command.set_defaults(extra="simulation")


def _run_simulate(options: Namespace) -> None:
    from dashreply_training.datasets.slot_values import fill_template
    from dashreply_training.simulation import simulate_recognition

    rows = []
    for row, line in enumerate(read_lines(options.texts), 1):
        if text := line.strip():
            with locate_errors(options.texts, row):
                check_slot_names(limits.check_text(text, "a text"))
            transcript, slots = fill_template(text, Random(f"{options.seed} {text}"))
            rows.append({"text": text, "said": transcript, "slots": slots})
    added_count = simulate_recognition(rows, options.out, options.recogniser, seed=options.seed)
    print(f"{options.out}: {added_count:,} N-best lists added")
