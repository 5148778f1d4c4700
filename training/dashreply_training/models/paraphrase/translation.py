"""Fits the bigram translation model and its anti-model, and selects their n-gram vocabulary."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dashreply.bundle.tables import Array, Tables
from dashreply.paraphrase.ngrams import BOUNDARY, NGramIds, NGramVocabulary, hash_word_pair, pack_bigram_key
from dashreply.paraphrase.translation import COST_SCALE, BigramModel
from dashreply_training.evaluation.metrics import compute_equal_error_rate
from dashreply_training.models.paraphrase.alignment import AlignedPair

_MAX_PAIR_COUNT, _MAX_BIGRAM_COUNT = 9_000, 16_000  # the most frequent are kept
_PSEUDOCOUNT = 0.5  # added to the count of every unigram
_ANTI_WEIGHTS = np.arange(0, 41) / 20


def fit_ngrams(aligned_pairs: Sequence[AlignedPair]) -> Tables:
    pairs = _select_frequent_keys(
        Counter(hash_word_pair(*pair) for aligned_pair in aligned_pairs for pair in aligned_pair.alignment),
        _MAX_PAIR_COUNT,
    )
    ngrams = NGramVocabulary({"pairs": pairs, "bigrams": pairs[:0]})
    id_sequences = (
        (BOUNDARY, *map(ngrams.get_unigram_id, aligned_pair.alignment), BOUNDARY) for aligned_pair in aligned_pairs
    )
    bigrams = Counter(pack_bigram_key(*bigram) for unigrams in id_sequences for bigram in pairwise(unigrams))
    return {"pairs": pairs, "bigrams": _select_frequent_keys(bigrams, _MAX_BIGRAM_COUNT)}


def _select_frequent_keys(counts: Counter[int], max_count: int) -> Array:
    return np.array(sorted(key for key, count in counts.most_common(max_count) if count > 1), np.uint32)


def fit_bigram_model(name: str, encoded_pairs: Sequence[NGramIds], vocabulary: Tables, class_sizes: Array) -> Tables:
    """Return the tables of a Witten-Bell model. The probability mass of pruned bigrams goes to the back-off.

    A unigram that represents several word pairs divides its probability by its entry in `class_sizes`.
    """
    ngrams = NGramVocabulary(vocabulary)
    unigram_count = ngrams.unigram_count
    bigram_keys = np.array(
        [pack_bigram_key(*bigram) for ids in encoded_pairs for bigram in pairwise(ids.unigrams)],
        np.uint32,
    )
    observed_keys, counts = np.unique(bigram_keys, return_counts=True)
    unigrams = np.bincount(bigram_keys & 0xFFFF, minlength=unigram_count) + _PSEUDOCOUNT
    unigrams /= unigrams.sum()
    type_counts = np.bincount(observed_keys >> 16, minlength=unigram_count).clip(1)
    totals = np.bincount(bigram_keys >> 16, minlength=unigram_count) + type_counts
    kept_keys = vocabulary["bigrams"]
    masses = np.zeros(len(kept_keys))
    masses[np.isin(kept_keys, observed_keys)] = counts[np.isin(observed_keys, kept_keys)]
    masses /= totals[kept_keys >> 16]
    backoffs = 1 - np.bincount(kept_keys >> 16, masses, unigram_count)
    bigrams = masses + backoffs[kept_keys >> 16] * unigrams[kept_keys & 0xFFFF]
    probabilities = np.concatenate([unigrams / class_sizes, bigrams / class_sizes[kept_keys & 0xFFFF]])
    return {f"{name}_costs": _quantise_costs(probabilities), f"{name}_backoffs": _quantise_costs(backoffs)}


def _quantise_costs(probabilities: Array) -> Array:
    costs: Array = np.round(-np.log(probabilities) * COST_SCALE).astype(np.uint16)
    return costs


def fit_bigram_models(train: Sequence[AlignedPair]) -> Tables:
    tables = fit_ngrams(train)
    ngrams = NGramVocabulary(tables)
    distinct = {tuple(sorted(pair)) for aligned_pair in train for pair in aligned_pair.alignment}
    class_sizes = np.bincount([*map(ngrams.get_unigram_id, distinct)], minlength=ngrams.unigram_count).clip(1)
    for name, is_paraphrase in (("model", True), ("anti", False)):
        encoded_pairs = [ngrams.encode(pair.alignment) for pair in train if pair.is_paraphrase == is_paraphrase]
        tables |= fit_bigram_model(name, encoded_pairs, tables, class_sizes)
    return tables


def fit_translation(train: Sequence[AlignedPair], development: Sequence[AlignedPair]) -> Tables:
    tables = fit_bigram_models(train)
    ngrams = NGramVocabulary(tables)
    encoded_pairs = [ngrams.encode(pair.alignment) for pair in development]
    labels = [pair.is_paraphrase for pair in development]
    model, anti_model = (
        np.array([*map(BigramModel(tables, name).compute_log_probability, encoded_pairs)]) for name in ("model", "anti")
    )
    weight = min(
        _ANTI_WEIGHTS, key=lambda value: compute_equal_error_rate(labels, (model - value * anti_model).tolist()) or 0
    )
    return tables | {"anti_weight": float(weight)}
