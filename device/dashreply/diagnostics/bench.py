"""Measures wall time and resident memory as a host sees them, in process and over the socket."""

import os
import subprocess
import sys
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

from dashreply.bundle.reader import Bundle
from dashreply.diagnostics.call_file import FileCall, read_calls
from dashreply.diagnostics.child import ChildDaemon
from dashreply.diagnostics.measures import get_resident_mib, summarise_latencies
from dashreply.diagnostics.samples import Sampler
from dashreply.engine import Engine
from dashreply.errors import DashreplyError, InputError
from dashreply.io import files
from dashreply.serving.client import Client
from dashreply.serving.methods import LocalClient

type Run = dict[str, Any]  # cold_start_ms, peak_memory_mib, and calls: each method's latencies

_COLD_START_HYPOTHESIS = "on my way"


class Workload(NamedTuple):
    """The calls to time. Each transport executes them once, so that no cache has seen them."""

    method_names: Sequence[str]
    iter_calls: Callable[[], Iterator[FileCall]]
    path: str | None = None  # the file that they came from


class Budget(NamedTuple):
    metric: str
    method_name: str | None  # None: the whole run for a run's metric, or every call without a budget of its own
    limit: float


def generate_workload(bundle: Bundle, method_names: Sequence[str], count: int) -> Workload:
    def iter_calls() -> Iterator[FileCall]:
        sampler = Sampler(bundle.sections)
        for method_name in method_names:
            yield from (FileCall(0, method_name, params, None) for params in sampler.generate_calls(method_name, count))

    return Workload(method_names, iter_calls)


def read_workload(path: str, count: int) -> Workload:
    calls = [*islice(read_calls(path), count)]
    if not calls:
        raise InputError(f"{files.describe_path(path)}: no calls to time")
    return Workload([*dict.fromkeys(call.method_name for call in calls)], lambda: iter(calls), path)


def measure_in_process(bundle: Bundle, workload: Workload) -> Run:
    cold_start_seconds, engine = _measure_cold_start(bundle), Engine(bundle)
    return _measure_run(LocalClient(engine).call, workload, cold_start_seconds, os.getpid(), engine.load_models)


def measure_child_daemon(bundle: Bundle, workload: Workload) -> Run:
    with TemporaryDirectory(prefix="dashreply-") as directory:
        start_time = perf_counter()
        with ChildDaemon(Path(directory), bundle.path) as daemon, Client(daemon.socket) as client:
            client.call("suggest", hypotheses=_COLD_START_HYPOTHESIS)
            return _measure_run(client.call, workload, perf_counter() - start_time, daemon.process.pid)


def measure_running_daemon(client: Client, workload: Workload) -> Run:
    return _measure_run(client.call, workload, None, client.get_server_pid())


def check_budget_methods(budgets: Sequence[Budget], workload: Workload) -> None:
    for budget in budgets:
        if budget.method_name and budget.method_name not in workload.method_names:
            raise InputError(f"there is a budget for {budget.method_name}, but the input has no such call")


def find_missed_budgets(runs: Mapping[str, Run], budgets: Sequence[Budget]) -> list[dict[str, Any]]:
    """Return each measurement in `runs` that exceeds its budget. A budget that cannot be measured is an error."""
    limits = {(budget.metric, budget.method_name): budget.limit for budget in budgets}
    missed = []
    for transport, run in runs.items():
        for method_name, metrics in [(None, run), *run["calls"].items()]:
            for metric, measured in metrics.items():
                if (limit := limits.get((metric, method_name), limits.get((metric, None)))) is None:
                    continue
                if measured is None:
                    raise InputError(f"there is a budget for {metric}, which cannot be measured for this daemon")
                if measured > limit:
                    location = {"way": transport, "call": method_name, "figure": metric}
                    missed.append(location | {"measured": measured, "budget": limit})
    return missed


def _measure_run(
    execute: Callable[..., object],
    workload: Workload,
    cold_start_seconds: float | None,
    pid: int,
    load_models: Callable[[], None] = lambda: None,
) -> Run:
    """Time each method's first call, which may load models, separately; then time every call of `workload`."""

    def time_call(call: FileCall) -> float:
        with files.locate_errors(workload.path, call.row) if workload.path else nullcontext():
            start_time = perf_counter()
            execute(call.method_name, **call.arguments)
            return 1000 * (perf_counter() - start_time)

    first_latencies: dict[str, float] = {}
    for call in workload.iter_calls():
        if call.method_name not in first_latencies:
            first_latencies[call.method_name] = round(time_call(call), 3)
    load_models()
    if "with_names" in first_latencies:
        execute("with_names")  # clears the lists again
    latencies = {method_name: array("d") for method_name in first_latencies}
    for call in workload.iter_calls():
        latencies[call.method_name].append(time_call(call))
    peak_mib = None
    with suppress(OSError):  # a deployed daemon may be hidden in another PID namespace
        peak_mib = round(get_resident_mib(pid, peak=True), 1)
    return {
        "cold_start_ms": cold_start_seconds and round(1000 * cold_start_seconds, 1),
        "peak_memory_mib": peak_mib,
        "calls": {
            name: summarise_latencies(latencies[name]) | {"first_ms": ms} for name, ms in first_latencies.items()
        },
    }


def _measure_cold_start(bundle: Bundle) -> float:
    """Return the seconds until a new process prints its first result. It is unbuffered, to exclude the exit time."""
    command = [sys.executable, "-u", "-m", "dashreply", "suggest", _COLD_START_HYPOTHESIS, f"--bundle={bundle.path}"]
    start_time = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as child:
        first_line = child.stdout and child.stdout.readline()
        seconds = perf_counter() - start_time
        log_lines = child.communicate()[1].splitlines() or [f"exit status {child.returncode}"]
    if not first_line:
        raise DashreplyError(f"the measured process failed: {log_lines[-1].removeprefix('dashreply: ')}")
    return seconds
