"""X, y and sample weights, from whatever scikit-learn takes to what the engine reads."""

import sys
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import validate_data

from eigenmlp.engine.features import READABLE
from eigenmlp.engine.interface import Array, Features
from eigenmlp.engine.model import MLPModel


def plain_array(values: Any, name: str) -> Array:
    """`values` as a base-class array. A masked entry is a gap, not the number under the mask."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"Input {name} contains masked (missing) values")
    return np.asarray(values.toarray() if sparse.issparse(values) else values)


def _frame_values(X: Any, names: Array | None) -> Array | None:
    """The numbers of a pandas frame with just these columns, far sooner than check_array."""
    pandas = sys.modules.get("pandas")
    if names is None or pandas is None or not isinstance(X, pandas.DataFrame):
        return None
    dtypes = set(X.dtypes.tolist())
    plain = all(isinstance(dtype, np.dtype) and dtype in READABLE for dtype in dtypes)
    if not (plain and len(X) and X.columns.tolist() == names.tolist()):
        return None
    return np.asarray(X.to_numpy(np.result_type(*dtypes)))


def read_features(
    estimator: Any, X: Any, model: MLPModel | None, name: str = "X"
) -> tuple[Features, Array | None]:
    """A numeric 2-D array or a CSR matrix, copied only if it is neither, and the columns' names.

    Its width and its names must be those of `model`, unless that is None.
    """
    names = None if model is None else model.feature_names
    if isinstance(X, np.ndarray):
        X = plain_array(X, name)
        if X.ndim == 2 and X.size and X.dtype.kind in "fiub":
            if model and (names is not None or X.shape[1] != len(model.state.network.coefs[0])):
                _check_columns(estimator, X, model)
            return X, names
    if (values := _frame_values(X, names)) is not None:
        return values, names
    checked = check_array(
        X,
        accept_sparse="csr",
        dtype=[*READABLE, np.float16],
        ensure_all_finite=False,
        estimator=estimator,
        input_name=name,
    )
    names = _check_columns(estimator, X if hasattr(X, "columns") else checked, model)
    if sparse.issparse(checked):
        indices, indptr = checked.indices, checked.indptr
        if indices.dtype != indptr.dtype or not (indices.flags.forc and indptr.flags.forc):
            parts = checked.data, indices.copy(), indptr.copy()
            checked = type(checked)(parts, shape=checked.shape)
    return checked, names


def _check_columns(estimator: Any, X: Any, model: MLPModel | None) -> Array | None:
    """Returns their names. scikit-learn's check writes to an estimator, so it gets a twin."""
    twin = object.__new__(type(estimator))
    vars(twin).update(vars(estimator), _record=model)
    validate_data(twin, X, reset=model is None, skip_check_array=True)
    names: Array | None = getattr(twin, "feature_names_in_", None)
    return names


def read_target_array(y: Any, n_rows: int, name: str) -> Array:
    """(n_rows,), or (n_rows, outputs) for two outputs or more."""
    if y is None:
        raise ValueError("training requires y to be passed, but the target y is None")
    values = plain_array(y, name)
    if values.ndim not in (1, 2) or values.size == 0 or len(values) != n_rows:
        raise ValueError(
            f"inconsistent numbers of samples: {name} must have the shape ({n_rows},) or "
            f"({n_rows}, outputs), to match the features; got {values.shape}"
        )
    return np.asarray(column_or_1d(values, warn=True)) if values.shape[1:] == (1,) else values


def read_numbers(values: Array, dtype: np.dtype[Any], name: str) -> tuple[Array, float, float]:
    """Finite real `values` as a C array of `dtype`, with the lowest and the highest."""
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}")
    try:
        with np.errstate(over="ignore"):
            numbers = np.require(values, dtype, ["C", "A"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    low, high = float(numbers.min()), float(numbers.max())
    if not -np.inf < low <= high < np.inf:
        cause = "NaN" if np.isnan(low) else f"infinity or a value too large for {dtype}"
        raise ValueError(f"Input {name} contains {cause}")
    return numbers, low, high


def read_weights(weights: Any, rows: int, dtype: np.dtype[Any], name: str) -> Array | None:
    if weights is None:
        return None
    values = plain_array(weights, name)
    if values.ndim == 0:
        values = np.broadcast_to(values, rows)
    if values.shape != (rows,):
        raise ValueError(f"{name} must have shape ({rows},), one for each row; got {values.shape}")
    numbers, low, high = read_numbers(values, dtype, name)
    if low == high == 0:
        raise ValueError(f"every weight in {name} is zero; at least one must not be")
    return numbers
