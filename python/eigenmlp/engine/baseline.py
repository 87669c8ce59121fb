"""Whether a fitted network is far worse than always predicting the mean target."""

from collections.abc import Iterator

import numpy as np

from eigenmlp.engine.divergence import useless_loss
from eigenmlp.engine.interface import Array, Samples, Settings
from eigenmlp.engine.network import Network
from eigenmlp.engine.prediction import predict
from eigenmlp.engine.state import TrainState

_FAR_WORSE = 10  # times the constant's loss; for squared errors, an R² of -9
# Evenly spaced rows stand for all: a few at first, and many if those look bad.
_FEW_ROWS, _MANY_ROWS = 64, 100_000
_BLOCK_VALUES = 1 << 15


def times_worse_than_a_constant(state: TrainState, samples: Samples, settings: Settings) -> float:
    """The network's loss over the constant's, or 0 unless that is far above 1.

    Amounts are judged one output at a time, since a sum would show only the largest.
    """
    network = state.network
    if settings.loss == "log_loss" and state.history.loss < 1.25 * useless_loss(
        network, 1, settings
    ):
        return 0.0  # it is about as good as guessing evenly, or better
    n_rows, block = len(samples.y), max(1, _BLOCK_VALUES // len(network.intercepts[-1]))
    for most in (_FEW_ROWS, _MANY_ROWS):
        gap = 1 + (n_rows - 1) // most
        blocks = [slice(first, first + gap * block, gap) for first in range(0, n_rows, gap * block)]
        try:
            ratio = _ratio(network, samples, settings, blocks)
        except ValueError:  # a row that cannot be predicted, which `predict` will explain
            return 0.0
        if not ratio > _FAR_WORSE:
            return 0.0
    return ratio


def _ratio(network: Network, samples: Samples, settings: Settings, blocks: list[slice]) -> float:
    X, y, weights, class_weights, _ = samples

    def targets() -> Iterator[tuple[slice, Array, Array]]:
        """Each block's (rows, outputs) targets, with classes as 0 and 1, and (rows, 1) weights."""
        for rows in blocks:
            t = y[rows]
            w = np.ones(len(t)) if weights is None else np.abs(weights[rows], dtype=np.float64)
            if t.ndim == 1:
                w = w if class_weights is None else w * class_weights[t]
                t = t[:, None] == np.arange(max(2, len(network.intercepts[-1])))
            yield rows, t.astype(np.float64), w[:, None]

    with np.errstate(all="ignore"):
        sums = [((w * t).sum(axis=0), w.sum()) for _, t, w in targets()]
        total = sum(weight for _, weight in sums)
        mean = np.sum([values for values, _ in sums], axis=0) / total
        ours = constants = np.zeros(1)
        for rows, t, w in targets():
            p = predict(network, X[rows], "probabilities", settings.n_jobs)
            ours = ours + (w * _losses(p, t, settings)).sum(axis=0)
            constants = constants + (w * _losses(mean, t, settings)).sum(axis=0)
        if settings.loss == "log_loss":
            # With a rare class a constant is nearly perfect, and an untrained network is not wild.
            least = 0.25 * total * (1 if y.ndim == 1 else y.shape[1])
            return float(ours.sum() / max(constants.sum(), least))
        # A constant target leaves only rounding.
        rounding = total * (1e-12 * np.abs(mean)) ** (2 if settings.loss == "squared_error" else 1)
        return float(np.max(ours / constants, where=constants > rounding, initial=0))


def _losses(p: Array, t: Array, settings: Settings) -> Array:
    """For each row and output. Huber's loss is taken as the absolute error."""
    if settings.loss == "log_loss":
        return np.asarray(-np.log(np.maximum(np.where(t > 0, p, 1 - p), 1e-30)))
    if settings.loss == "poisson":
        return np.asarray(np.where(t > 0, t * np.log(t / p), 0) - t + p)
    if settings.loss == "squared_error":
        return np.asarray(np.square(p - t))
    quantile = settings.loss_parameter if settings.loss == "quantile" else 0.5
    return np.asarray((t - p) * (quantile - (t < p)))
