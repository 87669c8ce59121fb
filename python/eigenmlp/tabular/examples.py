"""The rows that a model learns from: which count, how much, and which belong together."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import Cells, Floats, listed
from eigenmlp.tables.columns import Column, Values
from eigenmlp.tables.schema import TypedTable
from eigenmlp.tabular import repeats, suspects
from eigenmlp.tabular.goals import Amounts, Goal
from eigenmlp.tabular.repeats import Id
from eigenmlp.tabular.splits import Indices


class Examples(NamedTuple):
    """The arrays have an entry for each example, in an order that the rows' contents decide."""

    table: TypedTable
    goal: Goal
    id: Id | None
    rows: Indices  # In the table.
    weights: Floats
    copies: Indices  # A number that the copies of a row share.
    groups: Indices  # A number shared by the rows that stay on one side of every split.

    @property
    def columns(self) -> list[Column]:
        return [self.table.schema.columns[i] for i in self.table.schema.used]

    @property
    def y(self) -> NDArray[Any]:
        return self.goal.values[self.rows]

    def values(self) -> list[Values]:
        return [values[self.rows] for values in self.table.values]

    def take(self, chosen: Indices) -> "Examples":
        table, goal, found, rows, weights, copies, groups = self
        return Examples(
            table, goal, found, rows[chosen], weights[chosen], copies[chosen], groups[chosen]
        )

    def merged(self) -> "Examples":
        """With each set of copies that have one target and group as one row of their weight."""
        same = [np.diff(array) == 0 for array in (self.copies, self.groups, self.y)]
        first = np.flatnonzero(np.r_[True, ~np.all(same, axis=0)])
        exponent = np.frexp(self.weights.max())[1]  # Scaling by it is exact, and stops an overflow.
        weights = np.add.reduceat(np.ldexp(self.weights, -exponent), first)
        return self.take(first)._replace(weights=weights / weights.mean())


def gather(
    table: TypedTable,
    goal: Goal,
    remarks: Remarks,
    weights: Floats | None = None,
    groups: Indices | None = None,
) -> Examples:
    """`weights` are above zero. `groups`, if given, takes the place of any id that is found."""
    columns, y = [table.schema.columns[i] for i in table.schema.used], goal.values
    keys = repeats.fingerprints(table.values)
    rows = np.lexsort((y, keys))
    copies = repeats.find_copies(columns, table.values, y, keys, rows)
    if isinstance(goal.target, Amounts) and len(gross := suspects.find_gross(y)):
        remarks.append(_describe_gross(goal.cells, gross))
        rows = rows[~np.isin(rows, gross)]

    originals = rows[np.unique(copies[rows], return_index=True)[1]]
    sample = np.random.default_rng(0).permutation(originals)
    giveaways = suspects.find_giveaways(columns, table.values, y, sample)
    found = repeats.find_id(columns, table.values, y, sample)
    if found and found.column in giveaways and columns[found.column].kind != "category":
        found = None  # The target follows its order, as it follows no id's.
    if found and found.fixes_target and groups is None:
        groups = repeats.groups_of_id(columns[found.column], table.values[found.column], copies)
        giveaways = [position for position in giveaways if position != found.column]
        remarks.append(
            f"The target never changes within a value of {columns[found.column].name!r}, as with "
            "an id. Its rows stay together, so scores are for values that the model has not seen."
        )
    elif found and found.fixes_target:  # The user's groups say what is new.
        giveaways = [position for position in giveaways if position != found.column]
        found = found._replace(fixes_target=False)
    if giveaways:
        remarks.append(
            f"The target can be read off {listed([columns[i].name for i in giveaways], 5)} alone. "
            "If that is not known at the time of predicting, leave it out, or the score is false."
        )
    groups = copies if groups is None else groups
    weights = np.ones(len(y)) if weights is None else weights
    return Examples(table, goal, found, rows, weights[rows], copies[rows], groups[rows])


def read_groups(given: "pd.Series[Any]") -> Indices:
    """A number for each row's group."""
    codes, names = pd.factorize(given, sort=False)
    if (codes < 0).any():
        raise ValueError(f"{Cells.of(given).locate(int(codes.argmin()))} is no group; give one")
    if len(names) < 2:
        raise ValueError(f"{given.name!r} has one group, and a split needs two")
    return codes


def _describe_gross(y: "pd.Series[Any]", rows: Indices) -> str:
    more = f" (the first of {len(rows):,})" if len(rows) > 1 else ""
    return (
        f"{Cells.of(y).locate(int(rows[0]))}{more} is far beyond every other target, so its row is "
        "left out. If it is a mistake, correct it; if not, predict the target's logarithm."
    )
