"""The CPU time of each call, through the API and through the command, relative to its peer's."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from dashreply import Engine
from dashreply.bundle.reader import BUILT_IN_PATH
from dashreply_training.benchmark import workloads
from dashreply_training.benchmark.child_process import build_command_arguments, spawn_python
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.data import TYPED
from dashreply_training.benchmark.peers import (
    CHARACTER_TFIDF,
    MINILM,
    PeerSearcher,
    build_symspell_refiner,
    compute_minilm_cosine,
    get_hypothesis_texts,
    load_minilm_encoder,
)
from dashreply_training.benchmark.tables import Measurement, Table, at_most, build_target_table
from dashreply_training.benchmark.timing import (
    TimedFunction,
    Timings,
    build_latency_table,
    compute_time_ratio,
    time_functions,
)
from dashreply_training.evaluation.metrics import Row

API, COMMAND = "API", "command"
_MAX_TYPICAL_CALLS = 3_000
_MAXIMAL_REQUEST_COUNT = 21


class Workload(NamedTuple):
    title: str
    method: str
    bundle_path: Path
    requests: list[Row]
    peers: Mapping[str, Callable[[Row], object]] = {}
    max_ratios: Mapping[str, float] = {}  # the targets: for each peer, the maximum ratio of the API's time to its time


def run_benchmark(context: Context) -> Iterator[Table]:
    typical = [*_build_typical_workloads(context)]
    max_calls = min(context.max_calls, _MAX_TYPICAL_CALLS)
    timings = {workload.title: _time_workload(workload, max_calls) for workload in typical}
    measurements = []
    for workload in typical:
        for peer in workload.peers:
            ratio, note = compute_time_ratio(timings[workload.title], API, peer)
            target = at_most(workload.max_ratios[peer]) if peer in workload.max_ratios else None
            measurements.append(Measurement(workload.title, f"share of {peer}", ratio, target, note))
    yield build_target_table("CPU time beside the peers", measurements, "from")
    yield build_latency_table("CPU time of a call, ms", timings)

    bundle_path = context.export_bundle(context.large_catalogue).path
    timings = {
        method: _time_workload(Workload(method, method, bundle_path, requests), context.max_calls)
        for method, requests in workloads.build_maximal_requests(context, _MAXIMAL_REQUEST_COUNT).items()
    }
    yield build_latency_table("CPU time of the largest call allowed, ms", timings)


def _build_typical_workloads(context: Context) -> Iterator[Workload]:
    small, large = context.data.templates, context.large_catalogue
    nbest_requests = workloads.build_suggest_requests(context)
    for templates, kind, requests, max_ratios in (
        (large, "N-best lists", nbest_requests, {MINILM: 0.2, CHARACTER_TFIDF: 0.67}),
        (small, "N-best lists", nbest_requests, {MINILM: 0.5}),
        (large, "one typed text", workloads.build_suggest_requests(context, TYPED), {}),
    ):
        bundle_path = context.export_bundle(templates, grouped=templates is small).path
        peers = {peer: PeerSearcher(peer, templates).suggest for peer in (MINILM, CHARACTER_TFIDF)}
        title = f"suggest, {kind}, {len(templates):,} templates"
        yield Workload(title, "suggest", bundle_path, requests, peers, max_ratios)

    encode_texts, refine_with_symspell = load_minilm_encoder(), build_symspell_refiner()
    rerank_requests = workloads.build_rerank_requests(context)
    yield _build_built_in_workload(
        "compare",
        workloads.build_compare_requests(context),
        MINILM,
        lambda request: compute_minilm_cosine(request["a"], request["b"]),
        max_ratio=0.33,
    )
    yield _build_built_in_workload(
        "rerank, 10 unknown candidates",
        rerank_requests,
        MINILM,
        lambda request: encode_texts(get_hypothesis_texts(request) + request["candidates"]),
        max_ratio=0.5,
    )
    yield _build_built_in_workload(
        "collapse, 10 texts",
        [{"texts": request["candidates"]} for request in rerank_requests],
        MINILM,
        lambda request: encode_texts(request["texts"]),
        max_ratio=0.5,
    )
    yield _build_built_in_workload(
        "refine, SMS",
        workloads.build_refine_requests(context),
        "SymSpell",
        lambda request: refine_with_symspell(request["text"]),
        max_ratio=0.25,
    )


def _build_built_in_workload(
    title: str, requests: list[Row], peer: str, peer_function: Callable[[Row], object], max_ratio: float
) -> Workload:
    """`title` starts with the name of the method."""
    return Workload(title, title.partition(",")[0], BUILT_IN_PATH, requests, {peer: peer_function}, {peer: max_ratio})


def _time_workload(workload: Workload, max_calls: int) -> Timings:
    """Use a new engine and a new process, so that every cache is cold."""
    method = getattr(Engine.load(workload.bundle_path), workload.method)
    with spawn_python(*build_command_arguments(workload.method, workload.bundle_path)) as child:
        if workload.method == "compare":
            child.write_line("a\tb")
        functions = {
            API: TimedFunction(lambda request: method(**request)),
            COMMAND: TimedFunction(
                lambda request: child.send_request(_format_input_line(workload.method, request)), child.get_cpu_seconds
            ),
            **{peer: TimedFunction(function) for peer, function in workload.peers.items()},
        }
        return time_functions(workload.title, functions, workload.requests[:max_calls])


def _format_input_line(method: str, request: Row) -> str:
    return "\t".join(request.values()) if method in ("compare", "refine") else json.dumps(request)
