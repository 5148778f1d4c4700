"""The peers for the offer metrics: plain dictation, and a search that falls back to dictation below a threshold.

Each search gets its best threshold on the test queries, and its slots count as correct, so its score is an upper bound.
"""

from operator import itemgetter

from dashreply_training.benchmark.peers import CHARACTER_TFIDF, MINILM, PeerSearcher, get_hypothesis_texts
from dashreply_training.evaluation.metrics import Row
from dashreply_training.evaluation.offer_metrics import score_offers

_THRESHOLDS = tuple(step / 20 for step in range(6, 22))  # the last exceeds every cosine, so it is plain dictation


def score_offer_peers(templates: list[Row], queries: list[Row]) -> dict[str, Row]:
    """Return the offer metrics of each peer, by its name."""
    queries = [{**query, "slots": []} for query in queries]
    metrics = {"dictation": score_offers(templates, queries, [_build_result(query, [], 0) for query in queries])}
    for peer in (CHARACTER_TFIDF, MINILM):
        searcher = PeerSearcher(peer, templates)
        rows = [(query, searcher.suggest(query)["suggestions"]) for query in queries]
        sweep = (
            score_offers(templates, queries, [_build_result(query, matches, threshold) for query, matches in rows])
            for threshold in _THRESHOLDS
        )
        metrics[peer] = max(sweep, key=itemgetter("first_offer_accuracy"))
    return metrics


def _build_result(query: Row, matches: list[Row], threshold: float) -> Row:
    if matches and matches[0]["confidence"] >= threshold:
        text = matches[0]["template"]
        return {"status": "sure", "suggestions": [{**matches[0], "prompt": text}], "offers": [text]}
    return {"status": "no_match", "suggestions": [], "offers": get_hypothesis_texts(query)[:1]}
