"""What a fit is given besides its state and settings, and what it gives back."""

from collections.abc import Callable
from typing import NamedTuple

from eigenmlp.engine.interface import Samples, Stop
from eigenmlp.engine.state import TrainState


class Data(NamedTuple):
    samples: Samples  # its `rows`, if given, are the training rows, and are left as they are
    validation: Samples | None = None
    n_held: int = 0  # or else, how many rows to draw from the samples for validation
    largest_target: float = 1.0  # in size; what a useless model's error may be


class Hooks(NamedTuple):
    on_progress: Callable[[int], object] | None = None  # gets the epochs done; true interrupts
    on_epoch: Callable[[TrainState], object] | None = None  # true stops the fit
    reads_weights: bool = False  # if not, on_epoch may count only on the history and the counters


class Outcome(NamedTuple):
    state: TrainState
    stop: Stop
    interruption: BaseException | None = None  # from a hook or a signal, for the caller to raise
    complaint: str = ""  # why L-BFGS gave up
    runs_away: bool = False  # training diverged, but not so far that the weights are of no use
