"""Checks what a program printed: against NN, and against itself."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eigenmlp.original.comparison import Comparison, compare, first_false
from eigenmlp.original.printout import Run
from eigenmlp.original.problem import Problem
from eigenmlp.original.report import verdicts


def with_doubtful_labels_of(run: Run, problem: Problem) -> Problem:
    """Where a sample sums to zero within rounding, the order of the sum decides its label."""
    X = problem.input
    doubt = 2 * np.finfo(np.float32).eps * np.abs(X).sum(axis=0)
    doubtful = (np.abs(X.sum(axis=0, dtype=np.float64)) <= doubt) & np.isin(run.labels, (0, 1))
    return replace(problem, y_true=np.where(doubtful, run.labels, problem.y_true).astype(X.dtype))


def check_printout(run: Run, problem: Problem, tolerance: float) -> Comparison:
    result = compare(run, problem.trace(len(run.losses)), problem, tolerance)
    # A verdict follows from the program's own prediction. One printed as 0.5 may be on either side.
    lines_hold = (run.labels == problem.y_true[0]) & (
        (run.verdicts == verdicts(run.predictions, run.labels)) | (run.predictions == 0.5)
    )
    if result.first_bad_sample is not None:
        lines_hold[result.first_bad_sample] = False
    result = replace(result, first_bad_sample=first_false(lines_hold), source_accuracy=run.accuracy)
    return replace(result, contradictions=tuple(_contradictions(run))) if result.ok else result


def _contradictions(run: Run) -> Iterator[str]:
    """What no rounding explains, however far the run has drifted. Numbers have six digits."""
    if not abs(run.verdicts.mean() - run.accuracy) <= 1e-6:
        yield f"by its verdicts, the accuracy is {run.verdicts.mean():g}, not {run.accuracy:g}"
    after_nan = np.logical_or.accumulate(np.isnan(run.losses))
    impossible = first_false(~((run.losses < 0) | after_nan & np.isfinite(run.losses)))
    if impossible is not None:
        yield f"the loss of epoch {impossible + 1} is negative, or follows a NaN"
    elif np.isfinite(run.losses[-1]):
        with np.errstate(all="ignore"):
            loss = np.square(run.predictions - run.labels).mean()
        if not np.isclose(np.sqrt(loss), np.sqrt(run.losses[-1]), rtol=1e-3, atol=1e-5):
            yield f"by its predictions, the last loss is {loss:g}, not {run.losses[-1]:g}"
