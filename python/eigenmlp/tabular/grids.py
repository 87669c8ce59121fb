"""Mean targets on a grid of two numbers, where near rows are alike in fine detail, as on a map.

A network learns broad shapes by itself, but needs a unit or more for each small patch.
"""

from itertools import combinations

import numpy as np

from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.encoding import GridEncoding, Inputs
from eigenmlp.tabular.lessons import N_FOLDS, Learned, Lesson
from eigenmlp.tabular.means import likeness, without_means
from eigenmlp.tabular.tasks import Tasks

_MAX_COLUMNS = 16
_MIN_DISTINCT = 12
_TESTED_ROWS, _TESTED_SIGNALS = 12_000, 2
_ROWS_PER_TESTED_CELL = 6
_BROAD = 4  # So many tested cells each way make a shape that a network can learn.
_CLEAR = 6.0  # Standard errors.
_MAX_GRIDS = 2
_MAX_SIDE, _MAX_MEANS = 256, 2**17
_ROWS_OF_A_FULL_CELL = 10  # On average. With fewer, the near mean takes in the next cells.
_FAR_BLURS = 3
_NEAR_PRIOR, _FAR_PRIOR = 1.0, 0.125  # Imagined rows, of the far mean and of the overall mean.


def telling_grids(samples: dict[int, Floats], lesson: Lesson, tasks: Tasks) -> list[list[int]]:
    """Pairs of these columns, of which the lesson's sample is given."""
    part = slice(None, None, 1 + len(lesson.sample) // (_TESTED_ROWS + 1))
    lesson = lesson._replace(sample=lesson.sample[part])
    signals = lesson.signals[lesson.sample, :_TESTED_SIGNALS]
    weights = lesson.weights[lesson.sample]
    side = int(np.sqrt(len(weights) / _ROWS_PER_TESTED_CELL))
    if side < 2 * _BROAD:
        return []
    steps = {
        column: _borders(sample[part], weights, side).searchsorted(sample[part])
        for column, sample in samples.items()
        if len(np.unique(sample[part])) >= _MIN_DISTINCT
    }
    unexplained = {
        c: np.square(without_means(signals, own, weights)).sum() for c, own in steps.items()
    }

    def fine_likeness(pair: tuple[int, int]) -> float:
        (a, b), left = (steps[column] for column in pair), signals
        broad = [(a + o) // _BROAD * side + (b + o) // _BROAD for o in (0, _BROAD // 2)]
        for cells in (*broad, a, b):
            left = without_means(left, cells, weights)
        return likeness(a * (side + 1) + b, left, lesson)

    pairs = list(combinations(sorted(sorted(steps, key=unexplained.__getitem__)[:_MAX_COLUMNS]), 2))
    found = dict(zip(pairs, tasks.map(fine_likeness, pairs), strict=True))
    best = sorted(found, key=lambda pair: -found[pair])[:_MAX_GRIDS]
    return [list(pair) for pair in best if found[pair] > _CLEAR]


def fit_grid(columns: list[int], values: list[Floats], lesson: Lesson) -> Learned:
    """Each cell has its far means, and its near means, which are shrunk towards those."""
    n_rows, n_signals = lesson.signals.shape
    side = int(min(_MAX_SIDE, np.sqrt(min(n_rows, _MAX_MEANS / n_signals))))
    borders = [_borders(v[lesson.sample], lesson.weights[lesson.sample], side) for v in values]
    shape = [len(own) + 1 for own in borders]
    cells = borders[0].searchsorted(values[0]) * shape[1] + borders[1].searchsorted(values[1])
    n_cells = shape[0] * shape[1]
    terms = [*(lesson.weights * signal for signal in lesson.signals.T), lesson.weights]
    places = cells + n_cells * lesson.folds
    sums = np.array([np.bincount(places, t, N_FOLDS * n_cells) for t in terms], np.float32)
    sums = sums.reshape(len(terms), N_FOLDS, *shape)
    total = sums.sum(axis=1, keepdims=True)
    sums = np.concatenate([total - sums, total], axis=1)  # Without each fold, and with all.
    sums[:-1, :-1] -= sums[-1, :-1] * lesson.others_means[..., None, None].astype(np.float32)
    near = _blurred(sums, int(n_rows < _ROWS_OF_A_FULL_CELL * n_cells))
    far = _blurred(near, _FAR_BLURS)
    far_means = far[:-1] / (np.maximum(far[-1], 0) + _FAR_PRIOR)
    near_means = (near[:-1] + _NEAR_PRIOR * far_means) / (np.maximum(near[-1], 0) + _NEAR_PRIOR)
    table = np.concatenate([far_means, near_means]).reshape(2 * n_signals, -1)
    whole = np.ascontiguousarray(table[:, -n_cells:].T)
    return Learned(GridEncoding(columns, borders, whole), table.take(places, axis=1))


def _borders(sample: Floats, weights: Floats, n_steps: int) -> Floats:
    order = np.argsort(sample)
    mass = np.cumsum(weights[order])
    borders = sample[order[mass.searchsorted(np.arange(1, n_steps) / n_steps * mass[-1])]]
    return np.unique(borders[np.isfinite(borders)])


def _blurred(sums: Inputs, times: int) -> Inputs:
    """Along the last two axes, each cell keeps half and gives a quarter to each side."""
    for _ in range(2 * times):
        quarters = sums / np.float32(4)
        sums = quarters + quarters
        sums[..., 1:, :] += quarters[..., :-1, :]
        sums[..., :-1, :] += quarters[..., 1:, :]
        sums = np.ascontiguousarray(sums.swapaxes(-1, -2))
    return sums
