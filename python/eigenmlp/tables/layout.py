"""Where the table is in a text file or a sheet: its header, below any titles."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import MAX_COLUMNS, listed, quoted
from eigenmlp.tables.gaps import MISSING, without_gap_marks

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 50
_STARTS_AS_NUMBER = re.compile(r"[-+$€£(]?[.,]?\d[^a-zA-Z]*$")
_NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?")
_HAS_AMOUNT = re.compile(r"(?<![a-zA-Z^])\d")  # The 2 of m2 is none.
_YEARS = range(1800, 2200)


@dataclass(frozen=True)
class Header:
    cells: list[str]  # One per cell of a data row; "" where the header has none.
    line: int  # On which it ends.
    place: str  # What a message calls a line: "line" or "row".

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.cells)


@dataclass(frozen=True)
class Row:
    line: int  # On which it ends, from 1.
    cells: list[str]

    @property
    def n_names(self) -> int:
        """How many columns this row would name. A saved index has no name, and counts."""
        unnamed_index = len(self.cells) > 1 and not self.cells[0] and bool(self.cells[1])
        return len(set(self.cells) - {""}) + unnamed_index

    @property
    def has_number(self) -> bool:
        return any(_STARTS_AS_NUMBER.match(cell) for cell in self.cells)


def find_header(rows: list[Row], place: str, remarks: Remarks) -> Header:
    """The header among a table's first rows, with a remark if it looks like one more of them."""
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise ValueError("it is empty")
    width = usual_width(rows)
    used = {i for row in rows if len(row.cells) == width for i, c in enumerate(row.cells) if c}
    header = _choose_row(rows, width, len(used))
    cells = header.cells
    if not any(cells[width:]) and max(used) < len(cells):  # They differ only in empty last cells.
        cells = (cells + [""] * width)[:width]
    below = [row for row in rows if row.line > header.line and len(row.cells) == len(cells)]
    others = [row for row in below if row.cells != cells]
    # Joined files repeat a header, but only sorted data has one row three times running.
    if [row.cells for row in below[:2]] == [cells] * 2 or _is_data(cells, _columns(others)):
        problem = (
            f"{place} {header.line} ({listed(cells, 4)}) looks like a row of data, not a header"
        )
        advice = f"Add a first {place} that names the columns"
        if len(set(cells) - {""}) < len(list(filter(None, cells))):  # It could not serve as one.
            raise ValueError(f"{problem}. {advice}")
        remarks.append(f"The table's {problem}, but it is taken for the names. {advice}.")
    if len(others) > 2 and _are_units(others[0].cells, _columns(others[1:])):
        raise ValueError(
            f"{place} {others[0].line} ({listed(others[0].cells, 4)}) looks like units "
            "or a second header; delete it, or move it down if it is data"
        )
    return Header(cells, header.line, place)


def column_names(cells: list[str]) -> list[str]:
    if len(cells) > MAX_COLUMNS:
        raise ValueError(f"it has {len(cells):,} columns; the limit is {MAX_COLUMNS:,}")
    names = pd.Index([name or f"Unnamed: {i}" for i, name in enumerate(cells)])
    if names.has_duplicates:
        raise ValueError(
            f"the header names two columns {quoted(names[names.duplicated()][0])}. "
            "The first row of the table must give each column a name of its own"
        )
    return list(names)


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _recurs(row: Row, rows: list[Row]) -> bool:
    """Whether a different row below has one of this row's cells in the same column, as data has."""
    below = (other.cells for other in rows if other.line > row.line and other.cells != row.cells)
    return any(a and a == b for cells in below for a, b in zip(row.cells, cells, strict=False))


def _choose_row(rows: list[Row], width: int, n_used: int) -> Row:
    """The first row that names most columns, or a fuller row of names between it and the data."""
    top = rows[:_MAX_TITLE_ROWS]
    first = next((i for i, row in enumerate(top) if row.n_names > n_used / 2), 0)
    header = rows[first]
    data_has_numbers = rows[-1].has_number
    for row in top[first + 1 :]:
        if row.n_names >= header.n_names and (row.has_number or _recurs(row, rows)):
            break
        # In a table of words alone, a fuller row of the same width may well be data.
        if row.n_names > header.n_names and (data_has_numbers or len(header.cells) != width):
            header = row
    return header


def _columns(rows: list[Row]) -> list[list[str]]:
    """The cells of each column, without its gaps."""
    columns = zip(*(row.cells for row in rows), strict=True)
    return [[cell for cell in column if cell.lower() not in MISSING] for column in columns]


def _are_units(cells: list[str], columns: list[list[str]]) -> bool:
    """Whether a row has words above numbers, and nothing that a row of data would have."""
    marks = without_gap_marks(pa.array([cell.strip("-=:") for cell in cells], pa.large_string()))
    words = [(w, column) for w, column in zip(marks.to_pylist(), columns, strict=True) if w]
    if any(_HAS_AMOUNT.search(word) or word in column for word, column in words):
        return False
    n_above_numbers = sum(_are_numbers(column) for _, column in words)
    return n_above_numbers > 1 or (n_above_numbers == len(words) == 1 and len(cells) > 1)


def _are_numbers(cells: list[str]) -> bool:
    return bool(cells) and all(map(_STARTS_AS_NUMBER.match, cells))


def _is_data(cells: list[str], columns: list[list[str]]) -> bool:
    """Whether most cells would pass for one more of their column, and no word heads numbers."""
    counted = _count_columns([float(cell) for cell in cells if _NUMBER.fullmatch(cell)])
    votes = []
    for cell, others in zip(cells, columns, strict=False):
        if cell.lower() in MISSING or not others or (counted and _NUMBER.fullmatch(cell)):
            continue
        if _STARTS_AS_NUMBER.match(cell) or _NUMBER.fullmatch(cell):
            votes.append(_is_like(cell, others))
        elif cell in others:
            votes.append(True)
        elif _are_numbers(others):
            return False
        elif len(set(others)) <= len(others) / 2:  # Among texts that all differ, it says nothing.
            votes.append(False)
        elif _shape(cell) in map(_shape, others) and _shape(cell) != cell:
            votes.append(True)
    return sum(votes) > len(votes) / 2


def _count_columns(numbers: list[float]) -> bool:
    """Whether these are names such as years, 0, 1, 2 or 10, 20, 30."""
    steps = np.diff(numbers)
    even = len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])
    return bool(even) or numbers in ([0, 1], [1, 2]) or all(n in _YEARS for n in numbers)


def _is_like(cell: str, others: list[str]) -> bool:
    """A number of the others' size, or a date or an amount that is written as one of them is."""
    numbers = [abs(float(other)) for other in others if _NUMBER.fullmatch(other)]
    if numbers and _NUMBER.fullmatch(cell):
        if len(numbers) < 5:  # Too few to show a size.
            return True
        return min(numbers) / 1000 <= abs(float(cell)) <= 3 * max(numbers) or not float(cell)
    return _shape(cell) in map(_shape, others)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "#", cell)
