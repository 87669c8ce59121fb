"""A fit by L-BFGS, from checked data to the fitted attributes."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from eigenmlp.engine.interface import LOSSES
from eigenmlp.engine.lbfgs import Objective, Solution, solve
from eigenmlp.engine.training import Settings
from eigenmlp.estimators.divergence import diverged
from eigenmlp.estimators.problem import CURVE_ATTRIBUTES, Problem
from eigenmlp.estimators.reporting import progress_bar, report_epoch, warn

if TYPE_CHECKING:
    from eigenmlp.estimators.base import BaseMLP


def fit_lbfgs(model: "BaseMLP", problem: Problem) -> BaseException | None:
    """Returns what interrupted the fit, if anything did."""
    if model.dropout or model.weight_decay or problem.validation or problem.rows:
        raise ValueError("dropout, weight_decay and X_val need the solver 'adam' or 'sgd'")
    if model.early_stopping or model.learning_rate != "constant":
        warn("solver='lbfgs' uses neither early_stopping nor learning_rate", UserWarning)
    for name in (*CURVE_ATTRIBUTES, "_optimizer"):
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
        return report_epoch(model) or time.monotonic() > deadline

    with progress_bar(model.max_iter, "step") if model.progress_bar else nullcontext() as show:
        solution, complaint, interruption = solve(
            Objective(problem.network, problem.samples, settings, model.n_jobs),
            max_iter=model.max_iter,
            max_fun=model.max_fun,
            tol=model.tol,
            on_iteration=on_iteration,
        )
    adopt(solution)
    if interruption is None and not math.isfinite(solution.loss):
        raise diverged(model, problem)
    if complaint is not None:
        warn(
            f"lbfgs failed to converge after {model.n_iter_} iterations ({complaint}). "
            "Raise max_iter or max_fun, or standardise the features."
        )
    return interruption
