"""Where the table is in a text file: its separator, and its header below any titles."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

SEPARATORS = "\t;|,"  # A tie goes to the earlier one, since commas also stand in numbers and names.
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 50
_STARTS_AS_NUMBER = re.compile(r"[-+$€£(]?[.,]?\d[^a-zA-Z]*$")
_ONE_COLUMN_OF_NUMBERS = re.compile(r"[^\t;|,\r\n]+(?:[\r\n]+-?[\d.]+(?:,\d+)?)+\s*")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]  # One per cell of a data row; "" where the header has none.
    header_line: int  # The line on which the header ends, from 1.


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    @property
    def n_names(self) -> int:
        """How many columns this row would name. A saved index has no name, and counts."""
        unnamed_index = len(self.cells) > 1 and not self.cells[0] and bool(self.cells[1])
        return len(set(self.cells) - {""}) + unnamed_index

    @property
    def has_number(self) -> bool:
        return any(_STARTS_AS_NUMBER.match(cell) for cell in self.cells)


def find_layout(head: str) -> Layout | None:
    """The layout of a file that begins with `head`, or None if that holds no cell."""
    splits = {separator: _split(head, separator) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda s: (_regularity(splits[s]), s == "," and s not in head))
    if _ONE_COLUMN_OF_NUMBERS.fullmatch(head):  # Its commas are decimal marks.
        separator = ";" if "," in head else ","
    rows = [row for row in splits[separator] if any(row.cells)]
    if not rows:
        return None
    width = _usual_width(rows)
    used = {i for row in rows if len(row.cells) == width for i, c in enumerate(row.cells) if c}
    header = _find_header(rows, width, len(used))
    names = header.cells
    if not any(names[width:]) and max(used) < len(names):  # They differ only in empty last cells.
        names = (names + [""] * width)[:width]
    return Layout(separator, names, header.line)


def _split(head: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    rows = []
    with suppress(csv.Error):  # A cell too long for this reader only ends the sample.
        for cells in islice(filter(None, reader), _SAMPLE_ROWS):
            rows.append(_Row(reader.line_num, [cell.strip() for cell in cells]))
    return rows


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _regularity(rows: list[_Row]) -> int:
    """How many rows split into the same number of cells, if that is more than one."""
    width = _usual_width(rows)
    return sum(len(row.cells) == width for row in rows) if width > 1 else 0


def _recurs(row: _Row, rows: list[_Row]) -> bool:
    """Whether a different row below has one of this row's cells in the same column, as data has."""
    below = (other.cells for other in rows if other.line > row.line and other.cells != row.cells)
    return any(a and a == b for cells in below for a, b in zip(row.cells, cells, strict=False))


def _find_header(rows: list[_Row], width: int, n_used: int) -> _Row:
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
