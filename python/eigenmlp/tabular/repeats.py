"""Rows that belong together: copies of one row, and the rows of one id.

A model tested on a copy of a training row, or on another row of a customer whose target never
changes, is scored for its memory.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenmlp.tables.columns import Column, Values
from eigenmlp.tables.id_names import is_named_as_id
from eigenmlp.tabular.splits import Indices

Keys = NDArray[np.uint64]

_MIXERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
_SAMPLE_ROWS = 20_000
_MANY_VALUES = 100  # Of a number, past which two rows rarely agree on it by chance.
_CONFLICT_SHARE = 0.3  # Of repeated rows whose targets differ. Copies' seldom do.
# A row is a common case with this many repeats and this share of the table; with a smaller share
# where hardly a row is unique.
_COMMON_ROWS, _COMMON_SHARE, _COMMON_SHARE_OF_FEW = 20, 0.05, 0.01
_MIN_CHANGES = 8  # Of the target within ids, that chance would give. Fewer could vanish.
_MIN_IDS = 20  # Values that repeat.
_MIN_UNNAMED_IDS = 50
_MAX_ID_SHARE = 0.05  # Of all rows, for a typical id.
_CHANGE_SHARE = 0.05  # Of the changes of target that chance would give, for "never changes".


class Id(NamedTuple):
    """A column whose values each stand for someone or something with a few rows."""

    column: int
    fixes_target: bool


def fingerprints(columns: Sequence[Values]) -> Keys:
    """A hash of each row's values."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        if values.dtype == object:
            keys += pd.util.hash_array(values)
        else:
            numbers = values + 0.0  # So that -0 is 0.
            numbers[np.isnan(numbers)] = np.nan
            keys += numbers.view(np.uint64)
        for factor in _MIXERS:
            keys ^= keys >> np.uint64(31)
            keys *= np.uint64(factor)
    return keys


def find_copies(
    columns: Sequence[Column], values: Sequence[Values], y: NDArray[Any], keys: Keys, order: Indices
) -> Indices:
    """A number for each row, which its copies share. `order` sorts the rows' fingerprints, `keys`.

    Rows that repeat by chance are no copies, since new rows will repeat them too.
    """
    starts = np.r_[True, np.diff(keys[order]) != 0]
    if not starts.all():
        first = np.flatnonzero(starts)
        counts = np.diff(first, append=len(keys))
        conflicts = y[order[first]] != y[order[first + counts - 1]]  # Like rows are in order of y.
        if _repeat_by_chance(
            columns, [v[order[first[:_SAMPLE_ROWS]]] for v in values], counts, conflicts
        ):
            starts[:] = True
        share = _COMMON_SHARE if (counts == 1).sum() > len(keys) / 10 else _COMMON_SHARE_OF_FEW
        starts |= np.repeat(counts >= max(_COMMON_ROWS, share * len(keys)), counts)
    copies = np.empty(len(keys), np.intp)
    copies[order] = np.cumsum(starts) - 1
    return copies


def find_id(
    columns: Sequence[Column], values: Sequence[Values], y: NDArray[Any], rows: Indices
) -> Id | None:
    """The coarsest id whose target never changes, or else the finest id.

    `rows` has one of each set of copies, in a random order.
    """
    found: list[tuple[int, float, Id]] = []  # With the rank of its kind, and then of its size.
    for position, column in enumerate(columns):
        ids, targets = _sample_of_whole_ids(column, values[position], y, rows)
        repeats = ids[1:] == ids[:-1]
        if np.count_nonzero(repeats) < max(_MIN_IDS, len(ids) / 4):
            continue
        sizes = np.diff(np.flatnonzero(np.r_[True, ~repeats, True]))
        n_ids, typical = np.count_nonzero(sizes > 1), np.median(np.repeat(sizes, sizes))
        if n_ids < _MIN_IDS or typical > _MAX_ID_SHARE * len(ids):
            continue
        named = is_named_as_id(column.name)
        if _never_changes(targets, repeats):
            found.append((2, typical, Id(position, True)))
        elif named or (column.kind == "category" and n_ids >= _MIN_UNNAMED_IDS):
            found.append((1 if named else 0, -typical, Id(position, False)))
    return max(found)[-1] if found else None


def groups_of_id(column: Column, values: Values, copies: Indices) -> Indices:
    """A number for each row, shared by those of one id. A row with none stays with its copies."""
    labels = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(labels)
    # A value with a large part of the table stands for "nobody", as 0 or "guest" may.
    nobody = ~_is_known(column, values) | (counts > 4 * _MAX_ID_SHARE * len(values))[labels]
    return np.where(nobody, len(counts) + copies, labels)


def _is_known(column: Column, values: Values) -> NDArray[np.bool_]:
    if column.kind != "category":
        return ~np.isnan(values)
    gap = column.levels.index("") if "" in column.levels else -1
    return np.asarray((values != len(column.levels)) & (values != gap))


def _repeat_by_chance(
    columns: Sequence[Column],
    sample: Sequence[Values],
    counts: Indices,
    conflicts: NDArray[np.bool_],
) -> bool:
    """`sample` has some of the different rows. Each of those has a count, and maybe a conflict."""
    possible, is_fine, n_rows = 1.0, False, len(sample[0])
    for column, values in zip(columns, sample, strict=True):
        shares = np.bincount(pd.factorize(values, use_na_sentinel=False)[0]) / n_rows
        if column.kind == "category" and len(shares) >= max(_MIN_UNNAMED_IDS, 0.9 * n_rows):
            return True  # It has a value for each row, and the rules for an id take over.
        is_fine |= column.kind != "category" and len(shares) > max(_MANY_VALUES, n_rows / 4)
        possible = min(possible / np.square(shares).sum(), 1e18)
    if is_fine:
        return False
    # Columns that depend on each other allow fewer rows than that product. Then the targets tell.
    if conflicts[counts > 1].mean() >= _CONFLICT_SHARE:
        return True
    is_multiplied = len(counts) >= _MIN_UNNAMED_IDS and np.gcd.reduce(counts) > 1
    return bool(possible <= 2 * len(counts) and not is_multiplied)


def _sample_of_whole_ids(
    column: Column, values: Values, y: NDArray[Any], rows: Indices
) -> tuple[Values, NDArray[Any]]:
    """Known values in order, and their targets. A large table gives the rows of some values."""
    chosen = _is_known(column, values)
    if len(rows) > _SAMPLE_ROWS:
        lots = (values + 0.0).view(np.uint64)
        lots *= np.uint64(_MIXERS[0])
        chosen &= lots < np.uint64(2**64 * _SAMPLE_ROWS // len(rows))
        if not chosen[rows[:_SAMPLE_ROWS]].any():
            return values[:0], y[:0]
    rows = rows[chosen[rows]][: 2 * _SAMPLE_ROWS]
    rows = rows[np.argsort(values[rows], kind="stable")]
    return values[rows], y[rows]


def _never_changes(targets: NDArray[Any], repeats: NDArray[np.bool_]) -> bool:
    """`repeats` says which rows have the id of the row before."""
    before, after = targets[:-1][repeats], targets[1:][repeats]
    shares = np.unique(after, return_counts=True)[1] / len(after)
    by_chance = len(after) * (1 - np.square(shares).sum())
    changes = np.count_nonzero(before != after)
    return bool(by_chance >= _MIN_CHANGES and changes <= _CHANGE_SHARE * by_chance)
