"""Whether a fitted network is far worse than always predicting the mean target."""

from collections.abc import Iterator

import numpy as np

from eigenmlp.engine.divergence import useless_loss
from eigenmlp.engine.interface import Array, Samples, Settings
from eigenmlp.engine.network import Scaling
from eigenmlp.engine.prediction import predict
from eigenmlp.engine.state import TrainState

_FAR_WORSE = 10  # times the constant's loss; for squared errors, an R² of -9
_HOPELESS = 1e4  # times a useless model's loss, which even the start of a stream stays below
_MOST_ROWS = 100_000  # evenly spaced, to stand for all
_BLOCK_VALUES = 1 << 15


def is_far_worse_than_a_constant(state: TrainState, samples: Samples, settings: Settings) -> bool:
    """Amounts are judged one output at a time, since a sum would show only the largest.

    The network runs only where the last epoch's loss leaves the question open.
    """
    network, last_loss = state.network, state.history.loss
    if settings.incremental:  # these rows may be few, and the stream has far to go
        return state.optimizer is not None and last_loss > _HOPELESS * state.optimizer.loss_scale
    classifies, outputs = settings.loss == "log_loss", len(network.intercepts[-1])
    if classifies and last_loss < 1.25 * useless_loss(network, 1, settings):
        return False  # it is about as good as guessing evenly, or better

    def blocks() -> Iterator[tuple[slice, Array, Array]]:
        return _blocks(samples, outputs, network.target_scaling)

    with np.errstate(all="ignore"):
        sums = [((w * t).sum(axis=0), w.sum()) for _, t, w in blocks()]
        total = sum(weight for _, weight in sums)
        mean = np.sum([values for values, _ in sums], axis=0) / total
        losses = [(w * _losses(mean, t, settings)).sum(axis=0) for _, t, w in blocks()]
        constant = np.sum(losses, axis=0) / total
        if classifies:  # with a rare class a constant is nearly perfect
            constant = max(constant.sum(), 0.25 * (1 if samples.y.ndim == 1 else outputs))
        else:  # for a constant target, the measure is its own size
            power = 2 if settings.loss == "squared_error" else 1
            varies = constant > (1e-12 * np.abs(mean)) ** power
            constant = np.where(varies, constant, np.maximum(np.abs(mean), 1) ** power)
            # The reported loss is at least half of the mean over the outputs.
            if settings.loss != "huber" and 2 * outputs * last_loss < _FAR_WORSE * constant.min():
                return False
        standard, ours = network._replace(target_scaling=None), np.zeros(1)
        for rows, t, w in blocks():
            try:
                p = predict(standard, samples.X[rows], "probabilities", settings.n_jobs)
            except ValueError:  # a row that cannot be predicted, which `predict` will explain
                return False
            ours = ours + (w * _losses(p, t, settings)).sum(axis=0) / total
        return bool(np.any((ours.sum() if classifies else ours) > _FAR_WORSE * constant))


def _blocks(
    samples: Samples, outputs: int, scaling: Scaling | None
) -> Iterator[tuple[slice, Array, Array]]:
    """Rows; their standard (rows, outputs) targets, with classes as 0 and 1; (rows, 1) weights."""
    _, y, weights, class_weights, _ = samples
    gap = 1 + (len(y) - 1) // _MOST_ROWS
    length = gap * max(1, _BLOCK_VALUES // outputs)
    for first in range(0, len(y), length):
        rows = slice(first, first + length, gap)
        t = y[rows]
        w = np.ones(len(t)) if weights is None else np.abs(weights[rows], dtype=np.float64)
        if t.ndim == 1:
            w = w if class_weights is None else w * class_weights[t]
            t = t[:, None] == np.arange(max(2, outputs))
        t = t.astype(np.float64)
        yield rows, (t - scaling.mean) / scaling.scale if scaling else t, w[:, None]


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
