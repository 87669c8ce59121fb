"""What the values of one column do to a tabular model's predictions."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from eigenmlp.plot.bars import name_bars
from eigenmlp.plot.figures import AS_TEXT, BLUE, ORANGE, amount, short, wrapped
from eigenmlp.tables.categories import Categories
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Column, Values
from eigenmlp.tabular.explanation import choose_outputs, explain
from eigenmlp.tabular.goals import Labels
from eigenmlp.tabular.model import TabularModel
from eigenmlp.tabular.splits import Indices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ROWS = 1500
_MAX_CLASSES = 4
_TITLE_WIDTH, _LEGEND_ROOM = 34, 0.25  # In characters, and as a share of the drawing's height.
_MAX_VALUES = 8  # That get a bar each.
_ROWS_PER_STEP, _LEAST_STEP_ROWS, _MAX_STEPS = 25, 8, 24  # Of a line of means.
_SHOWN_QUANTILES = 0.005, 0.995
_FAR_SECONDS = 6e10  # From 1970. matplotlib has no dates before the year 1.


class Subject(NamedTuple):
    """The class or the target that is explained."""

    name: str
    is_class: bool

    @classmethod
    def of(cls, model: TabularModel, position: int) -> "Subject":
        is_class = isinstance(model.target, Labels)
        names = model.target.classes if isinstance(model.target, Labels) else model.target.names
        return cls(short(names[position]), is_class)

    @property
    def factor(self) -> float:
        return 100 if self.is_class else 1

    @property
    def change(self) -> str:
        if self.is_class:
            return f"change in the chance of “{self.name}” (% points)"
        return f"change in predicted {self.name}"

    def shown(self, value: float) -> str:
        return f"{value:.1%}" if self.is_class else amount(value)


Effects = list[tuple[Subject, Floats]]  # With (rows, columns), in the units that are shown.


def sample_rows(n_rows: int) -> Indices:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, _MAX_ROWS), replace=False))


def measure_effects(
    model: TabularModel, values: list[Values], wanted: Any, n_jobs: int | None = None
) -> Effects:
    """On the output that is wanted. Where that leaves a choice of classes, on the commonest few."""
    outputs = model.outputs(values, n_jobs)
    counts = np.bincount(choose_outputs(model, outputs, wanted))
    effects = []
    for k in np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MAX_CLASSES)]:
        subject = Subject.of(model, k)
        parts, _ = explain(model, values, outputs, np.full(len(outputs), k), n_jobs)
        effects.append((subject, subject.factor * parts))
    return effects


def draw_effect(
    ax: "Axes", model: TabularModel, values: list[Values], effects: Effects, position: int
) -> "Axes":
    column, own = model.schema.columns[position], values[model.schema.used.index(position)]
    subjects = [subject for subject, _ in effects]
    parts = pd.DataFrame(np.stack([each[:, position] for _, each in effects], axis=1))
    change = subjects[0].change if len(subjects) == 1 else "change in each chance (% points)"
    if column.kind in ("category", "boolean", "text") or len(pd.unique(own)) <= 3:
        handles = _draw_by_value(ax, _names(column, own), parts, column.kind == "text")
        ax.set_xlabel(change, **AS_TEXT)
    else:
        handles = _draw_by_size(ax, column, own, parts)
        ax.set_ylabel(change.replace(" (% points)", "\n(% points)"), **AS_TEXT)
    if len(subjects) > 1:
        bottom, top = ax.get_ylim()
        ax.set_ylim(bottom, top + _LEGEND_ROOM * (top - bottom))
        names = [short(subject.name, 18) for subject in subjects]
        legend = ax.legend(handles, names, loc="upper center", ncols=2, fontsize="small")
        for text in legend.get_texts():
            text.set(**AS_TEXT)
    ax.set_title(wrapped(f"The effect of {column.name}", _TITLE_WIDTH), loc="left", **AS_TEXT)
    return ax


def _names(column: Column, values: Values) -> list[str]:
    if isinstance(column.format, Categories):
        levels = column.format.spelled_levels()
        return [(levels[i] or "(missing)") if i < len(levels) else "(rare or new)" for i in values]
    if column.kind == "text":
        return [text or "(missing)" for text in values]

    def name(value: float) -> str:
        if column.kind == "boolean":
            return "yes" if value else "no"
        if column.kind == "number":
            return f"{value:.7g}"
        moment = str(_moments(np.array(value))).replace("T", " ")
        return moment[11:] if column.kind == "time" else moment.removesuffix(" 00:00:00")

    return ["(missing)" if np.isnan(value) else name(value) for value in values]


def _moments(seconds: Floats) -> Any:
    return seconds.clip(-_FAR_SECONDS, _FAR_SECONDS).astype("M8[s]")


def _draw_by_value(ax: "Axes", names: list[str], parts: pd.DataFrame, is_text: bool) -> list[Any]:
    """The commonest values' mean effects; of texts, those that raise and lower the most."""
    groups = parts.groupby(np.array(names, object))
    means = groups.mean()
    means = means.iloc[np.argsort(-means[0].to_numpy())]
    if len(means) > _MAX_VALUES:
        ends = means.index[np.r_[: _MAX_VALUES // 2, -_MAX_VALUES // 2 : 0]]
        means = means[
            means.index.isin(ends if is_text else groups.size().nlargest(_MAX_VALUES).index)
        ]
    n_series, rows = means.shape[1], np.arange(len(means))
    handles = []
    for k, sizes in enumerate(means.to_numpy().T):
        colors = f"C{k}" if n_series > 1 else [ORANGE if size > 0 else BLUE for size in sizes]
        places = rows + 0.7 * ((k + 0.5) / n_series - 0.5)
        handles.append(ax.barh(places, sizes, 0.7 / n_series, color=colors))
    name_bars(ax, [wrapped(name, 22) for name in means.index])
    format_amounts(ax.xaxis)
    return handles


def _draw_by_size(ax: "Axes", column: Column, values: Floats, parts: pd.DataFrame) -> list[Any]:
    """A line of the mean effects, over a dot for each row if there is one line."""
    low, high = np.quantile(values[np.isfinite(values)], _SHOWN_QUANTILES, method="nearest")
    is_shown = (values >= low) & (values <= high) if low < high else np.isfinite(values)
    x, shown = values[is_shown], parts[is_shown]
    n_steps = int(np.clip(len(x) // _ROWS_PER_STEP, 4, _MAX_STEPS))
    # Even in rows and even in width, so that neither a crowd nor a long tail is one step.
    steps = np.sort(x).searchsorted(x) * n_steps // len(x) + (x - x.min()) * (
        n_steps // 2
    ) // np.ptp(x)
    middles, means = pd.Series(x).groupby(steps).mean().to_numpy(), shown.groupby(steps).mean()
    place = (
        _moments if column.kind == "date" else lambda x: x / (3600 if column.kind == "time" else 1)
    )
    is_sure = shown.groupby(steps).size().to_numpy() >= min(_LEAST_STEP_ROWS, len(x) // 100)
    middles, means = middles[is_sure], means[is_sure]
    ax.axhline(0, color="gray", linewidth=1)
    if parts.shape[1] == 1:
        ax.scatter(place(x), shown[0], s=9, alpha=0.25, color=BLUE, linewidths=0)
        if (is_missing := np.isnan(values)).any():
            ax.axhline(
                parts[0][is_missing].mean(), color="black", linestyle=":", label="when missing"
            )
            ax.legend(fontsize="small")
    colors = [ORANGE] if parts.shape[1] == 1 else [f"C{k}" for k in parts]
    handles = [
        ax.plot(place(middles), means[k], color=c, linewidth=2)[0] for k, c in enumerate(colors)
    ]
    ax.set_xlabel(short(column.name, 40) + " (hour)" * (column.kind == "time"), **AS_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    format_amounts(ax.yaxis)
    if column.kind == "date":
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
    elif np.abs(x).max() >= 10_000:  # Years stay as they are.
        format_amounts(ax.xaxis)
    return handles


def format_amounts(axis: Any) -> None:
    """Few ticks, in full and with their thousands marked."""
    axis.get_major_locator().set_params(nbins=5 if axis.axis_name == "x" else 7)
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
