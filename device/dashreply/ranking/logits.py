"""Pure adjustments of a shortlist's ranking logits. Each returns a new array."""

import math

import numpy as np

from dashreply.bundle.tables import Array

_EXACT_MATCH_MARGIN = 4.0  # for a hypothesis of weight 1


def boost_exact_match(logits: Array, row: int, hypothesis_weight: float) -> Array:
    """Raise `row` to lead all other rows by a margin proportional to `hypothesis_weight`."""
    return raise_row(logits, row, mask_row(logits, row).max() + _EXACT_MATCH_MARGIN * hypothesis_weight)


def raise_row(logits: Array, row: int, minimum: float) -> Array:
    """Raise `row` to at least `minimum`."""
    adjusted = logits.copy()
    adjusted[row] = max(logits[row], minimum)
    return adjusted


def mask_row(logits: Array, row: int) -> Array:
    """Give `row` probability zero."""
    adjusted = logits.copy()
    adjusted[row] = -np.inf
    return adjusted


def merge_duplicate(logits: Array, source_row: int, target_row: int) -> Array:
    """Transfer all the probability mass of `source_row` to `target_row`."""
    adjusted = mask_row(logits, source_row)
    adjusted[target_row] = np.logaddexp(logits[target_row], logits[source_row])
    return adjusted


def merge_near_duplicate(logits: Array, source_row: int, target_row: int) -> Array:
    """Transfer half the mass of `source_row`, as near-duplicate groups are equivalent with probability about 0.5."""
    adjusted = logits.copy()
    adjusted[source_row] -= math.log(2)
    adjusted[target_row] = np.logaddexp(adjusted[target_row], adjusted[source_row])
    return adjusted


def softmax(logits: Array) -> list[float]:
    """Return the probabilities of `logits`, at least one of which must be finite."""
    values = logits.tolist()
    maximum = max(values)
    exponentials = [math.exp(value - maximum) for value in values]
    total = sum(exponentials)
    return [exponential / total for exponential in exponentials]
