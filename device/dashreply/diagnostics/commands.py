"""The `verify` and `bench` subcommands. Every run of `dashreply` imports this module, so its imports are lazy."""

import math
from argparse import ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from dashreply.bundle.reader import read_bundle
from dashreply.errors import InputError
from dashreply.io.command import Parser, bounded_integer
from dashreply.io.formatting import format_json
from dashreply.serving import methods

if TYPE_CHECKING:
    from dashreply.diagnostics.bench import Budget

METHODS = (
    "suggest",
    "rerank",
    "collapse",
    "compare",
    "complete",
    "pick",
    "start_dialogue",
    "advance_dialogue",
    "refine",
    "with_names",
)  # that Sampler covers
_DEFAULT_CALLS, _MAX_CALLS = 200, 100_000
_LATENCY_BUDGETS = {"median": "median", "p99": "99th percentile", "worst": "maximum", "first": "first call's"}


def add_jobs(parser: Parser) -> None:
    verify = parser.add_job(
        "verify",
        _run_verify,
        "check a bundle, and that this machine's results match the workstation's; exit 1 if they do not",
        "dashreply verify --bundle replies.bundle",
    )
    bench = parser.add_job(
        "bench",
        _run_bench,
        "measure cold start, memory and latency on this machine; exit 1 if a budget is missed",
        "dashreply bench --max-memory-mib 96 --max-p99-ms 200 --max-p99-ms suggest=20",
    )
    for command in (verify, bench):
        command.add_bundle_option()
        command.add_argument("--json", action="store_true", help="print one JSON object")
    verify.add_argument("--input", metavar="FILE", help="replay these calls: JSON Lines, each with `expected` fields")
    bench.add_argument("--input", metavar="FILE", help="time these calls: JSON Lines; - is standard input")
    bench.add_argument(
        "--calls",
        type=bounded_integer(1, _MAX_CALLS),
        metavar="N",
        help=f"generated calls per method (default: {_DEFAULT_CALLS}), or lines of --input (default: all)",
    )
    transport = bench.add_mutually_exclusive_group()
    transport.add_argument("--no-socket", action="store_true", help="measure in process only, and start no daemon")
    transport.add_argument("--socket", metavar="PATH", help="measure only the daemon that is running there")
    budgets = bench.add_argument_group("budgets", "Each applies both in process and over the socket.")
    budgets.add_argument("--max-cold-start-ms", type=_parse_limit, metavar="MS", help="process start to first result")
    budgets.add_argument("--max-memory-mib", type=_parse_limit, metavar="MIB", help="peak resident memory")
    for name, description in _LATENCY_BUDGETS.items():
        budgets.add_argument(
            f"--max-{name}-ms",
            type=_parse_latency_budget,
            action="append",
            default=[],
            metavar="[CALL=]MS",
            help=f"{description} latency of every method, or of the one named; repeatable",
        )


def _run_verify(options: Namespace) -> int:
    from dashreply.diagnostics import replay
    from dashreply.diagnostics.environment import describe_environment
    from dashreply.diagnostics.reports import format_replay_report

    bundle, from_file = read_bundle(options.bundle), options.input is not None
    replayed = replay.replay_file(bundle, options.input) if from_file else replay.replay_recording(bundle)
    report = replay.summarise_replay(bundle, replayed)
    print(format_json(describe_environment() | report) if options.json else format_replay_report(report, from_file))
    return 1 if report["disagreements"] else 0


def _run_bench(options: Namespace) -> int:
    from contextlib import nullcontext

    from dashreply.diagnostics import bench
    from dashreply.diagnostics.child import exit_on_sigterm
    from dashreply.diagnostics.environment import describe_environment
    from dashreply.diagnostics.reports import format_bench_report
    from dashreply.serving.client import Client

    if options.socket and options.max_cold_start_ms is not None:
        raise InputError("--max-cold-start-ms cannot be measured with --socket, since the daemon is already running")
    budgets = _collect_budgets(options)
    with exit_on_sigterm(), Client(options.socket) if options.socket else nullcontext() as client:
        served = client.call("info") if client else {}
        # With --socket and --input, the daemon's bundle need not be readable here.
        bundle = None if client and options.input else read_bundle(options.bundle or served.get("path"))
        if bundle and options.input is None:
            workload = bench.generate_workload(bundle, METHODS, options.calls or _DEFAULT_CALLS)
        else:
            workload = bench.read_workload(options.input, options.calls or _MAX_CALLS)
        bench.check_budget_methods(budgets, workload)
        runs = {}
        if client:
            runs["socket"] = bench.measure_running_daemon(client, workload)
        elif bundle:
            served["sha256"] = bundle.sha256
            runs["in_process"] = bench.measure_in_process(bundle, workload)
            if not options.no_socket:
                runs["socket"] = bench.measure_child_daemon(bundle, workload)
    missed = bench.find_missed_budgets(runs, budgets)
    if options.json:
        limits = [{"call": budget.method_name, "figure": budget.metric, "budget": budget.limit} for budget in budgets]
        identity = describe_environment() | {"sha256": served["sha256"]}
        print(format_json(identity | runs | {"budgets": limits, "missed": missed}))
    else:
        print(format_bench_report(runs, missed))
    return 1 if missed else 0


def _collect_budgets(options: Namespace) -> list[Budget]:
    from dashreply.diagnostics.bench import Budget

    run_limits = {"cold_start_ms": options.max_cold_start_ms, "peak_memory_mib": options.max_memory_mib}
    budgets = [Budget(metric, None, limit) for metric, limit in run_limits.items() if limit is not None]
    for name in _LATENCY_BUDGETS:
        budgets += [Budget(f"{name}_ms", *budget) for budget in getattr(options, f"max_{name}_ms")]
    return budgets


def _parse_limit(text: str) -> float:
    try:
        limit = float(text)
    except ValueError:
        limit = math.nan
    if not 0 <= limit < math.inf:
        raise ArgumentTypeError("must be a number, 0 or more")
    return limit


def _parse_latency_budget(text: str) -> tuple[str | None, float]:
    """Return the method name, or None for every method, and the limit in `[CALL=]MS`."""
    method_name, _, limit = text.rpartition("=")
    if method_name and method_name not in methods.METHODS:
        raise ArgumentTypeError(f"the call must be one of {', '.join(methods.METHODS)}")
    return method_name or None, _parse_limit(limit)
