"""How many networks to train, on which rows and for how long, and training them through joblib."""

import threading
from collections.abc import Iterator
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from eigenmlp.engine.dispatch import count_threads
from eigenmlp.estimators import MLPClassifier, MLPRegressor
from eigenmlp.tabular.cells import Floats
from eigenmlp.tabular.encoding import Inputs

Network = MLPClassifier | MLPRegressor
Indices = NDArray[np.intp]

_MAX_VALIDATION_ROWS = 10_000


def n_members(n_rows: int) -> int:
    """Averaging helps most where rows are few, and costs least there."""
    return 10 if n_rows < 10_000 else 4 if n_rows < 80_000 else 2


def member_settings(n_rows: int, epochs: int | None = None) -> dict[str, Any]:
    """The parameters of a member for this many training rows."""
    epochs = epochs or int(np.clip(80 * np.sqrt(5000 / n_rows), 10, 80))
    batch = int(np.clip(n_rows // 16, 16, 256))
    steps = epochs * n_rows / batch
    return {
        "hidden_layer_sizes": (64, 64) if n_rows < 10_000 else (128, 128),
        "batch_size": batch,
        "max_iter": epochs,
        "learning_rate": "cosine",
        "learning_rate_init": 4e-3,
        "beta_2": 0.95,
        "alpha": 0.0,
        "weight_decay": min(700 / steps, 2.0),  # The same total decay for any length of run.
        "early_stopping": True,
        "scoring": "loss",
        "n_iter_no_change": max(30, epochs // 3),
        "tol": 0.0,
    }


def scout_settings(n_rows: int, member_epochs: int) -> dict[str, Any]:
    """A small and short run, only to see which columns matter."""
    settings = member_settings(n_rows, max(1, member_epochs // 3))
    return settings | {"hidden_layer_sizes": (64, 64)}


def split_rows(
    strata: NDArray[Any], n_folds: int, rng: np.random.Generator, max_held: int
) -> Iterator[tuple[Indices, Indices]]:
    """Endless (training, held) splits, the held rows of one round never overlapping.

    The rows are dealt to the folds in order of `strata`, so each fold has its share of every class
    or of every range of the target. A row that is alone in its class is never held.
    """
    n_rows = len(strata)
    n_folds = max(min(n_folds, n_rows), -(-n_rows // max_held))
    while True:
        shuffled = rng.permutation(n_rows)
        order = shuffled[np.argsort(strata[shuffled], kind="stable")]
        folds = np.empty(n_rows, np.intp)
        folds[order] = np.arange(n_rows) % n_folds
        if strata.dtype.kind == "i" and (counts := np.bincount(strata)).max() > 1:
            folds[counts[strata] == 1] = -1
        for fold in rng.permutation(np.unique(folds[folds >= 0])):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def train_members(
    members: list[Network],
    n_folds: int,
    inputs: Inputs,
    y: NDArray[Any],
    sample_weight: Floats | None,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress_bar: bool,
) -> list[Network]:
    """Train each member with its own fold held out, to keep its best epoch."""
    weighted = np.arange(len(y)) if sample_weight is None else np.flatnonzero(sample_weight)
    splits = split_rows(y[weighted], n_folds, rng, _MAX_VALIDATION_ROWS)
    n_threads = count_threads(n_jobs)
    # A cluster has its own number of workers, whatever the cores here.
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    n_workers = n_threads if getattr(backend, "uses_threads", False) else n_jobs or -1
    total = sum(member.max_iter for member in members)
    with tqdm(
        total=total, unit="epoch", leave=False, disable=None if progress_bar else True
    ) as bar:
        watcher = _Watcher(bar)
        tasks = []
        for member, (training, validation) in zip(members, splits, strict=False):
            member.n_jobs = max(1, n_threads // len(members))
            member.batch_size = min(int(member.batch_size), len(training))
            rows = weighted[training], weighted[validation]
            tasks.append(joblib.delayed(watcher.train)(member, inputs, y, sample_weight, *rows))
        try:
            return list(joblib.Parallel(n_workers, prefer="threads")(tasks))
        finally:
            watcher.stop()


class _Watcher:
    """Shows the members' progress and can stop them. A copy in another process does neither."""

    def __init__(self, bar: "tqdm[Any] | None" = None) -> None:
        self.bar = bar
        self.stopped = False
        self.n_running = 0
        self.changed = threading.Condition()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Watcher, ()

    def train(self, member: Network, *data: Any) -> Network:
        with self.changed:
            if self.stopped:
                return member
            self.n_running += 1
        try:
            member.callback = self._after_epoch
            member._fit_rows(*data)
        finally:
            with self.changed:
                self.n_running -= 1
                self.changed.notify()
        member.callback = member.n_jobs = None
        member._optimizer = None  # Twice the size of the weights, and a member never trains on.
        return member

    def stop(self) -> None:
        """After Ctrl-C or an error, wait for the other threads to finish their epoch.

        joblib would leave them running, and a thread still in the engine aborts Python's exit.
        """
        with self.changed:
            self.stopped = True
            self.changed.wait_for(lambda: self.n_running == 0)

    def _after_epoch(self, member: Network) -> bool:
        if self.bar is not None:
            self.bar.update()
        return self.stopped
