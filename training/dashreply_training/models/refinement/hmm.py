"""Fits the spacing HMM of equation 1, with Witten-Bell smoothing."""

from collections.abc import Sequence

import numpy as np

from dashreply.bundle.tables import Array, Tables
from dashreply.refinement.hmm import CHARACTER_BITS, compute_ngram_keys
from dashreply_training.models.refinement.language_model import quantise_costs

_MAX_NGRAMS = 250_000
_ESCAPE_WEIGHT = 2.0  # the back-off mass for each event type seen in the longer context
_TAG_PRIOR = 1.5


def fit_hmm(phrases: Sequence[list[str]], min_count: int) -> Tables:
    """Return the HMM's tables for the partially revised `phrases`, without trigrams rarer than `min_count`."""
    ngrams, states, tags = _extract_events(phrases)
    keys, counts = np.unique(np.concatenate([ngrams.ravel(), np.zeros(1, ngrams.dtype)]), return_counts=True)
    lengths = np.searchsorted([1, 1 << CHARACTER_BITS, 1 << 2 * CHARACTER_BITS], keys, "right")
    min_count = max(min_count, int(np.sort(counts)[-_MAX_NGRAMS]) + 1) if len(keys) > _MAX_NGRAMS else min_count
    mask = (lengths < 3) | (counts >= min_count)
    keys, lengths = keys[mask], lengths[mask]
    rows = keys.searchsorted(ngrams, "right") - 1
    rows *= keys[rows] == ngrams
    event_counts = np.zeros((len(keys), 4, 2))  # indexed by n-gram, state and tag
    np.add.at(event_counts, (rows, states, tags), 1)
    event_counts[0] = 0
    context_rows = keys.searchsorted(keys >> CHARACTER_BITS)
    backoff_rows = keys.searchsorted(keys & (1 << CHARACTER_BITS * np.maximum(lengths - 1, 0)) - 1)

    emission_counts = event_counts.sum(axis=2)
    totals, type_counts = np.zeros((2, len(keys), 4))
    np.add.at(totals, context_rows, emission_counts)
    np.add.at(type_counts, context_rows, emission_counts > 0)
    pruned = (rows[2] == 0) & (ngrams[2] > 0)  # their mass goes to the shorter context
    np.add.at(type_counts, (keys.searchsorted(ngrams[2][pruned] >> CHARACTER_BITS), states[pruned]), 1 / _ESCAPE_WEIGHT)
    mass = totals + _ESCAPE_WEIGHT * type_counts + 1e-9
    backoffs = 1 - totals / mass

    emissions, space_probabilities = np.zeros((2, len(keys), 4))
    emissions[0] = 1 / (np.sum(lengths == 1) + 1)
    space_probabilities[0] = (event_counts[lengths == 1, :, 1].sum(axis=0) + 1) / (
        emission_counts[lengths == 1].sum(axis=0) + 2
    )
    for length in (1, 2, 3):
        order_mask = lengths == length
        emissions[order_mask] = (
            emission_counts[order_mask] / mass[context_rows[order_mask]]
            + backoffs[context_rows[order_mask]] * emissions[backoff_rows[order_mask]]
        )
        space_probabilities[order_mask] = space_probabilities[backoff_rows[order_mask]]
        if length < 3:  # in equation 1, a tag depends on two characters
            space_probabilities[order_mask] = (
                event_counts[order_mask, :, 1] + _TAG_PRIOR * space_probabilities[order_mask]
            ) / (emission_counts[order_mask] + _TAG_PRIOR)
    emissions[0] *= backoffs[0]
    backoffs[0] = 1
    return {
        "keys": keys,
        "costs": quantise_costs(
            emissions[:, :, None] * np.stack([1 - space_probabilities, space_probabilities], axis=2)
        ),
        "backoffs": quantise_costs(backoffs[lengths < 3]),
    }


def _extract_events(phrases: Sequence[list[str]]) -> tuple[Array, Array, Array]:
    """Return the n-gram keys, the state and the tag of each character of `phrases`."""
    ngrams = compute_ngram_keys("".join(map("".join, phrases)))
    phrase_lengths = np.array([sum(map(len, phrase)) for phrase in phrases])
    offsets = np.arange(phrase_lengths.sum()) - np.repeat(phrase_lengths.cumsum() - phrase_lengths, phrase_lengths)
    ngrams[1, offsets < 1] = ngrams[2, offsets < 2] = 0
    tags = np.zeros(len(offsets), np.int64)
    tags[np.cumsum([len(word) for phrase in phrases for word in phrase]) - 1] = 1
    return ngrams, 2 * np.roll(tags, 2) * (offsets != 0) + np.roll(tags, 1), tags
