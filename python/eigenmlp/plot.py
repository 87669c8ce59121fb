"""Plots of training and of predictions. They need matplotlib, which is an extra, but no display."""

import errno
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from eigenmlp.engine.state import History
    from eigenmlp.original import AccuracyReport

# Beyond these, labels and counts would overlap, and points would only make the file slow.
_MAX_NAMED_CLASSES = 40
_MAX_COUNTED_CLASSES = 12
_MAX_LABEL_LENGTH = 24
_MAX_POINTS = 20_000


def plot_curves(model: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw a fitted model's training loss, and its validation loss and score if it has them.

    A tabular estimator gets one line of each kind per member. Scores go on a second axis at the
    right. Without `ax`, a new pyplot figure is made. Returns the Axes of the losses.
    """
    _require_matplotlib()
    members = getattr(model, "estimators_", [model])
    if not all(hasattr(member, "loss_curve_") for member in members):
        raise ValueError(
            f"this {type(model).__name__} has no loss curve: fit it first, with solver 'adam' or "
            "'sgd' ('lbfgs' records none)"
        )
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")

    names = "loss_curve_", "validation_loss_curve_", "validation_scores_"
    return _draw_curves(ax, [[getattr(m, name, None) for name in names] for m in members])


def _draw_curves(ax: "Axes", members: Sequence[Sequence[Any]]) -> "Axes":
    """Each member has its training loss, validation loss and validation score, or None."""
    legend = {}
    top = ax
    for kind, label in enumerate(("training loss", "validation loss", "validation score")):
        for curves in members:
            if (curve := curves[kind]) is None or len(curve) == 0:
                continue
            if label == "validation score" and top is ax:
                top = ax.twinx()
                top.set_ylabel(label)
            # Validation may have begun at a warm start, so all curves end at the last epoch.
            epochs = np.arange(1 - len(curve), 1) + len(curves[0])
            marker = "o" if len(curve) == 1 else None
            style = {"color": f"C{kind}", "marker": marker, "alpha": len(members) ** -0.3}
            (legend[label],) = top.plot(epochs, curve, label=label, **style)
    ax.set(xlabel="epoch", ylabel="loss")
    ax.locator_params(axis="x", integer=True)
    top.legend(legend.values(), legend.keys(), loc="center right")
    return ax


def check_plot_path(path: str | os.PathLike[str]) -> None:
    """Raise now, before any training, what saving a plot to `path` would raise later."""
    _require_matplotlib()
    from matplotlib.backend_bases import FigureCanvasBase

    # pgf would need a TeX installation.
    formats = sorted(FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"})
    if _format_of(path) not in formats:
        raise ValueError(f"cannot draw {path}: its extension must be one of {', '.join(formats)}")
    if not Path(path).parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "no such folder", str(Path(path).parent))


def save_training_plot(
    path: str | os.PathLike[str],
    histories: "Sequence[History]",
    y_true: ArrayLike,
    y_predicted: ArrayLike,
    classes: ArrayLike | None,
) -> None:
    """Save the curves beside a confusion matrix, or beside residuals when `classes` is None."""
    figure, left, right = _two_panels(path)
    curves = ((h.losses, h.validation_losses, h.validation_scores) for h in histories)
    _draw_curves(left, [[c and c.tolist() for c in three] for three in curves]).set_title(
        "Training"
    )
    if classes is None:
        _draw_residuals(right, y_true, y_predicted)
    else:
        _draw_confusion(right, y_true, y_predicted, classes)
    figure.savefig(path, format=_format_of(path))


def save_demo_plot(
    path: str | os.PathLike[str], losses: ArrayLike, report: "AccuracyReport"
) -> None:
    """Save the loss curve of the post's network beside its prediction for each sample."""
    figure, left, right = _two_panels(path)
    left.plot(np.arange(1, np.size(losses) + 1), losses, marker="o", markevery=[-1])
    left.set(title="Loss", xlabel="epoch", ylabel="mean squared error", xscale="log")
    left.set_ylim(bottom=0)

    for chosen, label, style in (
        (report.y_true == 0, "label 0", {"color": "C0", "s": 16}),
        (report.y_true == 1, "label 1", {"color": "C1", "s": 16, "marker": "s"}),
        (~report.correct, "wrong", {"edgecolors": "C3", "facecolors": "none", "s": 110}),
    ):
        samples = np.flatnonzero(chosen[:_MAX_POINTS])
        right.scatter(samples, report.y_pred[samples], label=label, **style)  # type: ignore[arg-type]
    right.axhline(0.5, color="gray", linestyle="--", linewidth=1)
    right.set(
        title=f"Training samples: {report.accuracy:.1%} right", xlabel="sample", ylabel="prediction"
    )
    right.legend(loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path, format=_format_of(path))


def _require_matplotlib() -> None:
    if find_spec("matplotlib") is None:
        raise ImportError("plots need matplotlib (the extra 'plot'): pip install matplotlib")


def _format_of(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix[1:].lower() or "png"


def _two_panels(path: str | os.PathLike[str]) -> tuple["Figure", "Axes", "Axes"]:
    check_plot_path(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.5), dpi=120, layout="constrained")
    left, right = figure.subplots(1, 2)
    return figure, left, right


def _draw_residuals(ax: "Axes", y_true: ArrayLike, y_predicted: ArrayLike) -> None:
    true, predicted = (np.asarray(y, np.float64).ravel() for y in (y_true, y_predicted))
    shown = slice(None, None, 1 + len(true) // _MAX_POINTS)
    ax.scatter(predicted[shown], (true - predicted)[shown], s=10, alpha=0.5, linewidths=0)
    ax.axhline(0, color="gray", linestyle="--", linewidth=1)
    ax.set(title="Residuals", xlabel="predicted", ylabel="true - predicted")


def _draw_confusion(
    ax: "Axes", y_true: ArrayLike, y_predicted: ArrayLike, classes: ArrayLike
) -> None:
    known, true, predicted = (np.ravel(y).tolist() for y in (classes, y_true, y_predicted))
    # A held-out row may have a label that training never saw.
    index = {label: i for i, label in enumerate(dict.fromkeys([*known, *true, *predicted]))}
    counts = np.zeros((len(index), len(index)), np.int32)
    np.add.at(counts, ([index[y] for y in true], [index[y] for y in predicted]), 1)

    ax.imshow(counts, cmap="Blues", vmin=0)
    ax.set(title="Confusion matrix", xlabel="predicted", ylabel="true")
    if len(index) > _MAX_NAMED_CLASSES:
        ax.set(xlabel="predicted (class number)", ylabel="true (class number)")
        return
    names = [
        name if len(name) <= _MAX_LABEL_LENGTH else name[: _MAX_LABEL_LENGTH - 1] + "…"
        for name in map(str, index)
    ]
    text: dict[str, Any] = {
        "parse_math": False,
        "usetex": False,
        "fontsize": min(10, 200 / len(index)),
    }
    ax.set_xticks(range(len(index)), names, rotation=45, ha="right", rotation_mode="anchor", **text)
    ax.set_yticks(range(len(index)), names, **text)
    if len(index) <= _MAX_COUNTED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            color = "white" if count > counts.max() / 2 else "black"
            ax.text(column, row, str(count), ha="center", va="center", color=color, fontsize=9)
