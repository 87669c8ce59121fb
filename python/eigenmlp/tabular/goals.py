"""What a tabular model predicts: one of some labels, or amounts. And how those are read."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenmlp.engine.model import output_layer
from eigenmlp.tables import target
from eigenmlp.tables.cells import Floats, find_columns
from eigenmlp.tabular.amounts import Amount, Amounts

_MAX_SIGNALS = 8

Given: TypeAlias = "list[pd.Series[Any]]"  # The cells of each target.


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

    @property
    def names(self) -> list[str]:
        return [self.name]

    loss, quantile = "log_loss", 0.0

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
        probabilities: Floats = outputs / np.add.reduce(outputs, 1, np.float64, keepdims=True)
        return probabilities


class Goal(NamedTuple):
    target: Labels | Amounts
    answers: NDArray[Any]  # For each row, its position among the classes, or its amounts.
    values: NDArray[Any]  # The same, but several amounts as one, by which rows are compared.
    cells: Given


def read_labels(y: "pd.Series[Any]") -> Goal:
    classes, codes = target.read_labels(y)
    target.require_all(y, codes < 0)
    target.check_classes(str(y.name), classes, len(codes))
    rarest = len(classes) - 1 - np.bincount(codes)[::-1].argmin()  # The last, in a tie.
    return Goal(Labels(str(y.name), classes, int(rarest)), codes, codes, [y])


def read_amounts(y: Given, X: pd.DataFrame, loss: str = "auto", quantile: float = 0.5) -> Goal:
    amounts, decimals = zip(*(_read_all(cells, X) for cells in y), strict=True)
    if len(amounts[0]) < 2:
        raise ValueError("a model needs at least 2 rows, and there is 1 sample")
    parts = [Amount(str(cells.name), mark) for cells, mark in zip(y, decimals, strict=True)]
    if len(parts) == 1:
        return Goal(Amounts(parts, loss, quantile), amounts[0], amounts[0], y)
    find_columns(names := [part.name for part in parts], names)  # Refuses a repeated name.
    # The factors are such that round amounts do not make up for each other.
    mixed = np.sum([own / (np.ptp(own) or 1) / (np.pi + i) for i, own in enumerate(amounts)], 0)
    return Goal(Amounts(parts, loss, quantile), np.stack(amounts, axis=1), mixed, y)


def read_answers(known: Labels | Amounts, y: Given, X: pd.DataFrame) -> NDArray[Any]:
    """A later table's targets, read as in training. A label that the model lacks is -1."""
    if len(y) != len(known.names):
        raise ValueError(f"the model has {len(known.names)} targets, and y has {len(y)}")
    if isinstance(known, Labels):
        labels, codes = target.read_labels(y[0], known.classes)
        target.require_all(y[0], codes < 0)
        return target.match_labels(labels, known.classes)[codes]
    by_name = {str(cells.name): cells for cells in y}
    if by_name.keys() == set(known.names):
        y = [by_name[name] for name in known.names]
    found = [_read_all(own, X, part.decimal)[0] for own, part in zip(y, known.parts, strict=True)]
    return found[0] if len(found) == 1 else np.stack(found, axis=1)


def _read_all(y: "pd.Series[Any]", X: pd.DataFrame, decimal: str = "") -> tuple[Floats, str]:
    amounts, decimal = target.read_amounts(y, X, decimal)
    target.require_all(y, np.isnan(amounts))
    return amounts, decimal
