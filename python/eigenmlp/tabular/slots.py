"""The training inputs, column by column: what each is, where it comes from, and its spread."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.encoding import (
    Encoding,
    GridEncoding,
    Inputs,
    LevelEncoding,
    MeansEncoding,
    NumberEncoding,
)
from eigenmlp.tabular.splits import Indices

DENSE, RAMPS, LEVELS = range(3)

_LEAST_DEVIATION = 0.05
_SET_GAIN, _GRID_GAIN = 0.7, 0.5


class Slots(NamedTuple):
    """Each has an entry for each column of the inputs."""

    roles: NDArray[np.int8]  # DENSE, RAMPS or LEVELS
    owners: Indices  # The position of its encoding.
    deviations: Floats  # Of a dense one, whose mean is 0.
    shares: list[Floats]  # Of a run: how much a row of the table reads of each of its rows.

    def followed_by(self, other: "Slots") -> "Slots":
        return Slots(
            np.r_[self.roles, other.roles],
            np.r_[self.owners, self.owners[-1] + 1 + other.owners],
            np.r_[self.deviations, other.deviations],
            self.shares + other.shares,
        )


def measure_slots(
    encodings: Sequence[Encoding], raw: Inputs, weights: Floats
) -> tuple[Inputs, Inputs, Slots]:
    """The encoder's offset and gain, and the slots, from a sample of the raw inputs."""
    owners = np.repeat(np.arange(len(encodings)), [encoding.width for encoding in encodings])
    roles, gain = np.full(len(owners), DENSE, np.int8), np.ones(len(owners))
    parts = (weights / weights.sum()).astype(np.float32)
    offset = np.einsum("i,ij->j", parts, raw)
    centred = raw - offset
    deviations = np.sqrt(np.einsum("i,ij,ij->j", parts, centred, centred), dtype=np.float64)
    shares = [np.empty(0)] * len(owners)
    for encoding, first in zip(encodings, np.flatnonzero(np.diff(owners, prepend=-1)), strict=True):
        own, last = slice(first, first + encoding.width), first + encoding.width - 1
        if isinstance(encoding, NumberEncoding):  # A rare flag is scaled halfway to the others.
            gain[own] = np.maximum(deviations[own], _LEAST_DEVIATION) ** -0.5
            if len(encoding.knots):
                roles[last] = RAMPS
                shares[last] = shares_at(raw[:, last], parts, len(encoding.knots))
        elif isinstance(encoding, LevelEncoding):
            roles[last], shares[last] = LEVELS, shares_at(raw[:, last], parts, encoding.n_own + 1)
        elif isinstance(encoding, MeansEncoding):
            gain[own] = np.maximum(deviations[own], _LEAST_DEVIATION) ** -0.5
            gain[last] = 1 / (deviations[last] + 0.5)
            gain[own] *= _SET_GAIN if len(encoding.columns) > 1 else 1
        elif isinstance(encoding, GridEncoding):
            gain[own] = _GRID_GAIN * np.maximum(deviations[own], _LEAST_DEVIATION) ** -0.5
        else:
            scores = deviations[first + 1 : last + 1]
            gain[own] = max(_LEAST_DEVIATION, np.sqrt(np.square(scores).sum())) ** -0.5
            gain[first] = 1 / (deviations[first] + 0.5)
    offset[roles != DENSE], gain[roles != DENSE] = 0, 1
    return offset, gain.astype(np.float32), Slots(roles, owners, deviations * gain, shares)


def shares_in_run(fine: Floats, n_rows: int, stride: int) -> Floats:
    """From the shares of all of a column's knots, those of a run that has only some."""
    return fine if stride == 1 else shares_at(np.arange(len(fine)) / stride, fine, n_rows)


def shares_at(positions: NDArray[Any], weights: NDArray[Any], n_rows: int) -> Floats:
    """How much of each of a run's rows these positions read, on average."""
    known = positions >= 0
    positions, weights = positions[known], weights[known]
    below = positions.astype(np.intp)
    upper = weights * (positions - below)
    sums = np.bincount(np.r_[below, below + 1], np.r_[weights - upper, upper], n_rows + 1)
    return np.asarray(sums[:-1] / (sums.sum() or 1))
