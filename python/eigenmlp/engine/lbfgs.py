"""SciPy's L-BFGS-B over the engine's gradient."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from threadpoolctl import ThreadpoolController

from eigenmlp.engine.interface import LOSSES, Array
from eigenmlp.engine.model import Network, flatten, split_flat
from eigenmlp.engine.training import Optimizer, Samples, Settings, train


class Objective:
    """The loss on all samples and its gradient, as a function of one flat float64 array."""

    def __init__(
        self, network: Network, samples: Samples, settings: Settings, n_jobs: int | None = None
    ) -> None:
        self.start = flatten(network)
        self.widths = [network.coefs[0].shape[0], *(coef.shape[1] for coef in network.coefs)]
        self._flat = self.start.copy()
        coefs, intercepts = split_flat(self._flat, self.widths)
        self._network = network._replace(coefs=coefs, intercepts=intercepts)
        self._gradient = Optimizer.start("gradient", network)
        self._samples, self._settings, self._n_jobs = samples, settings, n_jobs
        # Some losses are reported as a mean over the outputs. The gradient is that of their sum.
        summed = settings.loss in (LOSSES["log_loss"], LOSSES["poisson"])
        self._outputs = 1 if summed else self.widths[-1]
        self.reported_loss = np.nan  # of the last call

    def __call__(self, flat: Array) -> tuple[float, Array]:
        self._flat[:] = flat
        outcome = train(
            self._network, self._samples, self._settings, self._gradient, n_jobs=self._n_jobs
        )
        if outcome.error is not None:
            raise outcome.error
        data, penalty, _, _ = outcome.epochs[0].tolist()
        self.reported_loss = data + penalty
        return data * self._outputs + penalty, self._gradient.moments[0].copy()


class _SingleBlasThread:
    """While any fit is inside, BLAS runs on one thread.

    SciPy's step is too small to gain from more, and idle BLAS threads spin on the engine's cores.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._blas: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._blas = self._blas or ThreadpoolController().select(user_api="blas")
                self._limit = self._blas.limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


_single_blas_thread = _SingleBlasThread()


class Solution(NamedTuple):
    coefs: list[Array]
    intercepts: list[Array]
    loss: float
    iterations: int


def solve(
    objective: Objective,
    *,
    max_iter: int,
    max_fun: int,
    tol: float,
    on_iteration: Callable[[Callable[[], Solution]], bool],
) -> tuple[Solution, str | None, BaseException | None]:
    """Minimise until `on_iteration`, which may ask for the solution so far, returns true.

    Returns the solution, SciPy's reason if it gave up, and any exception that stopped it.
    """
    flat, loss, iterations = objective.start, np.nan, 0

    def solution() -> Solution:
        coefs, intercepts = split_flat(flat, objective.widths)
        return Solution([c.copy() for c in coefs], [i.copy() for i in intercepts], loss, iterations)

    def accept(intermediate_result: OptimizeResult) -> None:
        nonlocal flat, loss, iterations
        flat, loss = intermediate_result.x.copy(), objective.reported_loss
        iterations += 1
        if on_iteration(solution):
            raise StopIteration

    try:
        options = {"maxiter": max_iter, "maxfun": max_fun, "gtol": tol}
        with _single_blas_thread:
            result = minimize(
                objective, flat, method="L-BFGS-B", jac=True, callback=accept, options=options
            )
    except BaseException as error:
        if iterations == 0 and isinstance(error, Exception):
            raise
        return solution(), None, error
    if iterations == 0:
        objective(flat)
        loss = objective.reported_loss
    stopped_by_us = result.status == 99
    return solution(), None if result.success or stopped_by_us else str(result.message), None
