"""How export time and `suggest` latency grow with a catalogue of ten times the size."""

from collections.abc import Iterator

from dashreply import Engine
from dashreply_training.benchmark import workloads
from dashreply_training.benchmark.context import Context, ExportedBundle
from dashreply_training.benchmark.tables import Measurement, Table, at_most, build_target_table
from dashreply_training.benchmark.timing import TimedFunction, build_latency_table, compute_time_ratio, time_functions


def run_benchmark(context: Context) -> Iterator[Table]:
    catalogues = context.data.build_large_catalogue(10 * len(context.large_catalogue)), context.large_catalogue
    scaled_name, base_name = names = [f"{len(templates):,} templates" for templates in catalogues]
    scaled, base = bundles = [*map(context.export_bundle, catalogues)]
    requests = workloads.build_suggest_requests(context)[: context.max_calls]
    timings = time_functions("suggest", dict(zip(names, map(_build_suggest_function, bundles))), requests)
    suggest_ratio, suggest_note = compute_time_ratio(timings, scaled_name, base_name)
    export_ratio = round(scaled.cpu_seconds / base.cpu_seconds, 1)
    export_note = f"{scaled.cpu_seconds:.1f} s against {base.cpu_seconds:.1f}"
    measurements = [
        Measurement(scaled_name, f"suggest, times that at {base_name}", suggest_ratio, at_most(4), suggest_note),
        Measurement(scaled_name, f"export, times that at {base_name}", export_ratio, at_most(15), export_note),
        Measurement(scaled_name, "bundle, MB", round(scaled.path.stat().st_size / 1e6, 1)),
    ]
    yield build_target_table("Ten times the catalogue", measurements, "from")
    yield build_latency_table("CPU time of a call at each size, ms", {"suggest": timings})


def _build_suggest_function(bundle: ExportedBundle) -> TimedFunction:
    engine = Engine.load(bundle.path)
    return TimedFunction(lambda request: engine.suggest(**request))
