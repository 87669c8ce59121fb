"""What a fit tells its user: progress, warnings and divergence."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from eigenmlp.estimators.problem import Problem

if TYPE_CHECKING:
    from eigenmlp.estimators.base import BaseMLP

_USER_FRAME = 6  # from a warning in a solver to the caller of fit


def warn(message: str, category: type[Warning] = ConvergenceWarning, depth: int = 0) -> None:
    warnings.warn(message, category, stacklevel=_USER_FRAME + depth)


@contextmanager
def progress_bar(total: int, unit: str) -> Iterator[Callable[[int], None]]:
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, delay=0.5, leave=False, disable=None) as bar:

        def show(done: int) -> None:
            bar.update(done - bar.n)

        yield show


def diverged(model: "BaseMLP", problem: Problem) -> ValueError:
    X = problem.samples.X
    values = X if isinstance(X, np.ndarray) else X.data
    largest = max(abs(float(values.min(initial=0))), abs(float(values.max(initial=0))))
    if largest > math.sqrt(np.finfo(problem.network.coefs[0].dtype).max):
        # Here no learning rate would help. Programs match scikit-learn's words for it.
        return ValueError(
            f"Training diverged on values as large as {largest:.3g}. Solver produced non-finite "
            "parameter weights. The input data may contain large values and need to be "
            "preprocessed."
        )
    return ValueError(f"Training diverged. {remedy(model)}")


def remedy(model: "BaseMLP") -> str:
    scale = "standardise the features (and a regression's target)."
    if model.solver == "lbfgs":
        return f"Use solver='adam', or {scale}"
    return f"Lower learning_rate_init from {model.learning_rate_init}, or {scale}"


def report_epoch(model: "BaseMLP", number: int | None = None, score: float | None = None) -> bool:
    """Tell the user of an epoch, and return whether the callback wants to stop."""
    if model.verbose:
        print(f"Iteration {number or model.n_iter_}, loss = {model.loss_:.8f}")
        if score is not None:
            print(f"Validation score: {score:f}")
    return model.callback is not None and bool(model.callback(model))
