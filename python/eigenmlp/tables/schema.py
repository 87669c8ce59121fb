"""How a model reads a table. `fit` settles it, and later tables are read by it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import LINE, Cells, find_columns, listed, name_key
from eigenmlp.tables.columns import Column, Unseen, Values, infer_columns, read_columns
from eigenmlp.tables.spelling import SpellingJudge

# Gives a table's blocks of rows from its start. It may be called again, to look ahead.
OpenBlocks = Callable[[], Iterable[pd.DataFrame]]


@dataclass(frozen=True)
class Schema:
    columns: list[Column]
    has_names: bool  # or else only positions

    @property
    def used(self) -> list[int]:
        """The positions of the columns that a model reads, by name, so that their order is moot."""
        names = {i: c.name for i, c in enumerate(self.columns) if c.kind != "unused"}
        return sorted(names, key=lambda i: (name_key(names[i]), names[i]))

    def read_blocks(
        self, open_blocks: OpenBlocks, reader: str, remarks: Remarks
    ) -> Iterator[tuple[pd.DataFrame, list[Values]]]:
        """Each block of rows of one table, with the values of its used columns.

        `remarks` is complete once the last block has been read. Errors name the `reader`.
        """
        used = self.used
        columns = [self.columns[i] for i in used]
        judge, unseen = None, {column.name: Unseen() for column in columns}
        for frame in open_blocks():
            judge = judge or SpellingJudge(frame.attrs)
            every = [series for _, series in frame.items()]
            cells = [Cells.of(every[i]) for i in self._positions(frame, used, reader)]
            values = read_columns(columns, cells, judge)
            for column, given, read in zip(columns, cells, values, strict=True):
                unseen[column.name].add(column, given, read)
            yield frame, values
        remarks += [
            f"Column {name!r}: values that were absent or rare in training count as a typical "
            f"one ({cells.count:,} in all): {listed(cells.examples, 3)}"
            for name, cells in unseen.items()
            if cells.count
        ]

    def _positions(self, frame: pd.DataFrame, used: list[int], reader: str) -> list[int]:
        """Where the used columns are: by name if both tables have names, or else by position."""
        names = [column.name for column in self.columns]
        given = [str(name) for name in frame.columns]
        if (self.has_names and _has_names(frame)) or sorted(given) == sorted(names):
            return find_columns([names[i] for i in used], given, known=names)
        if frame.index.name == LINE and any(re.match(r"[-+]?\.?\d", name) for name in given):
            raise ValueError(
                f"the file's header, {listed(given, 4)}, looks like a row of data. "
                "Add a first line that names the columns"
            )
        if len(given) != len(names):
            raise ValueError(
                f"X has {len(given)} features, but {reader} is expecting "
                f"{len(names)} features as input"
            )
        return used


class TypedTable(NamedTuple):
    schema: Schema
    values: list[Values]  # Of the used columns, in the schema's order.


def settle(
    frame: pd.DataFrame, remarks: Remarks, categorical: Any = None, numeric: Any = None
) -> TypedTable:
    """Decide how to read a training table, and read it. The last two have names or positions."""
    names = [str(name) for name in frame.columns]
    find_columns(names, names)  # Refuses a repeated name.
    columns, values = infer_columns(frame, names, _positions_of(categorical, names))
    schema = Schema(columns, _has_names(frame))
    if not (used := schema.used):
        reasons = "; ".join(f"{column.name!r}: {column.reason}" for column in columns[:10])
        raise ValueError(f"no column can be learned from ({reasons})")
    return TypedTable(schema, [values[i] for i in used])


def _positions_of(features: Any, names: list[str]) -> set[int]:
    features = [] if features is None else [features] if isinstance(features, str) else features
    positions = set(find_columns([f for f in features if isinstance(f, str)], names))
    for feature in features:
        if not isinstance(feature, str):
            if isinstance(feature, bool | np.bool_) or feature not in range(len(names)):
                raise ValueError(
                    "categorical_features must hold column names or positions below "
                    f"{len(names)}, got {feature!r}"
                )
            positions.add(int(feature))
    return positions


def _has_names(frame: pd.DataFrame) -> bool:
    return any(isinstance(name, str) for name in frame.columns)
