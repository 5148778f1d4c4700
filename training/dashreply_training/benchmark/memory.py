"""Memory, bundle size and start-up time, relative to the floor: the runtime's libraries with one minimal model."""

import compileall
import json
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import numpy as np
from tqdm import tqdm

import dashreply
from dashreply.bundle.reader import BUILT_IN_PATH, read_bundle
from dashreply.diagnostics.samples import Sampler
from dashreply_export.formats.writing import write_atomically
from dashreply_export.models.graphs import convert_logistic_model
from dashreply_training.benchmark import workloads
from dashreply_training.benchmark.child_process import build_command_arguments, spawn_python
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.tables import Measurement, Table, at_most, build_target_table
from dashreply_training.benchmark.timing import Timings, build_latency_table
from dashreply_training.models.logistic import fit_logistic

_FLOOR_SCRIPT, _HOST_SCRIPT = (Path(__file__).parent / "probes" / name for name in ("floor.py", "host.py"))
_MAX_GROWTH_MIB = 1  # during the second half of the calls
_STARTUP_COUNT = 20


def run_benchmark(context: Context) -> Iterator[Table]:
    compileall.compile_dir(Path(dashreply.__file__).parent, quiet=2)  # as pip does; a checkout may have no bytecode
    bundle_path = context.export_bundle(context.large_catalogue).path
    floor_model_path = context.cache_directory / "floor.onnx"
    floor_model = fit_logistic(np.array([[0], [1]]), np.array([False, True]))
    write_atomically(floor_model_path, convert_logistic_model(floor_model))
    dataset = f"{len(context.large_catalogue):,} templates"
    with spawn_python(_FLOOR_SCRIPT, floor_model_path) as child:
        child.send_request("")
        floor_mib = child.get_peak_mib()
    startup_timings = _time_startups(context, bundle_path, floor_model_path)
    measurements = [
        *_measure_memory(context, dataset, bundle_path, floor_mib),
        Measurement(dataset, "bundle, MB", round(bundle_path.stat().st_size / 1e6, 2), at_most(10)),
        Measurement("built-in", "bundle, MB", round(BUILT_IN_PATH.stat().st_size / 1e6, 2), at_most(10)),
    ]
    for interface in ("API", "command"):
        startup_ms, floor_ms = median(startup_timings[interface]), median(startup_timings["floor"])
        metric = f"start to first answer, {interface}, times the floor's"
        note = f"{startup_ms:.0f} ms against {floor_ms:.0f}"
        measurements.append(Measurement(dataset, metric, round(startup_ms / floor_ms, 2), at_most(1.5), note))
    yield build_target_table("Memory, size and start", measurements, "from")
    yield build_latency_table(
        "CPU time from the start of a process to its first answer, ms", {dataset: startup_timings}
    )


def _measure_memory(context: Context, dataset: str, bundle_path: Path, floor_mib: float) -> Iterator[Measurement]:
    calls, first_half = _generate_mixed_calls(context, bundle_path), context.max_calls // 2
    peaks = []
    with spawn_python(_HOST_SCRIPT, bundle_path) as child:
        for call_count in (first_half, context.max_calls - first_half):
            for call in tqdm(islice(calls, call_count), "mixed calls", call_count, disable=None, leave=False):
                child.send_request(call)
            peaks.append(child.get_peak_mib())
    midpoint_mib, final_mib = peaks
    metric = f"peak after {context.max_calls:,} mixed calls, MiB over the floor"
    note = f"{final_mib:.1f} against {floor_mib:.1f}"
    yield Measurement(dataset, metric, round(final_mib - floor_mib, 1), at_most(20), note)
    growth_mib = round(final_mib - midpoint_mib, 1)
    yield Measurement(dataset, "its growth in the second half, MiB", growth_mib, at_most(_MAX_GROWTH_MIB))


def _generate_mixed_calls(context: Context, bundle_path: Path) -> Iterator[str]:
    """Yield the datasets' requests, then synthetic ones, so that an unbounded cache would keep growing."""
    rerank_requests, sampler = workloads.build_rerank_requests(context), Sampler(read_bundle(bundle_path).sections)
    requests_by_method = {
        "suggest": iter(workloads.build_suggest_requests(context, *context.data.queries)),
        "rerank": iter(rerank_requests),
        "collapse": ({"texts": request["candidates"]} for request in rerank_requests),
        "compare": iter(workloads.build_compare_requests(context)),
        "refine": iter(workloads.build_refine_requests(context)),
        "complete": iter(()),
        "pick": iter(()),
    }
    for method, requests in cycle(requests_by_method.items()):
        yield json.dumps([method, next(requests, None) or next(sampler.generate_calls(method, 1))])


def _time_startups(context: Context, bundle_path: Path, floor_model_path: Path) -> Timings:
    timings: Timings = {"API": [], "command": [], "floor": []}
    requests = workloads.build_suggest_requests(context)[:_STARTUP_COUNT]
    for request in tqdm(requests, "starting", disable=None, leave=False):
        for interface, arguments, payload in (
            ("API", [str(_HOST_SCRIPT), str(bundle_path)], ["suggest", request]),
            ("command", build_command_arguments("suggest", bundle_path), request),
            ("floor", [str(_FLOOR_SCRIPT), str(floor_model_path)], request),
        ):
            with spawn_python(*arguments) as child:
                child.send_request(json.dumps(payload))
                timings[interface].append(1000 * child.get_cpu_seconds())
    return timings
