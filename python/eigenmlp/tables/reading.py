"""Files to DataFrames. Text stays text and a typed cell keeps its type, for the schema to read."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd
import pyarrow as pa

from eigenmlp.remarks import Remarks, warn_of
from eigenmlp.tables.dates import DATE_ORDERS
from eigenmlp.tables.delimited import DelimitedFile
from eigenmlp.tables.numbers import DECIMAL_MARKS
from eigenmlp.tables.parquet import ParquetFile
from eigenmlp.tables.sources import STANDARD_INPUT, open_source
from eigenmlp.tables.workbook import Sheet


def read_table(
    path: str | os.PathLike[str],
    *,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
) -> pd.DataFrame:
    r"""Read a CSV, TSV, Parquet or Excel file for `TabularClassifier` or `TabularRegressor`.

    The separator and the header are found, and titles and empty rows are skipped.

    Parameters
    ----------
    path : str or path
        A file or a pipe, or ``"-"`` for standard input. Its first bytes tell its format.
    decimal : {".", ","}, optional
        The decimal mark, for columns like ``1,234`` that can be read both ways.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year, for columns like ``01/02/2024``.
    encoding : str, default="utf-8"
        The encoding of a text file.
    sheet : str or int, optional
        The name of a workbook's sheet, or its position from 0, if several hold a table.

    Returns
    -------
    DataFrame of shape (rows, columns)
        The cells of a text file stay text, for the model to read: it decides each column's type
        once, in `fit`. The index holds each row's line in the file or row in the sheet, so that an
        error can name it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import eigenmlp as em
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "flats.csv")
    ...     _ = path.write_text("city;rent\nGraz;950,50\nLyon;1200\n")
    ...     table = em.read_table(path)
    >>> table["rent"].to_dict()
    {2: '950,50', 3: '1200'}
    """
    remarks: Remarks = []
    with open_table(path, remarks, decimal, date_order, encoding, sheet) as table:
        warn_of(remarks, stacklevel=2)
        (frame,) = table.blocks(whole=True)
    return frame


class _Format(Protocol):
    def frames(self, whole: bool) -> Iterator[pd.DataFrame]: ...


@dataclass(frozen=True)
class TableFile:
    name: str
    format: _Format
    attrs: dict[Any, Any]

    def blocks(self, whole: bool = False) -> Iterator[pd.DataFrame]:
        """The rows from the start, a few megabytes at a time. Several passes may run at once."""
        with _naming_faults(self.name):
            for frame in self.format.frames(whole):
                frame.attrs = frame.attrs | self.attrs
                yield frame


@contextmanager
def open_table(
    path: str | os.PathLike[str],
    remarks: Remarks,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
) -> Iterator[TableFile]:
    """What `read_table` would read, to be gone through any number of times."""
    if decimal not in (None, *DECIMAL_MARKS):
        raise ValueError(f"decimal must be one of {DECIMAL_MARKS}, got {decimal!r}")
    if date_order not in (None, *DATE_ORDERS):
        raise ValueError(f"date_order must be one of {DATE_ORDERS}, got {date_order!r}")
    name = "standard input" if path == STANDARD_INPUT else os.fspath(path)
    with ExitStack() as open_files:
        source = open_source(path, open_files)
        with _naming_faults(name):
            kind = source.kind()
            reader: _Format
            if kind == "workbook":
                reader = Sheet(source.unpacked(open_files), sheet, remarks)
            elif kind == "parquet":
                reader = ParquetFile(source.unpacked(open_files))
            else:
                reader = DelimitedFile(source, encoding, remarks)
        if sheet is not None and kind != "workbook":  # One command may read files of both kinds.
            remarks.append(f"The sheet {sheet!r} is not looked for: {name} is not a workbook.")
        yield TableFile(name, reader, {"decimal": decimal, "date_order": date_order})


@contextmanager
def _naming_faults(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, OSError, pa.ArrowException) as error:
        raise ValueError(f"cannot read {name}: {str(error).strip()}") from None
