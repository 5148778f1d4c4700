"""Feature ablation: the reranker is refitted without each feature family, and scored on the same shortlists."""

import re
from collections.abc import Iterator
from itertools import compress
from random import Random

import numpy as np
from sklearn.linear_model import LogisticRegression

from dashreply.bundle.reader import read_bundle
from dashreply.bundle.tables import Array
from dashreply.retrieval.retriever import FEATURES
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.tables import Table
from dashreply_training.datasets.queries import NONE
from dashreply_training.evaluation.metrics import Row, compute_equal_error_rate, compute_percentage
from dashreply_training.models.ranking import (
    RankingExample,
    build_corpus_examples,
    build_examples,
    fit_models,
    predict_confidences,
)

_ABLATED_FEATURE_PATTERNS = {
    "nothing": "$^",
    "the encoder's vectors": "^centroid|^max_cosine",
    "TF-IDF n-grams": "^ngrams",
    "the catalogue's classifier": "^classifier",
    "phones in common": "phone",
    "context features and squares": ":(?!always)",
    "semantic features: negation, question, slots": "^reply_|^both_",
    "the prior": "^prior",
}


def run_benchmark(context: Context) -> Iterator[Table]:
    datasets = context.data.load_reply_sets()
    training_examples = build_corpus_examples(read_bundle().sections, seed=0)
    test_sets = [_build_test_examples(context, *dataset) for dataset in datasets.values()]
    rows = []
    for name, pattern in _ABLATED_FEATURE_PATTERNS.items():
        mask = np.array([not re.search(pattern, feature) for feature in FEATURES])
        models = fit_models(_mask_features(training_examples, mask))
        rows.append([name, *(_format_metrics(_mask_features(examples, mask), *models) for examples in test_sets)])
    yield Table("Ablation: first / none_eer of the reranker, %", ["without", *datasets], rows)


def _build_test_examples(context: Context, templates: list[Row], queries: list[Row]) -> list[RankingExample]:
    bundle = read_bundle(context.export_bundle(templates, grouped=True).path)
    examples = build_examples(bundle.sections, queries, {row["text"]: row["group"] for row in templates}, Random(0))
    return [example for example in examples if example.shortlist.catalogue.index.has_classifier]


def _mask_features(examples: list[RankingExample], mask: Array) -> list[RankingExample]:
    return [
        example._replace(shortlist=example.shortlist._replace(features=example.shortlist.features * mask))
        for example in examples
    ]


def _format_metrics(examples: list[RankingExample], ranker: LogisticRegression, calibrator: LogisticRegression) -> str:
    weights = ranker.coef_[0], np.hstack([calibrator.coef_[0], calibrator.intercept_])
    confidences = [predict_confidences(example.shortlist, *weights) for example in examples]
    is_in_scope = [example.expected_group != NONE for example in examples]
    first = compute_percentage(
        bool(example.labels[row.argmax()]) for example, row in compress(zip(examples, confidences), is_in_scope)
    )
    error_rate = compute_equal_error_rate(is_in_scope, [row.max() for row in confidences])
    return str(first) if error_rate is None else f"{first} / {error_rate}"
