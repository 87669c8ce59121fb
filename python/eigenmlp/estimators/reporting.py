"""What a fit tells its user: progress, each epoch, and why it ended."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from sklearn.exceptions import ConvergenceWarning

from eigenmlp.engine import divergence
from eigenmlp.engine.baseline import is_far_worse_than_a_constant
from eigenmlp.engine.call import Hooks, Outcome
from eigenmlp.engine.interface import Samples, Settings
from eigenmlp.engine.state import TrainState
from eigenmlp.estimators.parameters import SharedParameters
from eigenmlp.progress import progress_bar

_USER_FRAME = 6  # warn, its caller, _train, _fit, fit, and the caller of that


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    warnings.warn(message, category, stacklevel=_USER_FRAME)


@contextmanager
def hooks(
    given: SharedParameters,
    settings: Settings,
    start: TrainState,
    validated: object,
    call_back: Callable[[TrainState], object],
) -> Iterator[Hooks]:
    """The hooks that the parameters `verbose`, `progress_bar` and `callback` ask for."""
    rate_factor = start.optimizer.rate_factor if start.optimizer and settings.incremental else 1

    def on_epoch(state: TrainState) -> object:
        nonlocal rate_factor
        history = state.history
        if show is not None:
            show(history.iterations)
        if given.verbose:
            number = history.losses.length if history.losses else history.iterations
            print(f"Iteration {number}, loss = {history.loss:.8f}")
            if validated and history.validation_scores:
                print(f"Validation score: {history.validation_scores.values[-1]:f}")
        asked = call_back(state)
        if given.verbose and state.optimizer and state.optimizer.rate_factor < rate_factor:
            rate_factor = state.optimizer.rate_factor
            print(f"{_no_progress(given)} Setting learning rate to {settings.rate * rate_factor:f}")
        return asked

    called_back, unit = given.callback is not None, "step" if given.solver == "lbfgs" else "epoch"
    with progress_bar(settings.epochs, unit) if given.progress_bar else nullcontext() as show:
        yield Hooks(show, on_epoch if given.verbose or called_back else None, called_back)


def report_end(
    given: SharedParameters, outcome: Outcome, samples: Samples, settings: Settings
) -> None:
    network, history = outcome.state.network, outcome.state.history
    if outcome.interruption is not None:
        return
    if outcome.runs_away:
        kept = " The best epoch's weights were kept." if given.early_stopping else ""
        warn(f"Training diverged.{kept} {divergence.remedy(network, settings)}", ConvergenceWarning)
        return

    says_why = given.verbose and not settings.incremental
    if outcome.complaint:
        remedy = "." if given.standardize else ", or set standardize=True."
        warn(
            f"lbfgs failed to converge after {history.iterations} iterations "
            f"({outcome.complaint}). Raise max_iter or max_fun{remedy}",
            ConvergenceWarning,
        )
    elif outcome.stop == "epochs" and settings.schedule != "cosine" and not settings.incremental:
        warn(
            f"Stochastic Optimizer: Maximum iterations ({given.max_iter}) reached while the model "
            "was still improving; a higher max_iter may do better.",
            ConvergenceWarning,
        )
    elif says_why and outcome.stop == "no_progress" and given.solver != "lbfgs":
        print(f"{_no_progress(given)} Stopping.")
    elif says_why and outcome.stop == "time":
        print(f"max_time={given.max_time} seconds is spent. Stopping.")

    if is_far_worse_than_a_constant(outcome.state, samples, settings):
        remedy = "If features or targets are far from -1 to 1, set standardize=True."
        if given.standardize:
            remedy = "Even with standardize=True; change learning_rate_init or raise max_iter."
        warn(
            f"The model ended far worse than a constant. {remedy}",
            ConvergenceWarning,
        )


def _no_progress(given: SharedParameters) -> str:
    return f"No gain of tol={given.tol} in over {given.n_iter_no_change} epochs."
