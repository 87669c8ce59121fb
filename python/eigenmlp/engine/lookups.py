"""Rows of a table as lookups: each names a few rows of the first layer's weights, W.

The layer's sums are its intercepts plus, from W's rows in this order:

dense   a row for each column, times its value
ramps   a run of rows for each column, whose value over the run's stride is a position among
        them: 2.25 is three quarters of row 2 and a quarter of row 3
levels  the same, with whole positions
words   a row for each word in the bag, times its amount

A position outside its run, such as -1 or NaN, and a word past the last add nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigenmlp.engine.interface import Array


class Bags(NamedTuple):
    """Bag i has the entries from starts[i] up to starts[i + 1]."""

    starts: Array  # int64
    words: Array  # int32
    amounts: Array
    of_rows: Array | None = None  # int32: each row's bag, if not its own number


class Layout(NamedTuple):
    """What a first layer reads. The arrays are int32."""

    dense: Array  # columns
    ramps: Array  # (runs, 3): the column, its number of rows, and its stride
    levels: Array  # the same
    words: int = 0

    @classmethod
    def of(cls, dense: ArrayLike, ramps: ArrayLike, levels: ArrayLike, words: int = 0) -> "Layout":
        runs = [np.array(runs, np.int32).reshape(-1, 3) for runs in (ramps, levels)]
        return cls(np.array(dense, np.int32), runs[0], runs[1], words)

    @property
    def runs(self) -> Array:
        return np.concatenate([self.ramps, self.levels])

    @property
    def n_rows(self) -> int:
        return len(self.dense) + int(self.runs[:, 1].sum()) + self.words

    def check(self) -> None:
        runs = self.ramps, self.levels
        if not (
            all(a.dtype == np.int32 and (a >= 0).all() for a in (self.dense, *runs))
            and self.dense.ndim == 1
            and all(a.ndim == 2 and a.shape[1] == 3 and a[:, 1:].all() for a in runs)
            and self.words >= 0
        ):
            raise ValueError("a network's layout is not what a fit leaves")


class Lookups(NamedTuple):
    """X for the engine. Its arrays are in C order, and in the network's dtype.

    Training takes two more, with a number for each row of W. It moves a run as it would move the
    weights of centred inputs (cpp/engine/lookup_update.hpp), and only the words of each batch.
    """

    values: Array  # (rows, columns)
    bags: Bags | None
    layout: Layout
    gains: Array | None = None  # times the learning rate
    means: Array | None = None  # in a run: of the ramp up to this row, or of the one-hot level

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.layout.n_rows

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype
