"""All that a fit leaves, and that the next one goes on from. A fit never changes a state."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.engine.network import FLOAT64, Network, check_fits_in_memory, initial_weights
from eigenmlp.engine.rows import RowHistory
from eigenmlp.engine.stream import check_stream, drawing_from

RandomSource = int | np.random.RandomState
_MAX_COUNT = 2**63 - 1


class Curve(NamedTuple):
    """A number for each epoch: the first `length` of `values`.

    Later states append to the same list, so that a long stream of short fits copies nothing.
    """

    values: list[float]
    length: int

    @classmethod
    def of(cls, values: Sequence[float]) -> "Curve":
        return cls(list(values), len(values))

    def tolist(self) -> list[float]:
        return self.values if len(self.values) == self.length else self.values[: self.length]

    def extended(self, more: list[float]) -> "Curve":
        values = self.tolist()
        values += more
        return Curve(values, len(values))

    def check(self) -> None:
        if self.length < 0:
            raise ValueError("a curve's length is below zero")


class History(NamedTuple):
    iterations: int = 0  # epochs or L-BFGS iterations of the last call
    rows_seen: int = 0
    loss: float = math.nan  # the last epoch's
    losses: Curve | None = None  # L-BFGS leaves none, nor any of the fields below
    best_loss: float | None = None  # none under early stopping
    validation_scores: Curve | None = None
    validation_losses: Curve | None = None
    best_validation_score: float | None = None

    def check(self) -> None:
        if not (0 <= self.iterations <= _MAX_COUNT and 0 <= self.rows_seen <= _MAX_COUNT):
            raise ValueError("the counts of epochs and rows are out of range")


class Optimizer(NamedTuple):
    """What Adam or SGD carries from one call to the next."""

    solver: str
    moments: list[Array]  # each flat: all weights, all intercepts
    steps: int = 0
    stale_epochs: int = 0
    rate_factor: float = 1.0  # of the adaptive schedule
    loss_scale: float = 0.0  # the largest of its calls
    # After early stopping: the last epoch's parameters, flat, which the moments belong to, and the
    # checksum of the best epoch's, which the network has.
    latest: Array | None = None
    checksum: int = 0

    def check(self) -> None:
        arrays = self.moments if self.latest is None else [*self.moments, self.latest]
        # The moments may be infinite: a squared gradient can overflow while the weights stay sound.
        if not (
            (self.solver, len(self.moments)) in (("sgd", 1), ("adam", 2))
            and all(a.dtype.kind == "f" and a.shape == (arrays[0].size,) for a in arrays)
            and (self.latest is None or np.isfinite(self.latest).all())
            and 0 <= self.steps <= _MAX_COUNT
            and 0 <= self.stale_epochs <= _MAX_COUNT
            and 0 <= self.rate_factor <= 1
        ):
            raise ValueError("the optimizer is not what a fit leaves")


class TrainState(NamedTuple):
    network: Network
    history: History = History()
    optimizer: Optimizer | None = None
    stream: Array | None = None  # none while the weights were only set by hand
    seed: int | None = None  # the integer that the stream came from
    row_history: RowHistory | None = None

    @classmethod
    def start(
        cls,
        widths: Sequence[int],
        link: str,
        dtype: np.dtype[Any],
        random: RandomSource,
        *,
        solver: str = "adam",
        activation: str = "relu",
        slope: float = 0.0,
    ) -> "TrainState":
        """An untrained network. L-BFGS works in float64, from weights drawn in `dtype`."""
        working, copies = (FLOAT64, 32) if solver == "lbfgs" else (dtype, 8)
        check_fits_in_memory(widths, working, copies)
        with drawing_from(random) as stream:
            weights = initial_weights(widths, activation, dtype, stream)
        network = Network(*weights, activation, slope, link)
        network = network if working == dtype else network.converted(working)
        return cls(network, stream=stream, seed=_seed_of(random))

    def drawing_on(self, random: RandomSource) -> "TrainState":
        """With a stream from `random` if it has none, or if that is a seed other than its own."""
        seed = _seed_of(random)
        if self.stream is not None and seed in (None, self.seed):
            return self
        with drawing_from(random) as stream:
            return self._replace(stream=stream, seed=seed)

    def check(self) -> None:
        if self.stream is not None:
            check_stream(self.stream)


def _seed_of(random: RandomSource) -> int | None:
    return None if isinstance(random, np.random.RandomState) else random
