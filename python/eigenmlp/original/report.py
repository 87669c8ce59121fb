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
    """What `accuracy_report` returns. It prints as a confusion matrix and the first mistakes.

    A prediction is right if it and its label are both above 0.5 or both below.

    Attributes
    ----------
    y_true, y_pred : ndarray of shape (n_samples,)
        The labels and the predictions.
    correct : ndarray of shape (n_samples,)
        Whether each prediction is right.
    n_samples, n_correct, n_wrong : int
        How many predictions there are, and how many are right and wrong.
    accuracy : float
        The share that are right.

    Examples
    --------
    >>> import eigenmlp as em
    >>> report = em.accuracy_report([0, 1, 1], [0.2, 0.9, 0.4])
    >>> report.correct.tolist(), report.confusion_matrix.tolist()
    ([True, True, False], [[1, 0], [1, 1]])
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
        """(2, 2) counts, with true classes 0 and 1 in the rows. Exactly 0.5 counts as wrong."""
        true_class = self.y_true > 0.5
        predicted_class = true_class == self.correct
        return np.bincount(2 * true_class + predicted_class, minlength=4).reshape(2, 2)

    def table(self) -> str:
        """List every sample.

        Returns
        -------
        str
            A header, and a line for each sample: its index, prediction, label and verdict.
        """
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
    """Score one output as the blog post does: a prediction is right on its label's side of 0.5.

    Parameters
    ----------
    y_true : array of shape (n_samples,), (1, n_samples) or (n_samples, 1)
        The labels, 0 and 1.
    y_pred : array of one of those shapes
        The predictions, such as those of `NN.ForWard`.

    Returns
    -------
    AccuracyReport
        Print it, or read its `accuracy`, `correct` or `confusion_matrix`.

    Examples
    --------
    >>> import eigenmlp as em
    >>> em.accuracy_report([0, 1, 1, 0], [0.2, 0.9, 0.4, -0.1])
    <AccuracyReport: 75% (3 of 4 right)>
    """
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
