"""Scores each position as a word boundary from the characters on both sides; the HMM has left context only."""

import numpy as np

from dashreply.bundle.tables import Array, Tables
from dashreply.refinement.hmm import compute_ngram_keys

HASH_BITS = 20
WEIGHT_SCALE = 32
PADDING = "   "

# (n-gram length, offset of its last character from the character before the boundary)
_WINDOWS = ((1, -1), (1, 0), (1, 1), (1, 2), (2, -1), (2, 0), (2, 1), (2, 2), (2, 3), (3, 0), (3, 1), (3, 2), (3, 3))
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def extract_boundary_features(characters: str) -> Array:
    """Return one row of n-gram hashes for the position after each of `characters`."""
    keys, start = compute_ngram_keys(PADDING + characters + PADDING).view(np.uint64), len(PADDING)
    ngrams = np.stack([keys[length - 1, start + end :][: len(characters)] for length, end in _WINDOWS], axis=1)
    salted = ngrams * _HASH_MULTIPLIER + np.arange(len(_WINDOWS), dtype=np.uint64)
    hashes: Array = salted * _HASH_MULTIPLIER >> np.uint64(64 - HASH_BITS)
    return hashes


class BoundaryModel:
    """A logistic regression. Its weight table is empty for languages that do not use it."""

    def __init__(self, tables: Tables) -> None:
        self._weights = tables["gap_weights"]

    def predict_logits(self, characters: str) -> list[float]:
        """Return the log odds of a space after each of `characters`."""
        if not len(self._weights):
            return [0.0] * len(characters)
        logits: list[float] = (self._weights[extract_boundary_features(characters)].sum(axis=1) / WEIGHT_SCALE).tolist()
        return logits
