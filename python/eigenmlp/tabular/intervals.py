"""How far the truth may lie from a prediction, going by the errors on held-out rows.

Small networks predict each row's spread, which is the usual size of its error. The held-out errors,
each over its own row's spread, give the quantiles (conformal prediction). Errors are lopsided in
different ways among low and high predictions, so each band of predictions has its own.
"""

import math
from typing import NamedTuple

import numpy as np

from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.encoding import Encoder, Inputs
from eigenmlp.tabular.members import Member, check_members, mean_outputs

_SPREAD_LIMITS = 1e-4, 1e4  # Over the usual error.
_MAX_BANDS = 8
_MISSES_OF_A_BAND = 60  # Held-out rows that lie outside their interval.
_MISSES_FOR_TWO_ENDS = 20  # With fewer, an interval is the same on both sides.


class Intervals(NamedTuple):
    """The last three are (targets, held-out rows), and each target's are in order of prediction."""

    encoder: Encoder  # Of the predictions. Its inputs follow the model's.
    members: list[Member]  # They predict the spread. Without any, it is 1.
    predictions: Floats
    errors: Floats  # Truth less prediction, over the spread.
    weights: Inputs

    def check_for(self, n_inputs: int, n_targets: int) -> None:
        arrays = self.predictions, self.errors, self.weights
        shapes = {array.shape for array in arrays}
        read = {(e.kind, column) for e in self.encoder.encodings for column in e.columns}
        if (
            shapes != {(n_targets, self.errors.shape[-1])}
            or not (self.weights.size and (self.weights > 0).all())
            or not all(np.isfinite(array).all() for array in arrays)
            or (np.diff(self.predictions) < 0).any()
            or read != {("number", i) for i in range(n_targets)}
        ):
            raise ValueError("the model's intervals do not fit its targets")
        if self.members:
            check_members(self.members, n_inputs + len(self.encoder.gain), (n_targets, "exp"))

    def spreads(self, inputs: Inputs, predicted: Floats, n_jobs: int | None) -> Floats:
        """(rows, targets), as `predicted` is."""
        if not self.members:
            return np.ones_like(predicted)
        joined = np.hstack([inputs, self.encoder.transform(list(predicted.T))])
        return as_spreads(mean_outputs(self.members, joined, n_jobs))

    def around(
        self, predicted: Floats, spreads: Floats, target: Amounts, coverage: float
    ) -> Floats:
        """(rows, targets, 2): the low and the high end."""
        ends = np.empty((*predicted.shape, 2))
        for k, part in enumerate(target.parts):
            middles, reaches = self._bands(k, coverage)
            if target.loss != "quantile":  # A mean or a median belongs inside.
                reaches = reaches.clip([-np.inf, 0], [0, np.inf])
            for side in (0, 1):
                reach = np.interp(predicted[:, k], middles, reaches[:, side])
                ends[:, k, side] = predicted[:, k] + spreads[:, k] * reach
            # Only the sign is a limit of the truth as well.
            ends[:, k] = ends[:, k].clip(-np.inf if part.low else 0, np.inf if part.high else 0)
        return ends

    def _bands(self, k: int, coverage: float) -> tuple[Floats, Floats]:
        """Each band's middle prediction, and its lower and upper quantile of the errors."""
        n_misses = _count(self.weights[k]) * (1 - coverage)
        n_bands = int(np.clip(n_misses // _MISSES_OF_A_BAND, 1, _MAX_BANDS))
        predictions, mass = self.predictions[k], np.cumsum(self.weights[k], dtype=np.float64)
        cuts = predictions[mass.searchsorted(np.arange(n_bands) / n_bands * mass[-1])]
        firsts = np.unique(predictions.searchsorted(cuts))  # Equal predictions stay together.
        middles, reaches = [], []
        for rows in np.split(np.arange(len(mass)), firsts[1:]):
            errors, weights = self.errors[k, rows], self.weights[k, rows].astype(np.float64)
            middles.append(predictions[rows[len(rows) // 2]])
            if n_misses < _MISSES_FOR_TWO_ENDS:
                reach = _bound(np.abs(errors), weights, coverage)
                reaches.append([-reach, reach])
            else:
                level = (1 + coverage) / 2
                reaches.append([-_bound(-errors, weights, level), _bound(errors, weights, level)])
        return np.array(middles), np.array(reaches)


def as_spreads(outputs: Floats) -> Floats:
    """The networks predict a spread's root, which they learn as well where it is small."""
    return np.square(outputs).clip(*_SPREAD_LIMITS)


def _count(weights: Floats | Inputs) -> float:
    """How many rows of equal weight these are worth."""
    shares = weights / weights.sum(dtype=np.float64)
    return float(1 / np.square(shares, dtype=np.float64).sum())


def _bound(values: Floats, weights: Floats, level: float) -> float:
    """What a new value stays below with this chance; infinity where too few values are known."""
    level *= 1 + 1 / _count(weights)
    if level > 1 + 1e-9:
        return math.inf
    return float(np.quantile(values, min(level, 1), weights=weights, method="inverted_cdf"))
