"""A training job that every library is given alike."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import log_softmax

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.interface import Array
from eigenmlp.engine.network import initial_weights
from eigenmlp.engine.stream import stream_of

Weights = list[tuple[Array, Array]]  # each layer's (fan_in, fan_out) matrix and its biases


@dataclass(frozen=True)
class Workload:
    """Adam at a rate of 0.001 on a ReLU classifier, with no penalty and a shuffle each epoch."""

    rows: int
    layers: tuple[int, ...]  # features, hidden widths, classes
    batch: int
    epochs: int
    dtype: str = "float32"

    def __str__(self) -> str:
        return f"{self.rows:,} | {'-'.join(map(str, self.layers))} | {self.batch} | {self.epochs}"

    @property
    def widths(self) -> list[int]:
        """Two classes share one logistic output, as in scikit-learn."""
        return [*self.layers[:-1], 1 if self.layers[-1] == 2 else self.layers[-1]]

    @cached_property
    def data(self) -> tuple[Array, Array]:
        random = np.random.default_rng(0)
        X = random.standard_normal((self.rows, self.layers[0]), np.float32)
        scores = X @ random.standard_normal((self.layers[0], self.layers[-1]), np.float32)
        y = (scores / np.sqrt(self.layers[0]) + 0.3 * random.gumbel(size=scores.shape)).argmax(1)
        y[: self.layers[-1]] = np.arange(self.layers[-1])
        return X.astype(self.dtype), y

    def start(self) -> tuple[Weights, Array]:
        """scikit-learn's first weights and each epoch's row order. Drawing them is timed too."""
        stream, orders = stream_of(0), np.empty((self.epochs, self.rows), np.int64)
        arrays = initial_weights(self.widths, "relu", np.dtype(self.dtype), stream)
        order = np.arange(self.rows, dtype=np.uint32)
        for epoch in orders:
            compiled().replay(order, stream, 1, True, False)
            epoch[:] = order
        return list(zip(*arrays, strict=True)), orders

    @property
    def parameters(self) -> dict[str, Any]:
        """For MLPClassifier, ours or scikit-learn's."""
        return {
            "hidden_layer_sizes": self.layers[1:-1],
            "batch_size": self.batch,
            "max_iter": self.epochs,
            "alpha": 0.0,
            "n_iter_no_change": np.inf,
            "random_state": 0,
        }

    @property
    def flops(self) -> float:
        """Of the matrix products alone: forward, weight gradient, and backward but to the input."""
        sizes = [a * b for a, b in pairwise(self.widths)]
        return 2.0 * self.rows * self.epochs * (3 * sum(sizes) - sizes[0])

    def loss(self, weights: Weights) -> float:
        """The log loss of trained weights on the first rows, worked out by NumPy."""
        a, y = (array[:2000] for array in self.data)
        for coef, intercept in weights[:-1]:
            a = np.maximum(a @ coef + intercept, 0)
        z = a @ weights[-1][0] + weights[-1][1]
        z = np.c_[np.zeros(len(z)), z] if z.shape[1] == 1 else z
        return float(-log_softmax(z, axis=1)[np.arange(len(y)), y].mean())
