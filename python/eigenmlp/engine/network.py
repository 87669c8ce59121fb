"""A network as plain arrays, and its starting weights."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.interface import ACTIVATIONS, LINKS, Array
from eigenmlp.memory import require_memory

MAX_PARAMETERS = 2**31 - 1
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_COPY_VALUES = 1 << 22  # between two chances for Ctrl-C


class Scaling(NamedTuple):
    """standard = (raw - mean) / scale, with one value of each for a column."""

    mean: Array
    scale: Array


class Network(NamedTuple):
    """Users may edit or replace its weights with any arrays. `converted` gives the engine's."""

    coefs: list[Array]  # (fan_in, fan_out) for each layer
    intercepts: list[Array]  # (fan_out,)
    activation: str
    slope: float  # of leaky ReLU
    link: str  # the output layer's activation
    feature_scaling: Scaling | None = None  # the first layer takes standard features
    target_scaling: Scaling | None = None  # the link gives standard targets

    @property
    def widths(self) -> list[int]:
        return [len(self.coefs[0]), *map(len, self.intercepts)]

    @property
    def size(self) -> int:
        """The number of parameters."""
        return count_parameters(self.widths)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The network's own precision."""
        return FLOAT32 if getattr(self.coefs[0], "dtype", None) == FLOAT32 else FLOAT64

    def converted(self, dtype: np.dtype[Any] | None = None) -> "Network":
        """With C-ordered arrays of one dtype, copied only where need be, that fit together."""
        dtype = self.dtype if dtype is None else dtype
        features, targets = self.feature_scaling, self.target_scaling
        network = Network(
            in_dtype(self.coefs, dtype),
            in_dtype(self.intercepts, dtype),
            self.activation,
            self.slope,
            self.link,
            features and Scaling(*in_dtype(features, dtype)),
            targets and Scaling(*in_dtype(targets, dtype)),
        )
        network._check_shapes()
        return network

    def check(self) -> None:
        """Raise ValueError unless the network is whole and finite."""
        self._check_shapes()
        if self.activation not in ACTIVATIONS or not 0 <= self.slope < math.inf:
            raise ValueError(f"{self.activation!r} with the slope {self.slope} is no activation")
        scalings = [*filter(None, (self.feature_scaling, self.target_scaling))]
        arrays = self.coefs + self.intercepts + [a for scaling in scalings for a in scaling]
        if not all(a.dtype == self.dtype and np.isfinite(a).all() for a in arrays):
            raise ValueError(
                f"the model's weights hold NaN or infinity, or a value too large for {self.dtype}"
            )
        if not all((scaling.scale > 0).all() for scaling in scalings):
            raise ValueError("a scale of the model is not above zero")

    def _check_shapes(self) -> None:
        if self.link not in LINKS:
            raise ValueError(f"out_activation_ must be one of {LINKS[:4]}; got {self.link!r}")
        shapes = tuple([array.shape for array in self.coefs + self.intercepts])
        widths = _widths_of(shapes, len(self.coefs))
        for scaling, width in (self.feature_scaling, widths[0]), (self.target_scaling, widths[-1]):
            if scaling and not scaling.mean.shape == scaling.scale.shape == (width,):
                raise ValueError(
                    f"layers of {widths} units do not fit the model's {scaling.mean.size} means "
                    f"and {scaling.scale.size} scales, such as feature_mean_ and feature_scale_"
                )


@lru_cache
def _widths_of(shapes: tuple[tuple[int, ...], ...], depth: int) -> list[int]:
    """From the shapes of `depth` weight matrices and then of the intercepts, which must chain."""
    widths = [*shapes[0][:1], *map(math.prod, shapes[depth:])] if depth else [0]
    if shapes != (*pairwise(widths), *zip(widths[1:], strict=True)) or 0 in widths:
        raise ValueError(
            f"coefs_ and intercepts_ have the shapes {list(shapes)}, which do not lead from "
            "layer to layer"
        )
    return widths


def in_dtype(arrays: Sequence[Array], dtype: np.dtype[Any]) -> list[Array]:
    """The arrays, or where need be copies of them, as the engine reads them."""
    return [
        array
        if type(array) is np.ndarray and array.dtype is dtype and array.flags.carray
        else np.require(array, dtype, ["C", "A", "E"])
        for array in arrays
    ]


def count_parameters(widths: Sequence[int]) -> int:
    return sum([(fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths)])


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


def flatten(network: Network) -> Array:
    """All weights, then all intercepts."""
    return np.concatenate([array.ravel() for array in network.coefs + network.intercepts])


def unflatten(flat: Array, like: Network) -> Network:
    """A network like the other, whose layers are views of one flat array."""
    arrays = like.coefs + like.intercepts
    parts = np.split(flat, np.cumsum([array.size for array in arrays[:-1]]))
    views = [part.reshape(array.shape) for part, array in zip(parts, arrays, strict=True)]
    return like._replace(coefs=views[: len(like.coefs)], intercepts=views[len(like.coefs) :])
