"""Typed columns to the network's inputs.

A number becomes its robustly scaled value and a few ramps, each rising from 0 to 1 between two
quantiles, so that a network can bend sharply where the data lies (Gorishniy et al., 2022). A date
is several numbers. A category is one-hot; where there are many, the mean target of each is added.

Saved models depend on what each `write` computes, so that must not change.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values

Inputs = NDArray[np.float32]

_BLOCK_INPUTS = 2**18  # Encoded at a time, to stay in cache.
_SOFT_LIMIT = 3.0
_FAR = 1e6  # In units of a number's spread.
_DAY = 86_400

DATE_PARTS = {
    "value": lambda seconds: seconds,
    "day of year": lambda seconds: seconds // _DAY % 365.2425,
    "weekday": lambda seconds: (seconds // _DAY + 3) % 7,
    "time of day": lambda seconds: seconds % _DAY,
}


@dataclass(frozen=True)
class NumberEncoding:
    """One number: a column's value, or a part of its date."""

    column: int
    part: str
    center: float
    spread: float
    knots: Floats  # Rising, in scaled units; one ramp between each pair.
    marks_missing: bool

    def __post_init__(self) -> None:
        rising = self.knots.ndim == 1 and (np.diff(self.knots) > 0).all()
        if self.part not in DATE_PARTS or not self.spread > 0 or not rising:
            raise ValueError(f"the encoding of number column {self.column} is inconsistent")

    @property
    def width(self) -> int:
        return max(1, len(self.knots)) + self.marks_missing

    def write(self, values: Values, out: Inputs) -> None:
        """Fill `out`, of shape (width, rows). A missing value is taken as the median."""
        scaled = scale_numbers(DATE_PARTS[self.part](values), self.center, self.spread)
        missing = np.isnan(scaled)
        scaled[missing] = 0
        out[0] = scaled / np.sqrt(1 + (scaled / _SOFT_LIMIT) ** 2)
        if len(self.knots):
            knots = self.knots.astype(np.float32)[:, None]
            ramps = np.subtract(scaled, knots[:-1], out=out[1 : len(knots)])
            ramps /= knots[1:] - knots[:-1]
            ramps.clip(0, 1, out=ramps)
        if self.marks_missing:
            out[-1] = missing


@dataclass(frozen=True)
class CategoryEncoding:
    """One column of categories."""

    column: int
    shares: Floats  # Of each one-hot level in training, which stand in for an unseen category.
    means: Floats  # (levels + 1, statistics): what the training rows say of each level.

    def __post_init__(self) -> None:
        if self.shares.ndim != 1 or self.means.ndim != 2 or len(self.means) <= len(self.shares):
            raise ValueError(f"the encoding of category column {self.column} is inconsistent")

    @property
    def width(self) -> int:
        return len(self.shares) + len(self.means.T)

    def write(self, codes: Values, out: Inputs) -> None:
        """Fill `out`, of shape (width, rows)."""
        n_hot = len(self.shares)
        np.equal(codes, np.arange(n_hot)[:, None], out=out[:n_hot])
        out[:n_hot, codes == len(self.means) - 1] = self.shares[:, None]
        out[n_hot:] = self.means[codes].T


@dataclass(frozen=True)
class Encoder:
    """All of a model's encodings. Input i is (raw input i - offset[i]) * gain[i]."""

    encodings: list[NumberEncoding | CategoryEncoding]
    offset: Inputs
    gain: Inputs

    def __post_init__(self) -> None:
        width = sum(encoding.width for encoding in self.encodings)
        if not self.offset.shape == self.gain.shape == (width,):
            raise ValueError(f"the encoder needs an offset and a gain for each of {width} inputs")

    def transform(self, values: Sequence[Values]) -> Inputs:
        """The (rows, inputs) matrix for the values of the used columns."""
        n_rows, width = len(values[0]), len(self.gain)
        inputs = np.empty((n_rows, width), np.float32)
        step = max(2000, _BLOCK_INPUTS // width)
        scratch = np.empty((width, min(step, n_rows)), np.float32)
        for start in range(0, n_rows, step):
            block, at = scratch[:, : n_rows - start], 0
            for encoding in self.encodings:
                column = values[encoding.column][start : start + step]
                encoding.write(column, block[at : at + encoding.width])
                at += encoding.width
            block -= self.offset[:, None]
            block *= self.gain[:, None]
            inputs[start : start + step] = block.T
        return inputs


def scale_numbers(values: Floats, center: float, spread: float) -> Inputs:
    with np.errstate(over="ignore"):
        return ((values - center) / spread).clip(-_FAR, _FAR).astype(np.float32)
