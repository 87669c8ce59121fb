"""One record's values, as a table of only that row would give them, without making the table.

Python reads the plain cells itself. Any other, and any that deserves a remark, goes to its column's
own reader, which takes a hundred times as long.
"""

import math
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from eigenmlp.remarks import Remarks
from eigenmlp.tables.categories import TRUTH, Categories, Flags
from eigenmlp.tables.cells import Cells, as_frame, quoted
from eigenmlp.tables.columns import Column
from eigenmlp.tables.dates import Dates
from eigenmlp.tables.findings import Watch, on_later_table
from eigenmlp.tables.numbers import Numbers
from eigenmlp.tables.parts import as_text
from eigenmlp.tables.quantities import Quantity
from eigenmlp.tables.schema import Schema
from eigenmlp.tables.texts import Text

_REMEMBERED_SPELLINGS, _LONGEST_REMEMBERED = 2048, 200
# A table spells these as `str` does. It need not for their subclasses, such as enums.
_SPELLED_TYPES = frozenset([bool, int, float, np.bool_, np.int32, np.int64, np.float64])
_LARGEST_PLAIN = 2.0**63
_EPOCH = datetime(1970, 1, 1)
_ISO_DATE = re.compile(
    r"\d{4}-\d\d-\d\d([ T][01]\d:\d\d(:\d\d(\.\d{1,6})?)?|[ T]2[0-3]:\d\d(:\d\d)?)?", re.A
)
# By the decimal mark of training. Without one, three digits after a point could be thousands.
_PLAIN_NUMBERS = {
    mark: re.compile(rf"-?\d{{1,15}}({fraction})?", re.ASCII)
    for mark, fraction in {".": r"\.\d{1,20}", ",": r",\d{1,20}", "": r"\.\d\d?"}.items()
}


class _Unseen(float):
    """The value of a category or a flag that training did not have."""


# From a cell to its value, or to None if it is not plain.
_ReadCell = Callable[[Any], float | str | None]


class RecordReader:
    def __init__(self, schema: Schema, reader: str) -> None:
        """Errors name the `reader`."""
        self.schema, self.reader = schema, reader
        self.names = [column.name for column in schema.used_columns]
        self.readers = list(map(_cell_reader, schema.used_columns))

    def read(self, record: Mapping[Any, Any], remarks: Remarks) -> list[Any]:
        """The value of each used column."""
        keys: list[Any] = self.names
        if not (self.schema.has_names and all(map(record.__contains__, keys))):
            given = list(record)
            keys = [given[i] for i in self.schema.positions(given, self.reader)]
        values: list[Any] = [
            read(record[key]) for read, key in zip(self.readers, keys, strict=True)
        ]
        if None in values or _Unseen in map(type, values):
            self._look_closer(record, keys, values, remarks)
        return values

    def _look_closer(
        self, record: Mapping[Any, Any], keys: list[Any], values: list[Any], remarks: Remarks
    ) -> None:
        columns, watches, judge = self.schema.used_columns, [], None
        if None in values:
            judge = self.schema.judge({}, list(map(str, keys)), lambda: [as_frame(record)])
        for i, (column, key, value) in enumerate(zip(columns, keys, values, strict=True)):
            cell = record[key]
            # How one number or date is written can bear on another.
            is_written = isinstance(cell, str) and isinstance(column.format, Quantity)
            if judge and (value is None or is_written):
                cells = Cells.of(pd.Series([cell], dtype=object, name=key))
                reading = column.read(cells, judge)
                watches.append(Watch(column))
                watches[-1].add(cells, reading)
                values[i] = reading.values[0]
            elif type(value) is _Unseen:
                watches.append(Watch(column, n_unseen=1, unseen={quoted(str(cell)): None}))
        remarks += on_later_table(watches, list(judge.swayed.values()) if judge else [])


def _cell_reader(column: Column) -> _ReadCell:
    format = column.format
    if isinstance(format, Text):
        return partial(_read_word, format.fold, format.fold)
    if isinstance(format, Categories | Flags):
        look_up = partial(_code, format) if isinstance(format, Categories) else _truth
        return partial(_read_word, lru_cache(_REMEMBERED_SPELLINGS)(look_up), look_up)
    low, high = (-math.inf, math.inf) if column.range is None else column.range[:2]
    low, high = max(low, -_LARGEST_PLAIN), min(high, _LARGEST_PLAIN)
    takes_numbers = isinstance(format, Numbers) and format.unit != "%"
    convert: Callable[[Any], float | None] = _seconds if isinstance(format, Dates) else _nothing
    if takes_numbers:
        assert isinstance(format, Numbers)
        convert = partial(_number, _PLAIN_NUMBERS[format.spelling])

    def read(cell: Any) -> float | None:
        value: float | None
        if takes_numbers and (type(cell) is float or type(cell) is int) and low <= cell <= high:
            value = cell
        elif _is_gap(cell) or (type(cell) is str and not cell):
            return math.nan
        else:
            value = convert(cell)
        return value if value is not None and low <= value <= high else None

    return read


def _is_gap(cell: Any) -> bool:
    is_nan = isinstance(cell, float | np.floating) and math.isnan(cell)
    return is_nan or cell is None or cell is pd.NA or cell is pd.NaT


def _nothing(cell: Any) -> None:
    return None


def _number(plain: re.Pattern[str], cell: Any) -> float | None:
    if isinstance(cell, str):
        return float(cell.replace(",", ".")) if plain.fullmatch(cell) else None
    is_number = isinstance(cell, float | bool | np.float32 | np.integer | np.bool_)
    return float(cell) if is_number and not isinstance(cell, np.timedelta64) else None


def _seconds(cell: Any) -> float | None:
    if isinstance(cell, str) and _ISO_DATE.fullmatch(cell):
        try:
            cell = datetime.fromisoformat(cell)
        except ValueError:
            return None
    if isinstance(cell, datetime):
        return None if cell.tzinfo else datetime.__sub__(cell, _EPOCH).total_seconds()
    return 86_400.0 * (cell - _EPOCH.date()).days if type(cell) is date else None


def _read_word(
    remembered: Callable[[str], float | str], look_up: Callable[[str], float | str], cell: Any
) -> float | str | None:
    if type(cell) is not str or not cell.isascii():
        if isinstance(cell, str):
            cell = as_text(cell)
        elif _is_gap(cell):
            cell = ""
        elif type(cell) in _SPELLED_TYPES and abs(cell) < _LARGEST_PLAIN:
            cell = str(cell).removesuffix(".0")
        else:
            return None
    if cell[:1] == "#":  # It may be a spreadsheet's error.
        return None
    return remembered(cell) if len(cell) <= _LONGEST_REMEMBERED else look_up(cell)


def _code(format: Categories, text: str) -> float:
    key = format.key(text)
    (code,) = format.codes_of([key])
    return _Unseen(code) if key and code == len(format.levels) else code


def _truth(text: str) -> float:
    key = Flags.key(text)
    return TRUTH.get(key, _Unseen(math.nan) if key else math.nan)
