"""Fitting a model together with an honest test of it."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tables.schema import TypedTable
from eigenmlp.tabular.ensemble import split_rows
from eigenmlp.tabular.fitting import Options, fit_table
from eigenmlp.tabular.goals import Goal
from eigenmlp.tabular.model import TabularModel

MIN_ROWS = 10
_MAX_HELD_ROWS = 5000
_SPARE_SHARE = 0.05  # Holding out no more than this is not worth a second fit.


class HeldOut(NamedTuple):
    """Targets are positions among the classes, or amounts."""

    truth: NDArray[Any]
    outputs: Floats  # Probabilities or amounts.
    training_truth: NDArray[Any]
    refitted: bool


def fit_and_test(table: TypedTable, goal: Goal, options: Options) -> tuple[TabularModel, HeldOut]:
    """Test a model on up to a fifth of the rows, unseen by that fit; then fit one to all."""
    y = goal.values
    pa.default_memory_pool().release_unused()
    training, held = next(split_rows(y, 5, np.random.default_rng(options.random), _MAX_HELD_ROWS))
    model = fit_table(table, goal, None, training, options)
    outputs = model.outputs([values[held] for values in table.values])
    refit = len(held) > _SPARE_SHARE * len(y)
    if refit:
        model = fit_table(table, goal, None, slice(None), options)
    return model, HeldOut(y[held], outputs, y[training], refit)
