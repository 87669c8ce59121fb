"""When a fit has gone wrong, and what its user is told. The compiled loop does the measuring."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from eigenmlp.engine.interface import Samples, Settings, Trained
from eigenmlp.engine.lookups import Lookups
from eigenmlp.engine.network import Network

# A loss this many times a useless model's is an error, once the weights have left the calm range.
FATAL_EXCESS = 1e8


class DivergedError(ValueError):
    """Training left no usable weights."""


def useless_loss(network: Network, largest_target: float, settings: Settings) -> float:
    """A loss that a useless but sane model could have."""
    if settings.loss == "log_loss":
        outputs = len(network.intercepts[-1])
        return math.log(outputs) if network.link == "softmax" else outputs
    size = max(1.0, largest_target)
    if settings.loss == "huber":
        return size * min(size, settings.loss_parameter + 1)
    return size * size if settings.loss == "squared_error" else size


@lru_cache
def calm_squares(*widths: int) -> float:
    """The parameters' sum of squares at about 30 times their starting size."""
    return 1e3 * sum([2 * (fan_in + 1) * n / (fan_in + n) for fan_in, n in pairwise(widths)])


def runs_away(trained: Trained, network: Network, samples: Samples, settings: Settings) -> bool:
    """Whether a fit that was kept earns a warning."""
    excess, epochs = trained["excess"], trained["epochs"]
    # Behind saturated units, SGD can overshoot for ever without its weights running away.
    if settings.solver == "sgd" and settings.loss == "log_loss" and len(epochs) > 1:
        excess = max(excess, epochs[-1, 0] / useless_loss(network, 1, settings))
    # On a few rows a sound model can be far off by chance.
    return not excess <= (3 if samples.X.shape[0] >= 30 else 100)


def remedy(network: Network, settings: Settings) -> str:
    advice = "Use solver='adam'"
    if settings.solver != "lbfgs":
        advice = f"Lower learning_rate_init from {settings.rate}"
    return advice + ("." if network.feature_scaling else ", or set standardize=True.")


def diverged(network: Network, samples: Samples, settings: Settings) -> DivergedError:
    values = samples.X.values if isinstance(samples.X, Lookups) else samples.X
    values = values if isinstance(values, np.ndarray) else values.data
    largest = max(abs(float(values.min(initial=0))), abs(float(values.max(initial=0))))
    if largest > math.sqrt(np.finfo(network.dtype).max) and not network.feature_scaling:
        # Here no learning rate would help. Programs match scikit-learn's words for it.
        return DivergedError(
            f"Training diverged on values as large as {largest:.3g}. Solver produced non-finite "
            "parameter weights. The input data may contain large values and need to be "
            "preprocessed."
        )
    return DivergedError(f"Training diverged. {remedy(network, settings)}")
