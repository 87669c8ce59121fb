"""What each compiled engine module offers, and the codes that cpp/engine knows things by."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Features: TypeAlias = Any  # a 2-D array of a READABLE dtype, or a SciPy CSR matrix
CountThreads: TypeAlias = Callable[[int | None], int]
# A row for each epoch: mean data loss, mean L2 penalty, validation loss and validation score.
Epochs: TypeAlias = Array


def _codes(*names: str) -> dict[str, int]:
    return {name: code for code, name in enumerate(names)}


ACTIVATIONS = _codes("identity", "relu", "leaky_relu", "logistic", "tanh", "gelu", "silu")
LINKS = _codes("identity", "logistic", "softmax", "exp", "leaky_relu")
LOSSES = _codes("log_loss", "squared_error", "poisson", "absolute_error", "huber", "quantile")
SOLVERS = _codes("gradient", "sgd", "adam")
SCHEDULES = _codes("constant", "invscaling", "adaptive", "cosine")
MONITORS = _codes("training loss", "validation score", "validation loss")
OUTPUTS, PROBABILITIES, LABELS, HIDDEN = range(4)


class Stop(IntEnum):
    EPOCHS = 0
    NO_PROGRESS = 1
    TIME = 2
    ASKED = 3
    INTERRUPTED = 4
    NOT_FINITE = 5


class CompiledEngine(Protocol):
    """Arguments that do not fit raise TypeError. A row with an unusable value raises
    FloatingPointError(row, whether it is a validation row), and one on which the network
    overflows raises OverflowError(row).
    """

    def predict(
        self,
        X: Features,
        coefs: list[Array],
        intercepts: list[Array],
        activation: int,
        slope: float,
        link: int,
        answer: int,
        hidden_layer: int,
        limit: float,
        count_threads: CountThreads,
        n_jobs: int | None,
        /,
    ) -> Array: ...

    def train(
        self,
        coefs: list[Array],
        intercepts: list[Array],
        activation: int,
        slope: float,
        link: int,
        training: object,
        validation: object,
        settings: object,
        solver: int,
        moments: list[Array],
        latest: Array | None,
        counters: Array,
        stream: Array,
        on_poll: Callable[[int], object] | None,
        on_epoch: Callable[[Epochs], object] | None,
        on_epoch_reads_weights: bool,
        count_threads: CountThreads,
        n_jobs: int | None,
        /,
    ) -> tuple[Epochs, int, int, float, bool, BaseException | None]: ...

    def seed(self, stream: Array, value: int, /) -> None: ...

    def fill_uniform(self, stream: Array, out: Array, bound: float, /) -> None: ...

    def replay(
        self, rows: Array, stream: Array, epochs: int, shuffle: bool, dropout: bool, /
    ) -> None: ...
