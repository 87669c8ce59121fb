"""A typed table and its goal in, a TabularModel out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenmlp.engine.call import Data
from eigenmlp.engine.interface import Samples
from eigenmlp.engine.state import RandomSource, TrainState
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.schema import TypedTable
from eigenmlp.tabular import ensemble, relevance
from eigenmlp.tabular.encoding import Rows, fit_encoder
from eigenmlp.tabular.goals import Goal
from eigenmlp.tabular.model import TabularModel


class Options(NamedTuple):
    """The user's choices. None leaves one to the size of the table."""

    random: RandomSource
    n_members: int | None = None
    hidden: Sequence[int] | None = None
    epochs: int | None = None
    n_jobs: int | None = None
    progress_bar: bool = False


def fit_table(
    table: TypedTable, goal: Goal, weights: Floats | None, rows: Rows, options: Options
) -> TabularModel:
    """Fit to `rows` alone."""
    random = options.random
    random = np.random.RandomState(random) if isinstance(random, int) else random
    rng = np.random.default_rng(random.randint(2**31))
    target, y, signals = goal.target.lesson(goal.values[rows])
    used = [table.schema.columns[i] for i in table.schema.used]
    encoder, inputs = fit_encoder(used, [v[rows] for v in table.values], signals, rng)
    row_weights = None if weights is None else weights[rows].astype(np.float32)
    data = Data(Samples(inputs, y, row_weights), largest_target=float(np.abs(y).max()))

    def train(recipe: ensemble.Recipe, n_networks: int, n_folds: int) -> list[TrainState]:
        return ensemble.train_members(
            recipe,
            target.layer,
            n_networks,
            n_folds,
            data,
            rng,
            options.n_jobs,
            options.progress_bar,
        )

    recipe = ensemble.member_recipe(len(y), options.epochs, options.hidden)
    widths = [encoding.width for encoding in encoder.encodings]
    if 1 < len(widths) <= relevance.MAX_COLUMNS:
        scouts = train(ensemble.scout_recipe(len(y), recipe.epochs), 2, 2)
        gains = relevance.column_gains([s.network for s in scouts], inputs, widths, rng)
        inputs *= gains
        encoder = replace(encoder, gain=encoder.gain * gains)
    n_members = options.n_members or ensemble.n_members(len(y))
    return TabularModel(table.schema, target, encoder, train(recipe, n_members, max(5, n_members)))
