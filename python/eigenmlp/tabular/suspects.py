"""What is too good or too wild to be true: columns that give the target away, and gross targets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Column, Values
from eigenmlp.tabular.splits import Indices

_SAMPLE_ROWS = 3000
_MIN_CHANGES = 20  # Of class between rows in a random order. Fewer could vanish by chance.
_LEFT_OF_CLASSES, _LEFT_OF_AMOUNTS = 0.02, 0.002  # Of the variation, once the column is known.
_MIN_GAP = 5.0  # A gross target is at least this many times as far out as the next.
_TAIL_ROWS, _MIN_TAIL_ROWS = 30, 8
_UNLIKELY = 8.0  # The tail below gives such a gap once in e to this power.


def find_giveaways(
    columns: Sequence[Column], values: Sequence[Values], y: NDArray[Any], rows: Indices
) -> list[int]:
    """The columns that each tell the target almost without fail. `rows` are in a random order.

    In the order of such a column, neighbouring rows have the same class or nearly the same rank.
    """
    rows = rows[:_SAMPLE_ROWS]
    _, codes, counts = np.unique(y[rows], return_inverse=True, return_counts=True)
    by_chance = 1 - np.square(counts / len(rows)).sum()
    if len(columns) < 2 or by_chance * len(rows) < _MIN_CHANGES:
        return []
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    spread = 2 * ranks.var()
    found = []
    for position, column in enumerate(columns):
        sample = values[position][rows]
        order = np.argsort(sample, kind="stable")
        steps, n_borders = np.diff(ranks[order]), len(counts) - 1
        if column.kind == "category":  # Only rows of one category are neighbours.
            steps, n_borders = steps[np.diff(sample[order]) == 0], 0
        if len(steps) < 0.8 * len(rows):
            continue
        if y.dtype.kind == "i":
            expected = by_chance * len(steps)
            tells = (
                np.count_nonzero(steps) <= _LEFT_OF_CLASSES * expected + n_borders < expected / 3
            )
        else:
            tells = np.square(steps).mean() <= _LEFT_OF_AMOUNTS * spread
        if tells:
            found.append(position)
    return found


def find_gross(amounts: Floats) -> Indices:
    """The few rows whose targets lie far beyond all others, by more than even a long tail explains.

    One such, typed by mistake, would outweigh the whole table.
    """
    distances = np.abs(amounts - np.median(amounts))
    most = max(1, len(amounts) // 100)
    far = np.sort(distances[distances > 0])[::-1][: most + _TAIL_ROWS + 1]
    gaps = np.log(far[:-1] / far[1:])
    for count in np.flatnonzero(gaps[:most] >= np.log(_MIN_GAP))[::-1] + 1:
        # Under a power law, the k-th gap below times k is exponential, with the same mean for all.
        tail = gaps[count : count + _TAIL_ROWS]
        usual = (tail * np.arange(1, len(tail) + 1)).sum() / max(1, len(tail))
        if len(tail) >= _MIN_TAIL_ROWS and gaps[count - 1] > _UNLIKELY * usual:
            return np.flatnonzero(distances >= far[count - 1])
    return np.empty(0, np.intp)
