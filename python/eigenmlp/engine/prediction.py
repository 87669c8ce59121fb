"""A network's answers for rows of features."""

import math
from collections.abc import Callable

import numpy as np

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.features import READABLE, unusable_value
from eigenmlp.engine.interface import Answer, Array, Features
from eigenmlp.engine.network import FLOAT32, FLOAT64, Network
from eigenmlp.engine.threads import count_threads
from eigenmlp.memory import require_memory

_BLOCK_VALUES = 1 << 17
_FEW_ROWS = 4096  # whose temporary arrays are small, whatever the answer

Convert = Callable[[Array], Array]


def try_predict(
    network: Network,
    X: Features,
    answer: Answer,
    n_jobs: int | None,
    hidden_layer: int,
    convert: Convert | None,
) -> Array | None:
    """`predict` with no preparation, which is most of a small call's time. None if it needs any."""
    try:
        if (
            type(X) is np.ndarray
            and ((convert is None and answer != "jacobian") or len(X) <= _FEW_ROWS)
            and ((dtype := network.coefs[0].dtype) == X.dtype or dtype == FLOAT64)
        ):
            result = compiled().predict(
                network, X, answer, hidden_layer, math.inf, count_threads, n_jobs
            )
            return result if convert is None else convert(result)
    except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError):
        pass  # the long way converts what it can, and explains the rest
    return None


def predict(
    network: Network,
    X: Features,
    answer: Answer,
    n_jobs: int | None = None,
    hidden_layer: int = 0,
    convert: Convert | None = None,
) -> Array:
    """One `answer` for each row, passed through `convert` a block at a time.

    The arithmetic is float32 only where both the network and X fit in float32.
    """
    if (result := try_predict(network, X, answer, n_jobs, hidden_layer, convert)) is not None:
        return result
    own = network.dtype
    dtype = FLOAT32 if np.result_type(own, X.dtype) == FLOAT32 else FLOAT64
    network = network.converted(dtype)
    outputs, readable = network.widths[-1], X.dtype in READABLE
    if answer == "jacobian":
        shape = X.shape[0], outputs, X.shape[1]
        require_memory(f"a Jacobian of the shape {shape}", math.prod(shape), dtype.itemsize)
    options = answer, hidden_layer, float(np.finfo(own).max), count_threads, n_jobs

    def run(first: int, block: Features) -> Array:
        if not readable:
            with np.errstate(over="ignore"):
                block = block.astype(dtype)
        try:
            result = compiled().predict(network, block, *options)
        except FloatingPointError as error:
            raise unusable_value(X, first + error.args[0], own) from None
        except OverflowError as error:
            raise ValueError(
                f"the network's output overflows {dtype} for row {first + error.args[0]} of X; "
                "its values or the weights are too large"
            ) from None
        return result if convert is None else convert(result)

    # Whatever needs a temporary array goes in blocks of rows.
    step = X.shape[0]
    if not readable or convert is not None:
        step = max(1, _BLOCK_VALUES // max(outputs, 1 if readable else X.shape[1]))
    if step >= X.shape[0]:
        return run(0, X)
    head = run(0, X[:step])
    out = np.empty((X.shape[0], *head.shape[1:]), head.dtype)
    out[:step] = head
    for first in range(step, X.shape[0], step):
        out[first : first + step] = run(first, X[first : first + step])
    return out
