"""Which rows below a header are data, by the same rules for a text file and for a sheet."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenmlp.tables.layout import Header

NO_ROWS = "there are no rows of data"
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


class Block(NamedTuple):
    cells: pa.Table  # Text, with null for an empty cell.
    first_lines: NDArray[np.int64]  # Where each row starts.
    last_lines: NDArray[np.int64]
    n_skipped: int = 0  # Lines without data, from the header to this block's last row.


def data_rows(blocks: Iterable[Block], header: Header) -> Iterator[Block]:
    """Without empty rows, a rule under the header or the header again. Totals are refused."""
    recent: list[Block] = []  # The last block is held back, since it may end in a row of totals.
    line, n_rows, n_skipped = header.line, 0, 0
    for cells, first, last, _ in blocks:
        keep = _holds_data(cells, header)
        if len(cells) and first[0] == header.line + 1 and _is_rule(cells):
            keep[0] = False
        if not keep.any():
            continue
        if not keep.all():
            cells, first, last = cells.filter(keep), first[keep], last[keep]
        n_skipped += int(last[-1] - line - (last - first + 1).sum())
        line, n_rows = last[-1], n_rows + len(cells)
        yield from recent[-1:]
        recent = [*recent[-1:], Block(cells, first, last, n_skipped)]
    if not recent:
        raise ValueError(NO_ROWS)
    if n_rows > 2:
        _refuse_totals(joined(recent), header)
    yield recent[-1]


def joined(blocks: Iterable[Block]) -> Block:
    cells, first, last, n_skipped = zip(*blocks, strict=True)
    return Block(
        pa.concat_tables(cells), np.concatenate(first), np.concatenate(last), n_skipped[-1]
    )


def to_frame(cells: pa.Table, numbers: NDArray[np.int64], place: str | None) -> pd.DataFrame:
    """Columns in Arrow's own types, which lose no digit and no gap, indexed by their `place`."""
    frame: pd.DataFrame = cells.to_pandas(types_mapper=_pandas_type, ignore_metadata=True)
    frame.index = pd.Index(numbers, name=place)
    return frame


def _pandas_type(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Periods and intervals, which pandas stores as extensions, return as what they were."""
    return None if isinstance(kind, pa.ExtensionType) else pd.ArrowDtype(kind)


def _holds_data(cells: pa.Table, header: Header) -> NDArray[np.bool_]:
    """False for an empty row, and for the header again, as joined files have it."""
    empty = np.ones(len(cells), bool)
    repeated = np.full(len(cells), len(header.cells) > 1 and not header.cells[-1].isdigit())
    for name, column in zip(header.cells, cells.columns, strict=True):
        if not (empty.any() or repeated.any()):
            break
        empty &= np.asarray(column.is_null()) if column.null_count else False
        if repeated.any():
            repeated &= np.asarray(pc.equal(column.fill_null(""), name))
    return np.asarray(~(empty | repeated))


def _is_rule(cells: pa.Table) -> bool:
    """Whether the first row only underlines the header, or has a dash for each unit."""
    texts = [column[0].as_py() or "" for column in cells.columns]
    return len(texts) > 1 and not "".join(texts).strip("-=:")


def _refuse_totals(block: Block, header: Header) -> None:
    """A last row with empty cells or numbers alone after a label like Total is no sample."""
    filled = [(c[-1].as_py(), c) for c in block.cells.columns if c[-1].is_valid]
    (label, column), *others = filled or [("", None)]
    if (
        _TOTAL.fullmatch(label)
        and pc.sum(pc.equal(column, label)).as_py() == 1
        and not any(cell[:1].isalpha() for cell, _ in others)
    ):
        raise ValueError(
            f"{header.place} {block.first_lines[-1]} looks like a row of totals ({label!r}); "
            "delete it"
        )
