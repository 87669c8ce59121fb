"""A sheet of an Excel or OpenDocument workbook. Its cells keep their types."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine as calamine

from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import listed
from eigenmlp.tables.layout import SAMPLE_ROWS, Row, find_header
from eigenmlp.tables.rows import Block, data_rows

_ROW = "row"
_ERROR = "#N/A"  # An error is a gap, but unlike an empty cell it makes its row a row of data.

_Rows = dict[int, list[Any]]  # Those that are not empty, by their number in the sheet.


class Sheet:
    def __init__(self, file: Any, sheet: str | int | None, remarks: Remarks) -> None:
        rows = _read_rows(file, sheet)
        sample = [Row(n, [_text(c) for c in rows[n]]) for n in islice(rows, SAMPLE_ROWS)]
        header = find_header(sample, _ROW, remarks)
        # The cells as text decide which rows are data, as they would in a text file.
        numbers = np.array([number for number in rows if number > header.line], np.int64)
        texts = [
            pa.array([_text(rows[number][i]) or None for number in numbers.tolist()], pa.string())
            for i in range(len(header.names))
        ]
        (data,) = data_rows([Block(pa.table(texts, header.names), numbers, numbers)], header)
        columns = zip(*(rows[number] for number in data.first_lines.tolist()), strict=True)
        self.frame = pd.DataFrame(dict(zip(header.names, map(_column, columns), strict=True)))
        self.frame.index = pd.Index(data.first_lines, name=_ROW)
        self.frame.attrs = {"skipped_lines": data.n_skipped}

    def frames(self, whole: bool) -> Iterator[pd.DataFrame]:
        yield self.frame.copy(deep=False)


def _read_rows(file: Any, sheet: str | int | None) -> _Rows:
    try:
        file.seek(0)
        with calamine.CalamineWorkbook.from_filelike(file) as book:
            if sheet is None:
                return _only_table(book)
            return _rows_of(book, _sheet_name(book.sheet_names, sheet))
    except calamine.PasswordError:
        raise ValueError("the workbook has a password; save a copy without it") from None
    except BaseException as error:
        # Rust's PanicException is no Exception, and cannot be imported.
        if isinstance(error, calamine.CalamineError) or type(error).__name__ == "PanicException":
            raise ValueError(
                f"it starts like a workbook, but cannot be read as one ({error}). "
                "If it is a zip archive of tables, unpack it first"
            ) from None
        raise


def _sheet_name(names: list[str], sheet: str | int) -> str:
    for position, name in enumerate(names):
        if sheet == position or (isinstance(sheet, str) and sheet.casefold() == name.casefold()):
            return name
    raise ValueError(f"it has no sheet {sheet!r}. Its sheets are {listed(names)}")


def _only_table(book: calamine.CalamineWorkbook) -> _Rows:
    """The one visible sheet with data. A sheet of notes counts only if there is no other."""
    sheets = {
        sheet.name: rows
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        and sheet.visible == calamine.SheetVisibleEnum.Visible
        and (rows := _rows_of(book, sheet.name))
    }
    names = [name for name, rows in sheets.items() if not _are_notes(rows)] or list(sheets)
    if len(names) > 1:
        raise ValueError(
            f"{len(names)} sheets hold data: {listed(names)}. "
            "Choose one with --sheet (sheet= of read_table in Python)"
        )
    return sheets[names[0]] if names else {}


def _are_notes(rows: _Rows) -> bool:
    """Whether there is a single row, or a single text in each."""
    filled = ([cell for cell in row if cell != ""] for row in rows.values())
    return len(rows) == 1 or all(list(map(type, cells)) == [str] for cells in filled)


def _rows_of(book: calamine.CalamineWorkbook, name: str) -> _Rows:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.start is None:
        return {}
    every: Iterator[tuple[int, Any]] = enumerate(sheet.iter_rows(preserve_errors=True), 1)
    rows = {number: row for number, row in every if row.count("") < len(row)}
    for (top, left), (bottom, _) in merged:  # A cell merged downwards stands for each of its rows.
        column = left - sheet.start[1]
        if top + 1 in rows and column in range(sheet.width):
            for number in filter(rows.__contains__, range(top + 2, bottom + 2)):
                rows[number][column] = rows[top + 1][column]
    return rows


def _value(cell: Any) -> Any:
    """None for a gap. A sheet holds every number as a float, so a whole one becomes an integer."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**63 else cell
    if isinstance(cell, str):
        return cell.strip() or None
    return None if isinstance(cell, calamine.CellError) else cell


def _text(cell: Any) -> str:
    value = _ERROR if isinstance(cell, calamine.CellError) else _value(cell)
    return "" if value is None else str(value)


def _column(cells: Sequence[Any]) -> "pd.Series[Any]":
    """Of one Arrow type, or of Python objects if the cells have several."""
    values = list(map(_value, cells))
    types = set(map(type, values)) - {type(None)}
    if datetime in types:  # A moment at midnight arrives as a date.
        values = [datetime.combine(v, time()) if type(v) is date else v for v in values]
        types.discard(date)
    elif types == {int, float}:
        values, types = [None if v is None else float(v) for v in values], {float}
    if len(types) > 1:
        return pd.Series(values, dtype=object)
    array = pa.array(values, None if types else pa.string())
    return pd.Series(pd.arrays.ArrowExtensionArray(array))
