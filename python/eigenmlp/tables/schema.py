"""How a model reads a table. `fit` settles it, and later tables are read by it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import Cells, find_columns, name_key, quoted
from eigenmlp.tables.columns import NUMBERS_THE_ROWS, Column, Values, settle_column
from eigenmlp.tables.findings import Oddities, Watch, on_later_table, on_training
from eigenmlp.tables.quantities import Quantity
from eigenmlp.tables.spelling import OpenBlocks, SpellingJudge
from eigenmlp.tables.texts import Text

__all__ = ["OpenBlocks", "Schema", "TypedTable", "positions_of", "settle"]


@dataclass(frozen=True)
class Schema:
    columns: list[Column]
    has_names: bool  # or else only positions

    @cached_property
    def used(self) -> list[int]:
        """The position of each of `used_columns`."""
        return [position for position, _ in self._readings]

    @cached_property
    def used_columns(self) -> list[Column]:
        """What a model reads, by name, so that the table's order is moot.

        Text comes last, and a category whose words are read comes again there.
        """
        return [column for _, column in self._readings]

    @cached_property
    def _readings(self) -> list[tuple[int, Column]]:
        by_name = sorted(enumerate(self.columns), key=lambda c: (name_key(c[1].name), c[1].name))
        plain = [(i, c) for i, c in by_name if c.format and c.wording is not c]
        return plain + [(i, c.wording) for i, c in by_name if c.wording]

    def read_blocks(
        self, open_blocks: OpenBlocks, reader: str, remarks: Remarks
    ) -> Iterator[tuple[pd.DataFrame, list[Values]]]:
        """Each block of rows of one table, with the values of its used columns.

        `remarks` is complete once the last block has been read. Errors name the `reader`.
        """
        watches = [Watch(column) for column in self.used_columns]
        judge = None
        for frame in open_blocks():
            every = [series for _, series in frame.items()]
            found = [every[i] for i in self.positions(list(frame.columns), reader)]
            names = [str(series.name) for series in found]
            judge = judge or self.judge(frame.attrs, names, open_blocks)
            values = []
            for watch, cells in zip(watches, map(Cells.of, found), strict=True):
                reading = watch.column.read(cells, judge)
                watch.add(cells, reading)
                values.append(reading.values)
            yield frame, values
        remarks += on_later_table(watches, list(judge.swayed.values()) if judge else [])

    def judge(
        self, attrs: Mapping[Any, Any], names: list[str], open_blocks: OpenBlocks
    ) -> SpellingJudge:
        """`names` are those that this table gives the used columns."""
        formats = {name: self.columns[i].format for name, i in zip(names, self.used, strict=True)}
        trained = {name: f.spelling for name, f in formats.items() if isinstance(f, Quantity)}
        return SpellingJudge(attrs, open_blocks, trained, formats.keys() - trained.keys())

    def positions(self, labels: list[Any], reader: str) -> list[int]:
        """Where the used columns are: by name if both tables have names, or else by position."""
        names = [column.name for column in self.columns]
        given, used = list(map(str, labels)), self.used
        if (self.has_names and _has_names(labels)) or sorted(given) == sorted(names):
            return find_columns([names[i] for i in used], given, known=names)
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
    frame: pd.DataFrame,
    remarks: Remarks,
    categorical: Any = None,
    numeric: Any = None,
    beside: pd.DataFrame | None = None,
) -> TypedTable:
    """Decide how to read a training table, and read it.

    `categorical` and `numeric` have names or positions. The columns `beside` the frame in its file,
    such as the target, are not read, but may show how that file spells numbers and dates.
    """
    names = [str(name) for name in frame.columns]
    find_columns(names, names)  # Refuses a repeated name.
    as_categories = positions_of(categorical, names, "categorical_features")
    as_numbers = positions_of(numeric, names, "numeric_features")
    if both := as_categories & as_numbers:
        raise ValueError(
            f"column {quoted(names[min(both)])} is named as categorical and as numeric"
        )
    tables = [frame] if beside is None else [frame, beside]
    judge = SpellingJudge(frame.attrs, lambda: tables, categories={names[i] for i in as_categories})
    columns, values, oddities = [], {}, []
    for i, (_, series) in enumerate(frame.items()):
        cells = Cells.of(series)
        column, reading = settle_column(
            cells,
            judge,
            categorical=i in as_categories,
            numeric=i in as_numbers,
            alone=len(names) == 1,
        )
        columns.append(column)
        if reading:
            values[i, column.kind] = reading.values
            if column.wording not in (None, column):
                values[i, Text.kind] = Text().read(cells).values
            oddities.append(Oddities.of(cells, reading))
    schema = Schema(columns, _has_names(frame.columns))
    if not schema.used:
        reasons = "; ".join(f"{quoted(column.name)}: {column.reason}" for column in columns[:10])
        counts = any(column.reason == NUMBERS_THE_ROWS for column in columns)
        advice = ". --numeric (numeric_features in Python) keeps a row counter" if counts else ""
        raise ValueError(f"no column can be learned from ({reasons}){advice}")
    remarks += on_training(columns, oddities)
    used = zip(schema.used, schema.used_columns, strict=True)
    return TypedTable(schema, [values[i, column.kind] for i, column in used])


def positions_of(features: Any, names: list[str], parameter: str) -> set[int]:
    features = [] if features is None else [features] if isinstance(features, str) else features
    positions = set(find_columns([f for f in features if isinstance(f, str)], names))
    for feature in features:
        if not isinstance(feature, str):
            if isinstance(feature, bool | np.bool_) or feature not in range(len(names)):
                raise ValueError(
                    f"{parameter} must hold column names or positions below "
                    f"{len(names)}, got {feature!r}"
                )
            positions.add(int(feature))
    return positions


def _has_names(labels: Iterable[Any]) -> bool:
    return any(isinstance(name, str) for name in labels)
