"""Scores the engine and the peers on one dataset, for the parts that measure accuracy."""

from collections.abc import Mapping, Sequence

from tqdm import tqdm

from dashreply import Engine
from dashreply_training.benchmark.peers import SEARCH_PEERS, PeerSearcher
from dashreply_training.evaluation.metrics import HIGHER_IS_BETTER, Row, score_replies
from dashreply_training.evaluation.runs import compute_reply_metrics, run_query


def score_engine(engine: Engine, templates: list[Row], queries: list[Row]) -> Row:
    """Return the ranking metrics of `engine` on `queries`, against the groups of `templates`."""
    unfiltered, thresholded = ([run_query(engine, query, threshold) for query in queries] for threshold in (0, None))
    return compute_reply_metrics(templates, queries, unfiltered, thresholded)


def score_peers(templates: list[Row], queries: list[Row], peers: Sequence[str] = (*SEARCH_PEERS,)) -> dict[str, Row]:
    """Return the ranking metrics of each of `peers`, by its name."""
    return {
        peer: score_replies(templates, queries, [*map(PeerSearcher(peer, templates).suggest, queries)])
        for peer in tqdm(peers, "peers", disable=None, leave=False)
    }


def format_best_peer(metrics_by_peer: Mapping[str, Row], metric: str) -> str:
    """Return the best value of `metric` and the name of its peer, or "" if no peer has that metric."""
    values = {peer: metrics[metric] for peer, metrics in metrics_by_peer.items() if metrics.get(metric) is not None}
    if not values:
        return ""
    best_peer = (max if metric in HIGHER_IS_BETTER else min)(values, key=values.__getitem__)
    return f"{values[best_peer]:g}, {best_peer}"


def compute_deficit(reference: Row, metrics: Row, metric: str) -> tuple[float, str]:
    """Return how many points `metric` is lower in `metrics` than in `reference`, and a note with both values."""
    return round(reference[metric] - metrics[metric], 1), f"{metrics[metric]:g} against {reference[metric]:g}"
