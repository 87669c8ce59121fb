"""A fit by Adam or SGD, from checked data to the fitted attributes."""

import math
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from eigenmlp.engine.interface import LOSSES, MONITORS, SCHEDULES, Array, Epochs, Stop
from eigenmlp.engine.model import writable
from eigenmlp.engine.training import Hooks, Optimizer, Outcome, Samples, Settings, train
from eigenmlp.estimators.problem import CURVE_ATTRIBUTES, Problem
from eigenmlp.estimators.reporting import diverged, progress_bar, remedy, report_epoch, warn
from eigenmlp.estimators.rows import (
    RowHistory,
    check_both_classes_can_validate,
    count_validation_rows,
)

if TYPE_CHECKING:
    from eigenmlp.estimators.base import BaseMLP

_WORRYING_GROWTH = 100  # of the loss over a fit; at Settings.growth_limit it is an error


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
        if show is not None:
            show(model.n_iter_)
        return report_epoch(model, len(model.loss_curve_), validation and epoch[0, 3])

    continues = problem.incremental and model.best_loss_ is not None
    with progress_bar(settings.epochs, "epoch") if model.progress_bar else nullcontext() as show:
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
        raise outcome.error or diverged(model, problem)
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
        loss_scale=problem.loss_scale,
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
        warn(f"Training diverged.{kept} {remedy(model)}", depth=1)
    elif incremental:
        return
    elif outcome.stop == Stop.EPOCHS and model.learning_rate != "cosine":
        warn(
            f"Maximum iterations ({model.max_iter}) reached while the model was still improving; "
            "a higher max_iter may do better.",
            depth=1,
        )
    elif model.verbose and outcome.stop == Stop.NO_PROGRESS:
        print(f"No gain of tol={model.tol} in over {model.n_iter_no_change} epochs. Stopping.")
    elif model.verbose and outcome.stop == Stop.TIME:
        print(f"max_time={model.max_time} seconds is spent. Stopping.")
