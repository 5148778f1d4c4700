"""The `dashreply-train` command."""

from collections.abc import Sequence

from dashreply.io.command import Parser, run_command
from dashreply_training.commands import all_models, evaluate, mine, paraphrase, ranker, refiner, simulate, verifier


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="dashreply-train",
        description="Fits models, mines logs and evaluates bundles.",
        example="dashreply-train paraphrase --out models",
    )
    for module in (mine, evaluate, ranker, refiner, paraphrase, verifier, simulate, all_models):
        module.add_jobs(parser)
    return run_command(parser, arguments, extra="workstation")
