"""Checks that turn a caller's values into what the C++ class takes, or say what is wrong."""

from numbers import Integral, Real
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenmlp.memory import require_memory

Floats: TypeAlias = NDArray[np.float32]

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def as_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}")
    return int(value)


def as_nonnegative(name: str, value: object) -> float:
    if not isinstance(value, Real) or value < 0 or not value <= _LARGEST_FLOAT32:
        raise ValueError(f"{name} must be a finite number of at least 0, got {value!r}")
    return float(value)


def as_floats(name: str, value: ArrayLike) -> Floats:
    """`value` as finite float32 numbers in Eigen's column-major order. May be the same array."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} must have no missing values, got a masked array with some")
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"{name} must be a dense array of numbers, got {type(value).__name__}: {error}"
        ) from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, got dtype {array.dtype}")
    if array.size == 0:
        raise ValueError(f"{name} must not be empty, got shape {array.shape}")
    require_memory(f"{name}, of shape {array.shape},", array.size)
    with np.errstate(over="ignore"):
        floats = np.require(array, np.float32, ["F_CONTIGUOUS", "ALIGNED"])
    finite = np.isfinite(floats)
    if not finite.all():
        where = tuple(map(int, np.unravel_index(finite.argmin(), finite.shape)))
        raise ValueError(
            f"{name} must hold finite numbers that fit float32, got {array[where]} at {where} "
            "(NaN and infinity are refused)"
        )
    return floats


def as_samples(name: str, value: ArrayLike) -> Floats:
    samples = as_floats(name, value)
    if samples.ndim != 2:
        raise ValueError(
            f"{name} must have shape (n_features, n_samples), one sample per column, "
            f"got shape {samples.shape}"
        )
    return samples
