"""The means and standard deviations that a network standardizes by, taken without a copy of X."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenmlp.engine.features import unusable_value
from eigenmlp.engine.interface import Array, Features, Samples
from eigenmlp.engine.network import Network, Scaling

_BLOCK_VALUES = 1 << 16
_ROUNDING = 1e-14  # a column that varies less than this, relative to its mean, is constant


def standardizing(network: Network, samples: Samples) -> Network:
    """The network, set to standardize features and amounts like these. Weights count."""
    weights = samples.weights
    if samples.class_weights is not None:
        weights = samples.class_weights[samples.y] * (1 if weights is None else weights)
    if weights is not None and not weights.any():
        raise ValueError("the weights of the rows to standardize by sum to zero")
    features = _measure(samples.X, weights, network.dtype, "X")
    targets = None
    if network.link in ("identity", "exp"):
        targets = _measure(samples.y, weights, network.dtype, "y")
    if targets and network.link == "exp":  # counts must stay above zero, so they are not centred
        scale = np.where(targets.mean > 0, targets.mean, targets.scale)
        targets = Scaling(np.zeros_like(scale), scale)
    return network._replace(feature_scaling=features, target_scaling=targets)


def with_standard_targets(samples: Samples, scaling: Scaling) -> Samples:
    with np.errstate(over="ignore"):
        y = samples.y - scaling.mean
        y /= scaling.scale
    return samples._replace(y=y)


def folded(network: Network) -> Network:
    """The same function of raw values, with the scaling inside the weights.

    It is float64, since a mean far from zero cancels against the intercepts.
    """
    coefs, intercepts = ([np.array(a, np.float64) for a in arrays] for arrays in network[:2])
    if features := network.feature_scaling:
        coefs[0] /= features.scale[:, None]
        intercepts[0] -= features.mean @ coefs[0]
    if (targets := network.target_scaling) and network.link == "exp":
        intercepts[-1] += np.log(targets.scale, dtype=np.float64)
    elif targets:
        coefs[-1] *= targets.scale
        intercepts[-1] = intercepts[-1] * targets.scale + targets.mean
    return Network(coefs, intercepts, network.activation, network.slope, network.link)


def _measure(X: Features, weights: Array | None, dtype: np.dtype[Any], name: str) -> Scaling:
    with np.errstate(over="ignore", invalid="ignore"):
        # Sums around a rough mean lose nothing to cancellation.
        rough, _, _ = _moments(X, weights, np.zeros(X.shape[1]))
        rest, squares, stored = _moments(X, weights, rough)
        mean, deviation = rough + rest, np.sqrt(np.maximum(squares - rest * rest, 0))
        size, tiny = np.abs(mean), np.finfo(dtype).tiny
        varies = deviation > np.maximum(_ROUNDING * size, tiny)
        # Centring would fill a sparse column. One that is mostly zero lies within a deviation of
        # zero anyway, and filling the others at most doubles their entries.
        centre = np.where(stored > 0.5, mean, 0)
        # A constant's only unit is its size, against which its rounding is small.
        scale = np.where(varies, deviation, np.where(size > tiny, size, 1))
        scaling = Scaling(centre.astype(dtype), scale.astype(dtype))
    if not (sound := np.isfinite(deviation) & np.isfinite(scaling).all(axis=0)).all():
        raise _refusal(X, int(sound.argmin()), dtype, name)
    return scaling


def _moments(X: Features, weights: Array | None, origin: Array) -> Array:
    """By column, the weighted means of x - origin, of its square, and of "x is stored"."""
    sums, total = np.zeros((3, X.shape[1])), 0.0
    for rows in _blocks(X):
        block = X[rows]
        w = np.ones(block.shape[0]) if weights is None else np.abs(weights[rows], dtype=np.float64)
        total += w.sum()
        if isinstance(block, np.ndarray):
            offsets = block - origin
            # einsum, because a matrix product would leave BLAS threads spinning on our cores.
            sums[0] += np.einsum("i,ij->j", w, offsets)
            sums[1] += np.einsum("i,ij->j", w, np.square(offsets, out=offsets))
            sums[2] = total
        else:
            block = block.astype(np.float64)
            block.sum_duplicates()
            w, offsets = np.repeat(w, np.diff(block.indptr)), block.data - origin[block.indices]
            for power, terms in enumerate((w * offsets, w * offsets**2, w)):
                sums[power] += np.bincount(block.indices, terms, X.shape[1])
    sums /= total
    zeros = np.where(sums[2] > 1 - _ROUNDING, 0, 1 - sums[2])
    sums[0] -= zeros * origin
    sums[1] += zeros * origin**2
    return sums


def _blocks(X: Features) -> Iterator[slice]:
    n_rows, n_columns = X.shape
    per_row = n_columns if isinstance(X, np.ndarray) else 1 + X.nnz // n_rows
    step = max(1, max(_BLOCK_VALUES, n_columns) // per_row)
    return (slice(first, first + step) for first in range(0, n_rows, step))


def _refusal(X: Features, column: int, dtype: np.dtype[Any], name: str) -> ValueError:
    values = X[:, column] if isinstance(X, np.ndarray) else X[:, [column]].toarray().ravel()
    usable = np.abs(values) <= np.finfo(dtype).max
    if not usable.all():
        return unusable_value(X, int(usable.argmin()), dtype, name)
    return ValueError(
        f"column {column} of {name} holds {np.abs(values).max():.3g}, too large to standardize"
    )
