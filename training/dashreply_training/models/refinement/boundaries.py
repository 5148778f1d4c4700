"""Fits the logistic regression that scores word boundaries."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import SGDClassifier

from dashreply.bundle.tables import Array
from dashreply.refinement.boundaries import HASH_BITS, PADDING, WEIGHT_SCALE, extract_boundary_features

_L2_PENALTY = 1.0
_EPOCH_COUNT = 6


def fit_boundary_weights(phrases: Sequence[list[str]], seed: int) -> Array:
    """Return int8 weights for the hashed features; none if the training phrases have only one label."""
    tags = "".join("".join("0" * (len(word) - 1) + "1" for word in phrase)[:-1] + "-" + PADDING for phrase in phrases)
    labels = np.frombuffer(tags.encode(), np.uint8).astype(int) - ord("0")
    columns = extract_boundary_features("".join("".join(phrase) + PADDING for phrase in phrases))[labels >= 0].astype(
        np.int32
    )
    labels = labels[labels >= 0]
    if len(set(labels)) < 2:
        return np.zeros(0, np.int8)
    row_starts = np.arange(len(columns) + 1, dtype=np.int32) * columns.shape[1]
    features = csr_array(
        (np.ones(columns.size, np.float32), columns.ravel(), row_starts), shape=(len(columns), 1 << HASH_BITS)
    )
    model = SGDClassifier(
        "log_loss",
        alpha=_L2_PENALTY / len(labels),
        fit_intercept=False,
        max_iter=_EPOCH_COUNT,
        tol=None,
        learning_rate="constant",
        eta0=0.1,
        average=True,
        random_state=seed,
    )
    weights: Array = np.rint(model.fit(features, labels).coef_[0] * WEIGHT_SCALE)
    return weights.clip(-127, 127).astype(np.int8)
