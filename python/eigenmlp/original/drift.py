"""How far rounding alone can carry a run from NN's, measured by disturbing NN's own weights.

Training amplifies rounding, and by no fixed factor: a unit within rounding of zero takes either
slope, and a high alph makes the descent chaotic. So the drift is measured for the run at hand.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from eigenmlp.original.problem import STRETCH, Problem, Trace, advance

# Each weight is disturbed by about this share of itself before each stretch. That is several times
# what float32 rounds away in a stretch, so a disturbed run tends to stray sooner than a real one.
_DISTURBANCE = 1e-6
# Pairs are disturbed in opposite directions, so that one of the two crosses a kink that is near.
_PAIRS = 16
_SAFETY = 10
# A real run may meet the same instability a little sooner, by up to this share of its epochs.
_LEAD = 0.1
# Past these allowances, for the root of the loss and for a prediction, runs that differ only in
# rounding can end up anywhere. The labels are 0 and 1.
_HORIZON = 0.01
_PREDICTION_HORIZON = 0.1


@dataclass(frozen=True, eq=False)
class Drift:
    """The differences that rounding explains. Infinity means that it could explain any."""

    root_losses: NDArray[np.float64]  # (epochs,)
    predictions: float


def explain(
    problem: Problem, ours: Trace, root_excess: NDArray[np.float64], prediction_excess: float
) -> Drift:
    """Disturb NN's run, `ours`, until its drift covers these excesses or the pairs run out.

    A wrong program shows early, so a tenth of the run is tried first. If that is not explained,
    the later epochs are not looked at, and get no allowance.
    """
    epochs = len(ours.losses)
    early = epochs // 10
    if early >= STRETCH and root_excess[:early].any():
        # The epochs after `early` only serve as its lead.
        looked_at = min(epochs, int(early * (1 + _LEAD)) + 1)
        excess = np.where(np.arange(looked_at) < early, root_excess[:looked_at], 0)
        allowed = explain(problem, problem.trace(looked_at), excess, 0).root_losses
        if (excess > allowed).any():
            return Drift(np.pad(allowed, (0, epochs - looked_at)), 0)
    for drift in _growing_drift(problem, ours):
        if (root_excess <= drift.root_losses).all() and prediction_excess <= drift.predictions:
            break
    return drift


def _growing_drift(problem: Problem, ours: Trace) -> Iterator[Drift]:
    """The drift after each further pair of disturbed runs."""
    epochs = len(ours.losses)
    ahead = np.minimum((np.arange(epochs) * (1 + _LEAD)).astype(np.intp), epochs - 1)
    roots = np.sqrt(ours.losses)
    # While the loss is above 1, drift is measured in proportion to its root.
    scale = np.where(np.isfinite(roots), np.maximum(1, roots), 1)
    spread, prediction_spread = np.zeros(epochs), 0.0
    for pair, sign in product(range(_PAIRS), (1, -1)):
        gaps = np.full(epochs, np.inf)
        for span, theirs in _disturbed_run(problem, epochs, pair, sign):
            gaps[span] = np.abs(np.sqrt(theirs.losses) - roots[span]) / scale[span]
            if not _SAFETY * np.maximum(gaps[span], spread[span]).max() <= _HORIZON:
                break
        # Drift that has shown once may return, so the spread never falls. Nor does a NaN leave it.
        spread = np.maximum.accumulate(np.maximum(spread, gaps))
        prediction_gap = np.abs(theirs.predictions - ours.predictions).max()
        prediction_spread = np.max([prediction_spread, prediction_gap, spread[-1]])
        if sign == -1:
            allowed, predictions = _SAFETY * spread[ahead], _SAFETY * prediction_spread
            predictable = allowed[-1] <= _HORIZON and predictions <= _PREDICTION_HORIZON
            yield Drift(
                np.where(allowed <= _HORIZON, allowed * scale, np.inf),
                float(predictions) if predictable else np.inf,
            )


def _disturbed_run(
    problem: Problem, epochs: int, seed: int, sign: int
) -> Iterator[tuple[slice, Trace]]:
    random, net = np.random.default_rng(seed), problem.network()
    for before in range(0, epochs, STRETCH):
        for name in ("W1_T", "W2_T"):
            weights = net.get(name)
            noise = random.standard_normal(weights.shape, np.float32)
            net.set(name, weights + sign * _DISTURBANCE * noise * weights)
        length = min(STRETCH, epochs - before)
        yield slice(before, before + length), advance(net, length)
