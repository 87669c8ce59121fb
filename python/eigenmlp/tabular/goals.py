"""What a tabular model predicts: one of some labels, or an amount."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenmlp.engine.model import output_layer
from eigenmlp.tables import target
from eigenmlp.tables.cells import Floats

_MAX_SIGNALS = 8


class Lesson(NamedTuple):
    """A target as the networks and the encoder learn it."""

    target: "Labels | Amounts"
    y: NDArray[Any]  # int32 class numbers, or (rows, 1) standard amounts in float32.
    signals: Floats  # (rows, k): what a category's means are taken of.


@dataclass(frozen=True)
class Labels:
    name: str
    classes: NDArray[Any]  # Sorted.

    def __post_init__(self) -> None:
        if self.classes.ndim != 1 or len(self.classes) < 2:
            raise ValueError(f"the target {self.name!r} needs a list of two classes or more")

    @property
    def layer(self) -> tuple[int, str]:
        return output_layer(len(self.classes))

    def lesson(self, codes: NDArray[Any]) -> Lesson:
        largest = np.argsort(-np.bincount(codes), kind="stable")[:-1]
        belongs = codes[:, None] == largest[:_MAX_SIGNALS]
        return Lesson(self, codes.astype(np.int32), belongs / belongs.std(axis=0))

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

    @property
    def layer(self) -> tuple[int, str]:
        return 1, "identity"

    def lesson(self, amounts: Floats) -> Lesson:
        size = float(np.abs(amounts).max()) or 1  # Squares of very small values would underflow.
        mean, scale = float(amounts.mean()), size * float((amounts / size).std())
        scaled = ((amounts - mean) / (scale or 1))[:, None]
        return Lesson(replace(self, mean=mean, scale=scale), scaled.astype(np.float32), scaled)

    def decode(self, outputs: NDArray[Any]) -> Floats:
        """A network's (rows, 1) standard amounts, as (rows,) in the target's own units."""
        return self.mean + self.scale * outputs[:, 0].astype(np.float64)


class Goal(NamedTuple):
    target: Labels | Amounts
    values: NDArray[Any]  # For each row, its position among the classes, or its amount.


def read_goal(y: "pd.Series[Any]", X: pd.DataFrame, classify: bool) -> Goal:
    if classify:
        classes, codes = target.read_labels(y)
        target.require_all(y, codes < 0)
        target.check_classes(str(y.name), classes, len(codes))
        return Goal(Labels(str(y.name), classes), codes)
    amounts, decimal = target.read_amounts(y, X)
    target.require_all(y, np.isnan(amounts))
    if len(amounts) < 2:
        raise ValueError("a model needs at least 2 rows, and there is 1 sample")
    return Goal(Amounts(str(y.name), decimal), amounts)
