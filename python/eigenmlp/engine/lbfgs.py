"""A fit by SciPy's L-BFGS-B, over the engine's gradient."""

import math
import time
from functools import cache
from typing import Any

from scipy.optimize import OptimizeResult, minimize
from threadpoolctl import ThreadpoolController

from eigenmlp.engine.call import Data, Hooks, Outcome
from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.divergence import diverged
from eigenmlp.engine.features import refused_in_training
from eigenmlp.engine.interface import Array, Samples, Settings, Stop
from eigenmlp.engine.network import Network, flatten, unflatten
from eigenmlp.engine.state import History, TrainState
from eigenmlp.engine.threads import count_threads, single_blas_thread


class _Objective:
    """The loss on all samples and its gradient, as a function of one flat float64 array."""

    def __init__(self, network: Network, samples: Samples, settings: Settings) -> None:
        self._flat = flatten(network)
        self._network = unflatten(self._flat, network)
        self._samples, self._settings = samples, settings
        # Some losses are reported as a mean over the outputs. The gradient is that of their sum.
        self._outputs = 1 if settings.loss in ("log_loss", "poisson") else network.widths[-1]
        self.reported_loss = math.nan  # of the last call

    def __call__(self, flat: Array) -> tuple[float, Array]:
        self._flat[:] = flat
        try:
            data, penalty, gradient = compiled().gradient(
                self._network, self._samples, self._settings, count_threads
            )
        except FloatingPointError as refusal:
            raise refused_in_training(refusal, self._samples, None, flat.dtype) from None
        self.reported_loss = data + penalty
        return data * self._outputs + penalty, gradient


def fit_lbfgs(state: TrainState, data: Data, settings: Settings, hooks: Hooks) -> Outcome:
    objective = _Objective(state.network, data.samples, settings)
    deadline = time.monotonic() + settings.seconds
    flat, loss, iterations = flatten(state.network), math.nan, 0
    stop: Stop | None = None

    def reached() -> TrainState:
        history = History(iterations, state.history.rows_seen, loss)
        network = unflatten(flat, state.network)
        return state._replace(network=network, history=history, optimizer=None)

    def accept(intermediate_result: OptimizeResult) -> None:
        nonlocal flat, loss, iterations, stop
        flat, loss = intermediate_result.x.copy(), objective.reported_loss
        iterations += 1
        if hooks.on_progress and hooks.on_progress(iterations):
            stop = "interrupted"
        elif hooks.on_epoch:
            now = reached()
            flat = flat.copy()  # the hook's weights are its own
            stop = "asked" if hooks.on_epoch(now) else None
        if stop is None and time.monotonic() > deadline:
            stop = "time"
        if stop:
            raise StopIteration

    limits = {"maxiter": settings.epochs, "maxfun": settings.evaluations}
    try:
        # SciPy's step is too small to gain from threads, and idle ones spin on the engine's cores.
        with single_blas_thread(_blas()):
            result = minimize(
                objective,
                flat,
                method="L-BFGS-B",
                jac=True,
                callback=accept,
                options=limits | {"gtol": settings.tolerance},
            )
    except BaseException as error:
        if iterations == 0 and isinstance(error, Exception):
            raise
        return Outcome(reached(), "interrupted", error)
    if iterations == 0:
        objective(flat)
        loss = objective.reported_loss
    if not math.isfinite(loss):
        raise diverged(state.network, data.samples, settings)
    complaint = "" if result.success or stop else str(result.message)
    return Outcome(reached(), stop or "no_progress", None, complaint)


@cache
def _blas() -> Any:
    """NumPy's and SciPy's, both loaded by now."""
    return ThreadpoolController().select(user_api="blas")
