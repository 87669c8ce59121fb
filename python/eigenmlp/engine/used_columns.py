"""Training on only those columns of sparse X that hold a value.

Under sparse updates the others' weights and moments never change. Hashed text leaves most columns
empty, and the engine's own copies of those would cost more than the training.
"""

from typing import Any, TypeVar

import numpy as np

from eigenmlp.engine.interface import Array, Reached, Samples, Start
from eigenmlp.engine.network import Network

Progress = TypeVar("Progress", bound=Reached)


class UsedColumns:
    """It holds the arguments to train with, and `widened` undoes the narrowing in the results."""

    def __init__(
        self,
        network: Network,
        samples: Samples,
        validation: Samples | None,
        start: Start,
        sparse_updates: bool,
    ) -> None:
        self.network, self.start = network, start
        self.samples, self.validation = samples, validation
        self._first, self._start = network.coefs[0], start
        self._used: Array | None = None
        if not sparse_updates or network.feature_scaling:
            return
        matrices = [own.X for own in (samples, validation) if own is not None]
        if not all(map(_is_sound, matrices)):
            return
        is_used = np.zeros(network.widths[0], bool)
        for X in matrices:
            is_used[X.indices] = True
        if start.latest is not None:  # Either those or the network's may be the result.
            is_used |= (self._first_layer(start.latest) != self._first).any(axis=1)
        if not 0 < np.count_nonzero(is_used) <= len(is_used) / 2:
            return
        self._used, places = np.flatnonzero(is_used), np.cumsum(is_used, dtype=np.int32) - 1

        def renumbered(own: Samples) -> Samples:
            X, shape = own.X, (own.X.shape[0], places[-1] + 1)
            return own._replace(X=type(X)((X.data, places[X.indices], X.indptr), shape))

        self.network = network._replace(coefs=[self._first[self._used], *network.coefs[1:]])
        self.samples, self.validation = renumbered(samples), validation and renumbered(validation)
        latest = None if start.latest is None else self._narrow(start.latest)
        self.start = start._replace(moments=list(map(self._narrow, start.moments)), latest=latest)

    def widened(self, reached: Progress) -> Progress:
        if self._used is None or not reached["coefs"]:
            return reached
        first, start = self._first, self._start
        reached["coefs"][0] = self._widen(reached["coefs"][0].ravel(), first).reshape(first.shape)
        for i, moment in enumerate(reached["moments"]):
            reached["moments"][i] = self._widen(moment, start.moments[i] if start.steps else None)
        if (latest := reached["latest"]) is not None:
            reached["latest"] = self._widen(latest, first)
        return reached

    def _first_layer(self, flat: Array) -> Array:
        return flat.reshape(-1)[: self._first.size].reshape(self._first.shape)

    def _narrow(self, flat: Array) -> Array:
        first = self._first_layer(flat)
        return np.concatenate([first[self._used].ravel(), flat[first.size :]])

    def _widen(self, narrow: Array, before: Array | None) -> Array:
        """A flat array, whose unused rows are as in `before`, or else zero."""
        size, wide_size = self.network.coefs[0].size, self._first.size
        flat = np.zeros(wide_size + len(narrow) - size, narrow.dtype)
        first = self._first_layer(flat)
        if before is not None:
            first[:] = self._first_layer(before)
        first[self._used] = narrow[:size].reshape(-1, first.shape[1])
        flat[wide_size:] = narrow[size:]
        return flat


def _is_sound(X: Any) -> bool:
    """Whether X is sparse, with indices that stay inside it. If not, the engine says so."""
    indices: Any = getattr(X, "indices", ())
    return len(indices) > 0 and indices.min() >= 0 and indices.max() < X.shape[1]
