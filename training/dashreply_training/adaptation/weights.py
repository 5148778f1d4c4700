"""Adapts the ranker's and the calibrator's weights, under a Gaussian prior around their current values."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from dashreply.bundle.onnx_model import OnnxModel
from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply.ranking.ranker import CALIBRATION_FEATURE_COUNT
from dashreply.retrieval.retriever import FEATURES
from dashreply_training.models.ranking import RankingExample, build_calibration_data, build_ranking_sections

_PRIOR_PRECISION = 10.0  # of the change in logit per standard deviation of a feature
_MIN_FEATURE_SCALE = 0.1  # prevents a huge weight on a feature that barely varies in the logs


class Weights(NamedTuple):
    ranker: Array
    calibrator: Array  # with the intercept last

    @classmethod
    def from_sections(cls, models: Sections) -> Self:
        ranker = _extract_weights(models.model("ranker"), len(FEATURES))[:-1]
        return cls(ranker, _extract_weights(models.model("calibrator"), CALIBRATION_FEATURE_COUNT))

    def to_sections(self) -> dict[str, bytes]:
        calibrator = _build_model(self.calibrator[:-1], self.calibrator[-1])
        return build_ranking_sections(_build_model(self.ranker, 0), calibrator)

    def adapt_to_examples(self, examples: Sequence[RankingExample]) -> Self:
        """Return the maximum a posteriori weights for `examples`."""
        discriminative = [example for example in examples if example.is_discriminative]
        features = [example.shortlist.features for example in discriminative]
        ranker = _fit_softmax(self.ranker, features, [example.labels for example in discriminative])
        # The calibrator is a softmax over two options: the shortlist, and "none" with logit zero.
        rows, labels = build_calibration_data(examples, ranker)
        options = [np.outer([1, 0], [*row, 1.0]) for row in rows.tolist()]
        calibrator = _fit_softmax(self.calibrator, options, [np.array([label, not label]) for label in labels])
        return type(self)(ranker, calibrator)


def _fit_softmax(prior_mean: Array, options: Sequence[Array], labels: Sequence[Array]) -> Array:
    """Return the maximum a posteriori weights of a softmax over the rows of each array in `options`."""
    if not options:
        return prior_mean
    features, is_correct = np.concatenate(options, dtype=float), np.concatenate(labels)
    example_indices = np.repeat(np.arange(len(options)), [len(rows) for rows in options])
    offsets = np.flatnonzero(np.diff(example_indices, prepend=-1))
    scales = np.maximum(np.concatenate([rows - rows.mean(0) for rows in options]).std(0), _MIN_FEATURE_SCALE)
    prior_logits, scaled = features @ prior_mean, features / scales

    def compute_loss_and_gradient(delta: Array) -> tuple[float, Array]:
        logits = prior_logits + scaled @ delta
        correct_logits = np.where(is_correct, logits, -np.inf)
        log_total, log_correct = np.logaddexp.reduceat(logits, offsets), np.logaddexp.reduceat(correct_logits, offsets)
        residuals = np.exp(logits - log_total[example_indices]) - np.exp(correct_logits - log_correct[example_indices])
        loss = (log_total - log_correct).sum() + _PRIOR_PRECISION * delta @ delta / 2
        return loss, residuals @ scaled + _PRIOR_PRECISION * delta

    solution = minimize(compute_loss_and_gradient, np.zeros(len(prior_mean)), jac=True, method="L-BFGS-B")
    weights: Array = prior_mean + solution.x / scales
    return weights


def _extract_weights(model: OnnxModel, feature_count: int) -> Array:
    """Return the weights and then the intercept of a linear `model`, by running it on the unit vectors and on zero."""
    scores = model.run(features=np.eye(feature_count + 1, feature_count, dtype=np.float32))[0][:, 1].astype(float)
    return np.hstack([scores[:-1] - scores[-1], scores[-1]])


def _build_model(weights: Array, intercept: float) -> LogisticRegression:
    model = LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = weights[None], np.array([intercept]), np.array([False, True])
    return model
