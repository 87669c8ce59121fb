"""Scores of predictions against the truth, as numbers and as text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MAX_MATRIX_CLASSES = 20
_SMALLEST_PROBABILITY = 1e-15


def classification_scores(
    truth: NDArray[np.intp], probabilities: NDArray[np.float64], classes: Sequence[Any]
) -> dict[str, Any]:
    """`truth` holds positions in `classes`, which may go on past the columns of `probabilities`."""
    n_rows, n_known = probabilities.shape
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, (truth, probabilities.argmax(axis=1)), 1)
    given = probabilities[np.arange(n_rows), truth % n_known] * (truth < n_known)
    return {
        "rows": n_rows,
        "correct": int(confusion.trace()),
        "accuracy": float(confusion.trace() / n_rows),
        "log_loss": float(-np.log(given.clip(_SMALLEST_PROBABILITY)).mean()),
        "classes": [c if isinstance(c, int | float | str) else str(c) for c in classes],
        "confusion_matrix": confusion.tolist(),
    }


def regression_scores(truth: NDArray[np.float64], predicted: NDArray[np.float64]) -> dict[str, Any]:
    errors = predicted - truth
    squared, variance = float(np.mean(errors**2)), float(truth.var())
    return {
        "rows": len(truth),
        "rmse": squared**0.5,
        "mae": float(np.abs(errors).mean()),
        "r2": 1 - squared / variance if variance else None,
    }


def headline(scores: dict[str, Any]) -> str:
    if "accuracy" in scores:
        return (
            f"accuracy {scores['accuracy']:.1%} ({scores['correct']:,} of {scores['rows']:,}), "
            f"log loss {scores['log_loss']:.3f}"
        )
    r2 = "undefined" if scores["r2"] is None else f"{scores['r2']:.3f}"
    return f"RMSE {scores['rmse']:,.6g}, MAE {scores['mae']:,.6g}, R2 {r2}"


def class_table(scores: dict[str, Any]) -> str:
    """Precision and recall of each class, and the confusion matrix if it fits a terminal."""
    confusion = np.array(scores["confusion_matrix"])
    names = [printable(str(label)) for label in scores["classes"]]
    shown = len(names) if len(names) <= _MAX_MATRIX_CLASSES else 0
    lines = [["actual", "rows", "precision", "recall", *(f"as {name}" for name in names[:shown])]]
    for i, name in enumerate(names):
        actual, predicted = confusion[i].sum(), confusion[:, i].sum()
        shares = [
            f"{confusion[i, i] / total:.1%}" if total else "-" for total in (predicted, actual)
        ]
        lines.append([name, f"{actual:,}", *shares, *(f"{n:,}" for n in confusion[i, :shown])])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([line[0].ljust(first), *map(str.rjust, line[1:], widths)]) for line in lines
    )


def printable(text: str) -> str:
    """Text from a table, with no line break or control code left to act on the terminal."""
    return text if text.isprintable() else repr(text)
