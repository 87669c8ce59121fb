"""Which rows validate, and the order of the others, drawn as scikit-learn draws them."""

from typing import NamedTuple

import numpy as np

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.interface import Array
from eigenmlp.engine.stream import check_stream, shuffle

MAX_ROWS = 2**32 - 1


class RowHistory(NamedTuple):
    """How a warm start gets back the last fit's split, and the row order that it reached."""

    origin: Array  # the random stream before the split
    n_rows: int
    n_validation: int
    epochs: int = 0
    # The validation rows and then the training rows. It grows with the data, so it is kept only
    # under warm_start=True; otherwise the draws are made again.
    rows: Array | None = None

    def draw(self, labels: Array | None, stream: Array) -> Array:
        """The first order. Validation rows keep the proportions of `labels`, if there are any."""
        if self.n_validation and labels is not None:
            return _stratified(labels, self.n_validation, stream)
        rows = np.arange(self.n_rows, dtype=np.uint32)
        return shuffle(rows, stream) if self.n_validation else rows

    def recall(self, labels: Array | None, shuffled: bool, dropout: bool) -> Array:
        if self.rows is not None:
            return np.array(self.rows)
        stream = np.array(self.origin)
        rows = self.draw(labels, stream)
        compiled().replay(rows[self.n_validation :], stream, self.epochs, shuffled, dropout)
        return rows

    def check(self) -> None:
        check_stream(self.origin)
        if not (0 <= self.n_validation < self.n_rows <= MAX_ROWS and 0 <= self.epochs < 2**63):
            raise ValueError("the row history's counts are out of range")
        if self.rows is not None and not _is_permutation(self.rows, self.n_rows):
            raise ValueError(f"the row history does not hold an order of {self.n_rows} rows")


def _is_permutation(rows: Array, size: int) -> bool:
    if rows.dtype != np.uint32 or rows.shape != (size,) or rows.max() >= size:
        return False
    seen = np.zeros(size, bool)
    seen[rows] = True
    return bool(seen.all())


def _apportion(counts: Array, total: int, stream: Array) -> Array:
    """Share `total` in proportion to `counts`, by largest remainder, with ties drawn by lot."""
    exact = counts / counts.sum() * total
    shares: Array = exact.astype(np.int64)
    remainders = exact - shares
    for remainder in np.unique(remainders)[::-1]:
        if (missing := total - shares.sum()) == 0:
            break
        tied = np.flatnonzero(remainders == remainder).astype(np.uint32)
        shares[shuffle(tied, stream)[:missing]] += 1
    return shares


def _stratified(labels: Array, n_validation: int, stream: Array) -> Array:
    """The rows that train_test_split would choose, in a tenth of its memory."""
    everything = np.arange(len(labels), dtype=np.uint32)
    members = [everything[labels == number] for number in range(labels.max() + 1)]
    members = [rows for rows in members if len(rows)]
    counts = np.array([len(rows) for rows in members])
    training = _apportion(counts, len(labels) - n_validation, stream)
    _apportion(counts - training, n_validation, stream)  # it decides nothing, but may draw
    for rows in members:
        shuffle(rows, stream)
    cut = list(zip(members, training, strict=True))
    np.concatenate([rows[n:] for rows, n in cut] + [rows[:n] for rows, n in cut], out=everything)
    shuffle(everything[n_validation:], stream)
    shuffle(everything[:n_validation], stream)
    return everything
