"""A network as plain arrays: its starting weights and its predictions."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from eigenmlp.engine.dispatch import compiled, count_threads
from eigenmlp.engine.interface import ACTIVATIONS, LINKS, Array, Features
from eigenmlp.memory import require_memory

# The dtypes that the engine reads where they lie. Others are converted first.
READABLE = tuple(
    np.dtype(code) for code in ("f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "?")
)
MAX_PARAMETERS = 2**31 - 1
_BLOCK_VALUES = 1 << 17
_COPY_VALUES = 1 << 22  # between two chances for Ctrl-C


class Scaling(NamedTuple):
    """standard = (raw - mean) / scale, with one value of each for a column."""

    mean: Array
    scale: Array


class Network(NamedTuple):
    coefs: list[Array]  # (fan_in, fan_out) for each layer: C order, all float32 or all float64
    intercepts: list[Array]  # (fan_out,)
    activation: str
    slope: float  # of leaky ReLU
    link: str  # the output layer's activation
    feature_scaling: Scaling | None = None  # the first layer takes standard features
    target_scaling: Scaling | None = None  # the link gives standard targets

    @property
    def size(self) -> int:
        """The number of parameters."""
        return sum([array.size for array in self.coefs + self.intercepts])


def count_parameters(widths: Sequence[int]) -> int:
    return sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths))


def check_fits_in_memory(widths: Sequence[int], dtype: np.dtype[Any], copies: int) -> None:
    """Refuse layers that could not be trained with `copies` arrays the size of the parameters."""
    count = count_parameters(widths)
    if count > MAX_PARAMETERS:
        raise ValueError(
            f"layers of {list(widths)} units have {count:,} parameters; "
            f"the limit is {MAX_PARAMETERS:,}"
        )
    padding = sum(widths) * 16
    activations = sum(widths) * 48
    values = copies * (count + padding) + activations
    require_memory(f"training layers of {list(widths)} units", values, dtype.itemsize)


def initial_weights(
    widths: Sequence[int], activation: str, dtype: np.dtype[Any], stream: Array
) -> tuple[list[Array], list[Array]]:
    """Glorot's uniform weights and intercepts, drawn as scikit-learn draws them."""
    coefs, intercepts = [], []
    for fan_in, fan_out in pairwise(widths):
        bound = math.sqrt((2 if activation == "logistic" else 6) / (fan_in + fan_out))
        coefs.append(np.empty((fan_in, fan_out), dtype))
        intercepts.append(np.empty(fan_out, dtype))
        for values in (coefs[-1].ravel(), intercepts[-1]):
            for first in range(0, len(values), _COPY_VALUES):
                compiled().fill_uniform(stream, values[first : first + _COPY_VALUES], bound)
    return coefs, intercepts


def writable(arrays: list[Array], dtype: np.dtype[Any], copy: bool) -> list[Array]:
    """The arrays, or where need be copies of them, as the engine can train them in place."""
    return [
        array
        if not copy and type(array) is np.ndarray and array.dtype == dtype and array.flags.carray
        else np.array(array, dtype, order="C")
        for array in arrays
    ]


def flatten(network: Network) -> Array:
    return np.concatenate([array.ravel() for array in network.coefs + network.intercepts])


def split_flat(flat: Array, widths: Sequence[int]) -> tuple[list[Array], list[Array]]:
    """Views of the layers in one flat array, which holds all weights and then all intercepts."""
    shapes = list(pairwise(widths))
    sizes = [fan_in * fan_out for fan_in, fan_out in shapes] + list(widths[1:])
    parts = np.split(flat, np.cumsum(sizes)[:-1])
    coefs = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]
    return coefs, parts[len(shapes) :]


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


def predict(
    network: Network,
    X: Features,
    answer: int,
    n_jobs: int | None = None,
    hidden_layer: int = 0,
    convert: Callable[[Array], Array] | None = None,
) -> Array:
    """One `answer` (see interface.py) for each row, passed through `convert` a block at a time.

    The arithmetic is float32 only where both the network and X fit in float32.
    """
    own = network.coefs[0].dtype
    dtype = np.float32 if np.result_type(own, X.dtype) == np.float32 else np.float64
    coefs = [np.require(coef, dtype, ["C", "A"]) for coef in network.coefs]
    intercepts = [np.require(intercept, dtype, ["C", "A"]) for intercept in network.intercepts]
    activation, link = ACTIVATIONS[network.activation], LINKS[network.link]
    options = answer, hidden_layer, float(np.finfo(own).max), count_threads, n_jobs
    readable = X.dtype in READABLE

    def run(first: int, block: Features) -> Array:
        if not readable:
            with np.errstate(over="ignore"):
                block = block.astype(dtype)
        try:
            result = compiled().predict(
                block, coefs, intercepts, activation, network.slope, link, *options
            )
        except FloatingPointError as error:
            raise unusable_value(X, first + error.args[0], own) from None
        except OverflowError as error:
            raise ValueError(
                f"the network's output overflows {np.dtype(dtype)} for row "
                f"{first + error.args[0]} of X; its values or the weights are too large"
            ) from None
        return result if convert is None else convert(result)

    # Whatever needs a temporary array goes in blocks of rows.
    step = X.shape[0]
    if not readable or convert is not None:
        step = max(1, _BLOCK_VALUES // max(coefs[-1].shape[1], 1 if readable else X.shape[1]))
    if step >= X.shape[0]:
        return run(0, X)
    head = run(0, X[:step])
    out = np.empty((X.shape[0], *head.shape[1:]), head.dtype)
    out[:step] = head
    for first in range(step, X.shape[0], step):
        out[first : first + step] = run(first, X[first : first + step])
    return out
