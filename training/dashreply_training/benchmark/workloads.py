"""Requests to time, as keyword arguments. No workload repeats a request, a candidate or a compared text."""

from collections.abc import Iterable
from random import Random

from dashreply import limits
from dashreply_export.catalogue.migration import read_entries
from dashreply_export.formats.writing import read_models
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.data import RECOGNISERS, is_plain_text
from dashreply_training.benchmark.peers import CHARACTER_TFIDF, PeerSearcher, get_hypothesis_texts
from dashreply_training.evaluation.metrics import Row

CANDIDATE_COUNT = 10  # in one `rerank` request
_SEARCH_DEPTH = 200


def build_suggest_requests(context: Context, *dataset_names: str) -> list[Row]:
    """Return the distinct N-best lists of `dataset_names` (default: both recognisers), shuffled."""
    distinct_queries = {
        tuple(get_hypothesis_texts(query)): query
        for name in dataset_names or RECOGNISERS
        for query in context.data.queries[name]
        if query["hypotheses"]
    }
    return _shuffle_rows({"hypotheses": query["hypotheses"]} for query in distinct_queries.values())


def build_compare_requests(context: Context) -> list[Row]:
    seen_texts, requests = set[str](), []
    for pair in _shuffle_rows(context.data.load_pairs()):
        if seen_texts.isdisjoint(texts := (pair["a"], pair["b"])):
            seen_texts.update(texts)
            requests.append({"a": pair["a"], "b": pair["b"]})
    return requests


def build_rerank_requests(context: Context) -> list[Row]:
    """Give each N-best list the nearest templates that are in neither the built-in bundle nor an earlier request."""
    seen_texts = {entry.text for entry in read_entries(read_models())}
    host_search, requests = PeerSearcher(CHARACTER_TFIDF, context.large_catalogue), []
    for query in build_suggest_requests(context):
        unseen_texts = [text for text in host_search.find_candidates(query, _SEARCH_DEPTH) if text not in seen_texts]
        if len(candidates := unseen_texts[:CANDIDATE_COUNT]) == CANDIDATE_COUNT:
            seen_texts.update(candidates)
            requests.append({**query, "candidates": candidates})
    return requests


def build_refine_requests(context: Context) -> list[Row]:
    return _shuffle_rows({"text": text} for text in dict.fromkeys(context.data.load_messages()) if text.strip())


def build_maximal_requests(context: Context, count: int) -> dict[str, list[Row]]:
    """Return, for each method, `count` requests of the largest size that it accepts."""
    rng = Random(0)
    texts = [
        text for text in dict.fromkeys(context.data.load_distractors()) if 0 < len(text) <= 200 and is_plain_text(text)
    ]
    queries = build_suggest_requests(context)[:count]
    messages = [request["text"] for request in build_refine_requests(context)]

    def build_text(sentences: list[str], length: int) -> str:
        return " ".join(rng.choices(sentences, k=length // 10))[:length]

    return {
        "suggest": [
            {"hypotheses": [build_text(texts, limits.TEXT_LENGTH) for _ in range(limits.HYPOTHESES)]} for _ in queries
        ],
        "rerank": [{**query, "candidates": rng.sample(texts, limits.TEXTS)} for query in queries],
        "collapse": [{"texts": rng.sample(texts, limits.TEXTS)} for _ in queries],
        "compare": [{side: build_text(texts, limits.TEXT_LENGTH) for side in "ab"} for _ in queries],
        "refine": [{"text": build_text(messages, limits.MESSAGE_LENGTH)} for _ in queries],
    }


def _shuffle_rows(rows: Iterable[Row]) -> list[Row]:
    shuffled = list(rows)
    Random(0).shuffle(shuffled)
    return shuffled
