"""Learning a number's scale and knots."""

import numpy as np

from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.compiled import part_of
from eigenmlp.tabular.encoding import DATE_PARTS, Inputs, NumberEncoding

_MAX_RAMPS = 128
_ROWS_PER_RAMP = 25
_FAR = 1e6  # In units of the spread, as in encodings.h.


def fit_number(
    column: int, part: str, values: Floats, weights: Floats, has_gaps: bool
) -> NumberEncoding:
    """From a sample of the column."""
    n_ramps = min(_MAX_RAMPS, len(values) // _ROWS_PER_RAMP)
    values, marks_missing = part_of(DATE_PARTS.index(part), values), has_gaps and part == "value"
    order = np.argsort(values)
    order = order[np.isfinite(values[order])]
    known, mass = values[order].clip(-1e300, 1e300), np.cumsum(weights[order])
    if not len(known) or known[0] == known[-1]:
        # Any other value, which no training row had, is to change nothing.
        return NumberEncoding([column], part, 0.0, np.inf, np.empty(0), marks_missing)

    def quantiles(mass: Floats, n_steps: int) -> Floats:
        shares = np.arange(n_steps + 1) / max(1, n_steps)
        return np.asarray(known.take(mass.searchsorted(shares * mass[-1]), mode="clip"))

    _, low, center, high, _ = quantiles(mass, 4)
    if low == high:  # Mostly one value: the scale is how far the others lie from it.
        distances = np.abs(known - center)
        outward = np.argsort(distances)[np.count_nonzero(distances == 0) :]
        passed = np.cumsum(weights[order[outward]])
        low, high = 0, distances[outward[np.searchsorted(passed, passed[-1] / 2)]]
    spread = float(high - low)

    # Where many rows share a value, quantiles coincide. The knots that this frees go to the
    # quantiles of the distinct values, so that the range between two spikes has its share.
    knots = np.unique(quantiles(mass, n_ramps))
    is_new = np.r_[True, known[1:] != known[:-1]]
    if np.count_nonzero(is_new) <= n_ramps + 1:
        knots = known[is_new]
    elif (n_free := n_ramps + 1 - len(knots)) > 1:
        distinct = np.cumsum(is_new * np.minimum(weights[order], 1))
        knots = np.r_[knots, quantiles(distinct, n_free)]
    knots = np.unique(scale_numbers(knots, center, spread)).astype(np.float64)
    if len(knots) < 3:  # One ramp would only repeat the value.
        knots = knots[:0]
    return NumberEncoding([column], part, float(center), spread, knots, marks_missing)


def scale_numbers(values: Floats, center: float, spread: float) -> Inputs:
    with np.errstate(over="ignore"):
        return ((values - center) / spread).clip(-_FAR, _FAR).astype(np.float32)
