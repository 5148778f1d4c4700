"""Fits an interpolated Kneser-Ney n-gram model, prunes it, and packs it as `NGramModel` reads it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from dashreply.bundle.tables import Tables, hash_text
from dashreply.dictation.ngram_model import (
    BACKOFF_OFFSET,
    BUCKET_SHIFT,
    COST_STEP,
    END,
    FINGERPRINT_MASK,
    KEY_MASK,
    ORDER,
    START,
    extend_key,
)

NGram = tuple[str, ...]

_DISCOUNTS = (0, 0.75, 1.1, 1.4)  # for a count of 0, 1, 2, and 3 or more
_UNKNOWN_WORD_COST = 255


def fit_ngram_model(sentences: Iterable[Sequence[str]], vocabulary: Iterable[str], max_ngram_count: int) -> Tables:
    """Return a model of `sentences` with about `max_ngram_count` n-grams, whose words include `vocabulary`."""
    counts: Counter[NGram] = Counter()
    for sentence in sentences:
        words = (START, *sentence, END)
        for order in range(1, ORDER + 1):
            counts.update(zip(*[words[offset:] for offset in range(order)]))
    probabilities, gains = _estimate_probabilities(counts, vocabulary)
    kept = _prune_ngrams(probabilities, gains, max_ngram_count)
    return _pack_ngrams(kept, _compute_backoff_weights(kept))


def _estimate_probabilities(
    counts: Counter[NGram], vocabulary: Iterable[str]
) -> tuple[dict[NGram, float], dict[NGram, float]]:
    """Return each n-gram's probability, and the log likelihood that the model gains by storing it."""
    # Below the highest order, an n-gram counts its distinct preceding words, unless it starts a sentence.
    adjusted = Counter(ngram[1:] for ngram in counts if len(ngram) > 1)
    adjusted.update({ngram: count for ngram, count in counts.items() if len(ngram) == ORDER or ngram[0] == START})
    adjusted.update({(word,): 0 for word in vocabulary})
    adjusted[START,] = 0  # it is a context only, and is never predicted
    totals: Counter[NGram] = Counter()
    discounted: defaultdict[NGram, float] = defaultdict(float)
    for ngram, count in adjusted.items():
        totals[ngram[:-1]] += count
        discounted[ngram[:-1]] += _DISCOUNTS[min(count, 3)]
    probabilities: dict[NGram, float] = {(): 1 / sum(len(ngram) == 1 for ngram in adjusted)}
    gains = {}
    for ngram in sorted(adjusted, key=len):
        count, context = adjusted[ngram], ngram[:-1]
        own_mass = count - _DISCOUNTS[min(count, 3)]
        probabilities[ngram] = (own_mass + discounted[context] * probabilities[ngram[1:]]) / totals[context]
        if context:
            # The discounted count estimates how often the n-gram occurs in unseen text.
            expected_count = counts[ngram] - _DISCOUNTS[1]
            gains[ngram] = expected_count * math.log(probabilities[ngram] / probabilities[ngram[1:]])
    del probabilities[()]
    return probabilities, gains


def _prune_ngrams(probabilities: dict[NGram, float], gains: dict[NGram, float], max_count: int) -> dict[NGram, float]:
    """Return all unigrams and the n-grams with the highest `gains`, each with its prefixes and suffixes."""
    kept: dict[NGram, float] = {ngram: probability for ngram, probability in probabilities.items() if len(ngram) == 1}

    def keep_ngram(ngram: NGram) -> None:
        if ngram not in kept:
            kept[ngram] = probabilities[ngram]
            keep_ngram(ngram[1:])
            keep_ngram(ngram[:-1])

    for ngram in sorted(gains, key=gains.__getitem__, reverse=True):
        if len(kept) >= max_count:
            break
        keep_ngram(ngram)
    return kept


def _compute_backoff_weights(probabilities: dict[NGram, float]) -> dict[NGram, float]:
    """Return the weight that normalises the distribution after each context of `probabilities`."""
    masses: defaultdict[NGram, list[float]] = defaultdict(lambda: [1.0, 1.0])
    for ngram, probability in probabilities.items():
        if len(ngram) > 1:
            remaining = masses[ngram[:-1]]
            remaining[0] -= probability
            remaining[1] -= probabilities[ngram[1:]]
    return {context: own_mass / backoff_mass for context, (own_mass, backoff_mass) in masses.items()}


def _pack_ngrams(probabilities: dict[NGram, float], backoff_weights: dict[NGram, float]) -> Tables:
    keys = np.array([reduce(extend_key, map(hash_text, ngram), 0) for ngram in probabilities])
    buckets, fingerprints = keys >> BUCKET_SHIFT, keys & FINGERPRINT_MASK
    order = np.lexsort((fingerprints, buckets))  # stable, so a unigram wins a collision
    costs = -np.log([*probabilities.values()]) / COST_STEP
    backoff_costs = BACKOFF_OFFSET - np.log([backoff_weights.get(ngram, 1) for ngram in probabilities]) / COST_STEP
    return {
        "bucket_starts": np.searchsorted(buckets[order], range((KEY_MASK >> BUCKET_SHIFT) + 2)).astype(np.uint32),
        "fingerprints": fingerprints[order].astype(np.uint16),
        "costs": costs[order].round().clip(0, 255).astype(np.uint8),
        "backoff_costs": backoff_costs[order].round().clip(0, 255).astype(np.uint8),
        "unknown_word_cost": _UNKNOWN_WORD_COST,
    }
