"""Learning the encodings from training rows. Each statistic is weighted."""

from dataclasses import replace

import numpy as np

from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tabular.encoding import (
    DATE_PARTS,
    CategoryEncoding,
    Encoder,
    Inputs,
    NumberEncoding,
    scale_numbers,
)
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.splits import Indices, deal

_SAMPLE_ROWS = 50_000  # Enough for quantiles and means.
_MAX_RAMPS = 32
_RAMP_BUDGET = 256  # For all numbers together.
_ROWS_PER_RAMP = 50
_RAMP_GAIN = 0.5
_MAX_ONE_HOT = 64
_ONE_HOT_BUDGET = 512
_MIN_LEVELS_FOR_MEANS = 16
_MEAN_FOLDS = 10
_PRIOR_ROWS = 10.0
_MIN_KNOWN_SHARE = 0.1  # Of rows whose category other groups have too, for it to be learned.
_SECOND_SHARE = 0.25  # Of the rows, which are learned both with and without their id.
_ROWS_OF_A_SMALL_ID = 20  # With more, that share shrinks.


def fit_encoder(
    examples: Examples, signals: Floats, rng: np.random.Generator
) -> tuple[Encoder, Inputs, Indices]:
    """The encoder, the rows of inputs to train on, and the example that each comes from.

    `signals` is (examples, k): the scaled target, or which of the largest classes a row is of.
    The first rows are the examples in order. Where there is an id, some follow a second time, so
    that the networks learn both what an id tells and what to make of a stranger.
    """
    columns, weights, n_rows = examples.columns, examples.weights, len(signals)
    found = examples.id
    id_column = found.column if found and columns[found.column].kind == "category" else None
    again = np.empty(0, np.intp)
    if id_column is not None:
        ids = examples.table.values[id_column][examples.rows]
        typical = np.median(np.bincount(ids)[ids])
        share = _SECOND_SHARE * min(1, _ROWS_OF_A_SMALL_ID / typical)
        again = np.flatnonzero(rng.random(n_rows) < share)
    sources = np.r_[np.arange(n_rows), again]
    values = examples.take(sources).values()

    sample = (
        rng.choice(n_rows, _SAMPLE_ROWS, replace=False) if n_rows > _SAMPLE_ROWS else slice(n_rows)
    )
    categories = [i for i, column in enumerate(columns) if column.kind == "category"]
    numbers = [
        (i, part)
        for i, column in enumerate(columns)
        if column.kind != "category"
        for part in (DATE_PARTS if column.kind == "date" else ["value"])
    ]
    n_ramps = min(_MAX_RAMPS, _RAMP_BUDGET // max(1, len(numbers)), n_rows // _ROWS_PER_RAMP)
    n_hot = int(np.clip(_ONE_HOT_BUDGET // max(1, len(categories)), 8, _MAX_ONE_HOT))
    encodings: list[NumberEncoding | CategoryEncoding] = [
        _fit_number(i, part, values[i][sample], weights[sample], n_ramps) for i, part in numbers
    ]
    folds = deal(examples.groups, examples.y, _MEAN_FOLDS, rng)
    out_of_fold = {}
    for i in categories:
        codes, n_levels = values[i][:n_rows], len(columns[i].levels)
        shares = np.bincount(codes, weights, n_levels + 1)[: min(n_levels, n_hot)] / weights.sum()
        if i != id_column and n_levels <= min(n_hot, _MIN_LEVELS_FOR_MEANS):
            encodings.append(CategoryEncoding(i, shares, np.empty((n_levels + 1, 0))))
            continue
        # An id that fixes the target is its own group, and is learned from its other rows.
        fixes_target = found is not None and found.fixes_target and i == id_column
        own_folds = deal(examples.copies, examples.y, _MEAN_FOLDS, rng) if fixes_target else folds
        means, of_rows, known = _level_means(
            codes, n_levels, signals, weights, own_folds, i == id_column
        )
        if known < _MIN_KNOWN_SHARE:
            means[:], of_rows[:], shares = 0, 0, shares[:0]
        out_of_fold[len(encodings)] = of_rows[sources]
        if i == id_column:  # One-hot inputs would let a network tell ids apart, and memorise.
            shares = shares[:0]
            out_of_fold[len(encodings)][slice(n_rows) if fixes_target else slice(n_rows, None)] = 0
        encodings.append(CategoryEncoding(i, shares, means))

    gain = np.concatenate([_gains(encoding) for encoding in encodings]).astype(np.float32)
    encoder = Encoder(encodings, np.zeros_like(gain), gain)
    inputs = encoder.transform(values)
    ends = np.cumsum([encoding.width for encoding in encodings])
    for position, of_rows in out_of_fold.items():
        inputs[:, ends[position] - of_rows.shape[1] : ends[position]] = of_rows
    total = np.einsum("i,ij->j", weights[sample], inputs[sample])
    offset = (total / weights[sample].sum()).astype(np.float32)
    inputs -= offset
    return replace(encoder, offset=offset / gain), inputs, sources


def _gains(encoding: NumberEncoding | CategoryEncoding) -> Floats:
    gains = np.ones(encoding.width)
    if isinstance(encoding, NumberEncoding):
        gains[1:] = _RAMP_GAIN
    return gains


def _fit_number(
    column: int, part: str, values: Floats, weights: Floats, n_ramps: int
) -> NumberEncoding:
    values = DATE_PARTS[part](values)
    marks_missing = part == "value" and bool(np.isnan(values).any())
    order = np.argsort(values)
    order = order[np.isfinite(values[order])]
    known, mass = values[order].clip(-1e300, 1e300), np.cumsum(weights[order])
    if not len(known) or known[0] == known[-1]:
        # Any other value, which no training row had, is to change nothing.
        return NumberEncoding(column, part, 0.0, np.inf, np.empty(0), marks_missing)

    def quantiles(shares: Floats) -> Floats:
        return np.asarray(known.take(np.searchsorted(mass, shares * mass[-1]), mode="clip"))

    low, center, high = quantiles(np.array([0.25, 0.5, 0.75]))
    if low == high:  # Mostly one value: the scale is how far the others lie from it.
        distances = np.abs(known - center)
        outward = np.argsort(distances)[np.count_nonzero(distances == 0) :]
        passed = np.cumsum(weights[order[outward]])
        low, high = 0, distances[outward[np.searchsorted(passed, passed[-1] / 2)]]
    spread = float(high - low)
    knots = np.unique(scale_numbers(quantiles(np.linspace(0, 1, n_ramps + 1)), center, spread))
    if len(knots) < 3:  # One ramp would only repeat the value.
        knots = knots[:0]
    knots64 = knots.astype(np.float64)
    return NumberEncoding(column, part, float(center), spread, knots64, marks_missing)


def _level_means(
    codes: Values, n_levels: int, signals: Floats, weights: Floats, folds: Indices, with_trust: bool
) -> tuple[Floats, Floats, float]:
    """Each level's mean signal above the overall mean, shrunk towards it for a rare level.

    A row's own target must not reach its inputs, so it also gives each row the means of the other
    folds, and the share of rows whose level those have. `with_trust` adds how little is shrunk.
    """
    centered = signals - np.average(signals, axis=0, weights=weights)
    cells, shape = codes + (n_levels + 1) * folds, (_MEAN_FOLDS, n_levels + 1)
    terms = [*(weights * signal for signal in centered.T), weights]
    sums = np.stack([np.bincount(cells, t, shape[0] * shape[1]).reshape(shape) for t in terms], 2)
    if with_trust:  # An unknown id tells nothing, whoever else had one in training.
        sums[:, n_levels] = 0
    total = sums.sum(axis=0)
    others = total[codes] - sums[folds, codes]
    width = signals.shape[1] + with_trust
    means, of_rows = (s[:, :width] / (s[:, -1:] + _PRIOR_ROWS) for s in (total, others))
    return means, of_rows, float(np.average(others[:, -1] > 1e-9, weights=weights))
