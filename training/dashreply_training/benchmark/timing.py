"""Times several functions on the same requests, in interleaved blocks, so that system load affects them equally."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from tqdm import tqdm

from dashreply.diagnostics.measures import summarise_latencies
from dashreply_training.benchmark.tables import Table
from dashreply_training.evaluation.metrics import Row

type Timings = dict[str, list[float]]  # by function name, the duration of each call in milliseconds

_BLOCK_SIZE = 50


class TimedFunction(NamedTuple):
    function: Callable[[Row], object]
    clock: Callable[[], float] = time.process_time


def time_functions(title: str, functions: Mapping[str, TimedFunction], requests: Sequence[Row]) -> Timings:
    """Call each of `functions` once with each of `requests`. The first request is an untimed warm-up."""
    timings: Timings = {name: [] for name in functions}
    for function, _ in functions.values():
        function(requests[0])
    for block_start in tqdm(range(1, len(requests), _BLOCK_SIZE), title, disable=None, leave=False):
        for name, (function, clock) in functions.items():
            for request in requests[block_start : block_start + _BLOCK_SIZE]:
                start_time = clock()
                function(request)
                timings[name].append(1000 * (clock() - start_time))
    return timings


def compute_time_ratio(timings: Timings, name: str, reference_name: str) -> tuple[float, str]:
    """Return the mean time of `name` divided by that of `reference_name`, and a note with both means."""
    mean_ms, reference_mean_ms = fmean(timings[name]), fmean(timings[reference_name])
    return round(mean_ms / reference_mean_ms, 3), f"{mean_ms:.3f} ms against {reference_mean_ms:.3f}"


def build_latency_table(title: str, timings_by_workload: Mapping[str, Timings]) -> Table:
    rows = []
    for workload, timings in timings_by_workload.items():
        for name, durations_ms in timings.items():
            summary = summarise_latencies(durations_ms)
            statistics = (fmean(durations_ms), summary["median_ms"], summary["p99_ms"])
            rows.append((workload, name, summary["count"], *(f"{value:.3f}" for value in statistics)))
    return Table(title, ("workload", "by", "calls", "mean", "median", "99th percentile"), rows)
