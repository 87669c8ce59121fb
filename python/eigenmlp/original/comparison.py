"""How far one training run is from another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenmlp.original.printout import Run


@dataclass(frozen=True)
class Comparison:
    """A run of `subject` ("NN" or "engine") against the output named `source`.

    Epochs count from 1 and samples from 0. The `first_bad_` fields are None within tolerance.
    """

    source: str
    libc: str
    subject: str
    max_loss_difference: float  # relative
    max_prediction_difference: float  # absolute
    first_bad_epoch: int | None
    first_bad_sample: int | None
    source_accuracy: float
    accuracy: float

    @property
    def problems(self) -> list[str]:
        found = []
        if self.first_bad_epoch is not None:
            found.append(f"first epoch out of tolerance: {self.first_bad_epoch}")
        if self.first_bad_sample is not None:
            found.append(f"first sample whose line differs: {self.first_bad_sample}")
        # The original prints six digits.
        if not abs(self.accuracy - self.source_accuracy) <= 1e-6:
            found.append(f"accuracy is {self.accuracy:g}, not {self.source_accuracy:g}")
        return found

    @property
    def ok(self) -> bool:
        return not self.problems


def compare(
    theirs: Run, ours: Run, *, source: str, libc: str, subject: str, tolerance: float, alph: float
) -> Comparison:
    # Each test asks "is it close?", so that a NaN fails it.
    with np.errstate(all="ignore"):
        loss_gaps = np.abs(theirs.losses - ours.losses) / np.maximum(ours.losses, 1e-30)
        prediction_gaps = np.abs(theirs.predictions - ours.predictions)
    samples_agree = (
        (prediction_gaps <= tolerance * _prediction_scale(ours.predictions, alph))
        & (theirs.labels == ours.labels)
        & (theirs.verdicts == ours.verdicts)
    )
    bad_epoch = _first_false(loss_gaps <= tolerance)
    return Comparison(
        source=source,
        libc=libc,
        subject=subject,
        max_loss_difference=float(loss_gaps.max()),
        max_prediction_difference=float(prediction_gaps.max()),
        first_bad_epoch=None if bad_epoch is None else bad_epoch + 1,
        first_bad_sample=_first_false(samples_agree),
        source_accuracy=theirs.accuracy,
        accuracy=ours.accuracy,
    )


def _prediction_scale(predictions: NDArray[np.float64], alph: float) -> NDArray[np.float64]:
    """The multiple of the tolerance by which each prediction may differ.

    It is 1 for most. A fixed margin would hide a large relative change in a prediction near zero,
    so there it shrinks in proportion, down to float32's noise, which f scales by alph below zero.
    """
    size = np.abs(predictions)
    noise = 0.05 * np.where(predictions < 0, alph, 1)
    return np.asarray(np.clip(50 * size, noise, np.maximum(1, size)))


def _first_false(flags: NDArray[np.bool_]) -> int | None:
    return None if flags.all() else int(flags.argmin())
