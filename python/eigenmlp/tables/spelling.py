"""Choosing among the ways to read a column: 1,234 and 01/02/2024 each have two."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eigenmlp.tables.cells import Cells, Floats, contains_any
from eigenmlp.tables.dates import DATE_ORDERS, read_dates, read_times
from eigenmlp.tables.numbers import DECIMAL_MARKS, plainly_decimal_points, read_numbers

_PROBE_CELLS = 100
_OPTION = {"number": "decimal", "date": "date_order"}  # Of `read_table`, kept in `DataFrame.attrs`.


class Readings:
    """A text column as numbers, dates or times, in each spelling that fits the most cells."""

    def __init__(
        self, cells: Cells, text: pa.Array, kind: str, unit: str, trained_spelling: str = ""
    ) -> None:
        self.cells, self.text, self.kind, self.unit = cells, text, kind, unit
        self.trained_spelling = trained_spelling
        self.empty = np.asarray(text.is_null())
        self.fits_any: NDArray[np.bool_] = self.empty.copy()
        self.values: dict[str, Floats] = {}

        spellings: Sequence[str] = DATE_ORDERS if kind == "date" else DECIMAL_MARKS
        if kind == "time" or (kind == "number" and not contains_any(text, ".,\uff0c\uff0e")):
            spellings = ["."]
        self.has_choice = len(spellings) > 1
        if kind == "number" and plainly_decimal_points(text):
            spellings = ["."]
        # The first cells usually rule out all spellings but one, which saves reading the rest.
        probe = text[:_PROBE_CELLS]
        probed = {spelling: self._read(probe, spelling) for spelling in spellings}
        gaps = {spelling: np.isnan(values).sum() for spelling, values in probed.items()}
        self.n_misfits = len(text) + 1
        for spelling in sorted(spellings, key=gaps.__getitem__):
            if gaps[spelling] > probe.null_count and self.is_complete:
                break
            values = probed[spelling] if len(probe) == len(text) else self._read(text, spelling)
            self.fits_any |= ~np.isnan(values)
            n_misfits = int(np.isnan(values).sum()) - text.null_count
            if n_misfits < self.n_misfits:
                self.values, self.n_misfits = {}, n_misfits
            if n_misfits == self.n_misfits:
                self.values[spelling] = values

    @property
    def is_complete(self) -> bool:
        return self.n_misfits == 0

    @property
    def first(self) -> Floats:
        return next(iter(self.values.values()))

    def disputed_rows(self) -> NDArray[np.intp]:
        """The cells whose value depends on the spelling."""
        others = list(self.values.values())[1:]
        return np.flatnonzero(np.any([v != self.first for v in others], axis=0) & ~self.empty)

    def refuse(self, advice: str, spelling: str | None = None) -> NoReturn:
        """Raise for the first cell that does not fit."""
        values = self.first if spelling is None else self._read(self.text, spelling)
        rows = np.flatnonzero(np.isnan(values) & ~self.empty)
        what = f"a {self.kind}" + (f" in {self.unit}" if self.unit else "")
        if self.fits_any[rows[0]]:
            what = f"written like the other {self.kind}s"
            advice = ". Write them all one way"
        more = f" (the first of {len(rows):,})" if len(rows) > 1 else ""
        raise ValueError(f"{self.cells.locate(rows[0])}{more} is not {what}{advice}")

    def _read(self, text: pa.Array, spelling: str) -> Floats:
        if self.kind == "number":
            return read_numbers(text, spelling, self.unit)
        return read_dates(text, spelling) if self.kind == "date" else read_times(text)


class SpellingJudge:
    """Settles the spelling of each column of one table, and holds later blocks of rows to it."""

    def __init__(self, attrs: Mapping[Any, Any]) -> None:
        self.attrs = attrs
        self.settled: dict[int, str] = {}  # By position, where the spelling made a difference.

    def settle(self, columns: Sequence[NDArray[Any] | Readings]) -> list[NDArray[Any]]:
        readings = {i: column for i, column in enumerate(columns) if isinstance(column, Readings)}
        disputed = {i for i, column in readings.items() if len(column.disputed_rows())}
        for i, column in readings.items():
            if column.has_choice and len(column.values) == 1:
                self.settled.setdefault(i, next(iter(column.values)))
        shown = [(readings[i], spelling) for i, spelling in self.settled.items() if i in readings]
        for i in sorted(disputed - self.settled.keys()):
            self.settled[i] = self._choose(readings[i], shown)

        def values(i: int) -> Floats:
            column, spelling = readings[i], self.settled.get(i)
            if spelling is None or not column.has_choice:
                return column.first
            if spelling not in column.values:
                column.refuse("", spelling)
            return column.values[spelling]

        return [values(i) if isinstance(c, Readings) else c for i, c in enumerate(columns)]

    def _choose(self, column: Readings, shown: list[tuple[Readings, str]]) -> str:
        """The spelling of a column whose own cells allow several."""
        peers = [(peer, spelling) for peer, spelling in shown if peer.kind == column.kind]
        respelled = {spelling for peer, spelling in peers if spelling != peer.trained_spelling}
        separator, has_comma = self.attrs.get("separator"), contains_any(column.text, ",")
        if self.attrs.get(_OPTION[column.kind]):
            choice = self.attrs[_OPTION[column.kind]]
        elif respelled:  # Other columns show how this table differs from the training table.
            choice = respelled.pop() if len(respelled) == 1 else ""
        elif column.kind == "date" or (peers and column.trained_spelling):
            choice = column.trained_spelling
        elif separator == ";":  # This is how spreadsheets with a decimal comma save.
            choice = column.trained_spelling.replace(".", "")
        elif separator == ",":  # And they never save like this.
            choice = "" if has_comma and column.trained_spelling == "," else "."
        else:
            choice = column.trained_spelling or ("" if has_comma else ".")
        if choice not in column.values:
            option = _OPTION[column.kind]
            choices = " or ".join(map(repr, column.values))
            raise ValueError(
                f"{column.cells.locate(column.disputed_rows()[0])} can be read in more than one "
                f"way, and no other cell tells which. Give --{option.replace('_', '-')} {choices} "
                f"({option}= of read_table in Python)"
            )
        return str(choice)
