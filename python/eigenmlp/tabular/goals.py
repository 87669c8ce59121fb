"""What a tabular model predicts: one of some labels, or an amount."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenmlp.engine.model import output_layer
from eigenmlp.tables import target
from eigenmlp.tables.cells import Floats

_MAX_SIGNALS = 8
_LONG_TAIL = 2.0  # The skewness of an exponential distribution.
_FAR = 1e6  # In units of the scale. Only a row of little weight can lie so far out.
_HEADROOM = 2.0  # Times the largest training target.


@dataclass(frozen=True)
class Labels:
    name: str
    classes: NDArray[Any]  # Sorted.
    rarest: int = -1  # The position of the class that had the fewest rows.

    def __post_init__(self) -> None:
        if self.classes.ndim != 1 or len(self.classes) < 2:
            raise ValueError(f"the target {self.name!r} needs a list of two classes or more")

    @property
    def layer(self) -> tuple[int, str]:
        return output_layer(len(self.classes))

    loss = "log_loss"

    def constant_sums(self, y: NDArray[Any], weights: Floats) -> NDArray[np.float32]:
        """The last layer's sums that give `constant`."""
        logs = np.log(self.constant(y, weights))
        return np.array(np.diff(logs) if len(logs) == 2 else logs - logs.mean(), np.float32)

    def judged(self, outputs: NDArray[Any], y: NDArray[Any]) -> Floats:
        """Of networks' (..., rows, outputs), the one number for each row that its loss needs."""
        return outputs[..., np.arange(len(y)), y].astype(np.float64)

    def mean_loss(self, judged: Floats, y: NDArray[Any], weights: NDArray[Any]) -> float:
        """As the engine measures it."""
        return float(np.average(-np.log(np.maximum(judged, 1e-7)), weights=weights))

    def constant(self, y: NDArray[Any], weights: Floats) -> Floats:
        """The outputs of a network that has learned nothing of the rows' differences."""
        counts = np.bincount(y, weights, len(self.classes)) + 0.5
        return np.asarray(counts / counts.sum())

    def fitted(self, codes: NDArray[Any], weights: Floats) -> tuple["Labels", Floats]:
        """Also gives the (rows, k) signals that categories take their means of."""
        shares = np.bincount(codes, weights) / weights.sum()
        largest = np.argsort(-shares, kind="stable")[: max(1, np.count_nonzero(shares) - 1)]
        largest = largest[:_MAX_SIGNALS]
        deviations = np.sqrt(np.maximum(shares * (1 - shares), 1e-12))
        return self, (codes[:, None] == largest) / deviations[largest]

    def encode(self, codes: NDArray[Any]) -> NDArray[Any]:
        return codes.astype(np.int32)

    def decode(self, outputs: NDArray[Any]) -> Floats:
        """A network's (rows, classes) probabilities, summing to 1 in float64."""
        probabilities = outputs.astype(np.float64)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities


@dataclass(frozen=True)
class Amounts:
    name: str
    decimal: str  # The decimal mark of a target that came as text, or "".
    mean: float = 0.0  # The networks predict (y - mean) / scale.
    scale: float = 1.0
    link: str = "identity"  # Or "exp", for amounts of one sign with a long tail.
    low: float = -math.inf  # Predictions keep to the sign that all training targets had.
    high: float = math.inf

    @property
    def layer(self) -> tuple[int, str]:
        return 1, self.link

    @property
    def has_one_sign(self) -> bool:
        return 0 in (self.low, self.high)

    @property
    def loss(self) -> str:
        return "poisson" if self.link == "exp" else "squared_error"

    def constant_sums(self, y: NDArray[Any], weights: Floats) -> NDArray[np.float32]:
        mean = self.constant(y, weights)
        return np.array(np.log(np.maximum(mean, 1e-6)) if self.link == "exp" else mean, np.float32)

    def judged(self, outputs: NDArray[Any], y: NDArray[Any]) -> Floats:
        return outputs[..., 0].astype(np.float64)

    def mean_loss(self, judged: Floats, y: NDArray[Any], weights: NDArray[Any]) -> float:
        errors = judged - (y := y[:, 0].astype(np.float64))
        if self.link == "identity":
            return float(np.average(errors**2, weights=weights)) / 2
        ratios = np.maximum(y, 1e-30) / np.maximum(judged, 1e-30)
        return float(np.average(y * np.log(ratios) + errors, weights=weights))

    def constant(self, y: NDArray[Any], weights: Floats) -> Floats:
        return np.asarray(np.average(y, axis=0, weights=weights))

    def fitted(self, amounts: Floats, weights: Floats) -> tuple["Amounts", Floats]:
        """Also gives the (rows, 1) signal that categories take their means of."""
        size = float(np.abs(amounts).max()) or 1  # Squares of very small values would underflow.
        mean = float(np.average(amounts, weights=weights))
        scale = size * math.sqrt(np.average(((amounts - mean) / size) ** 2, weights=weights))
        standard = ((amounts - mean) / (scale or 1)).clip(-_FAR, _FAR)
        low = 0.0 if amounts.min() >= 0 else -math.inf
        high = 0.0 if amounts.max() <= 0 else math.inf
        target = replace(self, mean=mean, scale=scale, link="identity", low=low, high=high)
        # Squared errors would spend the fit on the tail, and leave the many small amounts wrong.
        # Poisson's loss does not, and still aims at the mean. An exponential can run far, though.
        skewness = np.sign(mean) * np.average(standard**3, weights=weights)
        if target.has_one_sign and skewness > _LONG_TAIL:
            low, high = max(low, -_HEADROOM * size), min(high, _HEADROOM * size)
            target = replace(target, mean=0.0, scale=mean, link="exp", low=low, high=high)
        return target, standard[:, None]

    def calibrated(self, predicted: Floats, amounts: Floats, weights: Floats) -> "Amounts":
        """Scaled so that predictions sum to what they should, despite a tail or the cut at zero."""
        total = float(np.average(predicted, weights=weights))
        if total == 0 or (self.link == "identity" and predicted.all()):
            return self
        factor = float(np.average(amounts, weights=weights)) / total
        return replace(self, mean=self.mean * factor, scale=self.scale * factor)

    def encode(self, amounts: Floats) -> NDArray[Any]:
        standard = (amounts - self.mean) / (self.scale or 1)
        return standard.clip(0 if self.link == "exp" else -_FAR, _FAR).astype(np.float32)[:, None]

    def decode(self, outputs: NDArray[Any]) -> Floats:
        """A network's (rows, 1) outputs, as (rows,) in the target's own units."""
        return (self.mean + self.scale * outputs[:, 0].astype(np.float64)).clip(self.low, self.high)


class Goal(NamedTuple):
    target: Labels | Amounts
    values: NDArray[Any]  # For each row, its position among the classes, or its amount.
    cells: "pd.Series[Any]"  # As given.


def read_goal(y: "pd.Series[Any]", X: pd.DataFrame, classify: bool) -> Goal:
    if classify:
        classes, codes = target.read_labels(y)
        target.require_all(y, codes < 0)
        target.check_classes(str(y.name), classes, len(codes))
        rarest = len(classes) - 1 - np.bincount(codes)[::-1].argmin()  # The last, in a tie.
        return Goal(Labels(str(y.name), classes, int(rarest)), codes, y)
    amounts, decimal = target.read_amounts(y, X)
    target.require_all(y, np.isnan(amounts))
    if len(amounts) < 2:
        raise ValueError("a model needs at least 2 rows, and there is 1 sample")
    return Goal(Amounts(str(y.name), decimal), amounts, y)


def read_answers(known: Labels | Amounts, y: "pd.Series[Any]", X: pd.DataFrame) -> NDArray[Any]:
    """A later table's target, read as in training. A label that the model lacks is -1."""
    if isinstance(known, Labels):
        labels, codes = target.read_labels(y, known.classes)
        target.require_all(y, codes < 0)
        return target.match_labels(labels, known.classes)[codes]
    amounts, _ = target.read_amounts(y, X, known.decimal)
    target.require_all(y, np.isnan(amounts))
    return amounts
