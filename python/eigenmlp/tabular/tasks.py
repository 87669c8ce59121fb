"""A fit's independent tasks: networks train through joblib, and columns are learned on threads."""

import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from eigenmlp.engine.call import Data, Hooks
from eigenmlp.engine.divergence import DivergedError
from eigenmlp.engine.fitting import fit
from eigenmlp.engine.interface import Samples, Settings
from eigenmlp.engine.lookups import Layout, Lookups
from eigenmlp.engine.network import Network
from eigenmlp.engine.state import TrainState
from eigenmlp.engine.stream import stream_of
from eigenmlp.engine.threads import count_threads
from eigenmlp.workers import map_on_threads

Item = TypeVar("Item")
Result = TypeVar("Result")
Start = Callable[[Any, np.random.Generator], tuple[Network, Lookups]]  # From the samples' X.


class Job(NamedTuple):
    """One network. It follows a cosine schedule, and the held rows choose its best epoch."""

    start: Start
    seed: int
    settings: Settings
    training: NDArray[np.uint32]
    held: NDArray[np.uint32]
    epoch_rows: int  # Drawn from the training rows, if that is not their number.
    after: Callable[[Network, Lookups], Any] | None = None  # More work for the same task.


class Done(NamedTuple):
    state: TrainState
    layout: Layout
    found: Any  # By `after`.

    @property
    def loss(self) -> float:
        """On the held rows, at the best epoch."""
        return float(self._losses.min())

    @property
    def reach(self) -> float:
        """The share of its epochs that led to the best."""
        return float(self._losses.argmin() + 1) / len(self._losses)

    @property
    def _losses(self) -> NDArray[np.float64]:
        assert self.state.history.validation_losses is not None
        losses = np.array(self.state.history.validation_losses.tolist())
        return np.where(np.isnan(losses), np.inf, losses)


class Tasks:
    def __init__(self, n_jobs: int | None, show: Callable[[int], None] | None = None) -> None:
        """`show` gets the number of networks that are done."""
        self.n_jobs, self.n_threads = n_jobs, count_threads(n_jobs)
        self._watcher = _Watcher(show)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(map_on_threads(function, items, self.n_threads, sys.maxsize))

    def train(self, jobs: Sequence[tuple[Job, Samples]]) -> list[Done]:
        """The jobs start in order, so the longest should come first."""
        import joblib  # slow to import, and prediction does without

        if not jobs:
            return []
        # A cluster has its own number of workers, whatever the cores here.
        backend, _ = joblib.parallel.get_active_backend(prefer="threads")
        _, configured = joblib.parallel.get_active_backend(prefer=None, require=None)
        is_local = getattr(backend, "uses_threads", False)
        n_workers = self.n_threads if is_local else self.n_jobs or configured or -1
        spare = max(1, self.n_threads // len(jobs))
        # The arrays go one by one, so that joblib sends each to its workers only once.
        train = joblib.delayed(self._watcher.train)
        calls = [train(job, spare, *samples[:3]) for job, samples in jobs]
        try:
            return list(joblib.Parallel(n_workers, prefer="threads", pre_dispatch="all")(calls))
        except BaseException:
            self._watcher.stop()
            raise


class _Watcher:
    """Shows the networks' progress and can stop them. A copy in another process does neither."""

    def __init__(self, show: Callable[[int], None] | None = None) -> None:
        self.show = show
        self.stopped = False
        self.n_running = self.n_done = 0
        self.changed = threading.Condition()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Watcher, ()

    def train(
        self, job: Job, n_threads: int, X: Any, y: NDArray[Any], weights: NDArray[Any]
    ) -> Done | None:
        with self.changed:
            if self.stopped:
                return None
            self.n_running += 1
        try:
            return _run(job, n_threads, Samples(X, y, weights), lambda _: self.stopped)
        finally:
            with self.changed:
                self.n_running -= 1
                self.n_done += 1
                if self.show is not None:
                    self.show(self.n_done)
                self.changed.notify()

    def stop(self) -> None:
        """After Ctrl-C or an error, wait for the other threads to leave the engine.

        joblib would leave them running.
        """
        with self.changed:
            self.stopped = True
            self.changed.wait_for(lambda: self.n_running == 0)


def _run(job: Job, n_threads: int, samples: Samples, stopped: Callable[[int], bool]) -> Done | None:
    X, y, weights = _aligned(samples[:3])
    rng, training = np.random.default_rng(job.seed), job.training
    network, lookups = job.start(X, rng)
    if job.epoch_rows != len(training):
        training = np.resize(rng.permutation(training), job.epoch_rows)
    epochs = job.settings.epochs
    settings = replace(
        job.settings,
        shuffle=True,
        schedule="cosine",
        cosine_epochs=epochs,
        monitor="validation_loss",
        patience=max(30, epochs // 3),
        n_jobs=n_threads,
    )
    samples = Samples(lookups, y, weights, rows=training)
    held = samples._replace(rows=job.held)
    data = Data(samples, held, 0, float(np.abs(y).max()))
    start = TrainState(network, stream=stream_of(job.seed), seed=job.seed)
    try:
        outcome = fit(start, data, settings, Hooks(on_progress=stopped))
    except DivergedError as error:  # The engine's advice is for an MLP.
        raise ValueError(
            "training diverged, as it can where a few rows have nearly all of the sample weight"
        ) from error
    if outcome.interruption is not None:
        raise outcome.interruption
    if outcome.stop == "interrupted":
        return None
    # The optimizer is thrice the size of the weights, and these networks never train on.
    state = outcome.state._replace(optimizer=None, stream=None)
    return Done(state, lookups.layout, job.after and job.after(state.network, lookups))


def _aligned(data: Any) -> Any:
    """A cluster may deliver arrays that are not."""
    if isinstance(data, np.ndarray):
        return np.require(data, requirements="A")
    if isinstance(data, tuple):
        return getattr(data, "_make", tuple)(map(_aligned, data))
    return data
