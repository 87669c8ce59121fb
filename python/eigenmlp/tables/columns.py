"""The one place that decides a column's type, and that reads later tables by that decision."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenmlp.tables.categories import case_matters, category_keys, quantity_text, spellings
from eigenmlp.tables.cells import Cells, Floats, listed
from eigenmlp.tables.numbers import usual_unit
from eigenmlp.tables.spelling import Readings, SpellingJudge

KINDS = ("number", "date", "time", "boolean", "category", "unused")
MAX_LEVELS = 50_000  # Rarer categories of a column count as unseen.
FEW_VALUES = 12  # Up to here, a column loses nothing by being read as categories.
_SAMPLE_CELLS = 500
_AS_CATEGORIES = "read the column as categories (--categorical; categorical_features in Python)"
_SPELLINGS = {",": "decimal comma", "dmy": "day first", "mdy": "month first", "ymd": "year first"}
_BOOLEANS = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|key)|#|no\.?|nr|row ?(names?|number)?|index|unnamed: \d+|__index.*)"
    r"|.*[a-z](Id|ID)"
)

# A category is its position in `Column.levels`, or len(levels) for any other. The rest are float64.
Values = NDArray[Any]


@dataclass(frozen=True)
class Column:
    """How a model reads one column."""

    name: str
    kind: str
    spelling: str = ""  # The decimal mark or date order of the training cells, if they showed one.
    unit: str = ""  # What a number carries, such as "%".
    levels: list[str] = field(default_factory=list)  # Category keys, the most frequent first.
    match_case: bool = False
    reason: str = ""  # Why an unused column is left out.

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"column {self.name!r} has the unknown kind {self.kind!r}")
        texts = (self.name, self.spelling, self.unit, self.reason, *self.levels)
        if not all(isinstance(text, str) for text in texts):
            raise ValueError(f"the description of column {self.name!r} must be text")

    def describe(self) -> str:
        """The type in a few words."""
        if self.kind == "unused":
            return f"left out: {self.reason}"
        if self.kind == "category":
            return f"category, {len(self.levels):,} values: {listed(self.levels, 4)}"
        details = [self.kind, self.unit and f"in {self.unit}", _SPELLINGS.get(self.spelling)]
        return ", ".join(filter(None, details))


def infer_columns(
    frame: pd.DataFrame, names: Sequence[str], categorical: Collection[int] = ()
) -> tuple[list[Column], list[Values]]:
    """Decide the type of each column, and read it. `categorical` holds positions."""
    columns, values = [], []
    for position, (name, (_, series)) in enumerate(zip(names, frame.items(), strict=True)):
        cells = replace(Cells.of(series), name=name)
        if position in categorical:
            cells = replace(cells, declared_category=True)
        column, read = infer_column(cells)
        columns.append(column)
        values.append(read)
    judge = SpellingJudge(frame.attrs)
    settled = judge.settle(values)
    for position, column in enumerate(columns):
        if column.kind != "unused":
            column = replace(column, spelling=judge.settled.get(position, ""))
            reason = _reason_to_leave_out(column, settled[position])
            columns[position] = Column(column.name, "unused", reason=reason) if reason else column
    return columns, settled


def infer_column(cells: Cells, remedy: str = _AS_CATEGORIES) -> tuple[Column, Values | Readings]:
    """The type of one column, and its values in each spelling that fits."""
    if cells.is_nested:
        return Column(cells.name, "unused", reason="it holds lists or records"), np.empty(0)
    if cells.declared_category or pa.types.is_boolean(cells.array.type):
        return _infer_category(cells)
    if not cells.is_text:
        return Column(cells.name, "date" if cells.is_date else "number"), cells.floats()

    text = quantity_text(cells)
    present = text.drop_null()
    # Evenly spaced cells tell which types are worth trying on all of them.
    sample = present.take(np.arange(0, len(present), len(present) // _SAMPLE_CELLS + 1))
    if len(sample) and not _are_codes(sample):
        for kind in ("number", "date", "time"):
            unit = usual_unit(sample) if kind == "number" else ""
            if Readings(cells, sample, kind, unit).fits_any.mean() < 0.2:
                continue
            readings = Readings(cells, text, kind, unit)
            if readings.is_complete:
                return Column(cells.name, kind, unit=unit), readings
            if _are_slips(readings):
                readings.refuse(f", unlike most of the column. Correct or empty it, or {remedy}")
    return _infer_category(cells)


def read_columns(
    columns: Sequence[Column], cells: Sequence[Cells], judge: SpellingJudge
) -> list[Values]:
    """Read cells as the columns that a model was trained on."""
    return judge.settle([_read_column(*pair) for pair in zip(columns, cells, strict=True)])


@dataclass
class Unseen:
    """The cells of one column that hold a category which the model did not learn."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, column: Column, cells: Cells, values: Values) -> None:
        if column.kind not in ("category", "boolean"):
            return
        unknown = np.isnan(values) if column.kind == "boolean" else values == len(column.levels)
        if unknown.any():
            texts, positions = spellings(replace(cells, array=cells.array.filter(unknown)))
            present = np.array(category_keys(texts, column.match_case), object) != ""
            self.count += int(present[positions].sum())
            self.examples = list(dict.fromkeys([*self.examples, *compress(texts, present)]))[:4]


def _read_column(column: Column, cells: Cells) -> Values | Readings:
    if column.kind in ("category", "boolean"):
        texts, positions = spellings(cells)
        return _look_up(column, category_keys(texts, column.match_case))[positions]
    if cells.is_text:
        readings = Readings(cells, quantity_text(cells), column.kind, column.unit, column.spelling)
        if not readings.is_complete:
            readings.refuse(", which this column held in training")
        return readings
    # Without its sign, 12% could be 12 or 0.12.
    if cells.is_nested or cells.is_date != (column.kind == "date") or column.unit == "%":
        present = np.flatnonzero(pc.invert(cells.array.is_null(nan_is_null=True)))
        if len(present):
            raise ValueError(
                f"{cells.locate(present[0])} is not a {column.kind}"
                f"{column.unit and ' in '}{column.unit}, "
                "which this column held in training"
            )
        return np.full(len(cells.array), np.nan)
    return cells.floats()


def _look_up(column: Column, keys: list[str]) -> Values:
    if column.kind == "boolean":
        truth = _BOOLEANS | {"1": 1, "t": 1, "0": 0, "f": 0}
        return np.array([truth.get(key, np.nan) for key in keys], np.float64)
    codes = {level: code for code, level in enumerate(column.levels)}
    return np.array([codes.get(key, len(codes)) for key in keys], np.int32)


def _infer_category(cells: Cells) -> tuple[Column, Values]:
    texts, positions = spellings(cells)
    counts = np.bincount(positions)
    match_case = case_matters(texts, counts)
    keys = category_keys(texts, match_case)
    totals: Counter[str] = Counter()
    for key, count in zip(keys, counts.tolist(), strict=True):
        totals[key] += count
    words = totals.keys() - {""}
    if not words:
        column = Column(cells.name, "unused", reason="it is empty")
    elif words <= _BOOLEANS.keys():
        column = Column(cells.name, "boolean")
    elif len(words) > FEW_VALUES and len(words) > 0.9 * (len(positions) - totals[""]):
        reason = "nearly every row has its own text, as an identifier or free text does"
        column = Column(cells.name, "unused", reason=reason)
    else:
        # A category seen once teaches nothing, unless the table is so small that few are seen more.
        levels = [key for key in totals if totals[key] > 1 or len(totals) <= FEW_VALUES]
        levels.sort(key=lambda key: (-totals[key], key))
        column = Column(cells.name, "category", levels=levels[:MAX_LEVELS], match_case=match_case)
    return column, _look_up(column, keys)[positions]


def _are_codes(sample: pa.Array) -> bool:
    """Digits of one length with leading zeros, such as postal codes, are names and not amounts."""
    lengths = pc.min_max(pc.binary_length(sample)).as_py()
    return bool(
        lengths["min"] == lengths["max"] >= 5
        and pc.all(pc.ascii_is_decimal(sample)).as_py()
        and pc.any(pc.starts_with(sample, "0")).as_py()
    )


def _are_slips(readings: Readings) -> bool:
    """Whether the cells that do not fit are mistakes, and not categories such as 0, 1, 2, 3+."""
    fitting = readings.text.filter(readings.fits_any).drop_null()
    strays = readings.text.filter(~readings.fits_any)
    share = len(fitting) / (len(fitting) + len(strays))
    n_stray_values = pc.count_distinct(strays).as_py()
    if pc.count_distinct(fitting).as_py() <= FEW_VALUES:
        return bool(share >= 0.75 and n_stray_values == len(strays))
    return bool(share >= 0.8 or n_stray_values <= 5)


def _reason_to_leave_out(column: Column, values: Floats) -> str:
    missing = np.isnan(values)
    if missing.all():
        return "it is empty"
    if (values == values[0]).all():
        return "every row has the same value"
    if (
        column.kind == "number"
        and _IDENTIFIER_NAME.fullmatch(column.name.strip())
        and (values == np.round(values)).all()
        and len(np.unique(values)) == len(values)
    ):
        return "it numbers the rows"
    return ""
