"""The spacing HMM of equation 1. A character's tag is 1 if a space follows it, else 0."""

import math

import numpy as np

from dashreply.bundle.tables import Array, Tables
from dashreply.refinement.language_model import COST_SCALE

CHARACTER_BITS = 21

# A state is the previous two tags as a 2-bit integer. The names give the current character's position in its word:
# third or later, first, second, and first after a one-character word.
INSIDE, FIRST, SECOND, FIRST_AFTER_SINGLE = range(4)


def compute_ngram_keys(characters: str) -> Array:
    """Return the keys of the 1-, 2- and 3-grams ending at each of `characters`, one row per order; 0 if incomplete."""
    code_points = np.frombuffer(characters.encode("utf-32-le"), np.uint32)
    keys = np.zeros((3, len(code_points)), np.int64)
    keys[0] = code_points
    keys[1, 1:] = keys[0, :-1] << CHARACTER_BITS | code_points[1:]
    keys[2, 2:] = keys[1, 1:-1] << CHARACTER_BITS | code_points[2:]
    return keys


class SpacingHmm:
    """A character trigram HMM with back-off. Row 0 of each table is for unseen n-grams."""

    def __init__(self, tables: Tables) -> None:
        self._keys, self._costs, self._backoffs = tables["keys"], tables["costs"], tables["backoffs"]

    def compute_factors(self, characters: str) -> list[list[list[float]]]:
        """Return the cost of each factor of equation 1, indexed by character, state and tag."""
        keys = compute_ngram_keys(characters)
        rows = self._keys.searchsorted(keys, "right") - 1
        rows *= self._keys[rows] == keys
        longest_rows = rows.max(axis=0)  # a longer n-gram has a larger key
        backoffs = self._backoffs[rows[:2, :-1] * (rows[1:, 1:] == 0)]
        costs = self._costs[longest_rows] / COST_SCALE
        costs[1:] += backoffs.sum(axis=0)[:, :, None] / COST_SCALE
        return costs.tolist()  # type: ignore[no-any-return]

    def compute_viterbi_cost(self, characters: str) -> float:
        """Return the cost of `characters` under their most probable tag sequence."""
        best = [math.inf, 0.0, math.inf, math.inf]
        for factor in self.compute_factors(characters):
            best = [
                min(best[state] + factor[state][tags & 1] for state in (tags >> 1, tags >> 1 | 2)) for tags in range(4)
            ]
        return min(best[FIRST], best[FIRST_AFTER_SINGLE])
