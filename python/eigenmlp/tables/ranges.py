"""The values that a model knows, to tell when a later column has left them far behind."""

from typing import NamedTuple

import numpy as np

from eigenmlp.tables.cells import Floats, Mask

_SAMPLE_VALUES = 10_000
_FAR_SPANS = 30  # Heavy tails do reach ten times past the largest of 20,000 values.
_ODD_FACTOR = 3
_TWO_YEARS = 2 * 365.25 * 86_400


class Range(NamedTuple):
    """One value outside the first limits is news, and so are most values outside the second.

    The second pair ignores the outliers of training, which could hide a change of unit.
    """

    low: float
    high: float
    usual_low: float
    usual_high: float
    by_size: bool  # Whether the usual limits are of absolute values other than zero.

    @classmethod
    def of_amounts(cls, values: Floats) -> "Range":
        low, high = float(values.min()), float(values.max())
        margin = _FAR_SPANS * (high - low or abs(high) or np.inf)
        sizes = np.abs(_sample(values))
        small, large = _bulk(sizes[sizes > 0])
        return cls(low - margin, high + margin, small / _ODD_FACTOR, large * _ODD_FACTOR, True)

    @classmethod
    def of_dates(cls, seconds: Floats) -> "Range":
        first, last = float(seconds.min()), float(seconds.max())
        early, late = _bulk(_sample(seconds))
        before, after = (max(_TWO_YEARS, share * (late - early)) for share in (1, 0.1))
        return cls(first - before, last + after, early - _TWO_YEARS, late + _TWO_YEARS, False)

    def far(self, values: Floats) -> Mask:
        return (values < self.low) | (values > self.high)

    def unusual(self, values: Floats) -> tuple[Mask, int]:
        """Which values are outside the usual limits, and how many could have been."""
        sizes = np.abs(values) if self.by_size else values
        counted = sizes > (0 if self.by_size else -np.inf)
        outside = (sizes < self.usual_low) | (sizes > self.usual_high)
        return outside & counted, int(np.count_nonzero(counted))


def _sample(values: Floats) -> Floats:
    return values[:: len(values) // _SAMPLE_VALUES + 1]


def _bulk(values: Floats) -> tuple[float, float]:
    """The limits of all but the lowest and the highest hundredth."""
    if not len(values):
        return 0.0, np.inf
    sample = np.sort(values)
    return float(sample[len(sample) // 100]), float(sample[-1 - len(sample) // 100])
