"""Checks the tuned engine against NN."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from eigenmlp.original.comparison import Comparison, compare
from eigenmlp.original.problem import Problem, Trace


def check_engine(problem: Problem, epochs: int, tolerance: float) -> Comparison:
    """Follow NN's whole run in stretches, each from NN's weights, so that no drift builds up.

    A fault too small to show in one stretch adds up over the whole run, so that is judged too.
    """

    def judge(start: Problem, ours: Trace) -> Comparison:
        result = compare(_engine_trace(start, len(ours.losses)), ours, start, tolerance)
        # Here NN is the source, and the engine the subject.
        accuracy, source_accuracy = result.source_accuracy, result.accuracy
        return replace(result, subject="engine", accuracy=accuracy, source_accuracy=source_accuracy)

    parts = []
    for before, start, ours in problem.stretches(epochs):
        parts.append(part := judge(start, ours))
        if not part.ok:
            # If only the predictions differ, they do so after the stretch's last epoch.
            bad_epoch = before + (part.first_bad_epoch or part.epochs)
            return replace(_join(parts, epochs), first_bad_epoch=bad_epoch)
    unbroken = judge(problem, problem.trace(epochs))
    return _join(parts, epochs) if unbroken.ok else unbroken


def _join(parts: list[Comparison], epochs: int) -> Comparison:
    """Consecutive stretches as one comparison, with the last one's predictions."""

    def leading(counts: list[int]) -> int:
        short = (i for i, part in enumerate(parts) if counts[i] < part.epochs)
        return sum(counts[: next(short, len(parts)) + 1])

    return replace(
        parts[-1],
        max_loss_difference=float(np.max([part.max_loss_difference for part in parts])),
        max_prediction_difference=float(np.max([part.max_prediction_difference for part in parts])),
        epochs=epochs,
        exact_epochs=leading([part.exact_epochs for part in parts]),
        close_epochs=leading([part.close_epochs for part in parts]),
        judged_epochs=sum(part.judged_epochs for part in parts),
    )


def _engine_trace(problem: Problem, epochs: int) -> Trace:
    if (trace := _descend(problem, epochs)) is not None:
        return trace
    # The engine returns nothing when it diverges, so find the longest run that it finishes.
    finished = bisect_left(range(1, epochs), True, key=lambda n: _descend(problem, n) is None)
    losses = np.full(epochs, np.nan)
    if finished and (trace := _descend(problem, finished)) is not None:
        losses[:finished] = trace.losses
    return Trace(losses, np.full(problem.y_true.size, np.nan))


@np.errstate(all="ignore")
def _descend(problem: Problem, epochs: int) -> Trace | None:
    from eigenmlp.engine import descend
    from eigenmlp.engine.divergence import DivergedError

    # The engine takes samples as rows, and updates its own copy of the starting weights.
    X, y, coefs = problem.input.T, problem.y_true.T, [problem.W1_T.T.copy(), problem.W2_T.T.copy()]
    try:
        return Trace.of(*descend(X, y, coefs, rate=problem.alph, slope=problem.alph, epochs=epochs))
    except DivergedError:
        return None
