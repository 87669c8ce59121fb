"""Examples in, a TabularModel out."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.engine.interface import Samples
from eigenmlp.engine.state import RandomSource
from eigenmlp.progress import progress_bar
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.encoder_fitting import fit_encoder
from eigenmlp.tabular.ensemble import Ensemble
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.explanation import choose_typical, measure_importances
from eigenmlp.tabular.interval_fitting import HeldOut, fit_intervals
from eigenmlp.tabular.lessons import N_FOLDS, Lesson
from eigenmlp.tabular.model import TabularModel
from eigenmlp.tabular.plan import PRESETS, RACE_FOLDS, Plan
from eigenmlp.tabular.splits import deal, split_rows
from eigenmlp.tabular.tasks import Tasks

_SAMPLE_ROWS = 50_000
_MAX_VALIDATION_ROWS = 10_000
_CALIBRATION_ROWS = 100_000


class Options(NamedTuple):
    """The user's choices. None leaves one to the preset and the table."""

    random: RandomSource
    preset: str = "default"
    n_members: int | None = None
    hidden: Sequence[int] | None = None
    epochs: int | None = None
    n_jobs: int | None = None
    progress_bar: bool = False
    only_predicts: bool = False  # The model gets no explanations, importances or intervals.


class Validation(NamedTuple):
    """Rows that judge the kinds and choose each member's best epoch, in place of the folds."""

    values: list[Values]
    y: NDArray[Any]
    weights: Floats


def fit_table(
    examples: Examples, options: Options, validation: Validation | None = None
) -> TabularModel:
    random = options.random
    random = np.random.RandomState(random) if isinstance(random, int) else random
    rng = np.random.default_rng(random.randint(2**31))
    examples = examples.merged()
    preset, n_rows = PRESETS[options.preset], len(examples.rows)
    plan = Plan(preset, n_rows, options.n_members, options.hidden, options.epochs)
    bar = progress_bar(plan.n_networks, "network") if options.progress_bar else nullcontext()
    with bar as show:
        return _fit(
            examples, plan, validation, Tasks(options.n_jobs, show), rng, options.only_predicts
        )


def _fit(
    examples: Examples,
    plan: Plan,
    validation: Validation | None,
    tasks: Tasks,
    rng: np.random.Generator,
    only_predicts: bool,
) -> TabularModel:
    lesson = _lesson(examples, rng)
    target, n_rows = lesson.target, len(examples.rows)
    unshown = Tasks(tasks.n_jobs)  # The progress bar counts only the ensemble's networks.
    encoder, slots, inputs, sources = fit_encoder(
        examples, lesson, plan.preset.text_folds, unshown, rng
    )
    samples = Samples(inputs, lesson.y[sources], lesson.weights[sources].astype(np.float32))
    groups, y = examples.groups[sources], examples.y[sources]

    folds = partial(split_rows, groups, y, rng=rng, max_held=_MAX_VALIDATION_ROWS)
    race_splits, member_splits = folds(RACE_FOLDS), folds(plan.preset.member_folds)
    answers, judges = examples.answers[sources], np.arange(len(y)) < n_rows
    if isinstance(target, Amounts):
        # From two deals in turn. The rows that two members hold out show how far members differ.
        both = zip(member_splits, folds(plan.preset.member_folds), strict=True)
        member_splits = chain.from_iterable(both)
    if validation is not None:
        n_held = len(validation.y)
        samples = Samples(
            np.concatenate([inputs, encoder.transform(validation.values)]),
            np.concatenate([samples.y, target.encode(validation.y)]),
            np.r_[samples.weights, validation.weights].astype(np.float32),
        )
        race_splits = member_splits = repeat((np.arange(len(y)), len(y) + np.arange(n_held)))
        answers, judges = np.concatenate([answers, validation.y]), np.r_[judges, [True] * n_held]
        groups = np.r_[groups, groups.max() + 1 + np.arange(n_held)]
    ensemble = Ensemble(plan, samples, slots, lesson, tasks, rng)
    ensemble.scout(folds(2))
    members, held = ensemble.members(ensemble.race(race_splits), member_splits)
    model = TabularModel(examples.table.schema, target, encoder, members)
    if isinstance(target, Amounts) and target.needs_calibration:
        rows = slice(0, n_rows, 1 + n_rows // _CALIBRATION_ROWS)
        predicted = model.outputs_of_inputs(np.ascontiguousarray(inputs[rows]), tasks.n_jobs)
        target = target.calibrated(predicted, answers[rows], examples.weights[rows])
        model = replace(model, target=target)
    if only_predicts:
        return model

    firsts = [rows[judges[rows]] for rows in held]  # Not the second copies, with or without an id.
    model = replace(model, typical=choose_typical(model, inputs, examples.weights, rng))
    model = replace(model, importances=measure_importances(model, samples, firsts, unshown, rng))
    if not isinstance(target, Amounts):
        return model
    held_out = HeldOut(samples, slots, ensemble.relevance, answers, groups, judges, held)
    return replace(model, intervals=fit_intervals(members, target, held_out, unshown, rng))


def _lesson(examples: Examples, rng: np.random.Generator) -> Lesson:
    y, weights = examples.answers, examples.weights
    target, signals = examples.goal.target.fitted(y, weights)
    signals -= np.average(signals, axis=0, weights=weights)
    sample = np.sort(rng.choice(len(y), min(len(y), _SAMPLE_ROWS), replace=False))
    folds = deal(examples.groups, examples.y, N_FOLDS, rng)
    lesson = Lesson(target, target.encode(y), signals, weights, folds, sample, np.empty(0))
    return lesson.with_folds(folds)
