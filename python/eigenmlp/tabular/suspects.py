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
_SURE_GAP = 200.0  # And at this many it is gross, whatever the tail.
_GROSS_SHARE = 0.05  # More rows than this are no slips.
_TAIL_VALUES, _MIN_TAIL_VALUES = 30, 5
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
    if by_chance * len(rows) < _MIN_CHANGES:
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


def find_gross(columns: Sequence[Column], values: Sequence[Values], amounts: Floats) -> Indices:
    """The few rows whose targets lie far beyond all others, with no long tail or column to blame.

    One such, typed by mistake, would outweigh the whole table.
    """
    distances = np.abs(amounts - np.median(amounts))
    far, counts = (array[::-1] for array in np.unique(distances[distances > 0], return_counts=True))
    gaps = np.log(far[:-1]) - np.log(far[1:])
    few = np.cumsum(counts)[:-1] <= max(1, _GROSS_SHARE * len(amounts))
    for last in np.flatnonzero(few & (gaps >= np.log(_MIN_GAP)))[::-1]:
        # Under a power law, the k-th gap below times k is exponential, with the same mean for all.
        below = gaps[last + 1 :]
        tail = below[: min(_TAIL_VALUES, len(below) // 3)]
        is_gross = gaps[last] >= np.log(_SURE_GAP) and counts[last + 1 :].sum() >= _MIN_TAIL_VALUES
        if len(tail) >= _MIN_TAIL_VALUES:
            is_gross |= gaps[last] > _UNLIKELY * (tail * np.arange(1, len(tail) + 1)).mean()
        rows = np.flatnonzero(distances >= far[last])
        if is_gross and not any(
            _sets_apart(*pair, rows) for pair in zip(columns, values, strict=True)
        ):
            return rows
    return np.empty(0, np.intp)


def _sets_apart(column: Column, values: Values, rows: Indices) -> bool:
    """Whether these rows share a category that few others have, or lie at one end of a number."""
    own = values[rows]
    if len(rows) < 3:  # So few would do so by chance.
        return False
    if column.kind == "category":
        kinds = np.unique(own)
        return 3 * len(kinds) <= len(rows) and np.isin(values, kinds).sum() <= 2 * len(rows)
    n_beyond = min((values >= own.min()).sum(), (values <= own.max()).sum())
    return bool(len(rows) <= n_beyond <= 2 * len(rows))
