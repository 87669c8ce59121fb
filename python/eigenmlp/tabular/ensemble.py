"""How many networks to train and for how long, and training them through joblib."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.engine.call import Data, Hooks
from eigenmlp.engine.fitting import fit
from eigenmlp.engine.interface import Samples, Settings
from eigenmlp.engine.network import FLOAT32
from eigenmlp.engine.state import TrainState
from eigenmlp.engine.threads import count_threads
from eigenmlp.progress import progress_bar
from eigenmlp.tabular.splits import Indices, Split

_LOSSES = {"identity": "squared_error", "exp": "poisson"}  # By link; others have the log loss.


def n_members(n_rows: int) -> int:
    """Averaging helps most where rows are few, and costs least there."""
    return 10 if n_rows < 10_000 else 4 if n_rows < 80_000 else 2


class Recipe(NamedTuple):
    hidden: Sequence[int]
    epochs: int
    batch: int
    weight_decay: float

    def settings(self, link: str, n_threads: int) -> Settings:
        return Settings(
            loss=_LOSSES.get(link, "log_loss"),
            batch=self.batch,
            epochs=self.epochs,
            rate=4e-3,
            weight_decay=self.weight_decay,
            beta_1=0.9,
            beta_2=0.95,
            epsilon=1e-8,
            shuffle=True,
            schedule="cosine",
            cosine_epochs=self.epochs,
            monitor="validation_loss",
            patience=max(30, self.epochs // 3),
            n_jobs=n_threads,
        )


def member_recipe(n_rows: int, epochs: int | None, hidden: Sequence[int] | None) -> Recipe:
    """A member for this many training rows."""
    epochs = int(epochs or np.clip(80 * np.sqrt(5000 / n_rows), 10, 80))
    batch = int(np.clip(n_rows // 16, 16, 256))
    steps = epochs * n_rows / batch
    if hidden is None:
        hidden = (64, 64) if n_rows < 10_000 else (128, 128)
    return Recipe(hidden, epochs, batch, min(700 / steps, 2.0))  # The same total decay for any run.


def scout_recipe(n_rows: int, member_epochs: int) -> Recipe:
    """A small and short run, only to see which columns matter."""
    return member_recipe(n_rows, max(1, member_epochs // 3), (64, 64))


def train_members(
    recipe: Recipe,
    layer: tuple[int, str],
    seeds: list[int],
    data: Data,
    splits: Iterator[Split],
    n_jobs: int | None,
    shows_progress: bool,
) -> list[TrainState]:
    """Train a member from each seed, with the next split's held rows choosing its best epoch."""
    import joblib  # slow to import, and prediction does without

    samples, (outputs, link), n_members = data.samples, layer, len(seeds)
    n_threads = count_threads(n_jobs)
    # A cluster has its own number of workers, whatever the cores here.
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    _, configured = joblib.parallel.get_active_backend(prefer=None, require=None)
    local = getattr(backend, "uses_threads", False)
    widths = [samples.X.shape[1], *recipe.hidden, outputs]
    settings = recipe.settings(link, max(1, n_threads // n_members))
    total = n_members * recipe.epochs
    with progress_bar(total, "epoch") if shows_progress else nullcontext() as show:
        watcher = _Watcher(show)
        tasks = [
            # The arrays go one by one, so that joblib sends each to its workers only once.
            joblib.delayed(watcher.train)(
                seed,
                widths,
                link,
                settings,
                data.largest_target,
                *samples[:3],
                training,
                held,
            )
            for seed, (training, held) in zip(seeds, splits, strict=False)
        ]
        try:
            n_workers = n_threads if local else n_jobs or configured or -1
            return list(joblib.Parallel(n_workers, prefer="threads")(tasks))
        finally:
            watcher.stop()


class _Watcher:
    """Shows the members' progress and can stop them. A copy in another process does neither."""

    def __init__(self, show: Callable[[int], None] | None = None) -> None:
        self.show = show
        self.stopped = False
        self.epochs: dict[object, int] = {}  # By member, of those that have begun.
        self.n_running = 0
        self.changed = threading.Condition()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Watcher, ()

    def train(
        self,
        seed: int,
        widths: list[int],
        link: str,
        settings: Settings,
        largest_target: float,
        inputs: NDArray[Any],
        y: NDArray[Any],
        weights: NDArray[Any],
        training: Indices,
        held: Indices,
    ) -> TrainState | None:
        with self.changed:
            if self.stopped:
                return None
            self.n_running += 1
        try:
            # A cluster may deliver arrays that are not aligned.
            y, weights = (np.require(array, requirements="A") for array in (y, weights))
            samples = Samples(inputs, y, weights, rows=training)
            data = Data(samples, samples._replace(rows=held.astype(np.uint32)), 0, largest_target)
            report = partial(self._report, object())
            start = TrainState.start(widths, link, FLOAT32, seed)
            outcome = fit(start, data, settings, Hooks(on_progress=report))
            report(settings.epochs)
        finally:
            with self.changed:
                self.n_running -= 1
                self.changed.notify()
        if outcome.interruption is not None:
            raise outcome.interruption
        # The optimizer is thrice the size of the weights, and a member never trains on.
        return outcome.state._replace(optimizer=None, stream=None)

    def stop(self) -> None:
        """After Ctrl-C or an error, wait for the other threads to leave the engine.

        joblib would leave them running.
        """
        with self.changed:
            self.stopped = True
            self.changed.wait_for(lambda: self.n_running == 0)

    def _report(self, member: object, epochs: int) -> bool:
        with self.changed:
            self.epochs[member] = epochs
            if self.show is not None:
                self.show(sum(self.epochs.values()))
        return self.stopped
