"""Checks NN and the tuned engine against the output of the original program."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from eigenmlp.original.arguments import Floats, as_nonnegative
from eigenmlp.original.comparison import Comparison, compare
from eigenmlp.original.data import LIBCS
from eigenmlp.original.experiment import Experiment
from eigenmlp.original.printout import Run, byte_limit, parse_run
from eigenmlp.original.program import STANDALONE, capture
from eigenmlp.original.report import accuracy_report

RECORDED = Path(__file__).with_name("recorded")
TOLERANCE = 1e-4
TIMEOUT = 10.0


@dataclass(frozen=True)
class CrossValidation:
    """The comparisons of `crossvalidate`. It is true if all pass, and prints as a table."""

    comparisons: tuple[Comparison, ...]
    tolerance: float

    @property
    def ok(self) -> bool:
        return all(comparison.ok for comparison in self.comparisons)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [
            f"{'Largest difference in':<22}{'loss (relative)':>16}{'prediction':>12}  accuracy"
        ]
        for (source, libc), group in groupby(self.comparisons, lambda c: (c.source, c.libc)):
            lines.append(f"{source} ({libc} random numbers)")
            for c in group:
                lines.append(
                    f"  against {c.subject:<12}{c.max_loss_difference:>16.1e}"
                    f"{c.max_prediction_difference:>12.1e}{c.accuracy:>10g}  "
                    + ("ok" if c.ok else "MISMATCH")
                )
                lines += [f"    {problem}" for problem in c.problems]
        verdict = "PASS: everything agrees" if self.ok else "FAIL: the runs do not agree"
        return "\n".join([*lines, f"{verdict} at a tolerance of {self.tolerance:g}"])


def crossvalidate(
    binary: str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    tolerance: float = TOLERANCE,
    timeout: float = TIMEOUT,
    **settings: float,
) -> CrossValidation:
    """Compare every loss, prediction and the accuracy of the original with NN and the engine.

    Parameters
    ----------
    binary, output : path
        A build of the original program to run, or a file of what one printed. With neither, the
        recorded runs and the stand-alone program are used.
    tolerance : float
        Relative for losses, absolute for predictions (and tighter for those near zero).
    timeout : float
        The seconds that a binary may take.
    **settings
        For a build whose constants were changed: n_samples, n_features, hidden, epochs, alph, seed.

    A mismatch gives a false result. Output that cannot be had or read raises a ValueError.
    """
    if binary is not None and output is not None:
        raise ValueError("give either a binary or its output, not both")
    tolerance, timeout = as_nonnegative("tolerance", tolerance), as_nonnegative("timeout", timeout)
    experiment = Experiment(**settings)  # type: ignore[arg-type]
    if binary is None and output is None and experiment != Experiment():
        raise ValueError(
            "the recorded runs have the post's settings; other settings need a binary or its output"
        )

    our_runs = cache(lambda libc: _run_both(experiment, libc))
    comparisons = []
    for source, printed in _outputs(binary, output, experiment, timeout):
        theirs = parse_run(printed, source)
        _require_sizes(theirs, experiment, source)
        libc = _identify_libc(theirs, experiment, source)
        comparisons += [
            compare(
                theirs,
                ours,
                source=source,
                libc=libc,
                subject=subject,
                tolerance=tolerance,
                alph=experiment.alph,
            )
            for subject, ours in our_runs(libc).items()
        ]
    return CrossValidation(tuple(comparisons), tolerance)


def _outputs(
    binary: str | os.PathLike[str] | None,
    output: str | os.PathLike[str] | None,
    experiment: Experiment,
    timeout: float,
) -> Iterator[tuple[str, bytes]]:
    limit = byte_limit(experiment.epochs, experiment.n_samples)
    if binary is not None:
        yield f"what {binary} printed", capture(binary, [], timeout, limit)
    elif output is not None:
        with open(os.fspath(output), "rb") as file:
            printed = file.read(limit + 1)
        if len(printed) > limit:
            raise ValueError(f"{output} has more than {limit:,} bytes, far more than a run prints")
        yield str(output), printed
    else:
        for libc in LIBCS:
            yield "the recorded run", (RECORDED / f"{libc}.txt").read_bytes()
            yield "the stand-alone program", capture(STANDALONE, ["--libc", libc], timeout, limit)


def _require_sizes(run: Run, experiment: Experiment, source: str) -> None:
    for what, found, expected in (
        ("epochs", len(run.losses), experiment.epochs),
        ("samples", len(run.labels), experiment.n_samples),
    ):
        if found != expected:
            raise ValueError(
                f"{source} has {found} {what}, expected {expected}. "
                f"If the program was changed, give its number of {what}"
            )


def _identify_libc(run: Run, experiment: Experiment, source: str) -> str:
    """The C library whose stream gives these labels; the first loss decides a tie."""

    def distance(libc: str) -> tuple[float, float]:
        nn, _ = experiment.start(libc)
        return float(np.mean(nn.y_true != run.labels)), abs(nn.BackWard() - run.losses[0])

    (share_of_wrong_labels, _), libc = min((distance(libc), libc) for libc in LIBCS)
    # Another stream gets about half of the labels wrong. A few wrong are damage, and a mismatch.
    if share_of_wrong_labels > 0.2:
        raise ValueError(
            f"the labels in {source} come from neither msvc's nor glibc's rand() with seed "
            f"{experiment.seed} and {experiment.n_features} features. Other C libraries, such as "
            "macOS's and musl, draw other numbers"
        )
    return libc


def _run_both(experiment: Experiment, libc: str) -> dict[str, Run]:
    from eigenmlp.engine import descend

    nn, _ = experiment.start(libc)
    # The engine takes samples as rows, and updates its own copy of the starting weights.
    X, y, coefs = nn.input.T, nn.y_true.T, [nn.W1_T.T.copy(), nn.W2_T.T.copy()]
    by_nn = _as_run(nn.train(experiment.epochs), nn.ForWard(), y)
    losses, outputs = descend(X, y, coefs, rate=nn.alph, slope=nn.alph, epochs=experiment.epochs)
    return {"NN": by_nn, "engine": _as_run(losses, outputs, y)}


def _as_run(losses: Floats, outputs: Floats, labels: Floats) -> Run:
    report = accuracy_report(labels, outputs)
    return Run(
        losses=np.asarray(losses, np.float64),
        predictions=report.y_pred.astype(np.float64),
        labels=report.y_true.astype(np.float64),
        verdicts=report.correct,
        accuracy=report.accuracy,
    )
