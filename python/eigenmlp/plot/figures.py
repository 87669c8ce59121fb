"""What all plots share: matplotlib itself, files, and text that is the user's."""

import errno
import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, ORANGE = "#3274a1", "#e1812c"
MAX_POINTS = 20_000  # More would only make the file slow.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # So "$" is a dollar.


def check_plot_path(path: str | os.PathLike[str]) -> None:
    """Raise now, before any training, what saving a plot to `path` would raise later."""
    require_matplotlib()
    from matplotlib.backend_bases import FigureCanvasBase

    # pgf would need a TeX installation.
    formats = sorted(FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"})
    if _format_of(path) not in formats:
        raise ValueError(f"cannot draw {path}: its extension must be one of {', '.join(formats)}")
    if not Path(path).parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "no such folder", str(Path(path).parent))


def require_matplotlib() -> None:
    if find_spec("matplotlib") is None:
        raise ImportError("plots need matplotlib (the extra 'plot'): pip install matplotlib")


def axes_or_new(ax: "Axes | None") -> "Axes":
    require_matplotlib()
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(8, 5), layout="constrained")[1]


def new_figure(path: str | os.PathLike[str], width: float, height: float) -> "Figure":
    """One of so many inches, that is to be saved at `path`."""
    check_plot_path(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), dpi=120)
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.08)
    return figure


def save_figure(figure: "Figure", path: str | os.PathLike[str]) -> None:
    figure.savefig(path, format=_format_of(path))


def short(name: object, length: int = 24) -> str:
    """A name or a value, on one line of at most so many characters."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(name)[:1000]).split())
    return text if len(text) <= length else text[: length - 1] + "…"


def wrapped(name: object, width: int) -> str:
    """On two lines at most, since long names often differ only near their ends."""
    text = short(name, 1000)
    if len(text) <= width:
        return text
    gap = max(text.rfind(mark, 0, width) for mark in " _") + 1
    cut = gap if gap > width // 2 else width
    first, rest = text[:cut].rstrip(), text[cut:]
    if len(rest) > width:
        rest = f"{rest[: width // 2]}…{rest[width // 2 + 1 - width :]}"
    return f"{first}\n{rest}"


def amount(value: float, sign: str = "") -> str:
    """With three digits that count, or all of a whole number's. `sign` may be "+"."""
    return f"{value:{sign},.0f}" if 100 <= abs(value) < 1e15 else f"{value:{sign}.3g}"


def _format_of(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix[1:].lower() or "png"
