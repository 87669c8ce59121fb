"""Examples in, a TabularModel out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.engine.call import Data
from eigenmlp.engine.interface import Samples
from eigenmlp.engine.state import RandomSource, TrainState
from eigenmlp.tables.columns import Values
from eigenmlp.tabular import ensemble, relevance
from eigenmlp.tabular.encoder_fitting import fit_encoder
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.goals import Amounts
from eigenmlp.tabular.model import TabularModel
from eigenmlp.tabular.splits import Split, split_rows

_MAX_VALIDATION_ROWS = 10_000
_CALIBRATION_ROWS = 200_000


class Options(NamedTuple):
    """The user's choices. None leaves one to the size of the table."""

    random: RandomSource
    n_members: int | None = None
    hidden: Sequence[int] | None = None
    epochs: int | None = None
    n_jobs: int | None = None
    progress_bar: bool = False


class Validation(NamedTuple):
    """Rows that choose each member's best epoch, in place of a fold of the examples."""

    values: list[Values]
    y: NDArray[Any]


def fit_table(
    examples: Examples, options: Options, validation: Validation | None = None
) -> TabularModel:
    random = options.random
    random = np.random.RandomState(random) if isinstance(random, int) else random
    rng = np.random.default_rng(random.randint(2**31))
    examples = examples.merged()
    n_rows = len(examples.rows)
    target, signals = examples.goal.target.fitted(examples.y, examples.weights)
    encoder, inputs, sources = fit_encoder(examples, signals, rng)
    examples = examples.take(sources)
    samples = Samples(inputs, target.encode(examples.y), examples.weights.astype(np.float32))

    def folds(count: int) -> Iterator[Split]:
        return split_rows(examples.groups, examples.y, count, rng, _MAX_VALIDATION_ROWS)

    def train(recipe: ensemble.Recipe, count: int, splits: Iterator[Split]) -> list[TrainState]:
        data = Data(samples, largest_target=float(np.abs(samples.y).max()))
        seeds = rng.integers(2**31, size=count).tolist()
        return ensemble.train_members(
            recipe, target.layer, seeds, data, splits, options.n_jobs, options.progress_bar
        )

    recipe = ensemble.member_recipe(len(inputs), options.epochs, options.hidden)
    widths = [encoding.width for encoding in encoder.encodings]
    gains = relevance.screening_gains(inputs[:n_rows], widths, signals, examples.weights[:n_rows])
    if gains is None and 1 < len(widths) <= relevance.MAX_COLUMNS:
        scouts = train(ensemble.scout_recipe(len(inputs), recipe.epochs), 2, folds(2))
        gains = relevance.column_gains([s.network for s in scouts], inputs, widths, rng)
    if gains is not None:
        inputs *= gains
        encoder = replace(encoder, gain=encoder.gain * gains)

    n_members = options.n_members or ensemble.n_members(n_rows)
    splits = folds(max(5, n_members))
    if validation is not None:
        n_held = len(validation.y)
        samples = Samples(
            np.concatenate([inputs, encoder.transform(validation.values)]),
            np.concatenate([samples.y, target.encode(validation.y)]),
            np.r_[examples.weights, np.ones(n_held)].astype(np.float32),
        )
        splits = repeat((np.arange(len(inputs)), len(inputs) + np.arange(n_held)))
    model = TabularModel(examples.table.schema, target, encoder, train(recipe, n_members, splits))
    if not (isinstance(target, Amounts) and target.has_one_sign):
        return model
    rows = slice(0, n_rows, 1 + n_rows // _CALIBRATION_ROWS)
    predicted = model.outputs_of_inputs(inputs[rows])
    return replace(
        model, target=target.calibrated(predicted, examples.y[rows], examples.weights[rows])
    )
