"""The scoring function shared by the refiner's log-linear models."""

from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from dashreply.bundle.tables import Tables, find_key

WEIGHT_SCALE = 16  # the weights of hashed features are quantised to int8, in units of 1/16


class Features(NamedTuple):
    values: Sequence[float]
    keys: list[int]  # hashes of the indicator features that are present


class LinearModel:
    """Scores one edit of a message. Leaving the message unchanged scores 0."""

    def __init__(self, tables: Tables, prefix: str = "") -> None:
        self._keys, self._key_weights = tables[f"{prefix}keys"].data, tables[f"{prefix}weights"].data
        self._value_weights: list[float] = tables[f"{prefix}fluency"]

    def compute_score(self, features: Features) -> float:
        keys, weights, total = self._keys, self._key_weights, 0
        for key in features.keys:
            if (index := find_key(keys, key)) is not None:
                total += weights[index]
        return float(sum(map(mul, self._value_weights, features.values)) + total / WEIGHT_SCALE)
