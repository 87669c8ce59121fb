"""Typed columns to the values that the networks look up. See engine/lookups.py.

A number becomes its robustly scaled value, and its position among some knots, so that a network can
bend sharply where the data lies (Gorishniy et al., 2022). A date is several numbers. A category is
the position of its own row. Values too many for rows of their own become their mean target.

Each record here turns the values of its `columns` into `width` inputs. encodings.h computes them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tabular import compiled
from eigenmlp.tabular.splits import Indices
from eigenmlp.tabular.text_encoding import TextEncoding

Inputs = NDArray[np.float32]

_BLOCK_INPUTS = 2**20  # Encoded at a time, to stay in cache.
DATE_PARTS = ("value", "day of year", "weekday", "time of day")  # As in encodings.h.


@dataclass(frozen=True)
class NumberEncoding:
    """A column's value, or a part of its date: scaled; whether it is missing; its position."""

    columns: list[int]
    part: str
    center: float
    spread: float
    knots: Floats  # Rising, in scaled units. Without any, there is no position.
    marks_missing: bool

    kind = "number"

    def __post_init__(self) -> None:
        steps = np.diff(self.knots.astype(np.float32))
        has_knots_in_order = self.knots.ndim == 1 and len(self.knots) != 1 and (steps > 0).all()
        is_number = len(self.columns) == 1 and self.part in DATE_PARTS and self.spread > 0
        if not (is_number and has_knots_in_order):
            raise ValueError(f"the encoding of number column {self.columns} is inconsistent")

    @property
    def width(self) -> int:
        return 1 + self.marks_missing + bool(len(self.knots))

    @property
    def part_number(self) -> int:
        return DATE_PARTS.index(self.part)


@dataclass(frozen=True)
class LevelEncoding:
    """A category's position: its own, or the next, which the rarer ones share. -1 if unseen."""

    columns: list[int]
    n_own: int
    unseen: int  # That code.

    kind = "level"
    width = 1

    def __post_init__(self) -> None:
        if len(self.columns) != 1 or not 0 <= self.n_own <= self.unseen:
            raise ValueError(f"the encoding of category column {self.columns} is inconsistent")


@dataclass(frozen=True)
class MeansEncoding:
    """What the training rows say of each value of a column, or of several categories together."""

    columns: list[int]
    keys: Floats  # Rising. See `model_key` in encodings.h.
    means: Inputs  # (keys + 1, statistics), the last for any other key.

    kind = "means"

    def __post_init__(self) -> None:
        shapes = self.keys.ndim, self.means.ndim, len(self.means) - len(self.keys)
        has_keys = len(self.keys) and (self.keys[1:] > self.keys[:-1]).all()
        if not self.columns or shapes != (1, 2, 1) or not has_keys:
            raise ValueError(f"the means of column {self.columns} are inconsistent")

    @property
    def width(self) -> int:
        return len(self.means.T)


@dataclass(frozen=True)
class GridEncoding:
    """What the training rows say of each cell of a grid of two numbers."""

    columns: list[int]
    borders: list[Floats]  # Between the cells, rising, for each column.
    means: Inputs  # (cells, statistics)

    kind = "grid"

    def __post_init__(self) -> None:
        sides = [len(own) + 1 for own in self.borders]
        if not (len(self.columns) == len(sides) == self.means.ndim == 2) or len(
            self.means
        ) != np.prod(sides):
            raise ValueError(f"the grid of columns {self.columns} is inconsistent")

    @property
    def width(self) -> int:
        return len(self.means.T)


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

    @classmethod
    def unscaled(cls, encodings: list[Encoding]) -> "Encoder":
        ones = np.ones(sum(encoding.width for encoding in encodings), np.float32)
        return cls(encodings, 0 * ones, ones)

    @property
    def block_rows(self) -> int:
        return max(2000, _BLOCK_INPUTS // len(self.gain))

    @property
    def firsts(self) -> list[int]:
        """The first input of each encoding."""
        return [0, *accumulate(encoding.width for encoding in self.encodings)][:-1]

    def compiled(self, n_columns: int, skipped: Collection[int] = ()) -> compiled.Encoder:
        """It leaves the raw inputs of the encodings at the `skipped` positions 0."""
        kept = [i for i in range(len(self.encodings)) if i not in skipped]
        encodings, firsts = [self.encodings[i] for i in kept], np.array(self.firsts)[kept]
        return compiled.Encoder(encodings, firsts, n_columns, self.offset, self.gain)

    def transform(self, values: Sequence[Values], rows: slice | Indices = slice(None)) -> Inputs:
        """The (rows, inputs) matrix for some rows of the used columns' values."""
        chosen = [column[rows] for column in values]
        return self.compiled(len(chosen)).encode(chosen, len(chosen[0]))
