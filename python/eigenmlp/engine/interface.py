"""What each compiled engine module offers. It reads these records by their fields' names."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypedDict

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Features: TypeAlias = Any  # a 2-D array of a READABLE dtype, a SciPy CSR matrix, or Lookups
CountThreads: TypeAlias = Callable[[int | None], int]

ACTIVATIONS = ("identity", "relu", "leaky_relu", "logistic", "tanh", "gelu", "silu")
LINKS = ("identity", "logistic", "softmax", "exp", "leaky_relu")
LOSSES = ("log_loss", "squared_error", "poisson", "absolute_error", "huber", "quantile")
SCHEDULES = ("constant", "invscaling", "adaptive", "cosine")

Answer: TypeAlias = Literal[
    "outputs",  # (rows, outputs)
    "probabilities",  # the same, but one logistic output p becomes two columns, 1 - p and p
    "log_probabilities",  # their logarithms, taken from the last layer's sums
    "labels",  # (rows,) class numbers
    "hidden",  # (rows, the width of one hidden layer)
    "jacobian",  # (rows, columns of "probabilities", features): their derivatives by raw X
]
# What must keep improving. With the last two, the best epoch's weights are the result.
Monitor: TypeAlias = Literal["training_loss", "validation_score", "validation_loss"]
Stop: TypeAlias = Literal["epochs", "no_progress", "time", "asked", "interrupted", "not_finite"]


class Samples(NamedTuple):
    X: Features  # raw
    y: Array  # int32 class numbers, or (rows, outputs) in the network's dtype, scaled already
    weights: Array | None = None
    class_weights: Array | None = None
    rows: Array | None = None  # uint32: which rows, in what order; training shuffles it in place


@dataclass(slots=True, kw_only=True)
class Settings:
    """How to train."""

    solver: str = "adam"  # or "sgd", or "lbfgs"
    loss: str
    loss_parameter: float = 0.0  # Huber's threshold, or the quantile
    batch: int  # clipped to the training rows
    epochs: int = 1
    rate: float = 0.0
    alpha: float = 0.0
    weight_decay: float = 0.0
    momentum: float = 0.0
    nesterov: bool = False
    beta_1: float = 0.0
    beta_2: float = 0.0
    epsilon: float = 0.0
    fit_intercept: bool = True
    sparse_updates: bool = (
        False  # a step changes only the rows of W that its batch of sparse X names
    )
    shuffle: bool = False
    dropout: float = 0.0
    schedule: str = "constant"
    power_t: float = 0.0
    cosine_epochs: float = 1.0  # the length of the cosine curve
    monitor: Monitor = "training_loss"
    tolerance: float = 0.0
    patience: float = math.inf
    seconds: float = math.inf
    n_jobs: int | None = None
    # These three are for Python alone.
    incremental: bool = False  # the rows are one more piece of a stream, as for partial_fit
    keeps_rows: bool = False  # the state keeps its row order, which spares a warm start the replay
    evaluations: int = 15000  # the most that L-BFGS may make


class Start(NamedTuple):
    """Where a call of `train` begins. The engine writes to none of it."""

    stream: Array
    moments: list[Array]  # each flat: all weights, then all intercepts. Not read while steps is 0
    latest: Array | None = None  # flat parameters to train on from, if the network's are the best
    steps: int = 0
    rows_seen: int = 0
    stale_epochs: int = 0
    best: float = math.inf  # the lowest monitored loss, or the highest score negated
    rate_factor: float = 1.0  # of the adaptive schedule
    cosine_start: float = 0.0  # epochs of the curve that are done
    # See cpp/engine/divergence.hpp.
    calm_squares: float = math.inf
    loss_scale: float = 1.0
    limit: float = math.inf


class Reached(TypedDict):
    """Where training has got to, in arrays that the engine made and will not touch again."""

    coefs: list[Array]
    intercepts: list[Array]
    moments: list[Array]
    latest: Array | None  # the last epoch's parameters, flat, if `coefs` are the best epoch's
    stream: Array
    steps: int
    rows_seen: int
    stale_epochs: int
    best: float
    rate_factor: float
    # A row for each epoch: mean data loss, mean L2 penalty, validation loss and validation score.
    epochs: Array


class Trained(Reached):
    epochs_begun: int
    stop: Stop
    excess: float  # of the loss, if the weights have run away; NaN if anything is not finite
    kept: bool  # False if training diverged; the arrays then hold nothing
    error: BaseException | None  # from a hook or a signal; the caller is to raise it


class EngineHooks(NamedTuple):
    on_poll: Callable[[int], object] | None = None  # gets the epochs done, some 40 times a second
    on_epoch: Callable[[Reached], object] | None = None  # gets that epoch's row; true stops
    on_epoch_reads_weights: bool = False  # if not, its coefs, intercepts and moments are empty


class CompiledEngine(Protocol):
    """`network` is an eigenmlp.engine.network.Network, and is never written to.

    Arguments that do not fit, and unknown names, raise TypeError. A row with an unusable value
    raises FloatingPointError(row, whether it is a validation row), and one on which the network
    overflows raises OverflowError(row).
    """

    def predict(
        self,
        network: object,
        X: Features,
        answer: Answer,
        hidden_layer: int,
        limit: float,
        count_threads: CountThreads,
        n_jobs: int | None,
        /,
    ) -> Array: ...

    def train(
        self,
        network: object,
        training: Samples,
        validation: Samples | None,
        settings: Settings,
        start: Start,
        hooks: EngineHooks,
        count_threads: CountThreads,
        /,
    ) -> Trained: ...

    def gradient(
        self, network: object, samples: Samples, settings: Settings, count_threads: CountThreads, /
    ) -> tuple[float, float, Array]:
        """The mean data loss and the L2 penalty on all the rows at once, and the flat gradient.

        Of the settings, it reads loss, loss_parameter, alpha and n_jobs.
        """

    def shapley(
        self,
        network: object,
        X: Features,
        walks: object,
        outputs: Array,
        limits: Array,
        count_threads: CountThreads,
        n_jobs: int | None,
        /,
    ) -> Array:
        """See engine/ensembles.py, for this and the next."""

    def row_mean(self, members: list[Any], row: Array, /) -> Callable[[Array], Array]: ...

    def seed(self, stream: Array, value: int, /) -> None: ...

    def fill_uniform(self, stream: Array, out: Array, bound: float, /) -> None: ...

    def replay(
        self, rows: Array, stream: Array, epochs: int, shuffle: bool, dropout: bool, /
    ) -> None: ...
