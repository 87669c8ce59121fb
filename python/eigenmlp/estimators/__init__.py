"""Drop-in replacements for scikit-learn's multi-layer perceptrons."""

from eigenmlp.estimators.classifier import MLPClassifier
from eigenmlp.estimators.regressor import MLPRegressor

__all__ = ["MLPClassifier", "MLPRegressor"]
