"""A fit by Adam or SGD, from checked data to the fitted attributes."""

import math
import zlib
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from eigenmlp.engine.interface import LOSSES, MONITORS, SCHEDULES, Array, Stop
from eigenmlp.engine.model import flatten, writable
from eigenmlp.engine.training import Hooks, Optimizer, Outcome, Samples, Settings, train
from eigenmlp.estimators import divergence
from eigenmlp.estimators.problem import CURVE_ATTRIBUTES, Problem
from eigenmlp.estimators.reporting import progress_bar, report_epoch, warn
from eigenmlp.estimators.rows import (
    RowHistory,
    check_both_classes_can_validate,
    count_validation_rows,
)

if TYPE_CHECKING:
    from eigenmlp.estimators.base import BaseMLP


def fit_stochastic(model: "BaseMLP", problem: Problem) -> BaseException | None:
    """Adam or SGD. Returns what interrupted the fit, if anything did."""
    if problem.incremental and model.early_stopping:
        raise ValueError("partial_fit does not support early_stopping=True; set it to False")
    stream = model._stream = np.array(model._stream)
    samples, validation = _choose_rows(model, problem, stream)
    validated = validation is not None
    live = bool(model.verbose) or model.callback is not None
    _open_curves(model, validated=validated, copy=live or not problem.incremental)
    by_class = samples.class_weights
    if problem.incremental and by_class is not None and not by_class[samples.y].any():
        return None  # like any batch that weighs nothing
    optimizer = _optimizer(model, problem)
    settings = _settings(model, problem, samples, optimizer)
    best = model.best_loss_ if problem.incremental and model.best_loss_ is not None else math.inf
    epochs_drawn = 0 if model._row_history is None else model._row_history.epochs

    def on_epoch(outcome: Outcome) -> bool:
        slowed = outcome.optimizer.rate_factor < (model._optimizer or optimizer).rate_factor
        outcome.optimizer.latest = None  # for now the model has the latest weights itself
        _record(model, problem, outcome, outcome.epochs, validated)
        _count_draws(model, problem, epochs_drawn + model.n_iter_)
        if show is not None:
            show(model.n_iter_)
        score = outcome.epochs[0, 3] if validated else None
        asked = report_epoch(model, len(model.loss_curve_), score)
        if slowed and model.verbose:
            rate = settings.rate * outcome.optimizer.rate_factor
            print(f"{_no_progress(model)} Setting learning rate to {rate:f}")
        return asked

    with progress_bar(settings.epochs, "epoch") if model.progress_bar else nullcontext() as show:
        outcome = train(
            problem.network,
            samples,
            settings,
            optimizer,
            stream,
            validation=validation,
            rows_seen=model.t_,
            best=best,
            hooks=Hooks(show, on_epoch if live else None, model.callback is not None),
            n_jobs=model.n_jobs,
        )
    if not outcome.kept:
        raise outcome.error or divergence.diverged(model, problem)
    if outcome.optimizer.latest is not None:
        outcome.optimizer.checksum = zlib.crc32(flatten(problem.network).data)
    _record(model, problem, outcome, outcome.epochs[model.n_iter_ :], validated)
    _count_draws(model, problem, epochs_drawn + outcome.epochs_begun)
    if outcome.error is None:
        _report_stop(model, outcome, problem)
    return outcome.error


def _count_draws(model: "BaseMLP", problem: Problem, epochs: int) -> None:
    if not problem.incremental and model._row_history is not None:
        model._row_history.epochs = epochs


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

    watches_r2 = model.early_stopping and model.scoring is None and model.loss != "log_loss"
    if watches_r2 and validation is not None and validation.X.shape[0] < 2:
        raise ValueError("R² needs two rows of X_val; pass more, or use scoring='loss'")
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
    if old is None or old.solver != model.solver or old.moments[0].size != network.size:
        old = new = Optimizer.start(model.solver, network)
    else:
        copy = not problem.incremental or model.callback is not None
        new = Optimizer(old.solver, writable(old.moments, network.coefs[0].dtype, copy), old.steps)
    if problem.incremental:  # a warm fit's patience starts afresh
        new.stale_epochs, new.rate_factor = old.stale_epochs, old.rate_factor
        new.loss_scale = old.loss_scale
    if model.early_stopping:
        # Training goes on where it left off, unless the user has changed the weights since.
        new.latest = flatten(network)
        if old.latest is not None and old.checksum == zlib.crc32(new.latest.data):
            new.latest[:] = old.latest
    return new


def _settings(
    model: "BaseMLP", problem: Problem, samples: Samples, optimizer: Optimizer
) -> Settings:
    assert samples.rows is not None
    n_rows = len(samples.rows)
    batch = min(200 if isinstance(model.batch_size, str) else model.batch_size, n_rows)
    if batch != model.batch_size and model.batch_size != "auto":
        message = f"batch_size={model.batch_size} is clipped to the {n_rows} training rows"
        warn(message, UserWarning, depth=1)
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
        calm_squares=divergence.calm_squares(problem.widths),
        loss_scale=max(problem.loss_scale, optimizer.loss_scale),
        limit=divergence.FATAL_EXCESS,
    )


def _open_curves(model: "BaseMLP", *, validated: bool, copy: bool) -> None:
    """Give the model every attribute of a stochastic fit, continuing any curves that it has."""
    state = model.__dict__
    model.n_iter_ = 0
    state.setdefault("loss_", math.nan)
    for name in CURVE_ATTRIBUTES:
        state.setdefault(name, None)
    if copy or model.loss_curve_ is None:
        model.loss_curve_ = list(model.loss_curve_ or ())
    if validated:
        model.validation_scores_ = list(model.validation_scores_ or ())
        model.validation_loss_curve_ = list(model.validation_loss_curve_ or ())


def _record(
    model: "BaseMLP", problem: Problem, outcome: Outcome, new_epochs: Array, validated: bool
) -> None:
    """Bring the model up to date, so that it could be saved and resumed."""
    model.coefs_, model.intercepts_ = list(problem.network.coefs), list(problem.network.intercepts)
    model.t_, model._optimizer = outcome.rows_seen, outcome.optimizer
    model.best_loss_ = None if model.early_stopping else outcome.best
    for data, penalty, validation_loss, score in new_epochs.tolist():
        model.n_iter_ += 1
        model.loss_ = data + penalty
        model.loss_curve_.append(model.loss_)
        if not validated:
            continue
        assert model.validation_loss_curve_ is not None
        assert model.validation_scores_ is not None
        model.validation_loss_curve_.append(validation_loss)
        model.validation_scores_.append(score)
        if model.early_stopping:
            is_best = validation_loss == outcome.best  # under scoring="loss"
        else:
            is_best = model.n_iter_ == 1 or score > (model.best_validation_score_ or 0.0)
        if is_best:
            model.best_validation_score_ = score
    if validated and model.early_stopping and model.scoring is None:
        model.best_validation_score_ = -outcome.best


def _no_progress(model: "BaseMLP") -> str:
    return f"No gain of tol={model.tol} in over {model.n_iter_no_change} epochs."


def _report_stop(model: "BaseMLP", outcome: Outcome, problem: Problem) -> None:
    if divergence.is_worrying(model, problem, outcome):
        kept = " The best epoch's weights were kept." if model.early_stopping else ""
        warn(f"Training diverged.{kept} {divergence.remedy(model)}", depth=1)
    elif problem.incremental:
        return
    elif outcome.stop == Stop.EPOCHS and model.learning_rate != "cosine":
        warn(
            f"Stochastic Optimizer: Maximum iterations ({model.max_iter}) reached while the model "
            "was still improving; a higher max_iter may do better.",
            depth=1,
        )
    elif model.verbose and outcome.stop == Stop.NO_PROGRESS:
        print(f"{_no_progress(model)} Stopping.")
    elif model.verbose and outcome.stop == Stop.TIME:
        print(f"max_time={model.max_time} seconds is spent. Stopping.")
