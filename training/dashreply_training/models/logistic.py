"""Fits the small dense logistic regressions."""

from sklearn.linear_model import LogisticRegression

from dashreply.bundle.tables import Array


def fit_logistic(
    features: Array, labels: Array, weights: Array | None = None, intercept: bool = True
) -> LogisticRegression:
    """Fit by Newton's method, which needs no feature scaling, so that the runtime needs none either."""
    model = LogisticRegression(alpha=0.1, solver="newton-cholesky", fit_intercept=intercept)
    return model.fit(features.astype(float), labels, weights)
