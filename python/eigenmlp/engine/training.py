"""One call of the engine's training loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eigenmlp.engine.dispatch import compiled, count_threads
from eigenmlp.engine.interface import ACTIVATIONS, LINKS, SOLVERS, Array, Epochs, Features
from eigenmlp.engine.model import Network, unusable_value
from eigenmlp.engine.stream import STREAM_SIZE

MAX_ROWS = 2**32 - 1


class Samples(NamedTuple):
    X: Features
    y: Array  # int32 class numbers, or (rows, outputs) in the network's dtype
    weights: Array | None = None
    class_weights: Array | None = None
    rows: Array | None = None  # uint32: which rows, in what order; training shuffles it in place


@dataclass(slots=True, kw_only=True)
class Settings:
    """The loss, schedule and monitor are codes from interface.py."""

    loss: int
    batch: int
    epochs: int = 1
    loss_parameter: float = 0.0  # Huber's threshold, or the quantile
    rate: float = 0.0
    alpha: float = 0.0
    weight_decay: float = 0.0
    momentum: float = 0.0
    nesterov: bool = False
    beta_1: float = 0.0
    beta_2: float = 0.0
    epsilon: float = 0.0
    fit_intercept: bool = True
    shuffle: bool = False
    dropout: float = 0.0
    schedule: int = 0
    power_t: float = 0.0
    cosine_start: float = 0.0
    cosine_epochs: float = 1.0
    monitor: int = 0
    tolerance: float = 0.0
    patience: float = math.inf
    seconds: float = math.inf
    # See cpp/engine/divergence.hpp.
    calm_squares: float = math.inf
    loss_scale: float = 1.0
    limit: float = math.inf


@dataclass
class Optimizer:
    """What the solver carries from one call to the next."""

    solver: str
    moments: list[Array] = field(default_factory=list)  # each flat: all weights, all intercepts
    steps: int = 0
    stale_epochs: int = 0
    rate_factor: float = 1.0  # of the adaptive schedule
    loss_scale: float = 0.0  # the largest of its calls
    # After early stopping: the last epoch's parameters, flat, which the moments belong to, and the
    # checksum of the best epoch's, which the model has.
    latest: Array | None = None
    checksum: int = 0

    @classmethod
    def start(cls, solver: str, network: Network) -> "Optimizer":
        count = 2 if solver == "adam" else 1
        return cls(solver, [np.zeros(network.size, network.coefs[0].dtype) for _ in range(count)])


class Outcome(NamedTuple):
    epochs: Epochs
    epochs_begun: int
    stop: int  # a Stop
    excess: float  # of the loss, if the weights have run away; NaN if anything is not finite
    kept: bool  # whether the network's arrays were updated
    error: BaseException | None  # from a hook or a signal; the caller is to raise it
    optimizer: Optimizer
    rows_seen: int
    best: float  # the lowest monitored loss, or the highest score negated


class Hooks(NamedTuple):
    on_poll: Callable[[int], object] | None = None  # gets the epochs done, some 40 times a second
    on_epoch: Callable[[Outcome], object] | None = None  # gets that epoch's; true stops training
    on_epoch_reads_weights: bool = False


def train(
    network: Network,
    samples: Samples,
    settings: Settings,
    optimizer: Optimizer,
    stream: Array | None = None,
    *,
    validation: Samples | None = None,
    rows_seen: int = 0,
    best: float = math.inf,
    hooks: Hooks = Hooks(),  # noqa: B008 (immutable)
    n_jobs: int | None = None,
) -> Outcome:
    """Update the network's arrays, the optimiser's arrays and `stream` in place."""
    counters = np.array(
        [optimizer.steps, rows_seen, optimizer.stale_epochs, best, optimizer.rate_factor], float
    )

    def outcome(
        epochs: Epochs,
        begun: int,
        stop: int,
        excess: float,
        kept: bool,
        error: BaseException | None,
    ) -> Outcome:
        steps, seen, stale, best, factor = counters.tolist()
        solver, moments, latest = optimizer.solver, optimizer.moments, optimizer.latest
        after = Optimizer(
            solver, moments, int(steps), int(stale), factor, settings.loss_scale, latest
        )
        return Outcome(epochs, begun, stop, excess, kept, error, after, int(seen), best)

    on_poll, on_epoch, reads_weights = hooks
    try:
        result = compiled().train(
            network.coefs,
            network.intercepts,
            ACTIVATIONS[network.activation],
            network.slope,
            LINKS[network.link],
            samples,
            validation,
            settings,
            SOLVERS[optimizer.solver],
            optimizer.moments,
            optimizer.latest,
            counters,
            np.zeros(STREAM_SIZE, np.uint32) if stream is None else stream,
            on_poll,
            on_epoch and (lambda epoch: on_epoch(outcome(epoch, 1, 0, 0.0, True, None))),
            reads_weights,
            count_threads,
            n_jobs,
        )
    except FloatingPointError as refusal:
        row, held_out = refusal.args
        if held_out and validation is not None and validation.X is not samples.X:
            raise unusable_value(validation.X, row, network.coefs[0].dtype, "X_val") from None
        raise unusable_value(samples.X, row, network.coefs[0].dtype) from None
    return outcome(*result)
