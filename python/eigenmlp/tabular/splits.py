"""The one place that splits rows: for a held-out score, for the members, and for category means.

Every split keeps each group of rows on one side. `repeats` finds the groups.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Split = tuple[Indices, Indices]  # The training rows and the held rows.


def deal(groups: Indices, y: NDArray[Any], n_folds: int, rng: np.random.Generator) -> Indices:
    """Each row's fold, of at most `n_folds`.

    The groups are dealt in order of their mean target, so each fold has its share of every class
    or of every range of amounts.
    """
    sizes = np.bincount(groups)
    shuffled = rng.permutation(np.flatnonzero(sizes))
    means = np.bincount(groups, y)[shuffled] / sizes[shuffled]
    rounds = np.tile(np.arange(n_folds), (-(-len(shuffled) // n_folds), 1))
    if y.dtype.kind == "f":  # Amounts have few ties, so every deal would be the same.
        rounds[1:] = rng.permuted(rounds[1:], axis=1)
    folds = np.empty(len(sizes), np.intp)
    folds[shuffled[np.argsort(means, kind="stable")]] = rounds.ravel()[: len(shuffled)]
    return folds[groups]


def split_rows(
    groups: Indices, y: NDArray[Any], n_folds: int, rng: np.random.Generator, max_held: int
) -> Iterator[Split]:
    """Endless splits, the held rows of one round never overlapping.

    A group that has all the rows of a class is never held, unless that leaves none to hold.
    A lone group is on both sides.
    """
    n_folds = max(n_folds, -(-len(y) // max_held))
    needed = _holds_a_whole_class(groups, y)
    while True:
        folds = deal(groups, y, n_folds, rng).astype(np.int32)
        if not needed.all():
            folds[needed] = -1
        for fold in rng.permutation(np.flatnonzero(np.bincount(folds[folds >= 0]))):
            is_held = folds == fold
            yield np.flatnonzero(is_held if is_held.all() else ~is_held), np.flatnonzero(is_held)


def split_by_time(
    times: NDArray[np.float64], groups: Indices, max_held: int, rng: np.random.Generator
) -> Split | None:
    """The latest fifth of the rows and those before them, or None if the times allow no cut.

    Rows of one time stay together, and rows of no time are left out. A group with rows on both
    sides of the cut keeps only its early or only its late ones.
    """
    known = np.sort(times[~np.isnan(times)])
    later = known[known > known[:1]]
    if not len(later):
        return None
    cut = later[-min(len(later), max(1, len(known) // 5), max_held)]
    early, late = times < cut, times >= cut
    n_early, n_late = (np.bincount(groups, side)[groups] for side in (early, late))
    spans = (n_early > 0) & (n_late > 0)
    tested = deal(groups, spans, 3, rng) == 0
    training, held = early & ~(spans & tested), late & ~(spans & ~tested)
    if np.count_nonzero(training) < 2 or not held.any():
        return None
    return np.flatnonzero(training), np.flatnonzero(held)


def _holds_a_whole_class(groups: Indices, y: NDArray[Any]) -> NDArray[np.bool_]:
    if y.dtype.kind != "i":
        return np.zeros(len(y), bool)
    one_of_its_groups = np.zeros(y.max() + 1, np.intp)
    one_of_its_groups[y] = groups
    is_spread = np.bincount(y, groups != one_of_its_groups[y]) > 0
    return np.isin(groups, groups[~is_spread[y]])
