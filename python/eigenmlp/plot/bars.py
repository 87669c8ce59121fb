"""Named bars, and the columns' importances drawn as such."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from eigenmlp.plot.figures import AS_TEXT, BLUE, axes_or_new, wrapped
from eigenmlp.tabular.explanation import rank_columns
from eigenmlp.tabular.model import TabularModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAME_WIDTH = 30
_MAX_BARS = 12


def draw_importances(model: TabularModel, ax: "Axes | None") -> "Axes":
    ranked = rank_columns(model)
    bars = [(wrapped(name, NAME_WIDTH), share) for _, name, share in ranked]
    ax = axes_or_new(ax)
    names, shares = first_few(bars)
    draw_bars(ax, names, shares, list(map(_as_percent, shares)), BLUE)
    ax.set_xlabel("each column's share in what the model gets right")
    ax.set_title("What the model goes by" if any(shares) else "No column clearly helps", loc="left")
    return ax


def _as_percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%" if share else "no clear help"


def first_few(bars: list[tuple[str, float]]) -> tuple[list[str], list[float]]:
    """The names and sizes of the first columns' bars, and of one for all others."""
    n_named = min(_MAX_BARS - 1, sum(size != 0 for _, size in bars))
    if len(bars) > n_named + 1:
        bars, rest = bars[:n_named], bars[n_named:]
        bars.append((f"{len(rest):,} other columns", sum(size for _, size in rest)))
    return [name for name, _ in bars], [size for _, size in bars]


def draw_bars(
    ax: "Axes", names: Sequence[str], sizes: Sequence[float], labels: Sequence[str], colors: Any
) -> None:
    """From the top down, each with its label in place of an axis."""
    ax.barh(range(len(names)), sizes, 0.7, color=colors)
    for row, (size, label) in enumerate(zip(sizes, labels, strict=True)):
        ax.annotate(label, (max(size, 0), row), (4, 0), textcoords="offset points", va="center")
    name_bars(ax, names)
    low, high = min(0, *sizes), max(0, *sizes)
    room = 0.22 * (high - low or 1)
    ax.set(xticks=[], xlim=(1.03 * low, high + room))
    ax.spines["bottom"].set_visible(False)


def name_bars(ax: "Axes", names: Sequence[str]) -> None:
    size = "small" if any("\n" in name for name in names) else "medium"
    ax.set_yticks(range(len(names)), names, size=size, linespacing=1, **AS_TEXT)
    middle, height = (len(names) - 1) / 2, max(len(names), 4)
    ax.set_ylim(middle + height / 2, middle - height / 2)
    ax.axvline(0, color="gray", linewidth=1)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
