"""How many networks to train, on which rows and for how long, and training them through joblib."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from eigenmlp.estimators import MLPClassifier, MLPRegressor
from eigenmlp.tabular.cells import Floats
from eigenmlp.tabular.encoding import Inputs

Network = MLPClassifier | MLPRegressor
Indices = NDArray[np.intp]

_MAX_VALIDATION_ROWS = 10_000


def n_members(n_rows: int) -> int:
    return 6 if n_rows < 20_000 else 2


def settings(n_rows: int, classify: bool) -> dict[str, Any]:
    """The parameters of a member for this many training rows."""
    return {
        "hidden_layer_sizes": (128, 128),
        "batch_size": int(np.clip(n_rows // 16, 16, 256)),
        "max_iter": 40,
        "learning_rate": "cosine",
        "learning_rate_init": 3e-3,
        "beta_2": 0.95,
        "alpha": 0.0,
        "weight_decay": 0.02,
        "early_stopping": True,
        "scoring": "loss",
        "n_iter_no_change": 40,
        "tol": 0.0,
    }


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
    inputs: Inputs,
    y: NDArray[Any],
    sample_weight: Floats | None,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress_bar: bool,
) -> list[Network]:
    """Train each member with its own fold held out, to keep its best epoch."""
    weighted = np.arange(len(y)) if sample_weight is None else np.flatnonzero(sample_weight)
    splits = split_rows(y[weighted], max(5, len(members)), rng, _MAX_VALIDATION_ROWS)
    n_threads = joblib.effective_n_jobs(-1 if n_jobs is None else n_jobs)
    total = sum(member.max_iter for member in members)
    with tqdm(
        total=total, unit="epoch", leave=False, disable=None if progress_bar else True
    ) as bar:
        watcher = _Watcher(bar)
        tasks = []
        for member, (training, validation) in zip(members, splits, strict=False):
            member.set_params(callback=watcher, n_jobs=max(1, n_threads // len(members)))
            rows = weighted[training], weighted[validation]
            tasks.append(joblib.delayed(_train)(member, inputs, y, sample_weight, *rows))
        try:
            return list(joblib.Parallel(n_threads, prefer="threads")(tasks))
        finally:
            watcher.stopped = True  # After Ctrl-C or an error, the other threads end too.


def _train(member: Network, *data: Any) -> Network:
    member._fit_rows(*data)
    member.set_params(callback=None, n_jobs=None)
    return member


@dataclass
class _Watcher:
    """The members' callback. A copy sent to another process shows no progress."""

    bar: "tqdm[Any] | None" = None
    stopped: bool = False

    def __call__(self, member: Network) -> bool:
        if self.bar is not None:
            self.bar.update()
        return self.stopped

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Watcher, ()
