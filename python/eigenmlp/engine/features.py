"""X as the engine reads it. The engine checks the values itself, as it goes."""

from typing import Any

import numpy as np

from eigenmlp.engine.interface import Features, Samples

# The dtypes that the engine reads where they lie. Others are converted first.
READABLE = tuple(
    np.dtype(code) for code in ("f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "?")
)


def for_training(X: Features, *, on_disk: bool) -> Features:
    """X in a dtype that the engine reads, with each row in one piece so that shuffling is cheap."""
    if X.dtype not in READABLE:
        with np.errstate(over="ignore"):
            return X.astype(np.float32 if X.dtype == np.float16 else np.float64, order="C")
    if isinstance(X, np.ndarray) and X.strides[1] != X.itemsize and not on_disk:
        copy, step = np.empty(X.shape, X.dtype), max(1, (1 << 16) // X.shape[1])
        for first in range(0, len(X), step):  # blocks stay in cache, and let Ctrl-C in
            copy[first : first + step] = X[first : first + step]
        return copy
    return X


def unusable_value(X: Features, row: int, dtype: np.dtype[Any], name: str = "X") -> ValueError:
    """The error for a row that the engine refused."""
    if isinstance(X, np.ndarray):
        values, columns = X[row], np.arange(X.shape[1])
    else:
        entries = slice(X.indptr[row], X.indptr[row + 1])
        values, columns = X.data[entries], X.indices[entries]
    at = int(np.argmin(np.abs(values) <= np.finfo(dtype).max))
    value = values[at]
    what = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else None
    cause = what or f"{value}, which is too large for {dtype},"
    return ValueError(f"Input {name} contains {cause} in row {row}, column {columns[at]}")


def refused_in_training(
    refusal: FloatingPointError, training: Samples, validation: Samples | None, dtype: np.dtype[Any]
) -> ValueError:
    row, held_out = refusal.args
    if held_out and validation is not None and validation.X is not training.X:
        return unusable_value(validation.X, row, dtype, "X_val")
    return unusable_value(training.X, row, dtype)
