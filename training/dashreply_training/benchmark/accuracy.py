"""Ranking accuracy of `suggest` and `rerank`, on a catalogue that the models were not trained on."""

from collections.abc import Iterator

from dashreply import Engine
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.data import DSTC2, SPHINX, TYPED, WHISPER
from dashreply_training.benchmark.peers import CHARACTER_TFIDF, PeerSearcher
from dashreply_training.benchmark.scoring import compute_deficit, format_best_peer, score_engine, score_peers
from dashreply_training.benchmark.tables import Measurement, Table, at_least, at_most, build_target_table
from dashreply_training.benchmark.workloads import CANDIDATE_COUNT
from dashreply_training.evaluation.metrics import Row

_COMMON_TARGETS = {  # for every dataset but DSTC2
    "repeats": at_most(0),
    "sure": at_least(35),
    "sure_right": at_least(97),
    "sure_neighbour": at_most(1.5),
    "none_refused": at_least(70),
    "known_refused": at_most(10),
}
_TARGETS = {
    TYPED: {"first": at_least(93), "top3": at_least(98), "none_eer": at_most(5), "slots": at_least(95)},
    SPHINX: {"first": at_least(83), "top3": at_least(91), "none_eer": at_most(15), "slots": at_least(70)},
    WHISPER: {"first": at_least(87.5), "top3": at_least(94.5), "none_eer": at_most(11), "slots": at_least(72)},
    DSTC2: {"first": at_least(80), "top3": at_least(88)},
}
_PEER_METRICS = ("first", "top3", "none_eer", "repeats")  # the peers fill no slots, and have no status


def run_benchmark(context: Context) -> Iterator[Table]:
    data = context.data
    datasets = data.load_reply_sets()
    engines = {name: context.load_engine(templates, grouped=True) for name, (templates, _) in datasets.items()}
    engine_metrics = {name: score_engine(engines[name], *datasets[name]) for name in datasets}
    peer_metrics = {name: score_peers(*datasets[name]) for name in datasets}

    title = f"Finding the reply among {len(data.templates):,} templates, %"
    yield build_target_table(title, _measure_suggest(engine_metrics, peer_metrics))
    yield Table(
        "The peers: first / top3 / none_eer, %",
        ["peer", *datasets],
        [[peer, *(_format_peer_cell(peer_metrics[name][peer]) for name in datasets)] for peer in peer_metrics[TYPED]],
    )
    rerank_measurements = [
        measurement
        for name in data.queries
        for measurement in _measure_rerank(
            name, engines[name], *datasets[name], engine_metrics[name], peer_metrics[name]
        )
    ]
    yield build_target_table("Reranking a host's ten candidates, %", rerank_measurements, "from")
    title = f"Finding the reply among {len(context.large_catalogue):,} ungrouped templates, %"
    yield build_target_table(title, _measure_large_catalogue(context))


def _measure_suggest(engine_metrics: dict[str, Row], peer_metrics: dict[str, dict[str, Row]]) -> Iterator[Measurement]:
    for name, metrics in engine_metrics.items():
        for metric, target in (_TARGETS[name] | ({} if name == DSTC2 else _COMMON_TARGETS)).items():
            note = format_best_peer(peer_metrics[name], metric) if metric in _PEER_METRICS else ""
            yield Measurement(name, metric, metrics[metric], target, note)


def _format_peer_cell(metrics: Row) -> str:
    return " / ".join(str(metrics[name]) for name in _PEER_METRICS[:3] if metrics[name] is not None)


def _measure_rerank(
    name: str,
    engine: Engine,
    templates: list[Row],
    queries: list[Row],
    suggest_metrics: Row,
    peer_metrics: dict[str, Row],
) -> Iterator[Measurement]:
    host_search = PeerSearcher(CHARACTER_TFIDF, templates)
    queries = [{**query, "candidates": host_search.find_candidates(query, CANDIDATE_COUNT)} for query in queries]
    deficit, note = compute_deficit(suggest_metrics, score_engine(engine, templates, queries), "first")
    yield Measurement(name, "first, points below suggest; the catalogue's bundle", deficit, at_most(3), note)
    target = at_least(max(metrics["first"] for metrics in peer_metrics.values()))
    first = score_engine(Engine.load(), templates, queries)["first"]
    yield Measurement(name, "first; the built-in bundle", first, target, format_best_peer(peer_metrics, "first"))


def _measure_large_catalogue(context: Context) -> Iterator[Measurement]:
    templates = context.large_catalogue
    engine = context.load_engine(templates)
    for name, queries in context.data.queries.items():
        metrics, peer_metrics = score_engine(engine, templates, queries), score_peers(templates, queries)
        for metric in _PEER_METRICS:
            yield Measurement(name, metric, metrics[metric], None, format_best_peer(peer_metrics, metric))
