"""Which rows validate, and the order of the others, drawn as scikit-learn draws them."""

import math
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import train_test_split

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.interface import Array
from eigenmlp.engine.stream import shuffle


@dataclass
class RowHistory:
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


def count_validation_rows(n_rows: int, fraction: float) -> int:
    count = math.ceil(fraction * n_rows)
    if count < 2:
        raise ValueError(
            f"The validation set is too small: validation_fraction={fraction} of {n_rows} rows is "
            f"{count}, and early stopping needs 2. Raise validation_fraction, or pass X_val."
        )
    if count >= n_rows:
        raise ValueError(f"validation_fraction={fraction} leaves none of {n_rows} rows to train on")
    return count


def check_both_classes_can_validate(labels: Array, classes: Array) -> None:
    """With two classes, one of a single row is refused in the words of scikit-learn's splitter."""
    second = int(np.count_nonzero(labels))
    if len(classes) != 2 or 1 not in (second, len(labels) - second):
        return
    try:
        train_test_split(labels, stratify=labels[:, None] > 0)
    except ValueError as error:
        rare = classes.tolist()[second == 1]
        raise ValueError(f"early stopping needs two rows of the class {rare!r}. {error}") from None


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
