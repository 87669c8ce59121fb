"""The rows that a model learns from: which count, how much, and which belong together."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Column, Values
from eigenmlp.tables.schema import TypedTable
from eigenmlp.tabular.goals import Goal
from eigenmlp.tabular.repeats import Id
from eigenmlp.tabular.splits import Indices

_LEAST_WEIGHT = 1e-30  # Beside the mean; float32 holds it.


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
        return self.table.schema.used_columns

    @property
    def y(self) -> NDArray[Any]:
        return self.goal.values[self.rows]

    @property
    def answers(self) -> NDArray[Any]:
        return self.goal.answers[self.rows]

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
        merged = self if len(first) == len(self.rows) else self.take(first)
        return merged._replace(weights=np.maximum(weights / weights.mean(), _LEAST_WEIGHT))
