"""What a regression predicts: an amount for each of its targets, under one loss."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats, quoted
from eigenmlp.tabular.losses import TABULAR_LOSSES

_LONG_TAIL = 2.0  # The skewness of an exponential distribution.
_FAR = 1e6  # In units of the scale. Only a row of little weight can lie so far out.
_HEADROOM = 2.0  # Times the largest training target.
_FAR_SIGNAL = 4.0  # In units of the scale, under a loss that far targets do not sway.
_MAX_SIGNALS = 8


class Amount(NamedTuple):
    """One target."""

    name: str
    decimal: str  # The decimal mark of a target that came as text, or "".
    mean: float = 0.0  # The networks predict (y - mean) / scale.
    scale: float = 1.0
    low: float = -math.inf  # Predictions keep to the sign that all training targets had.
    high: float = math.inf

    def check(self) -> None:
        if not (np.isfinite([self.mean, self.scale]).all() and self.low <= 0 <= self.high):
            raise ValueError(f"the target {quoted(self.name)} has no usable scale or limits")


@dataclass(frozen=True)
class Amounts:
    """Targets and predictions are (rows,) for one part, and else (rows, parts)."""

    parts: list[Amount]
    loss: str = "squared_error"  # `fitted` turns "auto" into another.
    quantile: float = 0.5

    def __post_init__(self) -> None:
        if not (self.parts and self.loss in TABULAR_LOSSES and 0 < self.quantile < 1):
            raise ValueError("a regression needs a target, a known loss and a quantile in (0, 1)")

    @property
    def names(self) -> list[str]:
        return [part.name for part in self.parts]

    @property
    def layer(self) -> tuple[int, str]:
        return len(self.parts), "exp" if self.loss == "poisson" else "identity"

    @property
    def aims_at_mean(self) -> bool:
        return self.loss not in ("absolute_error", "quantile")

    @property
    def level(self) -> float | None:
        """The share of the targets that are to lie below their predictions; None for the mean."""
        return None if self.aims_at_mean else self.quantile if self.loss == "quantile" else 0.5

    @property
    def limits(self) -> Floats:
        """(parts, 2): the lowest and the highest output of a network that counts."""
        mean, scale, *ends = self.fields
        return np.sort((np.array(ends) - mean) / np.where(scale, scale, 1), axis=0).T.copy()

    @cached_property
    def fields(self) -> tuple[Floats, ...]:
        """The parts' means, scales, lows and highs."""
        return tuple(np.array([part[2:] for part in self.parts], np.float64).T)

    def constant_sums(self, y: NDArray[Any], weights: Floats) -> NDArray[np.float32]:
        best = self.constant(y, weights)
        return np.array(np.log(np.maximum(best, 1e-6)) if self.loss == "poisson" else best, "f4")

    def judged(self, outputs: NDArray[Any], y: NDArray[Any]) -> Floats:
        return outputs.astype(np.float64)

    def mean_loss(self, judged: Floats, y: NDArray[Any], weights: NDArray[Any]) -> float:
        if self.loss == "poisson":
            ratios = np.maximum(y, 1e-30) / np.maximum(judged, 1e-30)
            losses = (y * np.log(ratios) + judged - y).sum(axis=1)
        else:
            losses = self.costs(judged - y).mean(axis=1)
        return float(np.average(losses, weights=weights))

    def costs(self, errors: Floats) -> Floats:
        """Of predictions that are too high by so much. Poisson's loss counts as squared errors."""
        if self.loss == "quantile":
            return np.asarray(errors * ((errors > 0) - self.quantile))
        return errors**2 / 2 if self.aims_at_mean else np.abs(errors)

    def constant(self, y: NDArray[Any], weights: Floats) -> Floats:
        if (level := self.level) is None:
            return np.asarray(np.average(y, axis=0, weights=weights))
        return np.asarray(np.quantile(y, level, axis=0, weights=weights, method="inverted_cdf"))

    def fitted(self, amounts: Floats, weights: Floats) -> tuple["Amounts", Floats]:
        """Also gives the (rows, k) signals that categories take their means of."""
        columns = amounts.reshape(len(amounts), -1).T
        pairs = list(zip(self.parts, columns, strict=True))
        parts, standard = zip(*(self._scaled(*pair, weights) for pair in pairs), strict=True)
        signals, loss = np.stack(standard[:_MAX_SIGNALS], axis=1), self.loss
        if loss == "auto":
            # Squared errors would spend the fit on a tail, and leave the many small amounts wrong.
            # Poisson's loss does not, and still aims at the mean.
            are_tailed = all(
                0 in (part.low, part.high)
                and np.sign(part.mean) * np.average(own**3, weights=weights) > _LONG_TAIL
                for part, own in zip(parts, standard, strict=True)
            )
            loss = "poisson" if are_tailed else "squared_error"
        elif loss == "poisson" and (negative := [part.name for part in parts if part.low < 0]):
            raise ValueError(
                f"Poisson's loss takes no target below 0, as {quoted(negative[0])} has"
            )
        if loss == "poisson":
            parts = tuple(map(_as_rate, parts, columns))
        return replace(self, parts=list(parts), loss=loss), signals

    def _scaled(self, part: Amount, amounts: Floats, weights: Floats) -> tuple[Amount, Floats]:
        size = float(np.abs(amounts).max()) or 1  # Squares of very small values would underflow.
        mean = float(self.constant(amounts, weights))
        if self.aims_at_mean:
            scale = size * math.sqrt(np.average(((amounts - mean) / size) ** 2, weights=weights))
            standard = ((amounts - mean) / (scale or 1)).clip(-_FAR, _FAR)
        else:
            center = float(replace(self, loss="absolute_error").constant(amounts, weights))
            scale = float(np.average(np.abs(amounts - center), weights=weights))
            ends = sorted([0, (mean - center) / (scale or 1)])
            standard = (amounts - center) / (scale or 1)
            standard = standard.clip(ends[0] - _FAR_SIGNAL, ends[1] + _FAR_SIGNAL)
        low = 0.0 if amounts.min() >= 0 else -math.inf
        high = 0.0 if amounts.max() <= 0 else math.inf
        return part._replace(mean=mean, scale=scale, low=low, high=high), standard

    @property
    def needs_calibration(self) -> bool:
        return self.aims_at_mean and any(0 in (part.low, part.high) for part in self.parts)

    def calibrated(self, predicted: Floats, amounts: Floats, weights: Floats) -> "Amounts":
        """Scaled so that predictions sum to what they should, despite a tail or the cut at zero."""

        def scaled(part: Amount, own: Floats, truth: Floats) -> Amount:
            total = float(np.average(own, weights=weights))
            is_cut = 0 in (part.low, part.high) and not own.all()
            if total == 0 or not (is_cut or self.loss == "poisson"):
                return part
            factor = float(np.average(truth, weights=weights)) / total
            return part._replace(mean=part.mean * factor, scale=part.scale * factor)

        columns = (array.reshape(len(array), -1).T for array in (predicted, amounts))
        return replace(self, parts=list(map(scaled, self.parts, *columns)))

    def encode(self, amounts: Floats) -> NDArray[Any]:
        mean, scale, *_ = self.fields
        standard = (amounts.reshape(len(amounts), -1) - mean) / np.where(scale, scale, 1)
        return standard.clip(0 if self.loss == "poisson" else -_FAR, _FAR).astype(np.float32)

    def decode(self, outputs: NDArray[Any]) -> Floats:
        """A network's (rows, parts) outputs, in the targets' own units."""
        mean, scale, low, high = self.fields
        amounts: Floats = np.minimum(np.maximum(mean + scale * outputs, low), high)
        return amounts[:, 0] if len(mean) == 1 else amounts


def _as_rate(part: Amount, amounts: Floats) -> Amount:
    """For a network whose output is an exponential, which could run far."""
    far = _HEADROOM * float(np.abs(amounts).max())
    return part._replace(
        mean=0.0, scale=part.mean, low=max(part.low, -far), high=min(part.high, far)
    )
