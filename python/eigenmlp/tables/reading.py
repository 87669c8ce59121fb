"""Files to DataFrames. The cells of a text file stay text: `columns` decides what they mean."""

import io
import os
import re
from bisect import bisect
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from eigenmlp.tables.cells import LINE, MAX_COLUMNS, contains_any, quoted
from eigenmlp.tables.dates import DATE_ORDERS
from eigenmlp.tables.layout import Layout, find_layout
from eigenmlp.tables.numbers import DECIMAL_MARKS

_HEAD_CHARACTERS = 2**20
_BLOCK_BYTES = 2**22  # Also the longest row.
_BLOCK_CELLS = 2**19  # For Parquet.
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)

_Block = tuple[pa.RecordBatch, NDArray[np.int64]]  # Rows, and the number of each in its file.


def read_table(
    path: str | os.PathLike[str],
    *,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read a CSV, TSV or Parquet file for `TabularClassifier` or `TabularRegressor`.

    The separator and the header are found, and titles and empty rows are skipped. The cells of a
    text file stay text, for the model to read: it decides each column's type once, in `fit`. The
    index holds each row's line in the file, so that an error can name it.

    Parameters
    ----------
    path : str or path
        Parquet if it ends in ``.parquet`` or ``.pq``, compressed text if it ends in ``.gz``.
    decimal : {".", ","}, optional
        The decimal mark, for columns like ``1,234`` that can be read both ways.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year, for columns like ``01/02/2024``.
    encoding : str, default="utf-8"
        The encoding of a text file.
    """
    source = _Source(path, decimal, date_order, encoding)
    batches, numbers = zip(*source.blocks(), strict=True)
    return source.frame(pa.Table.from_batches(batches), np.concatenate(numbers))


def read_blocks(
    path: str | os.PathLike[str],
    *,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[pd.DataFrame]:
    """The rows of `read_table`, a few megabytes at a time."""
    source = _Source(path, decimal, date_order, encoding)
    for batch, numbers in source.blocks():
        yield source.frame(batch, numbers)


class _Source:
    """One file, and what is known of how it is written."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        decimal: str | None,
        date_order: str | None,
        encoding: str,
    ) -> None:
        if decimal not in (None, *DECIMAL_MARKS):
            raise ValueError(f"decimal must be one of {DECIMAL_MARKS}, got {decimal!r}")
        if date_order not in (None, *DATE_ORDERS):
            raise ValueError(f"date_order must be one of {DATE_ORDERS}, got {date_order!r}")
        self.path = Path(path)
        self.path.stat()  # A missing file gets the system's own error.
        if not self.path.is_file():
            raise ValueError(f"{path} is not a regular file; save the table to a file first")
        self.encoding = encoding
        self.is_parquet = self.path.suffix.lower() in (".parquet", ".pq")
        self.attrs: dict[Any, Any] = {"decimal": decimal, "date_order": date_order}

    def frame(self, rows: pa.Table | pa.RecordBatch, numbers: NDArray[np.int64]) -> pd.DataFrame:
        frame: pd.DataFrame = rows.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
        frame.index = pd.Index(numbers, name=None if self.is_parquet else LINE)
        frame.attrs = self.attrs
        return frame

    def blocks(self) -> Iterator[_Block]:
        held = None  # One block is held back, since the last one may end in a row of totals.
        try:
            for block in self._parquet_blocks() if self.is_parquet else self._text_blocks():
                if len(block[0]):
                    if held:
                        yield held
                    held = block
            if not held:
                raise ValueError("there are no rows of data")
            if not self.is_parquet:
                _refuse_totals(*held)
        except (ValueError, LookupError, OSError, pa.ArrowException) as error:
            raise ValueError(f"cannot read {self.path}: {self._explain(error)}") from None
        yield held

    def _explain(self, error: Exception) -> str:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            return (
                f"it is not {self.encoding} text. Save it as CSV in UTF-8, or name its encoding "
                "(such as --encoding cp1252 or utf-16)"
            )
        if "straddl" in str(error):
            return f"a quote is never closed, or a row is longer than {_BLOCK_BYTES >> 20} MB"
        return str(error)

    def _parquet_blocks(self) -> Iterator[_Block]:
        with pyarrow.parquet.ParquetFile(self.path) as file:
            n_columns = len(_checked_names(file.schema_arrow.names))
            done = 0
            for batch in file.iter_batches(max(1, _BLOCK_CELLS // max(1, n_columns))):
                yield batch, np.arange(done + 1, done + 1 + len(batch))
                done += len(batch)

    def _open(self) -> Any:
        return pa.input_stream(self.path, "gzip" if self.path.suffix.lower() == ".gz" else None)

    def _text_blocks(self) -> Iterator[_Block]:
        with io.TextIOWrapper(self._open(), self.encoding, newline="") as text:
            head = text.read(_HEAD_CHARACTERS).removeprefix("\ufeff")
        if len(head) >= _HEAD_CHARACTERS - 1:
            head = head[: max(head.rfind("\n"), head.rfind("\r")) + 1]
            if not head:
                raise ValueError("its first line is longer than 1 MB")
        layout = find_layout(head)
        if layout is None:
            raise ValueError("the file is empty")
        if len(re.findall(r"\r\n?|\n", head.rstrip())) < layout.header_line:
            return
        self.attrs["separator"] = layout.separator
        parser = _TextParser(layout)
        with self._open() as stream:
            for block in parser.blocks(stream, self.encoding):
                self.attrs["skipped_lines"] = parser.n_skipped_lines
                yield block


class _TextParser:
    """Arrow's CSV reader, with the line of each row and without the rows that hold nothing."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.names = _checked_names(layout.names)
        self.skipped: list[int] = []  # For each row that Arrow skipped, the rows it kept before.
        self.ragged: Any = None  # The first row with the wrong number of cells.
        self.n_kept = 0
        self.n_breaks = 0  # Line breaks inside the cells of earlier blocks.
        self.n_data_rows = 0
        self.n_skipped_lines = 0  # Between the header and the last row of data so far.

    def blocks(self, stream: Any, encoding: str) -> Iterator[_Block]:
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                use_threads=False,  # Arrow numbers rows only on one thread.
                block_size=_BLOCK_BYTES,
                skip_rows=self.layout.header_line,
                column_names=self.names,
                encoding=encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=self._skip,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(self.names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                # Programs write a row of one empty cell as "", to tell it from a blank line.
                quoted_strings_can_be_null=len(self.names) > 1,
            ),
        )
        for batch in reader:
            lines = self._number(batch)
            quoted_gaps = np.asarray(pc.equal(batch[0], "").fill_null(False))
            batch = pa.record_batch([_trim(column) for column in batch.columns], self.names)
            keep = self._holds_data(batch) | quoted_gaps
            if len(batch) and lines[0] == self.layout.header_line + 1 and _is_rule(batch):
                keep[0] = False
            if keep.any():
                self.n_data_rows += int(keep.sum())
                last = self.n_kept - 1 - int(keep[::-1].argmax())
                self.n_skipped_lines = last + 1 + bisect(self.skipped, last) - self.n_data_rows
            yield (batch, lines) if keep.all() else (batch.filter(keep), lines[keep])
        if self.ragged:
            self._refuse_ragged(0)

    def _skip(self, row: Any) -> Literal["skip"]:
        if not self.ragged:
            self.skipped.append(row.number - self.layout.header_line - 1 - len(self.skipped))
            if row.text.strip(self.layout.separator + ' \t\xa0"`\x1a'):
                self.ragged = row
        return "skip"

    def _refuse_ragged(self, n_breaks: int) -> None:
        row = self.ragged
        raise ValueError(
            f"line {row.number + self.n_breaks + n_breaks} has {row.actual_columns} cells where "
            f"the header on line {self.layout.header_line} has {row.expected_columns}"
            f"{' (is a quote left open?)' if row.text.count(chr(34)) % 2 else ''}: "
            f"{quoted(row.text)}"
        )

    def _number(self, batch: pa.RecordBatch) -> NDArray[np.int64]:
        """The line on which each row of the next batch starts."""
        kept = np.arange(self.n_kept, self.n_kept + len(batch))
        multiline = [column for column in batch.columns if contains_any(column, "\r\n")]
        breaks = np.zeros(len(batch), np.int64)
        for column in multiline:
            breaks += pc.count_substring_regex(column, r"\r\n?|\n").fill_null(0).to_numpy()
        if self.ragged and self.skipped[-1] <= self.n_kept + len(batch):
            self._refuse_ragged(breaks[: self.skipped[-1] - self.n_kept].sum())
        lines: NDArray[np.int64] = self.layout.header_line + 1 + kept + self.n_breaks
        lines += np.searchsorted(self.skipped, kept, "right") + np.cumsum(breaks) - breaks
        for column in multiline:
            for row in np.flatnonzero(breaks):
                if self._swallowed_rows(column[row].as_py() or ""):
                    raise ValueError(f"a quote on line {lines[row]} is not closed on its row")
        self.n_kept += len(batch)
        self.n_breaks += int(breaks.sum())
        return lines

    def _swallowed_rows(self, cell: str) -> bool:
        """Whether a cell's later lines are rows of the table, taken in by a stray quote."""
        n_separators = len(self.names) - 1
        later = [line for line in cell.splitlines()[1:] if line]
        whole = sum(line.count(self.layout.separator) == n_separators for line in later)
        return whole * n_separators >= 4 and whole >= 0.8 * (len(later) - 1)

    def _holds_data(self, batch: pa.RecordBatch) -> NDArray[np.bool_]:
        """False for an empty row, and for the header again, as joined files have it."""
        empty = np.ones(len(batch), bool)
        header = np.full(len(batch), len(self.names) > 1 and not self.names[-1].isdigit())
        for name, column in zip(self.layout.names, batch.columns, strict=True):
            if empty.any():
                empty &= np.asarray(column.is_null())
            if header.any():
                header &= np.asarray(pc.equal(column.fill_null(""), name))
        return np.asarray(~(empty | header))


def _checked_names(names: list[str]) -> list[str]:
    if len(names) > MAX_COLUMNS:
        raise ValueError(f"it has {len(names):,} columns; the limit is {MAX_COLUMNS:,}")
    named = pd.Index([name or f"Unnamed: {i}" for i, name in enumerate(names)])
    if named.has_duplicates:
        raise ValueError(
            f"the header names two columns {quoted(named[named.duplicated()][0])}. "
            "The first row of the table must give each column a name of its own"
        )
    return list(named)


def _is_rule(batch: pa.RecordBatch) -> bool:
    """Whether the first row only underlines the header, or has a dash for each unit."""
    cells = [column[0].as_py() or "" for column in batch.columns]
    return len(cells) > 1 and not "".join(cells).strip("-=:")


def _trim(column: pa.Array) -> pa.Array:
    """Without the spaces around each cell, and the quotes that a leading space hid from Arrow."""
    if not contains_any(column, " \t\xa0"):
        return column
    if contains_any(column, '"'):
        column = pc.replace_substring_regex(column, r'^\s+"(.*)"\s*$', r"\1")
    column = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(column, ""), None, column)


def _refuse_totals(batch: pa.RecordBatch, lines: NDArray[np.int64]) -> None:
    """A last row with empty cells or numbers alone after a label like Total is no sample."""
    filled = [(c[-1].as_py(), c) for c in batch.columns if c[-1].is_valid]
    (label, column), *others = filled or [("", None)]
    if (
        len(batch) > 2
        and _TOTAL.fullmatch(label)
        and pc.sum(pc.equal(column, label)).as_py() == 1
        and not any(cell[0].isalpha() for cell, _ in others)
    ):
        raise ValueError(f"line {lines[-1]} looks like a row of totals ({label!r}); delete it")
