"""CSV and its kin. Arrow splits the cells, a block at a time, and each row keeps its line."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count, islice
from typing import Any, Literal, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import LINE, contains_any, quoted
from eigenmlp.tables.layout import SAMPLE_ROWS, Row, find_header, usual_width
from eigenmlp.tables.rows import Block, data_rows, joined, to_frame
from eigenmlp.tables.sources import Source
from eigenmlp.workers import ahead

_SEPARATORS = "\t;|,"  # A tie goes to the earlier one: commas also stand in numbers and names.
_ONE_COLUMN_OF_NUMBERS = re.compile(r"[^\t;|,\r\n]+(?:[\r\n]+-?[\d.]+(?:,\d+)?)+\s*")
_HEAD_LINES = 2000
_HEAD_CHARACTERS = 2**20
_BLOCK_CHARACTERS = 2**22
_MAX_ROW_MB = 4
_MAX_ROW = _MAX_ROW_MB << 20
_SPACES = " \t\xa0"
_FILLER = _SPACES + '"`\x1a'  # A line of these and separators is empty, or a Markdown fence.
_END = b"\x1a"  # A line put after each block. It is a row of its own unless a quote is open.


class DelimitedFile:
    def __init__(self, source: Source, encoding: str, remarks: Remarks) -> None:
        self.source, self.encoding = source, encoding
        with self._open() as text:
            head = _read_head(text)
        self.separator, rows = _find_separator(head)
        self.header = find_header(rows, LINE, remarks)

    def frames(self, whole: bool) -> Iterator[pd.DataFrame]:
        blocks = data_rows(ahead(self._blocks()), self.header)
        for block in [joined(blocks)] if whole else blocks:
            frame = to_frame(block.cells, block.first_lines, LINE)
            frame.attrs = {"separator": self.separator, "skipped_lines": block.n_skipped}
            yield frame

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with io.TextIOWrapper(self.source.stream(), self.encoding, newline="") as text:
                yield text
        except UnicodeError:
            raise ValueError(
                f"it is not {self.encoding} text. Save it as CSV in UTF-8, or name its encoding "
                "(such as --encoding cp1252 or utf-16)"
            ) from None

    def _texts(self) -> Iterator[bytes]:
        with self._open() as text:
            for _ in range(self.header.line):
                _read_line(text)
            while data := _read_block(text):
                yield data

    def _blocks(self) -> Iterator[Block]:
        line, unfinished = self.header.line + 1, b""
        for data in ahead(self._texts()):
            block, line, unfinished = self._parse(unfinished + data, line)
            yield block
            if len(unfinished) > _MAX_ROW:
                raise ValueError(
                    f"a quote on line {line} is left open, or that row is longer than "
                    f"{_MAX_ROW_MB} MB"
                )
        if unfinished:
            raise ValueError(f"a quote on line {line} is left open: the closing quote is missing")

    def _parse(self, data: bytes, first_line: int) -> tuple[Block, int, bytes]:
        """The finished rows of `data`, and the line and the bytes of the row that follows them."""
        cells, misfits, ragged = self._split(data)
        fits = np.ones(len(cells) + len(misfits), bool)
        fits[misfits] = False
        # Arrow passes over blank lines, so rows are counted off against the other lines.
        offsets, lines = _filled_lines(data, first_line)
        spans = np.ones(len(fits), np.int64)
        if len(fits) < len(lines):
            spans[fits] += self._continued_lines(cells)
        starts = np.cumsum(spans) - spans
        if ragged and ragged.number < len(fits):
            raise ValueError(
                f"line {lines[starts[ragged.number - 1]]} has {ragged.actual_columns} cells where "
                f"the header on line {self.header.line} has {ragged.expected_columns}"
                f"{' (is a quote left open?)' if ragged.text.count(chr(34)) % 2 else ''}: "
                f"{quoted(ragged.text)}"
            )
        finished = np.flatnonzero(fits[:-1])
        cells = cells[: len(finished)]
        first, last = lines[starts[finished]], lines[starts[finished + 1] - 1]
        if (several := last > first).any():
            self._refuse_swallowed_rows(cells.filter(several), first[several])
        if any(space.encode()[-1] in data for space in _SPACES):
            cells = pa.table([_trim(column) for column in cells.columns], cells.column_names)
        rest = starts[-1]
        return Block(cells, first, last), int(lines[rest]), data[offsets[rest] : -len(_END)]

    def _split(self, data: bytes) -> tuple[pa.Table, list[int], Any]:
        """The rows of the header's width, where the others were, and the first that holds data."""
        names = self.header.names
        misfits: list[int] = []
        ragged = None

        def skip(row: Any) -> Literal["skip"]:
            nonlocal ragged
            misfits.append(row.number - 1)
            if not ragged and row.text.strip(self.separator + _FILLER):
                ragged = row
            return "skip"

        cells = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            # Arrow numbers rows only on one thread.
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=self.separator, invalid_row_handler=skip),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                # Programs write a row of one empty cell as "", to tell it from a blank line.
                quoted_strings_can_be_null=len(names) > 1,
            ),
        )
        return cells, misfits, ragged

    def _continued_lines(self, cells: pa.Table) -> NDArray[np.int64]:
        """For each row, how many lines after its first are not blank."""
        counts = np.zeros(len(cells), np.int64)
        for column in _multiline(cells):
            counts += pc.count_substring_regex(column, r"[\r\n]+").fill_null(0).to_numpy()
        return counts

    def _refuse_swallowed_rows(self, cells: pa.Table, lines: NDArray[np.int64]) -> None:
        """Refuse a cell whose later lines are rows of the table, taken in by a stray quote."""
        n_separators = cells.num_columns - 1

        @cache
        def table_is_spaced() -> bool:
            begin = pc.starts_with(cells.columns[-1], " ").fill_null(False)
            return bool(2 * pc.sum(begin).as_py() > len(cells))

        def is_row(text: str) -> bool:
            """Prose has a space after most commas, as rows do only in a table that is typed so."""
            if text.count(self.separator) != n_separators:
                return False
            is_spaced = 2 * text.count(f"{self.separator} ") > n_separators
            return not is_spaced or table_is_spaced()

        for column in _multiline(cells):
            for line, cell in zip(lines, column.fill_null("").to_pylist(), strict=True):
                later = list(filter(None, cell.splitlines()[1:]))
                whole = sum(map(is_row, later))
                if whole * n_separators >= 4 and whole >= 0.8 * (len(later) - 1):
                    raise ValueError(f"a quote on line {line} is not closed on its row")


def _read_line(text: TextIO) -> str:
    line = text.readline(_MAX_ROW)
    if len(line) == _MAX_ROW:
        raise ValueError(f"a line is longer than {_MAX_ROW_MB} MB")
    return line


def _read_block(text: TextIO) -> bytes:
    """Whole lines in UTF-8 and then `_END`, or nothing at the end of the file."""
    start, rest = text.read(_BLOCK_CHARACTERS), _read_line(text)
    ending = b"" if (rest or start).endswith(("\r", "\n")) else b"\n"
    pieces = [_without_marks(start).encode(), _without_marks(rest).encode(), ending, _END]
    return b"".join(pieces) if start else b""


def _without_marks(text: str) -> str:
    """A byte-order mark may start a file, and so any line of joined files."""
    return text.replace("\ufeff", "")


def _read_head(text: TextIO) -> dict[int, str]:
    """The first lines that are not blank, by number. However long they are, there are a few."""
    head, size = {}, 0
    for number in count(1):
        if not (line := _read_line(text)):
            break
        if line.strip():
            head[number] = _without_marks(line)
            size += len(line)
            if len(head) == _HEAD_LINES or (size > _HEAD_CHARACTERS and len(head) > 4):
                break
    return head


def _find_separator(head: dict[int, str]) -> tuple[str, list[Row]]:
    """The separator that splits the most rows into one number of cells, and those rows."""
    text = "".join(head.values())
    choices = _SEPARATORS
    if _ONE_COLUMN_OF_NUMBERS.fullmatch(text):  # Its commas are decimal marks.
        choices = ";" if "," in text else ","
    splits = {separator: _sample(head, separator) for separator in choices}

    def regularity(separator: str) -> tuple[int, bool]:
        width = usual_width(splits[separator])
        n_regular = sum(len(row.cells) == width for row in splits[separator]) if width > 1 else 0
        return n_regular, separator == "," and separator not in text

    separator = max(choices, key=regularity)
    return separator, splits[separator]


def _sample(head: dict[int, str], separator: str) -> list[Row]:
    numbers = list(head)
    reader = csv.reader(head.values(), delimiter=separator, skipinitialspace=True)
    usual_limit = csv.field_size_limit(2**31 - 1)  # The limit on a cell is for the whole process.
    try:
        return [
            Row(numbers[reader.line_num - 1], [cell.strip() for cell in cells])
            for cells in islice(filter(None, reader), SAMPLE_ROWS)
        ]
    finally:
        csv.field_size_limit(usual_limit)


def _filled_lines(data: bytes, first_line: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The offset and the number of each line that is not blank. `data` ends in such a line."""
    codes = np.frombuffer(data, np.uint8)
    ends = codes == 10
    if b"\r" in data:
        ends[:-1] |= (codes[:-1] == 13) & ~ends[1:]
    offsets = np.append(0, np.flatnonzero(ends) + 1)
    filled = np.flatnonzero((codes[offsets] != 10) & (codes[offsets] != 13))
    return offsets[filled], first_line + filled


def _holds_any(column: pa.ChunkedArray, characters: str) -> bool:
    return any(contains_any(chunk, characters) for chunk in column.chunks)


def _multiline(cells: pa.Table) -> list[pa.ChunkedArray]:
    return [column for column in cells.columns if _holds_any(column, "\r\n")]


def _trim(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the spaces around each cell, and the quotes that a leading space hid from Arrow."""
    if not _holds_any(column, _SPACES):
        return column
    trimmed = column
    if _holds_any(column, '"'):
        trimmed = pc.replace_substring_regex(column, r'^\s+"(.*)"\s*$', r"\1")
    trimmed = pc.utf8_trim_whitespace(trimmed)
    return pc.if_else(pc.and_(pc.equal(trimmed, ""), pc.not_equal(column, "")), None, trimmed)
