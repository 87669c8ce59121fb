"""Mean targets: of categories, of sets of them, and of a number's repeated values."""

from itertools import combinations

import numpy as np
import pandas as pd

from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tabular.compiled import keys_of
from eigenmlp.tabular.encoding import Inputs, MeansEncoding, NumberEncoding
from eigenmlp.tabular.lessons import N_FOLDS, Learned, Lesson
from eigenmlp.tabular.number_fitting import scale_numbers
from eigenmlp.tabular.splits import Indices

_PRIOR_ROWS, _PRIOR_ROWS_OF_A_SET = 5.0, 2.0  # Imagined rows of an average target.
_MIN_KNOWN_SHARE = 0.05  # Of rows whose value other folds have too, for it to be learned.
_CLEAR = 3.5  # Standard errors, for rows that share a value to count as alike.
_MIN_DISTINCT, _MAX_DISTINCT_SHARE = 40, 0.9
_NEARBY_STEPS = 48  # Of a number, within which values count as near.
_RARE_SHARE = 0.002  # Of the rows.
_NEW_VALUES = 1.02  # Times those of one column, for a set to be more than that column.
_MAX_JOINED = 12  # Columns.
_SET_INPUTS = 90  # For all sets together.


def fit_means(columns: list[int], values: list[Values], lesson: Lesson) -> Learned | None:
    """Each value's mean signals, shrunk towards 0 for a rare one, and log(1 + its count)."""
    numbers, keys = pd.factorize(keys_of(values), sort=True)
    is_known = numbers >= 0
    weights = lesson.weights * is_known
    # A cell is one value in one fold.
    cells, names = pd.factorize(np.maximum(numbers, 0) * N_FOLDS + lesson.folds)
    terms = [*(weights * signal for signal in lesson.signals.T), weights]
    of_cells = np.array([np.bincount(cells, term) for term in terms])
    totals = np.array([np.bincount(names // N_FOLDS, sums, len(keys) + 1) for sums in of_cells])
    others = totals[:, names // N_FOLDS] - of_cells
    if of_cells[-1][others[-1] > 1e-9].sum() < _MIN_KNOWN_SHARE * lesson.weights.sum():
        return None
    others[:-1] -= others[-1] * lesson.others_means[:, names % N_FOLDS]
    for sums in (totals, others):
        sums[:-1] /= sums[-1] + (_PRIOR_ROWS if len(columns) == 1 else _PRIOR_ROWS_OF_A_SET)
        sums[-1] = np.log1p(sums[-1])
    encoding = MeansEncoding(columns, keys, np.ascontiguousarray(totals.T, np.float32))
    return Learned(encoding, others.astype(np.float32).take(cells, axis=1) * is_known)


def has_telling_values(encoding: NumberEncoding, sample: Floats, lesson: Lesson) -> bool:
    """Whether rows of one exact value are more alike than rows of nearby values."""
    numbers, keys = pd.factorize(keys_of([sample]), use_na_sentinel=False)
    if not _MIN_DISTINCT < len(keys) < _MAX_DISTINCT_SHARE * len(sample):
        return False
    scaled = np.nan_to_num(scale_numbers(keys, encoding.center, encoding.spread), nan=-np.inf)
    borders = encoding.knots[:: max(2, len(encoding.knots) // _NEARBY_STEPS)]
    steps = np.where(np.isnan(keys), 0, 1 + borders.searchsorted(scaled))[numbers]
    signals, weights = lesson.signals[lesson.sample], lesson.weights[lesson.sample]
    return likeness(numbers, without_means(signals, steps, weights), lesson) > _CLEAR


def has_telling_rare_values(codes: Values, lesson: Lesson) -> bool:
    """Whether some rare categories stand out. Their own rows would get too few steps to show it."""
    rare = np.flatnonzero((np.bincount(codes) < _RARE_SHARE * len(codes))[codes])
    if not len(rare):
        return False
    return likeness(codes[rare], lesson.signals[rare], lesson._replace(sample=rare)) > _CLEAR


def telling_sets(
    singles: dict[int, Inputs], samples: dict[int, Values], lesson: Lesson
) -> list[list[int]]:
    """The sets of these categories that tell the most beyond the means of each alone.

    Even one that tells nothing so may tell by how common it is. By column, `singles` has the
    inputs out of fold, and `samples` the values of the lesson's sample.
    """
    alone = {column: inputs[:-1, lesson.sample] for column, inputs in singles.items()}
    chosen = sorted(sorted(alone, key=lambda column: -alone[column].var())[:_MAX_JOINED])
    if len(chosen) < 2:
        return []
    inputs = np.concatenate([alone[column] for column in chosen])
    left = lesson.signals[lesson.sample]
    for _ in range(2):  # Least squares, one input at a time.
        for means in inputs:
            slopes = np.einsum("i,ik->k", means, left) / (np.square(means).sum() + 1e-9)
            left = left - means[:, None] * slopes
    candidates: list[tuple[int, ...]] = [*combinations(chosen, 2)]
    if len(chosen) > 3:  # Rows that differ in one category alone are close kin.
        candidates += combinations(chosen, len(chosen) - 1)
    found, n_values = {}, {column: len(pd.unique(codes)) for column, codes in samples.items()}
    for columns in candidates:
        numbers, keys = pd.factorize(keys_of([samples[column] for column in columns]))
        is_implied = len(keys) <= _NEW_VALUES * max(n_values[column] for column in columns)
        if not is_implied and len(keys) < (1 - _MIN_KNOWN_SHARE / 2) * len(numbers):
            found[columns] = likeness(numbers, left, lesson)
    best = sorted(found, key=lambda columns: -found[columns])
    return [list(columns) for columns in best[: _SET_INPUTS // (1 + len(lesson.signals.T))]]


def without_means(signals: Floats, numbers: Indices, weights: Floats) -> Floats:
    """What is left of each row's signals, less the mean of the rows with its number."""
    sums = np.stack([np.bincount(numbers, weights * signal) for signal in signals.T], axis=1)
    means = sums / (np.bincount(numbers, weights)[:, None] + 1e-300)
    return signals - means.take(numbers, axis=0)


def likeness(numbers: Indices, residuals: Floats, lesson: Lesson) -> float:
    """The products of two residuals of one value, summed, over what chance would give.

    Only rows of different folds are multiplied, so those of one group never are.
    """
    cells, names = pd.factorize(numbers * N_FOLDS + lesson.folds[lesson.sample])
    owners, weights = names // N_FOLDS, lesson.weights[lesson.sample]
    damping = 1 / (np.bincount(numbers, weights) + _PRIOR_ROWS)  # So no one value decides.
    total = variance = 0.0
    for residual in residuals.T:
        sums = np.bincount(cells, weights * residual)
        first, second, fourth = (np.bincount(owners, s) for s in (sums, sums**2, (sums**2) ** 2))
        total += ((first**2 - second) * damping).sum()
        variance += 2 * ((second**2 - fourth) * damping**2).sum()
    return float(total / np.sqrt(max(variance, 1e-12)))
