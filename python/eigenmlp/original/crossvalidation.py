"""Checks NN and the tuned engine against the output of the original program."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from eigenmlp._core import HAS_ENGINE
from eigenmlp.original.arguments import as_nonnegative
from eigenmlp.original.comparison import Comparison
from eigenmlp.original.data import LIBCS
from eigenmlp.original.engine_check import check_engine
from eigenmlp.original.experiment import Experiment
from eigenmlp.original.hints import forgotten_options
from eigenmlp.original.printout import Run, byte_limit, parse_run
from eigenmlp.original.printout_check import check_printout, with_doubtful_labels_of
from eigenmlp.original.program import STANDALONE, STANDALONE_NAME, capture
from eigenmlp.original.summary import summarize

RECORDED = Path(__file__).with_name("recorded")
TOLERANCE = 1e-4
TIMEOUT = 10.0


@dataclass(frozen=True)
class CrossValidation:
    """What `crossvalidate` returns. It is true if all comparisons pass, and prints as a table.

    Attributes
    ----------
    comparisons : tuple of Comparison
        For each output, that output against NN; and then the engine against NN, if it is built.
    tolerance : float
        As given to `crossvalidate`.
    ok : bool
        Whether all comparisons pass.

    Examples
    --------
    >>> import eigenmlp as em
    >>> result = em.crossvalidate()
    >>> bool(result), sorted({check.libc for check in result.comparisons})
    (True, ['glibc', 'msvc'])
    """

    comparisons: tuple[Comparison, ...]
    tolerance: float

    @property
    def ok(self) -> bool:
        return all(comparison.ok for comparison in self.comparisons)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return summarize(self.comparisons, self.tolerance)


def crossvalidate(
    binary: str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    tolerance: float = TOLERANCE,
    timeout: float = TIMEOUT,
    **settings: float,
) -> CrossValidation:
    """Compare what the blog post's program prints with NN, and NN with the engine.

    It has nothing to do with the k-fold cross-validation of a model.

    Parameters
    ----------
    binary, output : str or path, optional
        A build of the original program to run, or a file of what one printed. With neither, the
        recorded runs are used, and the stand-alone program as a check of the installation.
    tolerance : float, default=0.0001
        Relative for losses, absolute for predictions (and tighter for those near zero). A larger
        difference passes only as far as rounding, amplified by this very run, explains it.
    timeout : float, default=10.0
        The seconds that a binary may take.
    **settings
        For a build whose constants were changed: n_samples, n_features, hidden, epochs, alph, seed.

    Returns
    -------
    CrossValidation
        It is false for a mismatch. Output that cannot be had or read raises an error instead.

    Examples
    --------
    >>> import eigenmlp as em
    >>> em.crossvalidate().ok
    True
    """
    if binary is not None and output is not None:
        raise ValueError("give either a binary or its output, not both")
    tolerance, timeout = as_nonnegative("tolerance", tolerance), as_nonnegative("timeout", timeout)
    experiment = Experiment(**settings)  # type: ignore[arg-type]
    if binary is None and output is None and experiment != Experiment():
        raise ValueError(
            "the recorded runs have the post's settings; other settings need a binary or its output"
        )

    engine = cache(
        lambda libc: check_engine(experiment.problem(libc), experiment.epochs, tolerance)
    )
    comparisons = []
    for source, printed in _outputs(binary, output, experiment, timeout):
        by_nn = check_output(printed, source, experiment, tolerance)
        comparisons.append(by_nn)
        if HAS_ENGINE:
            comparisons.append(replace(engine(by_nn.libc), source=source, libc=by_nn.libc))
    return CrossValidation(tuple(comparisons), tolerance)


def check_output(
    printed: bytes, source: str, experiment: Experiment, tolerance: float = TOLERANCE
) -> Comparison:
    """What a program printed, against NN."""
    theirs = parse_run(printed, source)
    _require_sizes(theirs, experiment, source)
    libc = _identify_libc(theirs, experiment, source)
    problem = with_doubtful_labels_of(theirs, experiment.problem(libc))
    result = check_printout(theirs, problem, tolerance)
    hint = forgotten_options(theirs, experiment, libc) if result.first_bad_epoch == 1 else None
    return replace(result, source=source, libc=libc, hint=hint)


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
            yield STANDALONE_NAME, capture(STANDALONE, ["--libc", libc], timeout, limit)


def _require_sizes(run: Run, experiment: Experiment, source: str) -> None:
    for what, found, expected in (
        ("epochs", len(run.losses), experiment.epochs),
        ("samples", len(run.labels), experiment.n_samples),
    ):
        if found != expected:
            raise ValueError(
                f"{source} has {found} {what}, expected {expected}. "
                f"If the program was changed, give --{what} {found}"
            )


def _identify_libc(run: Run, experiment: Experiment, source: str) -> str:
    """The C library whose stream gives these labels; the first loss decides a tie."""

    def distance(libc: str) -> tuple[float, float]:
        problem = with_doubtful_labels_of(run, experiment.problem(libc))
        first_gap = abs(float(problem.trace(1).losses[0]) - float(run.losses[0]))
        return float(np.mean(problem.y_true != run.labels)), first_gap

    (share_of_wrong_labels, _), libc = min((distance(libc), libc) for libc in LIBCS)
    # Another stream gets about half of the labels wrong. A few wrong are damage, and a mismatch.
    if share_of_wrong_labels > 0.2:
        raise ValueError(
            f"the labels in {source} come from neither msvc's nor glibc's rand() with seed "
            f"{experiment.seed} and {experiment.n_features} features. If the program was changed, "
            "give --seed or --features. Other C libraries, such as macOS's and musl, draw other "
            "numbers"
        )
    return libc
