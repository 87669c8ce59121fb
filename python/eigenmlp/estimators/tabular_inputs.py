"""The arguments of the tabular estimators' methods, as frames, columns and weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from eigenmlp.tables.cells import Floats, as_frame, as_series
from eigenmlp.tabular.goals import Given


def is_record(X: Any) -> bool:
    """Whether this is one row as a dict, and not a dict of columns."""
    return isinstance(X, Mapping) and not all(map(pd.api.types.is_list_like, X.values()))


def as_table(X: Any) -> pd.DataFrame:
    if sparse.issparse(X):
        raise TypeError(
            "sparse input is not supported here; MLPClassifier and MLPRegressor take it"
        )
    return as_frame(X, lambda rows: check_array(rows, dtype=None, ensure_all_finite=False))


def as_column(y: Any, index: pd.Index, name: str = "y") -> "pd.Series[Any]":
    """`y` as a named Series. An array takes `index`, so that messages can name its rows."""
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    if (column := as_series(y)) is not None:
        y = column
    else:
        y = column_or_1d(y if isinstance(y, list) else np.asarray(y), warn=True)
        y = pd.Series(y, index if len(index) == len(y) else None, y.dtype)
    if len(y) != len(index):
        raise ValueError(f"X has {len(index)} rows but {name} has {len(y)}")
    named: pd.Series[Any] = y.rename(name) if y.name is None else y
    return named


def as_columns(y: Any, index: pd.Index, name: str = "y") -> Given:
    """One target or several. Those without names are called y0, y1 and so on."""
    if y is None or as_series(y) is not None:
        return [as_column(y, index, name)]
    if isinstance(y, Mapping | pd.DataFrame) or hasattr(y, "schema"):
        table = as_table(y)
    else:
        array = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
        if array.ndim != 2 or array.shape[1] < 2:
            return [as_column(y, index, name)]
        table = pd.DataFrame(array, index if len(index) == len(array) else None).add_prefix("y")
    return [as_column(cells, index, name) for _, cells in table.items()]


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), got {weights.shape}")
    if (weights < 0).any() or np.count_nonzero(weights) < min(2, n_rows):
        raise ValueError("sample_weight needs two weights above zero, and none below")
    return weights
