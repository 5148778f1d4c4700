"""The `evaluate` subcommand: scores a bundle on labelled data, alone or against a baseline bundle."""

import json
import math
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from dashreply import limits
from dashreply.errors import InputError
from dashreply.io.command import Parser
from dashreply_export.formats.outputs import check_outputs
from dashreply_training.commands import NBEST_HELP

_DATA_OPTIONS = {
    "--nbest": NBEST_HELP,
    "--pairs": "a table with the columns `a`, `b` and `label` (1 for the same meaning, else 0)",
    "--messages": "a table with the columns `raw` and `clean`",
}


def add_jobs(parser: Parser) -> None:
    command = parser.add_job(
        "evaluate",
        _run_evaluate,
        "score a bundle on labelled data, or compare it with the last release",
        "dashreply-train evaluate --bundle new.bundle --baseline old.bundle --nbest logs.jsonl --plot curve.png",
    )
    command.add_bundle_option()
    for option, description in _DATA_OPTIONS.items():
        command.add_argument(
            option, type=Path, nargs="+", action="extend", default=[], metavar="FILE", help=description
        )
    command.add_argument(
        "--templates",
        type=Path,
        metavar="FILE",
        help="a table with each `text`'s true `group` and optional `family` (default: the bundle's own groups)",
    )
    command.add_argument("--min-confidence", type=float, metavar="P", help="override the bundle's threshold")
    command.add_argument("--plot", type=Path, metavar="FILE", help="a .png or .svg for choosing min_confidence")
    command.add_argument("--baseline", type=Path, metavar="FILE", help="an older bundle, to show what has changed")
    command.add_argument(
        "--fail-on-regression",
        type=float,
        nargs="?",
        const=1.0,
        metavar="POINTS",
        help="exit with status 1 if a metric is worse than the baseline's by more than this (default: 1)",
    )
    command.add_argument("--json", action="store_true", help="print one JSON object for each file")


def _run_evaluate(options: Namespace) -> int:
    _check_options(options)
    from dashreply_training.evaluation.evaluator import evaluate_files
    from dashreply_training.evaluation.report import format_report
    from dashreply_training.evaluation.summary import summarise_run

    check_outputs({"--plot": options.plot}, {})
    paths_by_kind = {"lists": options.nbest, "pairs": options.pairs, "messages": options.messages}
    evaluations, warnings = evaluate_files(
        options.bundle, options.baseline, paths_by_kind, options.templates, options.min_confidence
    )
    for warning in warnings:
        print(f"dashreply-train: warning: {warning}", file=sys.stderr)
    if options.plot:
        from dashreply_training.evaluation.threshold_plot import plot_threshold_curves

        plot_threshold_curves(
            options.plot, [(path.name, run, baseline) for path, _, run, baseline in evaluations if run.curve]
        )
    summaries = [
        {"file": str(path), "kind": kind, "rows": len(run.outcomes)}
        | summarise_run(run, baseline, options.fail_on_regression)
        for path, kind, run, baseline in evaluations
    ]
    print("\n".join(map(json.dumps, summaries)) if options.json else "\n\n".join(map(format_report, summaries)))
    return _report_regressions(summaries)


def _report_regressions(summaries: list[dict[str, Any]]) -> int:
    """Print the regressions of `summaries` to standard error, and return the exit status."""
    regressions = [f"{', '.join(row['regressions'])} on {row['file']}" for row in summaries if row.get("regressions")]
    if regressions:
        print(f"dashreply-train: worse than the baseline: {'; '.join(regressions)}", file=sys.stderr)
    return 1 if regressions else 0


def _check_options(options: Namespace) -> None:
    limits.check_probability(options.min_confidence, "--min-confidence", 0)
    if not (options.nbest or options.pairs or options.messages):
        raise InputError("give labelled data with --nbest, --pairs or --messages")
    if options.plot and not options.nbest:
        raise InputError("--plot needs N-best lists; give them with --nbest")
    if options.plot and options.plot.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"{options.plot}: --plot must end in .png or .svg")
    if options.fail_on_regression is not None:
        if not options.baseline:
            raise InputError("--fail-on-regression needs a bundle to compare with; give it with --baseline")
        if not 0 <= options.fail_on_regression < math.inf:
            raise InputError("--fail-on-regression takes a number of points, 0 or more")
