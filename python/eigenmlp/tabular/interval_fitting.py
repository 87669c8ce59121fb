"""Learning a regression's intervals from its members' errors on the rows that they held out."""

from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from eigenmlp.engine.interface import Samples
from eigenmlp.tables.cells import Floats, Mask
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.encoding import Encoder, Encoding, Inputs
from eigenmlp.tabular.ensemble import job_of
from eigenmlp.tabular.first_layer import start_network
from eigenmlp.tabular.intervals import Intervals, as_spreads
from eigenmlp.tabular.kinds import DOUBT
from eigenmlp.tabular.members import Member
from eigenmlp.tabular.number_fitting import fit_number
from eigenmlp.tabular.slots import Slots, measure_slots
from eigenmlp.tabular.splits import Indices, split_rows
from eigenmlp.tabular.tasks import Tasks

_MAX_ROWS = 16_000
_MIN_SPREAD_ROWS = 100  # With fewer, all rows have one spread.
_USUAL_ROWS, _MAX_STRETCH = 8000, 4.0  # The kind's epochs are for so many rows, and grow for fewer.
_TAUGHT_QUANTILE = 0.995  # Larger errors would upset the networks, and are clipped.
_BLENDS, _MATCHED_QUANTILE = np.linspace(0, 1, 31), 0.95
_LEAST_LEFT = 0.25  # Of one member's squared error, in the ensemble's.
_LEAST_RELEVANCE = 0.2  # A column that leaves the prediction alone may still tell its spread.


class HeldOut(NamedTuple):
    samples: Samples
    slots: Slots
    relevance: Floats
    answers: Floats  # These three have an entry for each sample.
    groups: Indices
    # A sample that is repeated without its id teaches strangers' spread, but sets no quantile.
    judges: Mask
    held: list[Indices]  # The samples that each of the first members did not train on.


def fit_intervals(
    members: list[Member], target: Amounts, given: HeldOut, tasks: Tasks, rng: np.random.Generator
) -> Intervals:
    assert given.samples.weights is not None
    rows = rng.permutation(np.unique(np.concatenate(given.held)))[:_MAX_ROWS]
    inputs, weights = given.samples.X[rows], given.samples.weights[rows].astype(np.float64)
    holds = np.array([np.isin(rows, held) for held in given.held])  # (members, rows)
    truth = given.answers[rows].reshape(len(rows), -1)
    each = np.array(tasks.map(lambda member: target.decode(member.outputs(inputs, 1)), members))
    shares = np.array([member.weight for member in members])
    each = each.reshape(len(members), *truth.shape).transpose(2, 0, 1)
    by_target = zip(each, truth.T, strict=True)
    predicted = np.stack([_as_if_new(own, shares, holds, y) for own, y in by_target], axis=1)
    errors = truth - predicted

    encoder, own_slots = _fit_encoder(predicted, weights)
    doubters, spreads = list[Member](), np.ones_like(errors)
    if len(rows) >= _MIN_SPREAD_ROWS and errors.any(axis=0).all():
        joined = np.hstack([inputs, encoder.transform(list(predicted.T))])
        samples = Samples(joined, _sizes(errors, weights), (weights / weights.mean()).astype("f4"))
        doubters, spreads = _fit_spreads(samples, given, own_slots, given.groups[rows], tasks, rng)
    errors /= spreads

    predicted, errors, weights = (a[given.judges[rows]] for a in (predicted, errors, weights))
    order = predicted.T.argsort(axis=1, kind="stable")
    predicted, errors = (np.take_along_axis(array.T, order, 1) for array in (predicted, errors))
    return Intervals(encoder, doubters, predicted, errors, weights.astype(np.float32)[order])


def _as_if_new(each: Floats, shares: Floats, holds: Mask, truth: Floats) -> Floats:
    """Predictions that err as much as the whole ensemble's would on new rows.

    `each` is (members, rows). Those that held a row out are few, so they err more than that, and
    the ensemble has learned the row, so it errs less. The answer lies between the two.

    A mean of n members has the squared error shared + own / n. The rows that several members held
    out show both parts, and so the size of error to aim for.
    """
    counts, errors = holds.sum(axis=0), truth - each[: len(holds)]
    held = (each[: len(holds)] * holds).sum(axis=0) / counts
    several = counts > 1
    if not errors[holds & several].any():
        return np.asarray(held)
    gain = np.abs(truth - held)[several].mean() / np.abs(errors[holds & several]).mean()
    own = (1 - gain**2) / (1 - np.mean(1 / counts[several]))  # Of one member's squared error.
    left = np.clip(1 - own * (1 - np.square(shares).sum()), _LEAST_LEFT, 1)
    wanted = np.sqrt(left) * np.quantile(np.abs(errors[holds]), _MATCHED_QUANTILE)
    blends = held + _BLENDS[:, None] * (np.einsum("m,mr->r", shares, each) - held)
    sizes = np.quantile(np.abs(truth - blends), _MATCHED_QUANTILE, axis=1)
    return np.asarray(blends[np.abs(sizes - wanted).argmin()])


def _fit_encoder(predicted: Floats, weights: Floats) -> tuple[Encoder, Slots]:
    columns = list(predicted.T)
    encodings: list[Encoding] = [
        fit_number(i, "value", column, weights, has_gaps=False) for i, column in enumerate(columns)
    ]
    raw = Encoder.unscaled(encodings).transform(columns)
    offset, gain, slots = measure_slots(encodings, raw, weights)
    return Encoder(encodings, offset, gain), slots


def _sizes(errors: Floats, weights: Floats) -> Inputs:
    """What the networks are to predict: the root of each error's size, over the mean of those."""
    sizes = np.sqrt(np.abs(errors))
    largest = np.quantile(sizes, _TAUGHT_QUANTILE, axis=0)
    sizes = np.minimum(sizes, np.where(largest, largest, np.inf))
    return np.asarray(sizes / np.average(sizes, axis=0, weights=weights), np.float32)


def _fit_spreads(
    samples: Samples,
    given: HeldOut,
    own_slots: Slots,
    groups: Indices,
    tasks: Tasks,
    rng: np.random.Generator,
) -> tuple[list[Member], Floats]:
    """A network for each half of the rows, and each row's spread by the other half's."""
    n_rows, n_targets = samples.y.shape
    slots = given.slots.followed_by(own_slots)
    least = _LEAST_RELEVANCE * min(1, n_rows / len(given.relevance) / _MIN_SPREAD_ROWS)
    relevance = np.r_[np.maximum(given.relevance / 2, least), np.ones(n_targets)]
    start = partial(start_network, DOUBT, slots, relevance, (np.zeros(n_targets, "f4"), "exp"))
    passes = DOUBT.epochs * min(np.sqrt(_USUAL_ROWS / (n_rows / 2)), _MAX_STRETCH)
    halves = list(islice(split_rows(groups, samples.y[:, 0], 2, rng, n_rows), 2))
    jobs = [(job_of(DOUBT, start, ("poisson", 0), half, passes, rng), samples) for half in halves]
    members = [Member(done.state, done.layout, 0.5, DOUBT.name) for done in tasks.train(jobs)]
    spreads = np.empty(samples.y.shape)
    for member, (_, held) in zip(members, halves, strict=True):
        spreads[held] = member.outputs(samples.X[held], 1)
    return members, as_spreads(spreads)
