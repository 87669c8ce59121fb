"""The picture that `eigenmlp demo` draws."""

import os
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from eigenmlp.plot.figures import MAX_POINTS, new_figure, save_figure

if TYPE_CHECKING:
    from eigenmlp.original import AccuracyReport


def save_demo_plot(
    path: str | os.PathLike[str], losses: ArrayLike, report: "AccuracyReport"
) -> None:
    """Save the loss curve of the post's network beside its prediction for each sample."""
    figure = new_figure(path, 11, 4.5)
    left, right = figure.subplots(1, 2)
    left.plot(np.arange(1, np.size(losses) + 1), losses, marker="o", markevery=[-1])
    left.set(title="Loss", xlabel="epoch", ylabel="mean squared error", xscale="log")
    left.set_ylim(bottom=0)

    for chosen, label, style in (
        (report.y_true == 0, "label 0", {"color": "C0", "s": 16}),
        (report.y_true == 1, "label 1", {"color": "C1", "s": 16, "marker": "s"}),
        (~report.correct, "wrong", {"edgecolors": "C3", "facecolors": "none", "s": 110}),
    ):
        samples = np.flatnonzero(chosen[:MAX_POINTS])
        right.scatter(samples, report.y_pred[samples], label=label, **style)
    right.axhline(0.5, color="gray", linestyle="--", linewidth=1)
    right.set(
        title=f"Training samples: {report.accuracy:.1%} right", xlabel="sample", ylabel="prediction"
    )
    right.legend(loc="upper left", bbox_to_anchor=(1, 1))
    save_figure(figure, path)
