"""A fit by one of the solvers, from checked data to the fitted attributes and any warning."""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from eigenmlp.engine.interface import LOSSES, MONITORS, SCHEDULES, Array, Epochs, Stop
from eigenmlp.engine.lbfgs import Objective, Solution, solve
from eigenmlp.engine.model import Network, writable
from eigenmlp.engine.training import Hooks, Optimizer, Outcome, Samples, Settings, train
from eigenmlp.estimators.rows import (
    RowHistory,
    check_both_classes_can_validate,
    count_validation_rows,
)

if TYPE_CHECKING:
    from eigenmlp.estimators.base import BaseMLP

_CURVE_ATTRIBUTES = (
    "loss_curve_",
    "best_loss_",
    "validation_scores_",
    "validation_loss_curve_",
    "best_validation_score_",
)
_WORRYING_GROWTH = 100  # of the loss over a fit; at Settings.growth_limit it is an error
_USER_FRAME = 6  # from a warning in this module to the caller of fit


class Problem(NamedTuple):
    network: Network
    samples: Samples
    validation: Samples | None
    rows: tuple[Array, Array] | None  # given training and validation rows of `samples`
    loss_scale: float
    incremental: bool


def _warn(message: str, category: type[Warning] = ConvergenceWarning, depth: int = 0) -> None:
    warnings.warn(message, category, stacklevel=_USER_FRAME + depth)


@contextmanager
def _progress_bar(total: int, unit: str) -> Iterator[Callable[[int], None]]:
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, delay=0.5, leave=False, disable=None) as bar:

        def show(done: int) -> None:
            bar.update(done - bar.n)

        yield show


def _diverged(model: "BaseMLP", problem: Problem) -> ValueError:
    X = problem.samples.X
    values = X if isinstance(X, np.ndarray) else X.data
    largest = max(abs(float(values.min(initial=0))), abs(float(values.max(initial=0))))
    if largest > math.sqrt(np.finfo(problem.network.coefs[0].dtype).max):
        # Here no learning rate would help. Programs match scikit-learn's words for it.
        return ValueError(
            f"Training diverged on values as large as {largest:.3g}. Solver produced non-finite "
            "parameter weights. The input data may contain large values and need to be preprocessed."
        )
    return ValueError(f"Training diverged. {_remedy(model)}")


def _remedy(model: "BaseMLP") -> str:
    scale = "standardise the features (and a regression's target)."
    if model.solver == "lbfgs":
        return f"Use solver='adam', or {scale}"
    return f"Lower learning_rate_init from {model.learning_rate_init}, or {scale}"


def fit_lbfgs(model: "BaseMLP", problem: Problem) -> BaseException | None:
    """Returns what interrupted the fit, if anything did."""
    if model.dropout or model.weight_decay or problem.validation or problem.rows:
        raise ValueError("dropout, weight_decay and X_val need the solver 'adam' or 'sgd'")
    if model.early_stopping or model.learning_rate != "constant":
        _warn("solver='lbfgs' uses neither early_stopping nor learning_rate", UserWarning)
    for name in (*_CURVE_ATTRIBUTES, "_optimizer"):
        model.__dict__.pop(name, None)
    settings = Settings(
        loss=LOSSES[model.loss],
        loss_parameter=model._loss_parameter(),
        batch=problem.samples.X.shape[0],
        alpha=model.alpha,
    )
    deadline = time.monotonic() + (model.max_time or math.inf)
    iterations = 0

    def adopt(solution: Solution) -> None:
        model.coefs_, model.intercepts_, model.loss_, model.n_iter_ = solution

    def on_iteration(solution: Callable[[], Solution]) -> bool:
        nonlocal iterations
        iterations += 1
        if show is not None:
            show(iterations)
        if model.verbose or model.callback is not None:
            adopt(solution())
        return _report_epoch(model) or time.monotonic() > deadline

    with _progress_bar(model.max_iter, "step") if model.progress_bar else nullcontext() as show:
        solution, complaint, interruption = solve(
            Objective(problem.network, problem.samples, settings, model.n_jobs),
            max_iter=model.max_iter,
            max_fun=model.max_fun,
            tol=model.tol,
            on_iteration=on_iteration,
        )
    adopt(solution)
    if interruption is None and not math.isfinite(solution.loss):
        raise _diverged(model, problem)
    if complaint is not None:
        _warn(
            f"lbfgs had not converged after {model.n_iter_} iterations ({complaint}). "
            "Raise max_iter or max_fun, or standardise the features."
        )
    return interruption


def _report_epoch(model: "BaseMLP", number: int | None = None, score: float | None = None) -> bool:
    """Tell the user of an epoch, and return whether the callback wants to stop."""
    if model.verbose:
        print(f"Iteration {number or model.n_iter_}, loss = {model.loss_:.8f}")
        if score is not None:
            print(f"Validation score: {score:f}")
    return model.callback is not None and bool(model.callback(model))


def fit_stochastic(model: "BaseMLP", problem: Problem) -> BaseException | None:
    """Adam or SGD. Returns what interrupted the fit, if anything did."""
    if problem.incremental and model.early_stopping:
        raise ValueError("partial_fit does not support early_stopping=True; set it to False")
    stream = model._stream = np.array(model._stream)
    samples, validation = _choose_rows(model, problem, stream)
    live = bool(model.verbose) or model.callback is not None
    _open_curves(model, validated=validation is not None, copy=live or not problem.incremental)
    settings = _settings(model, problem, samples)
    n_rows = samples.X.shape[0] if samples.rows is None else len(samples.rows)

    def on_epoch(epoch: Epochs) -> bool:
        _record(model, epoch, validation is not None)
        model.t_ += n_rows
        return _report_epoch(model, len(model.loss_curve_), validation and epoch[0, 3])

    continues = problem.incremental and model.best_loss_ is not None
    with _progress_bar(settings.epochs, "epoch") if model.progress_bar else nullcontext() as show:
        outcome = train(
            problem.network,
            samples,
            settings,
            _optimizer(model, problem),
            stream,
            validation=validation,
            rows_seen=model.t_,
            best=model.best_loss_ or 0.0 if continues else math.inf,
            hooks=Hooks(show, on_epoch if live else None, model.callback is not None),
            n_jobs=model.n_jobs,
        )
    if not outcome.kept:
        raise outcome.error or _diverged(model, problem)
    _record(model, outcome.epochs[model.n_iter_ :], validation is not None)
    _record_best(model, outcome, validation is not None)
    model.t_, model._optimizer = outcome.rows_seen, outcome.optimizer
    if not problem.incremental and model._row_history is not None:
        model._row_history.epochs += outcome.epochs_begun
    if outcome.error is None:
        _report_stop(model, outcome, problem.incremental)
    return outcome.error


def _choose_rows(
    model: "BaseMLP", problem: Problem, stream: Array
) -> tuple[Samples, Samples | None]:
    samples, validation = problem.samples, problem.validation
    n_rows = samples.X.shape[0]
    if problem.rows is not None:
        training, held = (np.array(rows, np.uint32) for rows in problem.rows)
        return samples._replace(rows=training), samples._replace(rows=held) if len(held) else None
    if problem.incremental:
        return Samples(*samples[:-1], np.arange(n_rows, dtype=np.uint32)), None

    labels = samples.y if samples.y.dtype == np.int32 else None
    n_held = 0
    if model.early_stopping and validation is None:
        if labels is not None:
            check_both_classes_can_validate(labels, model.classes_)
        n_held = count_validation_rows(n_rows, model.validation_fraction)
    history = model._row_history
    if history is not None and (history.n_rows, history.n_validation) == (n_rows, n_held):
        rows = history.recall(labels, bool(model.shuffle), bool(model.dropout > 0))
    else:
        history = RowHistory(stream.copy(), n_rows, n_held)
        rows = history.draw(labels, stream)
    model._row_history = replace(history, rows=rows if model.warm_start else None)
    if n_held:
        validation = samples._replace(rows=rows[:n_held])
    return samples._replace(rows=rows[n_held:]), validation


def _optimizer(model: "BaseMLP", problem: Problem) -> Optimizer:
    old, network = model._optimizer, problem.network
    size = sum([array.size for array in network.coefs + network.intercepts])
    if old is None or old.solver != model.solver or old.moments[0].size != size:
        return Optimizer.start(model.solver, network)
    copy = not problem.incremental or model.callback is not None
    moments = writable(old.moments, network.coefs[0].dtype, copy)
    if problem.incremental:
        return Optimizer(old.solver, moments, old.steps, old.stale_epochs, old.rate_factor)
    return Optimizer(old.solver, moments, old.steps)  # a warm fit's patience starts afresh


def _settings(model: "BaseMLP", problem: Problem, samples: Samples) -> Settings:
    assert samples.rows is not None
    n_rows = len(samples.rows)
    batch = min(200 if isinstance(model.batch_size, str) else model.batch_size, n_rows)
    if batch != model.batch_size and model.batch_size != "auto":
        message = f"batch_size={model.batch_size} is clipped to the {n_rows} training rows"
        _warn(message, UserWarning, depth=1)
    monitor = "validation loss" if model.scoring == "loss" else "validation score"
    epochs = min(int(model.max_iter), 2**53)
    return Settings(
        loss=LOSSES[model.loss],
        loss_parameter=model._loss_parameter(),
        batch=batch,
        epochs=1 if problem.incremental else epochs,
        rate=model.learning_rate_init,
        alpha=model.alpha,
        weight_decay=model.weight_decay,
        momentum=model.momentum,
        nesterov=bool(model.nesterovs_momentum),
        beta_1=model.beta_1,
        beta_2=model.beta_2,
        epsilon=model.epsilon,
        shuffle=bool(model.shuffle),
        dropout=model.dropout,
        schedule=SCHEDULES[model.learning_rate],
        power_t=model.power_t,
        cosine_start=len(model.loss_curve_) % epochs if problem.incremental else 0,
        cosine_epochs=epochs,
        monitor=MONITORS[monitor if model.early_stopping else "training loss"],
        tolerance=model.tol,
        patience=model.n_iter_no_change,
        seconds=model.max_time or math.inf,
        loss_scale=problem.loss_scale,
    )


def _open_curves(model: "BaseMLP", *, validated: bool, copy: bool) -> None:
    """Give the model every attribute of a stochastic fit, continuing any curves that it has."""
    state = model.__dict__
    model.n_iter_ = 0
    state.setdefault("loss_", math.nan)
    for name in _CURVE_ATTRIBUTES:
        state.setdefault(name, None)
    if copy or model.loss_curve_ is None:
        model.loss_curve_ = list(model.loss_curve_ or ())
    if validated:
        model.validation_scores_ = list(model.validation_scores_ or ())
        model.validation_loss_curve_ = list(model.validation_loss_curve_ or ())


def _record(model: "BaseMLP", table: Epochs, validated: bool) -> None:
    if not (epochs := table.tolist()):
        return
    model.n_iter_ += len(epochs)
    model.loss_curve_ += [data + penalty for data, penalty, _, _ in epochs]
    model.loss_ = model.loss_curve_[-1]
    if validated:
        assert model.validation_loss_curve_ is not None
        assert model.validation_scores_ is not None
        model.validation_loss_curve_ += [epoch[2] for epoch in epochs]
        model.validation_scores_ += [epoch[3] for epoch in epochs]


def _record_best(model: "BaseMLP", outcome: Outcome, validated: bool) -> None:
    model.best_loss_ = None if model.early_stopping else outcome.best
    if not validated:
        return
    epochs = outcome.epochs.tolist()
    if not model.early_stopping:
        model.best_validation_score_ = max((epoch[3] for epoch in epochs), default=None)
    elif model.scoring is None:
        model.best_validation_score_ = -outcome.best
    else:  # the score of the weights that were kept
        scores = (score for _, _, loss, score in epochs if loss == outcome.best)
        model.best_validation_score_ = next(scores, model.best_validation_score_)


def _report_stop(model: "BaseMLP", outcome: Outcome, incremental: bool) -> None:
    if not outcome.growth <= _WORRYING_GROWTH:
        kept = " The best epoch's weights were kept." if model.early_stopping else ""
        _warn(f"Training diverged.{kept} {_remedy(model)}", depth=1)
    elif incremental:
        return
    elif outcome.stop == Stop.EPOCHS and model.learning_rate != "cosine":
        _warn(
            f"Maximum iterations ({model.max_iter}) reached while the model was still improving; "
            "a higher max_iter may do better.",
            depth=1,
        )
    elif model.verbose and outcome.stop == Stop.NO_PROGRESS:
        print(f"No gain of tol={model.tol} in over {model.n_iter_no_change} epochs. Stopping.")
    elif model.verbose and outcome.stop == Stop.TIME:
        print(f"max_time={model.max_time} seconds is spent. Stopping.")
