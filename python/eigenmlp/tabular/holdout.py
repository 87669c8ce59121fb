"""Fitting a model together with an honest test of it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenmlp.tabular.cells import Floats, as_frame
from eigenmlp.tabular.columns import Column
from eigenmlp.tabular.ensemble import split_rows
from eigenmlp.tabular.estimators import TabularModel

MIN_ROWS = 10
_MAX_HELD_ROWS = 5000
_SPARE_SHARE = 0.05  # Holding out no more than this is not worth a second fit.


class HeldOut(NamedTuple):
    """Targets are positions among the classes, or amounts."""

    truth: NDArray[Any]
    outputs: Floats  # Probabilities or amounts.
    training_truth: NDArray[Any]
    refitted: bool


def fit_and_test(
    model: TabularModel,
    X: pd.DataFrame,
    y: "pd.Series[Any]",
    show_columns: Callable[[list[Column]], None],
) -> HeldOut:
    """Test `model` on up to a fifth of the rows, which that fit never sees; then fit it to all."""
    if len(X) < MIN_ROWS:
        raise ValueError(f"training needs at least {MIN_ROWS} rows, and there are {len(X)}")
    goal, table = model._read_target(y), model._read(as_frame(X))
    show_columns(table.columns)
    rng = np.random.default_rng(model.random_state)
    training, held = next(split_rows(goal.values, 5, rng, _MAX_HELD_ROWS))
    model._learn(table, goal, None, training)
    outputs = model._mean_output([values[held] for values in table.values])
    refit = len(held) > _SPARE_SHARE * len(X)
    if refit:
        model._learn(table, goal, None, slice(None))
    return HeldOut(goal.values[held], outputs, goal.values[training], refit)
