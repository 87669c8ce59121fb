"""What a fit tells its user: progress and warnings."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sklearn.exceptions import ConvergenceWarning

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


def report_epoch(model: "BaseMLP", number: int | None = None, score: float | None = None) -> bool:
    """Tell the user of an epoch, and return whether the callback wants to stop."""
    if model.verbose:
        print(f"Iteration {number or model.n_iter_}, loss = {model.loss_:.8f}")
        if score is not None:
            print(f"Validation score: {score:f}")
    return model.callback is not None and bool(model.callback(model))
