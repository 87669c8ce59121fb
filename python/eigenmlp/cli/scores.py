"""Scores of predictions against the truth, as numbers and as text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenmlp.cli.decisions import Cut, decide
from eigenmlp.cli.terminal import printable

_MAX_MATRIX_CLASSES = 20
_SMALLEST_PROBABILITY = 1e-15


def classification_scores(
    truth: NDArray[np.intp],
    probabilities: NDArray[np.float64],
    classes: Sequence[Any],
    cut: Cut | None,
) -> dict[str, Any]:
    """`truth` holds positions in `classes`, which may go on past the columns of `probabilities`.

    AUC, average precision and recall are for the positive one of two classes, or else the mean
    over the classes that occur. They are None where the rows leave them undefined.
    """
    n_rows, n_known = probabilities.shape
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, (truth, decide(probabilities, cut)), 1)
    given = probabilities[np.arange(n_rows), truth % n_known] * (truth < n_known)
    labels = [c if isinstance(c, int | float | str) else str(c) for c in classes]
    counts = confusion.sum(axis=1)
    positive = None if cut is None else cut.positive
    scored = [i for i in range(len(classes)) if counts[i] and positive in (None, i)]
    return {
        "rows": n_rows,
        "correct": int(confusion.trace()),
        "accuracy": float(confusion.trace() / n_rows),
        "log_loss": float(-np.log(given.clip(_SMALLEST_PROBABILITY)).mean()),
        "positive_class": None if positive is None else labels[positive],
        **_ranking_scores(truth, probabilities, [i for i in scored if counts[i] < n_rows]),
        "recall": _mean([confusion[i, i] / counts[i] for i in scored]),
        "classes": labels,
        "confusion_matrix": confusion.tolist(),
    }


def _ranking_scores(
    truth: NDArray[np.intp], probabilities: NDArray[np.float64], scored: Sequence[int]
) -> dict[str, float | None]:
    """How well each class is ranked above the rest. One that the model lacks has probability 0."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    def against_rest(i: int) -> tuple[NDArray[Any], NDArray[Any]]:
        return truth == i, probabilities[:, i] if i < probabilities.shape[1] else truth * 0.0

    return {
        "auc": _mean([roc_auc_score(*against_rest(i)) for i in scored]),
        "average_precision": _mean([average_precision_score(*against_rest(i)) for i in scored]),
    }


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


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
    def shown(key: str, style: str = "z.3f") -> str:
        return "undefined" if scores[key] is None else format(scores[key], style)

    if "accuracy" not in scores:
        return f"RMSE {scores['rmse']:,.6g}, MAE {scores['mae']:,.6g}, R2 {shown('r2')}"
    positive = scores["positive_class"]
    return (
        f"accuracy {scores['accuracy']:.1%} ({scores['correct']:,} of {scores['rows']:,}), "
        f"log loss {scores['log_loss']:.3f}; "
        f"{'mean of the classes' if positive is None else f'for {positive!r}'}: "
        f"AUC {shown('auc')}, average precision {shown('average_precision')}, "
        f"recall {shown('recall', '.1%')}"
    )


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
