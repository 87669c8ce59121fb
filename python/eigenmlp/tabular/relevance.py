"""Turning down the inputs of columns that seem not to matter.

A network spreads its attention over all inputs and overfits the useless ones, where a tree would
ignore them. So two small scout networks train first, each holding out another fold, and a column is
scaled by how much both scouts' outputs move without it. In a small table the folds are halves, so
what the scouts learned of noise differs, and cancels in the product.

With few rows for its columns, no network can tell. Then a column is judged by its own correlation
with the target.
"""

from collections.abc import Sequence

import numpy as np

from eigenmlp.engine.network import Network
from eigenmlp.engine.prediction import predict
from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.encoding import Inputs

MAX_COLUMNS = 1000  # The cost grows with the square of this.
_PROBE_ROWS = 500
_PROBE_PRODUCTS = 2e7  # Of columns, inputs and rows: fewer rows are probed in a wide table.
_MIN_WIDE_COLUMNS, _ROWS_PER_COLUMN = 100, 2
_POWER = 0.7
_LEAST_GAIN, _MOST_GAIN = 0.15, 1.5


def screening_gains(
    inputs: Inputs, widths: list[int], signals: Floats, weights: Floats
) -> Inputs | None:
    """For a wide table in which some columns stand out from chance, a factor for each input."""
    n_rows, n_inputs = inputs.shape
    if len(widths) <= min(max(_MIN_WIDE_COLUMNS, n_rows // _ROWS_PER_COLUMN), MAX_COLUMNS):
        return None
    centered = signals - np.average(signals, axis=0, weights=weights)
    # Weighted covariances, each over its own standard error, and squared.
    terms = (weights[:, None] * centered).astype(np.float32)
    sums = np.einsum("ik,ij->kj", terms, inputs)
    variances = np.einsum("i,ij,ij->j", weights.astype(np.float32) ** 2, inputs, inputs)
    scores = (sums**2 / (np.outer(centered.var(axis=0), variances) + 1e-30)).max(axis=0)
    scores = np.maximum.reduceat(scores, np.cumsum([0, *widths[:-1]]))
    clear = scores > 2 * np.log(n_inputs * len(centered.T))  # The most that chance gives.
    if not clear.any():
        return None
    # The others keep a say, as small in all as that of one column.
    rest = 1 / np.sqrt(max(1, int(np.count_nonzero(~clear))))
    gains = np.where(clear, _MOST_GAIN * (scores / scores.max()) ** (_POWER / 2), rest)
    return np.repeat(gains, widths).astype(np.float32)


def column_gains(
    scouts: Sequence[Network], inputs: Inputs, widths: list[int], rng: np.random.Generator
) -> Inputs:
    """A factor for each input. Column i has the next `widths[i]` inputs, whose mean is zero."""
    n_rows = int(np.clip(_PROBE_PRODUCTS / len(widths) / sum(widths), 50, _PROBE_ROWS))
    probe = inputs[rng.choice(len(inputs), min(n_rows, len(inputs)), replace=False)]

    def outputs() -> Inputs:
        return np.array([predict(scout, probe, "probabilities") for scout in scouts])

    whole = outputs()
    effects = np.zeros(len(widths))
    for i, end in enumerate(np.cumsum(widths)):
        column = probe[:, end - widths[i] : end]
        kept, column[:] = column.copy(), 0
        first, second = outputs() - whole
        effects[i] = np.sqrt(max(0.0, np.mean(first * second, dtype=np.float64)))
        column[:] = kept
    shares = effects / effects.max() if effects.any() else effects + 1
    gains = np.maximum(_MOST_GAIN * shares**_POWER, _LEAST_GAIN)
    return np.repeat(gains, widths).astype(np.float32)
