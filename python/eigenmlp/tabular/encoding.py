"""Typed columns to the network's inputs.

A number becomes its robustly scaled value and a few ramps, each rising from 0 to 1 between two
quantiles, so that a network can bend sharply where the data lies (Gorishniy et al., 2022). A date
is several numbers. A category is one-hot; where there are many, the mean target of each is added.

Saved models depend on what each `write` computes, so that must not change.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Column, Values

Integers = NDArray[np.int64]
Inputs = NDArray[np.float32]
Rows = slice | NDArray[np.intp]

_SAMPLE_ROWS = 50_000  # Enough for quantiles and means.
_BLOCK_INPUTS = 2**18  # Encoded at a time, to stay in cache.
_SOFT_LIMIT = 3.0
_FAR = 1e6  # In units of a number's spread.
_MAX_RAMPS = 32
_RAMP_BUDGET = 256  # For all numbers together.
_ROWS_PER_RAMP = 50
_MAX_ONE_HOT = 64
_ONE_HOT_BUDGET = 512
_MIN_LEVELS_FOR_MEANS = 16
_MEAN_FOLDS = 10
_PRIOR_ROWS = 10.0
_RAMP_GAIN = 0.5
_DAY = 86_400

_DATE_PARTS = {
    "value": lambda seconds: seconds,
    "day of year": lambda seconds: seconds // _DAY % 365.2425,
    "weekday": lambda seconds: (seconds // _DAY + 3) % 7,
    "time of day": lambda seconds: seconds % _DAY,
}


@dataclass(frozen=True)
class NumberEncoding:
    """One number: a column's value, or a part of its date."""

    column: int
    part: str
    center: float
    spread: float
    knots: Floats  # Rising, in scaled units; one ramp between each pair.
    marks_missing: bool

    def __post_init__(self) -> None:
        rising = self.knots.ndim == 1 and (np.diff(self.knots) > 0).all()
        if self.part not in _DATE_PARTS or not self.spread > 0 or not rising:
            raise ValueError(f"the encoding of number column {self.column} is inconsistent")

    @property
    def width(self) -> int:
        return max(1, len(self.knots)) + self.marks_missing

    def write(self, values: Values, out: Inputs) -> None:
        """Fill `out`, of shape (width, rows). A missing value is taken as the median."""
        scaled = _scale(_DATE_PARTS[self.part](values), self.center, self.spread)
        missing = np.isnan(scaled)
        scaled[missing] = 0
        out[0] = scaled / np.sqrt(1 + (scaled / _SOFT_LIMIT) ** 2)
        if len(self.knots):
            knots = self.knots.astype(np.float32)[:, None]
            ramps = np.subtract(scaled, knots[:-1], out=out[1 : len(knots)])
            ramps /= knots[1:] - knots[:-1]
            ramps.clip(0, 1, out=ramps)
        if self.marks_missing:
            out[-1] = missing


@dataclass(frozen=True)
class CategoryEncoding:
    """One column of categories."""

    column: int
    shares: Floats  # Of each one-hot level in training, which stand in for an unseen category.
    means: Floats  # (levels + 1, statistics): what the training rows say of each level.

    def __post_init__(self) -> None:
        if self.shares.ndim != 1 or self.means.ndim != 2 or len(self.means) <= len(self.shares):
            raise ValueError(f"the encoding of category column {self.column} is inconsistent")

    @property
    def width(self) -> int:
        return len(self.shares) + len(self.means.T)

    def write(self, codes: Values, out: Inputs) -> None:
        """Fill `out`, of shape (width, rows)."""
        n_hot = len(self.shares)
        np.equal(codes, np.arange(n_hot)[:, None], out=out[:n_hot])
        out[:n_hot, codes == len(self.means) - 1] = self.shares[:, None]
        out[n_hot:] = self.means[codes].T


@dataclass(frozen=True)
class Encoder:
    """All of a model's encodings. Input i is (raw input i - offset[i]) * gain[i]."""

    encodings: list[NumberEncoding | CategoryEncoding]
    offset: Inputs
    gain: Inputs

    def __post_init__(self) -> None:
        width = sum(encoding.width for encoding in self.encodings)
        if not self.offset.shape == self.gain.shape == (width,):
            raise ValueError(f"the encoder needs an offset and a gain for each of {width} inputs")

    def transform(self, values: Sequence[Values]) -> Inputs:
        """The (rows, inputs) matrix for the values of the used columns."""
        n_rows, width = len(values[0]), len(self.gain)
        inputs = np.empty((n_rows, width), np.float32)
        step = max(2000, _BLOCK_INPUTS // width)
        scratch = np.empty((width, min(step, n_rows)), np.float32)
        for start in range(0, n_rows, step):
            block, at = scratch[:, : n_rows - start], 0
            for encoding in self.encodings:
                column = values[encoding.column][start : start + step]
                encoding.write(column, block[at : at + encoding.width])
                at += encoding.width
            block -= self.offset[:, None]
            block *= self.gain[:, None]
            inputs[start : start + step] = block.T
        return inputs


def fit_encoder(
    columns: Sequence[Column],
    values: Sequence[Values],
    signals: Floats,
    rng: np.random.Generator,
) -> tuple[Encoder, Inputs]:
    """Learn the encodings from training rows, and encode those rows.

    `signals` is (rows, k): the scaled target, or whether a row is of each of the largest classes.
    """
    n_rows = len(signals)
    rows = rng.choice(n_rows, _SAMPLE_ROWS, replace=False) if n_rows > _SAMPLE_ROWS else slice(None)
    sample = [column[rows] for column in values]
    categories = [i for i, column in enumerate(columns) if column.kind == "category"]
    numbers = [
        (i, part)
        for i, column in enumerate(columns)
        if column.kind != "category"
        for part in (_DATE_PARTS if column.kind == "date" else ["value"])
    ]
    n_ramps = min(_MAX_RAMPS, _RAMP_BUDGET // max(1, len(numbers)), n_rows // _ROWS_PER_RAMP)
    n_hot = int(np.clip(_ONE_HOT_BUDGET // max(1, len(categories)), 8, _MAX_ONE_HOT))
    encodings: list[NumberEncoding | CategoryEncoding] = [
        *(_fit_number(i, part, sample[i], n_ramps) for i, part in numbers),
        *(_fit_category(i, len(columns[i].levels), values[i], signals, n_hot) for i in categories),
    ]

    gain = np.concatenate([_gains(encoding) for encoding in encodings]).astype(np.float32)
    encoder = Encoder(encodings, np.zeros_like(gain), gain)
    inputs = encoder.transform(values)
    folds = rng.integers(_MEAN_FOLDS, size=n_rows)
    ends = np.cumsum([encoding.width for encoding in encodings])
    for encoding, end in zip(encodings, ends, strict=True):
        if isinstance(encoding, CategoryEncoding) and encoding.means.size:
            # A row's own target must not reach its inputs: it gets the means of the other folds.
            codes, start = values[encoding.column], end - signals.shape[1]
            for fold in range(_MEAN_FOLDS):
                own = folds == fold
                means = _level_means(codes[~own], signals[~own], len(encoding.means) - 1)
                inputs[own, start:end] = means[codes[own]] * gain[start:end]
    offset = inputs[rows].mean(axis=0, dtype=np.float64).astype(np.float32)
    inputs -= offset
    return replace(encoder, offset=offset / gain), inputs


def _gains(encoding: NumberEncoding | CategoryEncoding) -> Floats:
    gains = np.ones(encoding.width)
    if isinstance(encoding, NumberEncoding):
        gains[1:] = _RAMP_GAIN
    return gains


def _scale(values: Floats, center: float, spread: float) -> Inputs:
    with np.errstate(over="ignore"):
        return ((values - center) / spread).clip(-_FAR, _FAR).astype(np.float32)


def _fit_number(column: int, part: str, values: Floats, n_ramps: int) -> NumberEncoding:
    values = _DATE_PARTS[part](values)
    known = np.sort(values[np.isfinite(values)].clip(-1e300, 1e300))
    marks_missing = part == "value" and bool(np.isnan(values).any())
    if not len(known) or known[0] == known[-1]:
        # Any other value, which no training row had, is to change nothing.
        return NumberEncoding(column, part, 0.0, np.inf, np.empty(0), marks_missing)

    def quantiles(shares: Floats) -> Floats:
        return np.take(known, np.round(shares * (len(known) - 1)).astype(np.intp))

    low, center, high = quantiles(np.array([0.25, 0.5, 0.75]))
    if low == high:  # Mostly one value: the scale is how far the others lie from it.
        low, high = 0, np.median(np.abs(known[known != center] - center))
    spread = float(high - low)
    knots = np.unique(_scale(quantiles(np.linspace(0, 1, n_ramps + 1)), center, spread))
    if len(knots) < 3:  # One ramp would only repeat the value.
        knots = knots[:0]
    knots64 = knots.astype(np.float64)
    return NumberEncoding(column, part, float(center), spread, knots64, marks_missing)


def _fit_category(
    column: int, n_levels: int, codes: Values, signals: Floats, max_hot: int
) -> CategoryEncoding:
    counts = np.bincount(codes, minlength=n_levels + 1)
    shares = counts[: min(n_levels, max_hot)] / len(codes)
    if n_levels <= min(max_hot, _MIN_LEVELS_FOR_MEANS):
        return CategoryEncoding(column, shares, np.empty((n_levels + 1, 0)))
    return CategoryEncoding(column, shares, _level_means(codes, signals, n_levels))


def _level_means(codes: Values, signals: Floats, n_levels: int) -> Floats:
    """Each level's mean signal above the overall mean, shrunk towards it for a rare level."""
    counts = np.bincount(codes, minlength=n_levels + 1)
    centered = signals - signals.mean(axis=0) if len(signals) else signals
    sums = np.column_stack([np.bincount(codes, s, minlength=n_levels + 1) for s in centered.T])
    means: Floats = sums / (counts[:, None] + _PRIOR_ROWS)
    return means
