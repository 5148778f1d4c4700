"""Paraphrase detection: `compare` on labelled pairs, and export's grouping of an ungrouped catalogue."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from tqdm import tqdm

from dashreply import Engine
from dashreply_training import replies
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.data import SPHINX, WHISPER
from dashreply_training.benchmark.peers import CHARACTER_TFIDF, MINILM, PAIR_PEERS, fill_placeholders
from dashreply_training.benchmark.scoring import compute_deficit, format_best_peer, score_engine, score_peers
from dashreply_training.benchmark.tables import Measurement, Table, Target, at_least, at_most, build_target_table
from dashreply_training.evaluation.metrics import Row, score_pairs

_PEER_QUANTILE = 0.99  # a peer has no threshold of its own, so it gets the one that gives 1% false merges
_REPEAT_TARGETS = {SPHINX: at_most(12), WHISPER: at_most(14)}


def run_benchmark(context: Context) -> Iterator[Table]:
    yield build_target_table("Paraphrases, %", _measure_compare(context))
    yield build_target_table("A catalogue exported without its groups, %", _measure_grouping(context), "beside")


def _measure_compare(context: Context) -> Iterator[Measurement]:
    opposites = [{**row, "label": "0"} for row in replies.read_rows(replies.CORPUS_DIRECTORY / "opposites.tsv")]
    reply_targets = {"eer": at_most(12.5), "false_merges": at_most(1), "found": at_least(40)}
    yield from measure_pairs("replies", context.data.load_pairs(), reply_targets)
    yield from measure_pairs("Tatoeba", context.data.load_optional_table("tatoeba/pairs.dev"), {"eer": at_most(14)})
    yield from measure_pairs("one negation or antonym", opposites, {"false_merges": at_most(2)})


def measure_pairs(dataset: str, pairs: list[Row], targets: dict[str, Target]) -> Iterator[Measurement]:
    """Yield each metric of `targets` for the built-in bundle's `compare` on `pairs`, with the best peer."""
    engine = Engine.load()
    metrics = score_pairs(pairs, [asdict(engine.compare(pair["a"], pair["b"])) for pair in pairs])
    peer_metrics = {peer: _score_pair_peer(peer, pairs) for peer in PAIR_PEERS} if metrics["eer"] is not None else {}
    for metric, target in targets.items():
        yield Measurement(dataset, metric, metrics[metric], target, format_best_peer(peer_metrics, metric))


def _score_pair_peer(peer: str, pairs: list[Row]) -> Row:
    scores = [
        PAIR_PEERS[peer](fill_placeholders(pair["a"]), fill_placeholders(pair["b"]))
        for pair in tqdm(pairs, peer, disable=None, leave=False)
    ]
    negative_scores = [score for score, pair in zip(scores, pairs) if pair["label"] != "1"]
    threshold = float(np.quantile(negative_scores, _PEER_QUANTILE))
    metrics = score_pairs(pairs, [{"probability": score, "paraphrase": score > threshold} for score in scores])
    return {"eer": metrics["eer"], "found": metrics["found"]}


def _measure_grouping(context: Context) -> Iterator[Measurement]:
    templates = context.data.templates
    engines = [context.load_engine(templates, grouped) for grouped in (True, False)]
    for name, target in _REPEAT_TARGETS.items():
        queries = context.data.queries[name]
        grouped, ungrouped = (score_engine(engine, templates, queries) for engine in engines)
        peer_metrics = score_peers(templates, queries, (CHARACTER_TFIDF, MINILM))
        yield Measurement(name, "repeats", ungrouped["repeats"], target, format_best_peer(peer_metrics, "repeats"))
        deficit, note = compute_deficit(grouped, ungrouped, "top3")
        yield Measurement(name, "top3, points below the grouped bundle", deficit, at_most(3), note)
