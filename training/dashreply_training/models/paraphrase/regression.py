"""Fits the paper's logistic regression."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from dashreply.bundle.tables import Array
from dashreply.paraphrase.ngrams import NGramVocabulary
from dashreply.paraphrase.regression import PairFeatures, extract_pair_features
from dashreply_export.models.graphs import convert_sparse_logistic_model
from dashreply_training.models.paraphrase.alignment import AlignedPair

_L2_PENALTY = 3.3


class Regression(NamedTuple):
    model: LogisticRegression
    ngram_ids: Array  # the n-grams that are features
    ngram_count: int

    def convert_graph(self) -> bytes:
        return convert_sparse_logistic_model(self.model, self.ngram_ids, self.ngram_count)


def extract_regression_features(aligned_pairs: Sequence[AlignedPair], ngrams: NGramVocabulary) -> list[PairFeatures]:
    return [extract_pair_features(a, b, alignment, ngrams.encode(alignment)) for a, b, alignment, _ in aligned_pairs]


def build_design_matrix(features: Sequence[PairFeatures], ngram_ids: Array, ngram_count: int) -> sparse.csr_matrix:
    columns = [ngram_id for row in features for ngram_id in row.present]
    starts = np.cumsum([0, *(len(row.present) for row in features)])
    indicators = sparse.csr_matrix((np.ones(len(columns)), columns, starts), (len(features), ngram_count))
    return sparse.hstack([indicators[:, ngram_ids], np.array([row.dense for row in features], float)], "csr")


def fit_regression(aligned_pairs: Sequence[AlignedPair], ngrams: NGramVocabulary) -> Regression:
    ngram_ids = np.array(sorted(_select_ngram_ids(aligned_pairs, ngrams)))
    matrix = build_design_matrix(extract_regression_features(aligned_pairs, ngrams), ngram_ids, ngrams.count)
    model = LogisticRegression(alpha=_L2_PENALTY, solver="newton-cg")
    return Regression(model.fit(matrix, [pair.is_paraphrase for pair in aligned_pairs]), ngram_ids, ngrams.count)


def _select_ngram_ids(aligned_pairs: Sequence[AlignedPair], ngrams: NGramVocabulary) -> set[int]:
    """Return the ids of the n-grams with a pair of different words; the paper discards the others."""
    ngram_ids: set[int | None] = set()
    for pair in aligned_pairs:
        unigrams, bigrams = ngrams.encode(pair.alignment)
        for index, (x, y) in enumerate(pair.alignment):
            if x != y:
                ngram_ids.update((unigrams[index + 1], bigrams[index], bigrams[index + 1]))
    return {ngram_id for ngram_id in ngram_ids if ngram_id is not None}
