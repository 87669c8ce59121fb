"""The page that `eigenmlp train --plot` draws, for a reader who knows no statistics."""

import os
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from eigenmlp.plot.bars import draw_importances
from eigenmlp.plot.effects import (
    draw_effect,
    format_amounts,
    measure_effects,
    sample_rows,
)
from eigenmlp.plot.figures import AS_TEXT, BLUE, MAX_POINTS, ORANGE, new_figure, save_figure, short
from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.explanation import rank_columns
from eigenmlp.tabular.holdout import Result
from eigenmlp.tabular.model import TabularModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_N_EFFECTS, _LEAST_SHARE = 3, 0.01  # Of columns whose effect is drawn.
_LINE_CHARACTERS = 135
_MAX_NAMED_CLASSES, _MAX_COUNTED_CLASSES = 40, 12  # Beyond these, labels and counts would overlap.
_ROWS_PER_GROUP, _MAX_GROUPS = 20, 10
_CAUTION = (
    "An effect is how far a value moves the prediction from the usual one. A dot is one row; a "
    "line or a bar is an average.\nEffects show what goes together in this table, and not what "
    "causes what."
)


def save_page(
    path: str | os.PathLike[str],
    model: TabularModel,
    examples: Examples,
    tested: Result,
    classes: list[Any] | None,
    positive: int | None,
    summary: list[str],
) -> None:
    """`classes` may go on past the model's. `positive` is the position of one of two."""
    helpful = [
        position for position, _, share in rank_columns(model)[:_N_EFFECTS] if share >= _LEAST_SHARE
    ]
    lines = [line for text in summary for line in textwrap.wrap(text, _LINE_CHARACTERS)]
    heights = [0.55 + 0.24 * len(lines), 4.0, *[3.9] * bool(helpful)]
    figure = new_figure(path, 13, sum(heights))
    head, top, *bottom = figure.subfigures(
        len(heights), 1, squeeze=False, height_ratios=heights, hspace=0.04
    )[:, 0]
    name = short(model.target.names[0], 60)
    head.text(
        0.01,
        1 - 0.1 / heights[0],
        f"Predicting {name}",
        va="top",
        size=20,
        weight="bold",
        **AS_TEXT,
    )
    head.text(0.01, 0, "\n".join(lines), va="bottom", size=12, linespacing=1.35, **AS_TEXT)

    left, right = top.subplots(1, 2, gridspec_kw={"wspace": 0.08})
    if classes is None:
        _draw_amounts(left, tested.truth, tested.outputs, short(name))
    elif positive is None:
        _draw_confusion(left, tested.truth, tested.outputs.argmax(axis=1), classes)
    else:
        _draw_ranking(
            left, tested.truth == positive, tested.outputs[:, positive], short(classes[positive])
        )
    draw_importances(model, right)
    if helpful:
        values = examples.take(sample_rows(len(examples.rows))).values()
        effects = measure_effects(
            model, values, None if positive is None else (classes or [])[positive]
        )
        axes = bottom[0].subplots(1, max(2, len(helpful)), gridspec_kw={"wspace": 0.06})
        for ax, position in zip(axes, helpful, strict=False):
            draw_effect(ax, model, values, effects, position)
        axes[-1].set_visible(len(helpful) > 1)
        bottom[0].supxlabel(_CAUTION, x=0.01, ha="left", size=10, color="dimgray")
    save_figure(figure, path)


def _draw_amounts(ax: "Axes", truth: Floats, predicted: Floats, name: str) -> None:
    shown = slice(None, None, 1 + len(truth) // MAX_POINTS)
    alpha = float(np.clip(20 / np.sqrt(len(truth)), 0.15, 0.8))
    ax.scatter(predicted[shown], truth[shown], s=10, alpha=alpha, color=BLUE, linewidths=0)
    ends = [predicted.min(), predicted.max()]
    ax.plot(ends, ends, color=ORANGE, label="prediction = truth")
    ax.legend(loc="upper left", frameon=False)
    ax.set_title("Predictions against the truth, on the test rows", loc="left")
    ax.set_xlabel(f"predicted {name}", **AS_TEXT)
    ax.set_ylabel(f"actual {name}", **AS_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    format_amounts(ax.xaxis)
    format_amounts(ax.yaxis)


def _draw_ranking(ax: "Axes", are_positive: NDArray[np.bool_], chances: Floats, label: str) -> None:
    n_groups = int(np.clip(len(chances) // _ROWS_PER_GROUP, min(2, len(chances)), _MAX_GROUPS))
    groups, places = np.array_split(np.argsort(chances), n_groups), np.arange(1, n_groups + 1)
    actual, said = ([own[rows].mean() for rows in groups] for own in (are_positive, chances))
    bars = ax.bar(places, actual, color=BLUE, label=f"share that really were “{label}”")
    ax.plot(places, said, "o", color=ORANGE, label="chance that the model gave")
    for bar, share, height in zip(bars, actual, np.maximum(actual, said), strict=True):
        place = bar.get_center()[0], height
        ax.annotate(
            f"{share:.0%}", place, (0, 6), textcoords="offset points", ha="center", color=BLUE
        )
    for text in ax.legend(loc="upper left", frameon=False).get_texts():
        text.set(**AS_TEXT)
    ax.set(xticks=places, yticks=[], ylim=(0, 1.35 * max(*actual, *said)))
    ax.set_title("How well it sorts the test rows", loc="left")
    ax.set_xlabel(
        f"{n_groups} equal groups, from the least to the most likely “{label}”", **AS_TEXT
    )
    ax.spines[["left", "top", "right"]].set_visible(False)


def _draw_confusion(
    ax: "Axes", truth: NDArray[Any], predicted: NDArray[Any], classes: list[Any]
) -> None:
    counts = np.zeros((len(classes), len(classes)), np.int32)
    np.add.at(counts, (truth, predicted), 1)
    ax.imshow(counts, cmap="Blues", vmin=0, aspect="auto")
    ax.set_title("Test rows by class: those on the diagonal are right", loc="left")
    if len(classes) > _MAX_NAMED_CLASSES:
        ax.set(xlabel="predicted (class number)", ylabel="actual (class number)")
        return
    ax.set(xlabel="predicted", ylabel="actual")
    names, places = [short(label, 18) for label in classes], range(len(classes))
    text: dict[str, Any] = AS_TEXT | {"fontsize": min(10, 200 / len(classes))}
    slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(places, names, **text, **(slant if sum(map(len, names)) > 45 else {}))
    ax.set_yticks(places, names, **text)
    if len(classes) <= _MAX_COUNTED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            color = "white" if count > counts.max() / 2 else "black"
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=color, fontsize=9)
