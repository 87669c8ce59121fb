"""A fit by Adam or SGD: one call of the compiled training loop."""

import math
import zlib

import numpy as np

from eigenmlp.engine import divergence
from eigenmlp.engine.call import Data, Hooks, Outcome
from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.features import refused_in_training
from eigenmlp.engine.interface import Array, EngineHooks, Reached, Samples, Settings, Start
from eigenmlp.engine.network import Network, count_parameters, flatten, in_dtype
from eigenmlp.engine.rows import RowHistory
from eigenmlp.engine.state import Curve, History, Optimizer, TrainState
from eigenmlp.engine.threads import count_threads
from eigenmlp.engine.used_columns import UsedColumns


def fit_stochastic(state: TrainState, data: Data, settings: Settings, hooks: Hooks) -> Outcome:
    network = state.network
    samples, validation, stream, row_history = _choose_rows(state, data, settings)
    history = _opened(state.history, validation is not None, settings)
    by_class = samples.class_weights
    if settings.incremental and by_class is not None and not by_class[samples.y].any():
        return Outcome(state._replace(history=history), "epochs")  # a batch that weighs nothing
    start = _start(state, stream, data, settings)

    columns = UsedColumns(network, samples, validation, start, settings.sparse_updates)

    def advance(reached: Reached, new_epochs: Array, epochs_begun: int) -> TrainState:
        nonlocal history
        reached = columns.widened(reached)
        history = _extended(history, reached, new_epochs, validation is not None, settings)
        trained = Network(reached["coefs"], reached["intercepts"], *network[2:])
        latest = reached["latest"]
        optimizer = Optimizer(
            settings.solver,
            reached["moments"],
            reached["steps"],
            reached["stale_epochs"],
            reached["rate_factor"],
            start.loss_scale,
            latest,
            0 if latest is None else _checksum(trained),
        )
        rows = state.row_history
        if row_history is not None:
            rows = row_history._replace(epochs=row_history.epochs + epochs_begun)
        return TrainState(trained, history, optimizer, reached["stream"], state.seed, rows)

    def on_epoch(reached: Reached) -> object:
        assert hooks.on_epoch is not None
        now = advance(reached, reached["epochs"], history.iterations + 1)
        if hooks.reads_weights and (rows := now.row_history) and rows.rows is not None:
            # The next epoch shuffles them in place.
            now = now._replace(row_history=rows._replace(rows=rows.rows.copy()))
        return hooks.on_epoch(now)

    engine_hooks = EngineHooks(hooks.on_progress, hooks.on_epoch and on_epoch, hooks.reads_weights)
    try:
        trained = compiled().train(
            columns.network,
            columns.samples,
            columns.validation,
            settings,
            columns.start,
            engine_hooks,
            count_threads,
        )
    except FloatingPointError as refusal:
        raise refused_in_training(refusal, samples, validation, network.dtype) from None
    if not trained["kept"]:
        raise trained["error"] or divergence.diverged(network, samples, settings)
    state = advance(trained, trained["epochs"][history.iterations :], trained["epochs_begun"])
    runs_away = divergence.runs_away(trained, network, samples, settings)
    return Outcome(state, trained["stop"], trained["error"], "", runs_away)


def _choose_rows(
    state: TrainState, data: Data, settings: Settings
) -> tuple[Samples, Samples | None, Array, RowHistory | None]:
    """The training and the validation rows, the stream after any draws, and their history."""
    samples, validation, n_held, _ = data
    stream, n_rows = state.stream, samples.X.shape[0]
    assert stream is not None
    if samples.rows is not None:
        return samples._replace(rows=np.array(samples.rows, np.uint32)), validation, stream, None
    if settings.incremental:
        return Samples(*samples[:-1], np.arange(n_rows, dtype=np.uint32)), validation, stream, None

    labels = samples.y if samples.y.dtype == np.int32 else None
    history = state.row_history
    if history is not None and (history.n_rows, history.n_validation) == (n_rows, n_held):
        rows = history.recall(labels, settings.shuffle, bool(settings.dropout > 0))
    else:
        history, stream = RowHistory(stream, n_rows, n_held), stream.copy()
        rows = history.draw(labels, stream)
    if n_held:
        validation = samples._replace(rows=rows[:n_held])
    history = history._replace(rows=rows if settings.keeps_rows else None)
    return samples._replace(rows=rows[n_held:]), validation, stream, history


def _start(state: TrainState, stream: Array, data: Data, settings: Settings) -> Start:
    network, history, old = state.network, state.history, state.optimizer
    widths, dtype = network.widths, network.dtype
    size = count_parameters(widths)
    if old is None or old.solver != settings.solver or old.moments[0].size != size:
        old = Optimizer(settings.solver, [])
    latest = None
    # Training goes on where it left off, unless the user has changed the weights since.
    keeps_best = settings.monitor != "training_loss"
    if keeps_best and old.latest is not None and old.checksum == _checksum(network):
        (latest,) = in_dtype([old.latest], dtype)
    stale_epochs, best, rate_factor, on_curve = 0, math.inf, 1.0, 0.0
    loss_scale = divergence.useless_loss(network, data.largest_target, settings)
    if settings.incremental:  # a warm fit's patience and schedule start afresh
        stale_epochs, rate_factor = old.stale_epochs, old.rate_factor
        best = math.inf if history.best_loss is None else history.best_loss
        on_curve = history.losses.length % settings.cosine_epochs if history.losses else 0
        loss_scale = max(loss_scale, old.loss_scale)
    return Start(
        stream=stream,
        moments=in_dtype(old.moments, dtype),
        latest=latest,
        steps=old.steps,
        rows_seen=history.rows_seen,
        stale_epochs=stale_epochs,
        best=best,
        rate_factor=rate_factor,
        cosine_start=on_curve,
        calm_squares=divergence.calm_squares(*widths),
        loss_scale=loss_scale,
        limit=divergence.FATAL_EXCESS,
    )


def _checksum(network: Network) -> int:
    return zlib.crc32(flatten(network).data)


def _opened(history: History, validated: bool, settings: Settings) -> History:
    """The history at the start of a call. Only a stream of calls shares its curve."""

    def own(curve: Curve | None) -> Curve:
        return Curve.of(curve.tolist() if curve else [])

    _, rows_seen, loss, losses, best_loss, scores, validation_losses, best_score = history
    if losses is None or not settings.incremental:
        losses = own(losses)
    if validated:
        scores, validation_losses = own(scores), own(validation_losses)
    return History(0, rows_seen, loss, losses, best_loss, scores, validation_losses, best_score)


def _extended(
    history: History, reached: Reached, new_epochs: Array, validated: bool, settings: Settings
) -> History:
    iterations, _, loss, losses, _, scores, validation_losses, best_score = history
    epochs, best, monitor = new_epochs.tolist(), reached["best"], settings.monitor
    assert losses is not None
    losses = losses.extended([data + penalty for data, penalty, _, _ in epochs])
    if validated:
        assert scores is not None
        assert validation_losses is not None
        scores = scores.extended([score for *_, score in epochs])
        validation_losses = validation_losses.extended([epoch[2] for epoch in epochs])
        for number, (_, _, validation_loss, score) in enumerate(epochs, iterations):
            if monitor == "validation_loss":
                best_score = score if validation_loss == best else best_score
            elif number == 0 or score > (best_score or 0.0):
                best_score = score
        if monitor == "validation_score":
            best_score = -best
    return History(
        iterations + len(epochs),
        reached["rows_seen"],
        losses.values[-1] if epochs else loss,
        losses,
        best if monitor == "training_loss" else None,
        scores,
        validation_losses,
        best_score,
    )
