from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float32]

EIGEN_VERSION: str
HAS_ENGINE: bool  # Whether the other compiled modules were built.

def cpu_isas() -> list[str]:
    """The instruction sets that this processor and system can run, narrowest first."""

def draw_dataset(input: _Floats, rng: CRand) -> _Floats:
    """Fill `input` (inputs, N), which is in Fortran order, and return its labels (1, N)."""

def predict(W1_T: _Floats, W2_T: _Floats, alph: float, samples: _Floats) -> _Floats: ...
def format_run(losses: _Floats, predictions: _Floats, labels: _Floats) -> bytes:
    """What the original program prints for this run."""

class CRand:
    def __init__(self, libc: str, seed: int) -> None: ...
    @property
    def state(self) -> tuple[list[int], int]: ...
    @state.setter
    def state(self, value: tuple[list[int], int]) -> None: ...
    def rand(self) -> int: ...
    def rand_max(self) -> int: ...
    def fill(self, matrix: _Floats) -> None: ...

class NN:
    def __init__(
        self, input: _Floats, y_true: _Floats, alph: float, hidden: int, rng: CRand
    ) -> None: ...
    @property
    def alph(self) -> float: ...
    @alph.setter
    def alph(self, value: float) -> None: ...
    def get(self, name: str) -> _Floats:
        """A copy of the matrix with this name."""

    def set(self, name: str, value: _Floats) -> None:
        """Replace a matrix. Like every call here, it leaves Z1, A1, Z2 and A2 up to date."""

    def loss(self) -> float: ...
    def backward(self) -> float: ...
    def train(self, losses: _Floats) -> int:
        """Take one step per entry, stop after a loss that is not finite, and count the steps."""
