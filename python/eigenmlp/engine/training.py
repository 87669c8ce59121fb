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
    # A run whose loss ends this many times above its start, and above loss_scale, is not kept.
    growth_limit: float = 1e6
    loss_scale: float = 1.0


@dataclass
class Optimizer:
    """What the solver carries from one call to the next."""

    solver: str
    moments: list[Array] = field(default_factory=list)  # each flat: all weights, all intercepts
    steps: int = 0
    stale_epochs: int = 0
    rate_factor: float = 1.0  # of the adaptive schedule

    @classmethod
    def start(cls, solver: str, network: Network) -> "Optimizer":
        size = sum(array.size for array in (*network.coefs, *network.intercepts))
        count = 2 if solver == "adam" else 1
        return cls(solver, [np.zeros(size, network.coefs[0].dtype) for _ in range(count)])


class Hooks(NamedTuple):
    on_poll: Callable[[int], object] | None = None  # gets the epochs done, some 40 times a second
    on_epoch: Callable[[Epochs], object] | None = None  # a true result stops training
    on_epoch_reads_weights: bool = False


class Outcome(NamedTuple):
    epochs: Epochs
    epochs_begun: int
    stop: int  # a Stop
    growth: float  # see Settings.growth_limit; NaN if anything is not finite
    kept: bool  # whether the network's arrays were updated
    error: BaseException | None  # from a hook or a signal; the caller is to raise it
    optimizer: Optimizer
    rows_seen: int
    best: float  # the lowest monitored loss, or the highest score negated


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
    """Update the network's arrays, the optimiser's moments and `stream` in place."""
    counters = np.array(
        [optimizer.steps, rows_seen, optimizer.stale_epochs, best, optimizer.rate_factor], float
    )
    try:
        epochs, begun, stop, growth, kept, error = compiled().train(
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
            counters,
            np.zeros(STREAM_SIZE, np.uint32) if stream is None else stream,
            *hooks,
            count_threads,
            n_jobs,
        )
    except FloatingPointError as refusal:
        row, held_out = refusal.args
        if held_out and validation is not None and validation.X is not samples.X:
            raise unusable_value(validation.X, row, network.coefs[0].dtype, "X_val") from None
        raise unusable_value(samples.X, row, network.coefs[0].dtype) from None
    steps, seen, stale, best, factor = counters.tolist()
    optimizer = Optimizer(optimizer.solver, optimizer.moments, int(steps), int(stale), factor)
    return Outcome(epochs, begun, stop, growth, kept, error, optimizer, int(seen), best)
