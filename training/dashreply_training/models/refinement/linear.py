"""Fits the refiner's log-linear models as conditional logits."""

from collections.abc import Iterable
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack

from dashreply.bundle.tables import Array, Tables
from dashreply.refinement.linear import WEIGHT_SCALE, Features

_VALUE_SCALE = 0.3  # scales real-valued features to the range of the indicators, which speeds up convergence
_MAX_VALUE = 30
_MIN_QUANTISED_WEIGHT = 2


class Choice(NamedTuple):
    """The possible edits at one position. No label is true if the position should stay unchanged."""

    edits: list[Features]
    labels: list[bool]
    weight: float = 1.0


def fit_linear_model(choices: Iterable[Choice], l2_penalty: float, prefix: str = "") -> Tables:
    """Return the tables of a LinearModel, with names that start with `prefix`."""
    choices = [choice for choice in choices if choice.edits]
    edits = [edit for choice in choices for edit in choice.edits]
    keys, key_weights, value_weights = np.zeros(0, np.uint32), np.zeros(0), np.zeros(0)
    if edits:
        keys, columns = np.unique(np.fromiter(chain(*(edit.keys for edit in edits)), np.uint32), return_inverse=True)
        indicators = csr_array((np.ones(len(columns)), columns, [0, *accumulate(len(edit.keys) for edit in edits)]))
        values = np.clip([edit.values for edit in edits], -_MAX_VALUE, _MAX_VALUE) * _VALUE_SCALE
        parameters = _minimise_loss(hstack([csr_array(values), indicators], format="csr"), choices, l2_penalty)
        value_weights, key_weights = np.split(parameters, [values.shape[1]])
    quantised = np.clip(np.rint(key_weights * WEIGHT_SCALE), -127, 127).astype(np.int8)
    mask = np.abs(quantised) >= _MIN_QUANTISED_WEIGHT
    return {
        f"{prefix}keys": keys[mask],
        f"{prefix}weights": quantised[mask],
        f"{prefix}fluency": (value_weights * _VALUE_SCALE).round(3).tolist(),
    }


def _minimise_loss(features: csr_array, choices: list[Choice], l2_penalty: float) -> Array:
    """Return the parameters that maximise the penalised likelihood. `features` has a row for each edit of `choices`."""
    choice_ids = np.repeat(np.arange(len(choices)), [len(choice.edits) for choice in choices])
    labels = np.array([label for choice in choices for label in choice.labels])
    weights = np.array([choice.weight for choice in choices])

    def compute_loss(parameters: Array) -> tuple[float, Array]:
        scores = features @ parameters
        odds = np.exp(np.minimum(scores, 50))
        totals = 1 + np.bincount(choice_ids, odds)
        loss = weights @ np.log(totals) - (weights[choice_ids] * labels) @ scores
        gradient = features.T @ (weights[choice_ids] * (odds / totals[choice_ids] - labels))
        return loss + l2_penalty * parameters @ parameters / 2, gradient + l2_penalty * parameters

    initial = np.zeros(features.shape[1])
    parameters: Array = minimize(compute_loss, initial, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x
    return parameters
