"""How many predictions fall on their label's side of 0.5."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenmlp.original.arguments import Floats, as_floats

_MISTAKES_SHOWN = 10


def verdicts(predictions: NDArray[np.floating], labels: NDArray[np.floating]) -> NDArray[np.bool_]:
    return np.where(labels > 0.5, predictions > 0.5, predictions < 0.5)


@dataclass(frozen=True, eq=False, repr=False)
class AccuracyReport:
    """The post's scoring of `y_pred` against `y_true`, each of shape (n_samples,).

    A prediction is right if it and its label are both above 0.5 or both below.
    """

    y_true: Floats
    y_pred: Floats

    @property
    def correct(self) -> NDArray[np.bool_]:
        return verdicts(self.y_pred, self.y_true)

    @property
    def n_samples(self) -> int:
        return len(self.y_true)

    @property
    def n_correct(self) -> int:
        return int(np.count_nonzero(self.correct))

    @property
    def n_wrong(self) -> int:
        return self.n_samples - self.n_correct

    @property
    def accuracy(self) -> float:
        return self.n_correct / self.n_samples

    @property
    def confusion_matrix(self) -> NDArray[np.intp]:
        """Counts, with true classes 0 and 1 in the rows. Exactly 0.5 counts as the wrong class."""
        true_class = self.y_true > 0.5
        predicted_class = true_class == self.correct
        return np.bincount(2 * true_class + predicted_class, minlength=4).reshape(2, 2)

    def table(self) -> str:
        """One line per sample: its index, prediction, label and verdict."""
        return self._table(np.arange(self.n_samples))

    def _table(self, samples: NDArray[np.intp]) -> str:
        columns = (samples, self.y_pred[samples], self.y_true[samples], self.correct[samples])
        lines = [f"{'sample':>8}{'predicted':>14}{'true':>8}  verdict"]
        lines += [
            f"{sample:>8}{predicted:>14g}{label:>8g}  {'right' if right else 'wrong'}"
            for sample, predicted, label, right in zip(*(c.tolist() for c in columns), strict=True)
        ]
        return "\n".join(lines)

    def __str__(self) -> str:
        lines = [f"Accuracy: {self._score()}", "", f"{'predicted 0':>22}{'predicted 1':>14}"]
        for label, (zeros, ones) in enumerate(self.confusion_matrix):
            lines.append(f"  true {label}{zeros:>14,}{ones:>14,}")
        if self.n_wrong:
            lines += ["", self._table(np.flatnonzero(~self.correct)[:_MISTAKES_SHOWN])]
        if self.n_wrong > _MISTAKES_SHOWN:
            lines.append(f"  and {self.n_wrong - _MISTAKES_SHOWN:,} more wrong")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<AccuracyReport: {self._score()}>"

    def _score(self) -> str:
        return f"{100 * self.accuracy:g}% ({self.n_correct:,} of {self.n_samples:,} right)"


def accuracy_report(y_true: ArrayLike, y_pred: ArrayLike) -> AccuracyReport:
    """Score one output's predictions against labels of 0 and 1. Each is a row or a column."""
    labels, predictions = _as_vector("y_true", y_true), _as_vector("y_pred", y_pred)
    if len(labels) != len(predictions):
        raise ValueError(
            f"y_pred must have one value for each of {len(labels)} labels, got {len(predictions)}"
        )
    others = labels[(labels != 0) & (labels != 1)]
    if others.size:
        raise ValueError(
            f"y_true must hold the labels 0 and 1, got {others[0]:g}. "
            "The labels come first, and the predictions second"
        )
    return AccuracyReport(labels, predictions)


def _as_vector(name: str, value: ArrayLike) -> Floats:
    array = as_floats(name, value)
    if array.ndim > 2 or (array.ndim == 2 and 1 not in array.shape):
        raise ValueError(
            f"{name} must have shape (1, n_samples) or (n_samples,), got {array.shape}"
        )
    return array.flatten()
