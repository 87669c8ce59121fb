"""Whether another training run differs from NN's by more than rounding explains."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenmlp.original.drift import Drift, explain
from eigenmlp.original.problem import Problem, Trace
from eigenmlp.original.report import verdicts

# What float32 leaves uncertain in an output of size 1, and so in the root of a loss near zero.
_ROOT_LOSS_NOISE = 1e-6
# A difference is alone if it is this many times any other, among at least this many other values.
_LONE_RATIO = 50
_LONE_WITNESSES = 100


@dataclass(frozen=True)
class Comparison:
    """One check of `crossvalidate`: a program's output against NN, or the engine against NN.

    Attributes
    ----------
    subject : {"NN", "engine"}
        Which of the two checks it is.
    source, libc : str
        Where the output came from, and the C library whose random numbers it has.
    ok : bool
        Whether there are no problems.
    problems : list of str
        What differs by more than the tolerance or rounding explains, and the `contradictions`.
    contradictions : tuple of str
        Where the output disagrees with itself.
    hint : str or None
        The options that may have been forgotten.
    max_loss_difference, max_prediction_difference : float
        The largest differences: relative for the losses, and absolute for the predictions.
    first_bad_epoch, first_bad_sample : int or None
        The first that differs by too much, if any. Epochs count from 1 and samples from 0.
    epochs, exact_epochs, close_epochs : int
        How many losses there are, and how many, from the first, have the same six digits or are
        within the tolerance.
    judged_epochs : int
        How many could be judged: past them, rounding could explain anything.
    predictions_judged : bool
        Whether the predictions could be.
    diverged : bool
        Whether NN's loss overflowed.
    source_accuracy, accuracy : float
        The share of right predictions in the other run, and in NN's.

    Examples
    --------
    >>> import eigenmlp as em
    >>> first = em.crossvalidate().comparisons[0]
    >>> first.subject, first.libc, first.epochs, first.problems
    ('NN', 'msvc', 2000, [])
    """

    max_loss_difference: float  # relative
    max_prediction_difference: float  # absolute
    first_bad_epoch: int | None
    first_bad_sample: int | None
    epochs: int
    exact_epochs: int  # how many losses, from the first, have the same six digits
    close_epochs: int  # how many, from the first, are within the tolerance
    judged_epochs: int  # how many could be judged: past them, rounding could explain anything
    predictions_judged: bool
    diverged: bool  # whether NN's loss overflowed
    source_accuracy: float
    accuracy: float
    source: str = ""
    libc: str = ""
    subject: str = "NN"
    contradictions: tuple[str, ...] = ()  # where the output disagrees with itself
    hint: str | None = None  # the options that may have been forgotten

    @property
    def problems(self) -> list[str]:
        found = []
        if self.first_bad_epoch is not None:
            found.append(f"first epoch out of tolerance: {self.first_bad_epoch}")
        if self.first_bad_sample is not None:
            found.append(f"first sample whose line differs: {self.first_bad_sample}")
        return [*found, *self.contradictions]

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def complete(self) -> bool:
        """Whether every value could be judged."""
        return self.judged_epochs == self.epochs and self.predictions_judged


@np.errstate(all="ignore")
def compare(theirs: Trace, ours: Trace, problem: Problem, tolerance: float) -> Comparison:
    """Judge `theirs` by `ours`, which is NN's run of `problem`."""
    same_losses = _same_digits(theirs.losses, ours.losses)
    finite = np.isfinite(ours.losses)
    diverged = not finite[-1]
    # NN stops where it diverges, so it has no predictions to compare with.
    same_predictions = _same_digits(theirs.predictions, ours.predictions) | diverged
    loss_gaps = np.abs(theirs.losses - ours.losses)
    root_gaps = np.abs(np.sqrt(theirs.losses) - np.sqrt(ours.losses))
    prediction_gaps = np.abs(theirs.predictions - ours.predictions)
    # Halving a relative tolerance carries it from a loss to its root.
    root_margins = tolerance / 2 * np.sqrt(ours.losses) + _ROOT_LOSS_NOISE
    prediction_margins = tolerance * _prediction_scale(theirs, ours, problem.alph)
    root_excess = _excess(root_gaps, root_margins, same_losses)
    prediction_excess = _excess(prediction_gaps, prediction_margins, same_predictions)
    close_losses, close_predictions = root_excess == 0, prediction_excess == 0

    close = np.append(close_losses, close_predictions)
    if close.all() or _is_lone_difference(theirs, ours, close):
        drift = Drift(np.zeros(len(ours.losses)), 0.0)
    else:
        drift = explain(problem, ours, root_excess, prediction_excess.max())

    epochs, bad_epoch = len(ours.losses), first_false(root_excess <= drift.root_losses)
    relative_gaps = loss_gaps / np.maximum(ours.losses, 1e-30)
    return Comparison(
        max_loss_difference=_largest(relative_gaps, same_losses),
        max_prediction_difference=_largest(prediction_gaps, same_predictions),
        first_bad_epoch=None if bad_epoch is None else bad_epoch + 1,
        first_bad_sample=first_false(prediction_excess <= drift.predictions),
        epochs=epochs,
        exact_epochs=_leading(finite & same_losses),
        close_epochs=_leading(finite & close_losses),
        judged_epochs=_leading(finite & (close_losses | np.isfinite(drift.root_losses))),
        predictions_judged=not diverged
        and bool(close_predictions.all() or np.isfinite(drift.predictions)),
        diverged=diverged,
        source_accuracy=float(verdicts(theirs.predictions, problem.y_true[0]).mean()),
        accuracy=float(verdicts(ours.predictions, problem.y_true[0]).mean()),
    )


def first_false(flags: NDArray[np.bool_]) -> int | None:
    return None if flags.all() else int(flags.argmin())


def _leading(flags: NDArray[np.bool_]) -> int:
    return int(np.logical_and.accumulate(flags).sum())


def _excess(
    gaps: NDArray[np.float64], margins: NDArray[np.float64] | float, same: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """How far each gap passes its margin: infinitely far where only one run has diverged."""
    return np.where(same, 0, np.where(np.isfinite(gaps), np.maximum(gaps - margins, 0), np.inf))


def _largest(gaps: NDArray[np.float64], same: NDArray[np.bool_]) -> float:
    """The largest gap, leaving out values where both runs have diverged."""
    return float(gaps.max(initial=0, where=np.isfinite(gaps) | ~same))


def _same_digits(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(_printed(a) == _printed(b))


def _printed(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rounded to the original's six digits. NaN becomes infinity: both mean divergence."""
    shift = 10 ** (5 - np.floor(np.log10(np.maximum(np.abs(values), 1e-50))))
    return np.where(np.isfinite(values), np.rint(values * shift) / shift, np.inf)


def _is_lone_difference(theirs: Trace, ours: Trace, close: NDArray[np.bool_]) -> bool:
    """Whether one value alone is far off. Drift cannot do that: it moves the weights, so many."""
    if np.count_nonzero(~close) != 1:
        return False
    a, b = (np.append(run.losses, run.predictions) for run in (theirs, ours))
    # Losses are relative until they near zero, and predictions absolute up to 1.
    sizes = np.append(np.maximum(ours.losses, 1e-3), np.maximum(np.abs(ours.predictions), 1))
    gaps = _excess(np.abs(a - b) / sizes, 0, _same_digits(a, b))
    # A loss that has settled agrees again and again by chance, so a repeat is no witness.
    witnesses = len(np.unique(_printed(b[close])))
    return witnesses >= _LONE_WITNESSES and bool(gaps[~close] > _LONE_RATIO * gaps[close].max())


def _prediction_scale(theirs: Trace, ours: Trace, alph: float) -> NDArray[np.float64]:
    """The multiple of the tolerance by which each prediction may differ.

    It is 1 for most. A fixed margin would hide a large relative change in a prediction near zero,
    so there it shrinks in proportion, down to float32's noise, which f scales by alph below zero.
    """
    size = np.abs(ours.predictions)
    noise = 0.05 * np.where((ours.predictions <= 0) & (theirs.predictions <= 0), alph, 1)
    return np.asarray(np.clip(50 * size, noise, np.maximum(1, size)))
