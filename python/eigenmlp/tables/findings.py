"""What is worth saying about a table's cells: one brief remark for each kind of finding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import NO_ROWS, Cells, Mask, Reading, Rows, quoted
from eigenmlp.tables.columns import NUMBERS_THE_ROWS, Column
from eigenmlp.tables.dates import ORDER_NAMES

_MOST_NAMED = 8  # Columns in one remark.
_MOST_SHOWN = 3  # Values of one column.
_LEAST_CELLS = 3
_MANY_ROWS = 20  # From here, a share of the rows is no accident.
_STRAYS = "Stray cells among numbers or dates count as missing"
_SPELLINGS = ORDER_NAMES | {".": "with a decimal point", ",": "with a decimal comma"}


@dataclass
class _Tally:
    """The cells of one column that have something in common."""

    count: int = 0
    cells: Cells | None = None  # The block that holds the first of them.
    row: int = 0

    def add(self, cells: Cells, rows: Rows) -> None:
        if len(rows) and not self.count:
            self.cells, self.row = cells, int(rows[0])
        self.count += len(rows)

    def add_where(self, cells: Cells, marked: Mask) -> None:
        self.add(cells, marked.nonzero()[0])

    def __str__(self) -> str:
        assert self.cells is not None
        more = f" (the first of {self.count:,})" if self.count > 1 else ""
        return self.cells.locate(self.row) + more


@dataclass
class Watch:
    """One column of a later table, held against training block by block."""

    column: Column
    n_rows: int = 0
    n_compared: int = 0  # Values that could have been unusual.
    n_unseen: int = 0
    unseen: dict[str, None] = field(default_factory=dict)  # Some of them, in order.
    strays: _Tally = field(default_factory=_Tally)
    gaps: _Tally = field(default_factory=_Tally)
    far: _Tally = field(default_factory=_Tally)
    unusual: _Tally = field(default_factory=_Tally)

    def add(self, cells: Cells, reading: Reading) -> None:
        self.n_rows += len(reading.values)
        self.strays.add(cells, reading.strays)
        self.gaps.add_where(cells, reading.gaps)
        self.n_unseen += len(reading.unseen)
        if len(reading.unseen) and len(self.unseen) <= _MOST_SHOWN:
            examples = cells.series.iloc[reading.unseen[:1000]].astype(object).unique()
            self.unseen |= dict.fromkeys(quoted(str(cell)) for cell in examples[: _MOST_SHOWN + 1])
        if known := self.column.range:
            self.far.add_where(cells, known.far(reading.values))
            if self.n_rows >= _MANY_ROWS:
                unusual, n_compared = known.unusual(reading.values)
                self.unusual.add_where(cells, unusual)
                self.n_compared += n_compared

    def more_strays(self) -> str:
        """`fit` has named the column already, so as many as it had are no news."""
        usual = getattr(self.column.format, "strays", 0) * self.n_rows
        return str(self.strays) if self.strays.count >= _LEAST_CELLS + 3 * usual else ""

    def emptied(self) -> str:
        """Say so if the column has far more gaps than chance would give it."""
        usual, gaps = self.column.gaps, self.gaps
        if not gaps.count or gaps.cells is None:
            return ""
        if usual:
            is_news = gaps.count == self.n_rows >= _MANY_ROWS and usual**self.n_rows < 1e-12
        else:  # A few rows may just lack a value, but a spreadsheet's error is never meant.
            is_error = gaps.cells.shown(gaps.row).startswith("'#")
            is_news = gaps.count >= self.n_rows / 4 and (gaps.count >= _LEAST_CELLS or is_error)
        share = f"{gaps.count:,} of {self.n_rows:,} rows"
        return f"{quoted(self.column.name)} ({share})" if is_news else ""

    def out_of_range(self) -> str:
        if self.far.count:
            return str(self.far)
        has_moved = self.unusual.count >= max(_MANY_ROWS / 2, self.n_compared / 2)
        return str(self.unusual) if has_moved else ""

    def new_categories(self) -> str:
        if not self.n_unseen or self.column.wording:  # Whose new values are read for their words.
            return ""
        shown = [*self.unseen][:_MOST_SHOWN] + ["..."] * (len(self.unseen) > _MOST_SHOWN)
        return f"column {quoted(self.column.name)} ({self.n_unseen:,} in all): {', '.join(shown)}"


class Oddities(NamedTuple):
    """The first of a training column's stray and infinite cells, if any, in words."""

    stray: str
    infinite: str

    @classmethod
    def of(cls, cells: Cells, reading: Reading) -> "Oddities":
        values = reading.values
        infinite = np.isinf(values).nonzero()[0] if values.dtype.kind == "f" else NO_ROWS
        return cls(_first(cells, reading.strays), _first(cells, infinite))


def on_training(columns: Sequence[Column], oddities: Sequence[Oddities]) -> Remarks:
    left_out: dict[str, list[str]] = {}
    for column in columns:
        if column.reason:
            left_out.setdefault(column.reason, []).append(quoted(column.name))
    reasons = [f"{_some(names, ', ')} ({reason})" for reason, names in left_out.items()]
    advice = ". To keep a row counter, name it in --numeric (numeric_features in Python)"
    return [
        *_remark("Columns left out", reasons, advice if NUMBERS_THE_ROWS in left_out else ""),
        *_remark(_STRAYS, [found.stray for found in oddities]),
        *_remark(
            "Infinite cells count as very large numbers, and not as missing",
            [found.infinite for found in oddities],
        ),
    ]


def on_later_table(watches: Sequence[Watch], swayed: Sequence[tuple[str, str]]) -> Remarks:
    """`swayed` has a cell of each column whose spelling other cells decided, and that spelling."""
    return [
        *_remark(
            "Cells that can be read two ways follow the file's other cells, and not training",
            [f"{cell} is read {_SPELLINGS[spelling]}" for cell, spelling in swayed],
        ),
        *_remark(_STRAYS, [watch.more_strays() for watch in watches]),
        *_remark(
            "Columns that were filled in training are now empty, or hold errors like #REF!",
            [watch.emptied() for watch in watches],
        ),
        *_remark(
            "Values far outside those of training make predictions unreliable",
            [watch.out_of_range() for watch in watches],
        ),
        *_remark(
            "Values that were absent in training count as a typical one",
            [watch.new_categories() for watch in watches],
        ),
    ]


def _first(cells: Cells, rows: Rows) -> str:
    return str(_Tally(len(rows), cells, rows[0])) if len(rows) else ""


def _remark(heading: str, findings: Sequence[str], advice: str = "") -> Remarks:
    findings = list(filter(None, findings))
    return [f"{heading}: {_some(findings, '; ')}{advice}"] if findings else []


def _some(items: Sequence[str], separator: str) -> str:
    more = [f"and {len(items) - _MOST_NAMED:,} more"] * (len(items) > _MOST_NAMED)
    return separator.join([*items[:_MOST_NAMED], *more])
