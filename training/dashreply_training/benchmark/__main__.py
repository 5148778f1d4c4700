"""The entry point of `python -m dashreply_training.benchmark`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from dashreply.errors import InputError
from dashreply.io.command import Parser, run_command

# Each part is a module of this package that defines `run_benchmark`.
PARTS = ("offers", "accuracy", "slots", "paraphrases", "refining", "speed", "dialogue", "memory", "scale", "ablation")
_MIN_CALLS = 20


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="python -m dashreply_training.benchmark",
        description="Measures the built-in models against their peers, and prints Markdown tables.",
        example="python -m dashreply_training.benchmark accuracy speed --data public",
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--data", type=Path, metavar="DIR", help="the test sets (default: the corpus's test part)")
    parser.add_argument(
        "--size", type=int, metavar="N", help="templates in the large catalogue; `scale` uses ten times as many"
    )
    parser.add_argument(
        "--calls", type=int, default=20_000, metavar="N", help="maximum calls per measurement (default: 20000)"
    )
    parser.add_argument(
        "--cache", type=Path, default=Path("build/benchmark"), metavar="DIR", help="the cache of exported bundles"
    )
    parser.set_defaults(job=_run_parts)
    return run_command(parser, arguments, extra="bench")


def _run_parts(options: Namespace) -> None:
    if unknown_parts := [part for part in options.parts if part not in PARTS]:
        raise InputError(f"there is no part named {unknown_parts[0]}; the parts are {', '.join(PARTS)}")
    if options.calls < _MIN_CALLS or (options.size is not None and options.size < 1):
        raise InputError(f"--calls must be at least {_MIN_CALLS}, and --size at least 1")
    from threadpoolctl import threadpool_limits

    from dashreply_training.benchmark.context import Context
    from dashreply_training.benchmark.data import CorpusData, DirectoryData

    data = DirectoryData(options.data) if options.data else CorpusData()
    context = Context(data, options.size or data.default_size, options.calls, options.cache)
    modules = [import_module(f"{__package__}.{part}") for part in options.parts or PARTS]
    print(context.format_heading(), flush=True)
    verdicts = []
    with threadpool_limits(1):
        for table in (table for module in modules for table in module.run_benchmark(context)):
            print(f"\n{table.format_markdown()}", flush=True)
            verdicts += table.verdicts
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets are met.")


if __name__ == "__main__":
    sys.exit(main())
