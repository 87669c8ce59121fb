"""When a fit counts as diverged, and what its user is told. The engine does the measuring."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from eigenmlp.engine.training import Outcome
from eigenmlp.estimators.problem import Problem

if TYPE_CHECKING:
    from eigenmlp.estimators.base import BaseMLP

# A loss this many times a useless model's is an error, once the weights have left the calm range.
FATAL_EXCESS = 1e8


def is_worrying(model: "BaseMLP", problem: Problem, outcome: Outcome) -> bool:
    """Whether a fit that was kept earns a warning."""
    excess = outcome.excess
    # Behind saturated units, SGD can overshoot for ever without its weights running away.
    if model.solver == "sgd" and model.loss == "log_loss" and len(outcome.epochs) > 1:
        excess = max(excess, outcome.epochs[-1, 0] / problem.loss_scale)
    # On a few rows a sound model can be far off by chance.
    return not excess <= (3 if problem.samples.X.shape[0] >= 30 else 100)


def calm_squares(widths: list[int]) -> float:
    """The parameters' sum of squares at about 30 times their starting size."""
    return 1e3 * sum([2 * (fan_in + 1) * n / (fan_in + n) for fan_in, n in pairwise(widths)])


def remedy(model: "BaseMLP") -> str:
    scale = "standardise the features (and a regression's target)."
    if model.solver == "lbfgs":
        return f"Use solver='adam', or {scale}"
    return f"Lower learning_rate_init from {model.learning_rate_init}, or {scale}"


def diverged(model: "BaseMLP", problem: Problem) -> ValueError:
    X = problem.samples.X
    values = X if isinstance(X, np.ndarray) else X.data
    largest = max(abs(float(values.min(initial=0))), abs(float(values.max(initial=0))))
    if largest > math.sqrt(np.finfo(problem.network.coefs[0].dtype).max):
        # Here no learning rate would help. Programs match scikit-learn's words for it.
        return ValueError(
            f"Training diverged on values as large as {largest:.3g}. Solver produced non-finite "
            "parameter weights. The input data may contain large values and need to be "
            "preprocessed."
        )
    return ValueError(f"Training diverged. {remedy(model)}")
