"""Why a tabular model predicts what it does: importances, one row's reasons, a column's effect."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from eigenmlp.estimators.tabular_inputs import as_table
from eigenmlp.plot.bars import NAME_WIDTH, draw_bars, draw_importances, first_few
from eigenmlp.plot.effects import Subject, draw_effect, measure_effects, sample_rows
from eigenmlp.plot.figures import (
    AS_TEXT,
    BLUE,
    ORANGE,
    amount,
    axes_or_new,
    require_matplotlib,
    short,
    wrapped,
)
from eigenmlp.remarks import Remarks, warn_of
from eigenmlp.tables.cells import find_columns, quoted
from eigenmlp.tables.columns import Values
from eigenmlp.tabular.explanation import choose_outputs, explain
from eigenmlp.tabular.model import TabularModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_explanation(
    model: Any,
    X: Any = None,
    *,
    column: str | int | None = None,
    output: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a tabular model's importances, one row's reasons or a column's effect. Needs matplotlib.

    Parameters
    ----------
    model : TabularClassifier or TabularRegressor
        Fitted. With nothing else, the importances of its columns are drawn.
    X : table or dict, optional
        One row, to draw what each column adds to its prediction; or with `column`, many rows.
    column : str or int, optional
        A name or position, to draw what that column's values in `X` do to the prediction.
    output : optional
        With `X`, the class to explain, or the name or position of one of several targets.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new pyplot figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import numpy as np
    >>> import eigenmlp as em
    >>> rng = np.random.default_rng(0)
    >>> X = {"area": rng.uniform(25, 140, 200), "floor": rng.integers(9, size=200)}
    >>> rent = 10 * X["area"] + 40 * X["floor"]
    >>> model = em.TabularRegressor(preset="fast", random_state=0).fit(X, rent)
    >>> importances = em.plot_explanation(model)
    >>> effect = em.plot_explanation(model, X, column="area")
    >>> reasons = em.plot_explanation(model, {"area": 130, "floor": 4})
    >>> [label.get_text() for label in reasons.get_yticklabels()]
    ['area = 130', 'floor = 4']
    """
    require_matplotlib()
    record = model.to_record() if hasattr(model, "to_record") else None
    if not isinstance(record, TabularModel):
        raise TypeError(f"plot_explanation takes a tabular estimator, not a {type(model).__name__}")
    if X is None:
        if column is not None or output is not None:
            raise ValueError("a column's effect and a row's reasons need the rows, X")
        return draw_importances(record, ax)
    frame, remarks = as_table(X), Remarks()
    if column is None and len(frame) > 1:
        raise ValueError(f"X has {len(frame):,} rows: give one for its reasons, or name a column")
    values = record.read(frame.iloc[sample_rows(len(frame))], remarks)
    warn_of(remarks, 2)
    if column is None:
        return _draw_reasons(record, frame, values, output, ax)
    names = [own.name for own in record.schema.columns]
    is_position = isinstance(column, int | np.integer) and 0 <= column < len(names)
    position = int(column) if is_position else find_columns([str(column)], names)[0]
    if reason := record.schema.columns[position].reason:
        raise ValueError(f"the model leaves out column {quoted(names[position])}: {reason}")
    effects = measure_effects(record, values, output, model.n_jobs)
    return draw_effect(axes_or_new(ax), record, values, effects, position)


def _draw_reasons(
    model: TabularModel, frame: pd.DataFrame, values: list[Values], output: Any, ax: "Axes | None"
) -> "Axes":
    outputs = model.outputs(values)
    chosen = choose_outputs(model, outputs, output)
    (parts,), (base,) = explain(model, values, outputs, chosen)
    subject, schema = Subject.of(model, int(chosen[0])), model.schema
    places = schema.positions(list(frame.columns), model.estimator_name)
    cells = {i: frame.iloc[0, place] for i, place in zip(schema.used, places, strict=True)}
    order = sorted(cells, key=lambda i: -abs(parts[i]))
    bars = [
        (f"{wrapped(schema.columns[i].name, NAME_WIDTH)} = {_shown(cells[i])}", parts[i])
        for i in order
    ]
    ax = axes_or_new(ax)
    names, sizes = first_few([(name, subject.factor * part) for name, part in bars])
    colors = [ORANGE if size > 0 else BLUE for size in sizes]
    draw_bars(ax, names, sizes, [amount(size, "+") for size in sizes], colors)
    ax.set_xlabel(subject.change, **AS_TEXT)
    here, usual = (subject.shown(value) for value in (base + parts.sum(), base))
    ax.set_title(f"Why {here} for this row,\nand not the usual {usual}", loc="left", **AS_TEXT)
    return ax


def _shown(cell: Any) -> str:
    if pd.isna(cell) or not str(cell).strip():
        return "(missing)"
    is_float = isinstance(cell, float | np.floating)
    return f"{cell:.7g}" if is_float else short(str(cell).removesuffix(" 00:00:00"), 20)
