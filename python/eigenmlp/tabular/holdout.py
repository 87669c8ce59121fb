"""Fitting a model together with an honest test of it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from eigenmlp.tabular.cells import Floats, as_frame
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


class Trial:
    """A table read for `model`. It keeps no reference to the cells, which can then be freed."""

    def __init__(self, model: TabularModel, X: pd.DataFrame, y: "pd.Series[Any]") -> None:
        if len(X) < MIN_ROWS:
            raise ValueError(f"training needs at least {MIN_ROWS} rows, and there are {len(X)}")
        self.model = model
        self.goal = model._read_target(y, X)
        self.table = model._read(as_frame(X))

    def run(self) -> HeldOut:
        """Test the model on up to a fifth of the rows, unseen by that fit; then fit it to all."""
        model, table, y = self.model, self.table, self.goal.values
        pa.default_memory_pool().release_unused()
        rng = np.random.default_rng(model.random_state)
        training, held = next(split_rows(y, 5, rng, _MAX_HELD_ROWS))
        model._learn(table, self.goal, None, training)
        outputs = model._mean_output([values[held] for values in table.values])
        refit = len(held) > _SPARE_SHARE * len(y)
        if refit:
            model._learn(table, self.goal, None, slice(None))
        return HeldOut(y[held], outputs, y[training], refit)
