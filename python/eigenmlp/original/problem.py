"""A training problem that NN can run again and again, from any weights, even into divergence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from eigenmlp import _core
from eigenmlp.memory import require_memory
from eigenmlp.original.arguments import Floats

STRETCH = 25  # epochs


@dataclass(frozen=True, eq=False)
class Trace:
    """A loss for each epoch and a last prediction per sample. All are NaN after divergence."""

    losses: NDArray[np.float64]
    predictions: NDArray[np.float64]

    @classmethod
    def of(cls, losses: NDArray[np.floating], outputs: NDArray[np.floating]) -> "Trace":
        return cls(losses.astype(np.float64), outputs.ravel().astype(np.float64))


@dataclass(frozen=True, eq=False)
class Problem:
    """The data and the starting weights, under NN's names."""

    input: Floats
    y_true: Floats
    W1_T: Floats
    W2_T: Floats
    alph: float

    def network(self) -> _core.NN:
        net = _core.NN(self.input, self.y_true, self.alph, len(self.W1_T), _core.CRand("msvc", 1))
        net.set("W1_T", self.W1_T)
        net.set("W2_T", self.W2_T)
        return net

    def trace(self, epochs: int) -> Trace:
        return advance(self.network(), epochs)

    def stretches(self, epochs: int) -> Iterator[tuple[int, "Problem", Trace]]:
        """NN's run in short pieces: the epochs before each, where it starts, and what NN did."""
        net = self.network()
        for before in range(0, epochs, STRETCH):
            start = replace(self, W1_T=net.get("W1_T"), W2_T=net.get("W2_T"))
            trace = advance(net, min(STRETCH, epochs - before))
            yield before, start, trace
            if not np.isfinite(trace.losses[-1]):
                return


def advance(net: _core.NN, epochs: int) -> Trace:
    require_memory(f"the losses of {epochs:,} epochs", epochs, item_size=12)
    losses = np.full(epochs, np.nan, np.float32)
    net.train(losses)
    return Trace.of(losses, np.where(np.isfinite(losses[-1]), net.get("A2"), np.nan))
