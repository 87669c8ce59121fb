"""Typed columns to the values that the networks look up. See engine/lookups.py.

A number becomes its robustly scaled value, and its position among some knots, so that a network can
bend sharply where the data lies (Gorishniy et al., 2022). A date is several numbers. A category is
the position of its own row. Values too many for rows of their own become their mean target.

Saved models depend on what each `write` computes, so that must not change. It is given the values
of the encoding's `columns`, and fills `out`, of shape (width, rows).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenmlp.engine.dispatch import compiled
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tabular.splits import Indices
from eigenmlp.tabular.text_encoding import TextEncoding

Inputs = NDArray[np.float32]

_BLOCK_INPUTS = 2**20  # Encoded at a time, to stay in cache.
_SOFT_LIMIT = 3.0
_FAR = 1e6  # In units of a number's spread.
_DAY = 86_400
_MIXER = np.uint64(0x9E3779B97F4A7C15)

DATE_PARTS = {
    "value": lambda seconds: seconds,
    "day of year": lambda seconds: seconds // _DAY % 365.2425,
    "weekday": lambda seconds: (seconds // _DAY + 3) % 7,
    "time of day": lambda seconds: seconds % _DAY,
}


@dataclass(frozen=True)
class NumberEncoding:
    """A column's value, or a part of its date: scaled; whether it is missing; its position."""

    columns: list[int]
    part: str
    center: float
    spread: float
    knots: Floats  # Rising, in scaled units. Without any, there is no position.
    marks_missing: bool

    def __post_init__(self) -> None:
        steps = np.diff(self.knots.astype(np.float32))
        has_knots_in_order = self.knots.ndim == 1 and len(self.knots) != 1 and (steps > 0).all()
        is_number = len(self.columns) == 1 and self.part in DATE_PARTS and self.spread > 0
        if not (is_number and has_knots_in_order):
            raise ValueError(f"the encoding of number column {self.columns} is inconsistent")

    @property
    def width(self) -> int:
        return 1 + self.marks_missing + bool(len(self.knots))

    def write(self, values: Sequence[Values], out: Inputs) -> None:
        """A missing value is taken as the median."""
        scaled = scale_numbers(DATE_PARTS[self.part](values[0]), self.center, self.spread)
        missing = np.isnan(scaled)
        scaled[missing] = 0
        out[0] = scaled / np.sqrt(1 + (scaled / _SOFT_LIMIT) ** 2)
        if self.marks_missing:
            out[1] = missing
        if len(self.knots):
            compiled().locate(self.knots.astype(np.float32), scaled, out[-1])


@dataclass(frozen=True)
class LevelEncoding:
    """A category's position: its own, or the next, which the rarer ones share. NaN if unseen."""

    columns: list[int]
    n_own: int
    unseen: int  # That code.

    width = 1

    def __post_init__(self) -> None:
        if len(self.columns) != 1 or not 0 <= self.n_own <= self.unseen:
            raise ValueError(f"the encoding of category column {self.columns} is inconsistent")

    def write(self, values: Sequence[Values], out: Inputs) -> None:
        out[0] = np.where(values[0] == self.unseen, np.nan, np.minimum(values[0], self.n_own))


@dataclass(frozen=True)
class MeansEncoding:
    """What the training rows say of each value of a column, or of several categories together."""

    columns: list[int]
    keys: Floats  # Rising. See `keys_of`.
    means: Inputs  # (keys + 1, statistics), the last for any other key.

    def __post_init__(self) -> None:
        shapes = self.keys.ndim, self.means.ndim, len(self.means) - len(self.keys)
        has_keys = len(self.keys) and (self.keys[1:] > self.keys[:-1]).all()
        if not self.columns or shapes != (1, 2, 1) or not has_keys:
            raise ValueError(f"the means of column {self.columns} are inconsistent")

    @property
    def width(self) -> int:
        return len(self.means.T)

    def write(self, values: Sequence[Values], out: Inputs) -> None:
        keys = keys_of(values)
        places = self.keys.searchsorted(keys)
        places[self.keys.take(places, mode="clip") != keys] = len(self.keys)
        out[:] = self.means[places].T


@dataclass(frozen=True)
class GridEncoding:
    """What the training rows say of each cell of a grid of two numbers."""

    columns: list[int]
    borders: list[Floats]  # Between the cells, rising, for each column.
    means: Inputs  # (cells, statistics)

    def __post_init__(self) -> None:
        sides = [len(own) + 1 for own in self.borders]
        if not (len(self.columns) == len(sides) == self.means.ndim == 2) or len(
            self.means
        ) != np.prod(sides):
            raise ValueError(f"the grid of columns {self.columns} is inconsistent")

    @property
    def width(self) -> int:
        return len(self.means.T)

    def write(self, values: Sequence[Values], out: Inputs) -> None:
        out[:] = self.means[cells_of(self.borders, values)].T


Encoding = NumberEncoding | LevelEncoding | MeansEncoding | GridEncoding | TextEncoding


@dataclass(frozen=True)
class Encoder:
    """All of a model's encodings. Input i is (raw input i - offset[i]) * gain[i]."""

    encodings: list[Encoding]
    offset: Inputs
    gain: Inputs

    def __post_init__(self) -> None:
        width = sum(encoding.width for encoding in self.encodings)
        if not self.offset.shape == self.gain.shape == (width,):
            raise ValueError(f"the encoder needs an offset and a gain for each of {width} inputs")

    @property
    def block_rows(self) -> int:
        return max(2000, _BLOCK_INPUTS // len(self.gain))

    def transform(self, values: Sequence[Values], rows: slice | Indices = slice(None)) -> Inputs:
        """The (rows, inputs) matrix for some rows of the used columns' values."""
        chosen = [column[rows] for column in values]
        return self.assemble(
            len(chosen[0]), lambda _, e, out: e.write([chosen[i] for i in e.columns], out)
        )

    def assemble(self, n_rows: int, write: Callable[[int, Encoding, Inputs], None]) -> Inputs:
        """`write(position, encoding, out)` is to fill each encoding's raw inputs."""
        raw, at = np.empty((len(self.gain), n_rows), np.float32), 0
        for position, encoding in enumerate(self.encodings):
            write(position, encoding, raw[at : at + encoding.width])
            at += encoding.width
        raw -= self.offset[:, None]
        raw *= self.gain[:, None]
        return np.ascontiguousarray(raw.T)


def scale_numbers(values: Floats, center: float, spread: float) -> Inputs:
    with np.errstate(over="ignore"):
        return ((values - center) / spread).clip(-_FAR, _FAR).astype(np.float32)


def cells_of(borders: Sequence[Floats], values: Sequence[Values]) -> Indices:
    """A value on a border is in the cell below it, and a missing one is in the last."""
    row, column = (own.searchsorted(value) for own, value in zip(borders, values, strict=True))
    return row * (len(borders[1]) + 1) + column


def keys_of(values: Sequence[Values]) -> Floats:
    """One number for each row. Amounts that are equal in float32 are one value."""
    if len(values) > 1:  # The top 53 bits of a hash of the codes, which a float64 holds.
        hashes = np.zeros(len(values[0]), np.uint64)
        for codes in values:
            hashes = (hashes + codes.astype(np.uint64)) * _MIXER
        return (hashes >> np.uint64(11)).astype(np.float64)
    with np.errstate(over="ignore"):
        single = values[0].astype(np.float32) if values[0].dtype.kind == "f" else values[0]
    return single.astype(np.float64)
