"""The one place that decides a column's kind. Each kind's own file settles its format."""

import re
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenmlp.tables.categories import FEW_VALUES, Categories, Flags, Spellings, settle_keys
from eigenmlp.tables.cells import Cells, Reading, contains_any, is_gap
from eigenmlp.tables.counters import numbers_the_rows
from eigenmlp.tables.dates import DateReader, Dates, are_versions
from eigenmlp.tables.durations import DurationReader, Durations
from eigenmlp.tables.id_names import is_named_as_id
from eigenmlp.tables.numbers import NumberReader, Numbers
from eigenmlp.tables.quantities import Quantity, Reader
from eigenmlp.tables.ranges import Range
from eigenmlp.tables.spelling import SpellingJudge
from eigenmlp.tables.texts import Text, are_worded, is_prose
from eigenmlp.tables.times import TimeReader, Times

UNUSED = "unused"
NUMBERS_THE_ROWS = "it numbers the rows"
_ALL_DIFFERENT = "nearly every row has its own text, as an identifier does"
_READERS: tuple[type[Reader], ...] = (NumberReader, DateReader, TimeReader, DurationReader)
_SAMPLE_CELLS = 500
_FEW_STRAYS = 0.2  # Of a column's cells.
_CODE = re.compile(r"\d{4}[-/\d]\d*")
_SEASON = re.compile(r"([12]\d{3})[-/](\d\d)")
_DIGITS = "0123456789" + "".join(map(chr, range(0xFF10, 0xFF1A)))  # Full-width ones too.

# A category is its position in `Column.levels`. An unseen one is len(levels), and the rare ones of
# training follow. Text is strings, and the rest are float64.
Values = NDArray[Any]
Format = Numbers | Dates | Times | Durations | Categories | Flags | Text


@dataclass(frozen=True)
class Column:
    """How a model reads one column, and what it expects of it: an entry of `columns_`.

    Attributes
    ----------
    name : str
        As in the training table.
    kind : str
        "number", "date", "time", "boolean", "category", "text" or "unused".
    reason : str
        Why an unused column is left out.
    gaps : float
        The share of training's cells that were missing; 1 if that is not known.
    format, range
        For the model's own use: how the cells are written, and where training's values lay.

    Examples
    --------
    >>> import eigenmlp as em
    >>> X = {"size": [3.5, None, 4.8, 2.6], "sold": ["yes", "no", "no", "yes"]}
    >>> model = em.TabularRegressor(preset="fast", random_state=0).fit(X, [7, 2, 9, 5])
    >>> [(column.name, column.kind, column.gaps) for column in model.columns_]
    [('size', 'number', 0.25), ('sold', 'boolean', 0.0)]
    """

    name: str
    kind: str  # "number", "date", "time", "boolean", "category", "text" or "unused"
    format: Format | None = None
    reason: str = ""  # Why an unused column is left out.
    gaps: float = 1.0  # The share of training's cells that were missing; 1 if that is not known.
    range: Range | None = None

    def __post_init__(self) -> None:
        if self.kind != (getattr(self.format, "kind", None) if self.format else UNUSED):
            raise ValueError(
                f"the kind {self.kind!r} does not fit the format of column {self.name!r}"
            )

    @property
    def levels(self) -> list[str]:
        """The keys of a category's values, the most frequent first."""
        return self.format.levels if isinstance(self.format, Categories) else []

    @property
    def wording(self) -> "Column | None":
        """The column as text, if a model reads its words."""
        if isinstance(self.format, Categories) and self.format.worded:
            return Column(self.name, Text.kind, Text())
        return self if isinstance(self.format, Text) else None

    def describe(self) -> str:
        """The type in a few words."""
        return self.format.describe() if self.format else f"left out: {self.reason}"

    def read(self, cells: Cells, judge: SpellingJudge) -> Reading:
        """The cells of a later table."""
        assert self.format
        if not isinstance(self.format, Quantity):
            return self.format.read(cells)
        reader = self.format.reader(cells)
        reading = judge.read(reader)
        if len(reading.strays) and not self.format.strays:
            reader.refuse(reading.strays, ", which this column held in training")
        return reading


def settle_column(
    cells: Cells, judge: SpellingJudge, *, categorical: bool, numeric: bool, alone: bool
) -> tuple[Column, Reading | None]:
    """Decide a training column's kind, and read it. Nothing that the user names is left out."""
    named = categorical or numeric
    if cells.is_nested and not named:
        return _unused(cells, "it holds lists or records")
    reader = _named_reader(cells) if numeric else None if categorical else quantity_reader(cells)
    if reader:
        column, reading = _settle_quantity(reader, judge, any_strays=numeric)
    elif settled := _settle_words(cells, named):
        format, reading = settled
        gaps = int(np.count_nonzero(reading.gaps)) / len(cells)
        column = Column(cells.name, format.kind, format, gaps=gaps)
    else:
        return _unused(cells, _ALL_DIFFERENT)
    reason = "" if named else _reason_to_leave_out(column, reading.values, alone)
    return _unused(cells, reason) if reason else (column, reading)


def _settle_words(cells: Cells, named: bool) -> tuple[Format, Reading] | None:
    """Flags, categories or text; None for identifiers."""
    spellings = Spellings.of(cells)

    def as_text() -> tuple[Format, Reading] | None:
        text = Text.of_different(spellings.texts)
        return None if text is None else (text, text.look_up(spellings))

    if not named and is_prose(spellings):
        return as_text()
    naming, keys, totals = settle_keys(spellings)
    words = totals.keys() - {""}
    if not named and len(words) > max(FEW_VALUES, 0.9 * (totals.total() - totals[""])):
        return as_text()
    if Flags.are(words):
        return Flags(), Flags().look_up(spellings, keys)
    filled = list(compress(spellings.texts, keys))
    worded = not named and are_worded(totals, filled, is_named_as_id(cells.name))
    format = replace(naming.with_levels(totals, spellings.texts), worded=worded)
    return format, format.look_up(spellings, keys)


def _settle_quantity(
    reader: Reader, judge: SpellingJudge, any_strays: bool
) -> tuple[Column, Reading]:
    n_strays, name = len(reader.strays), reader.cells.name
    if not any_strays and n_strays > 1 and n_strays > _FEW_STRAYS * _count_present(reader):
        reader.refuse(
            reader.strays,
            ", unlike most of the column. Correct or empty such cells, count them as missing "
            "(--numeric; numeric_features in Python), or read the column as categories "
            "(--categorical; categorical_features)",
        )
    reading = judge.read(reader)
    values, spelling = reading.values, judge.settled.get(name, "")
    format: Any = replace(
        reader.settled(spelling), spelling=spelling, strays=len(reading.strays) / len(values)
    )
    n_gaps, is_finite = int(np.count_nonzero(reading.gaps)), np.isfinite(values)
    finite = values if is_finite.all() else values[is_finite]
    known = format.range_of(finite) if len(finite) else None
    return Column(name, format.kind, format, gaps=n_gaps / len(values), range=known), reading


def _reason_to_leave_out(column: Column, values: Values, alone: bool) -> str:
    if column.gaps == 1:
        return "it is empty"
    if (values == values[0]).all():
        return "every row has the same value"
    is_bare = isinstance(column.format, Numbers) and not column.format.unit
    if is_bare and not alone and numbers_the_rows(column.name, values):
        return NUMBERS_THE_ROWS
    return ""


def quantity_reader(cells: Cells) -> Reader | None:
    """The reader of a column of numbers, dates, times or durations, or None for categories."""
    if cells.declared_category or _are_codes(cells) or are_versions(cells):
        return None
    reader = _likeliest_reader(cells, least_share=0.2)
    return reader if reader and (not len(reader.strays) or _are_slips(reader)) else None


def _named_reader(cells: Cells) -> Reader | None:
    """The reader of a column that the user calls numeric, or None for flags."""
    if reader := _likeliest_reader(cells, least_share=0):
        return reader
    reader = NumberReader(cells)
    if len(reader.strays):
        if Flags.are(settle_keys(Spellings.of(cells))[2].keys() - {""}):
            return None
        reader.refuse(
            reader.strays, ", though the column is named as numeric", "a number or a date"
        )
    return reader


def _likeliest_reader(cells: Cells, least_share: float) -> Reader | None:
    """The kind that reads the most cells, going by the typed ones and a sample of the text."""
    if cells.quantity_text is None and len(cells.typed) == 1:
        kind = cells.typed[0].array.type
        return next((reader(cells) for reader in _READERS if reader.owns(kind)), None)
    typed = [(part.array.type, int((~is_gap(part.array)).sum())) for part in cells.typed]
    text, sample = cells.quantity_text, None
    n_text = 0 if text is None else len(text) - text.null_count
    if text is not None and contains_any(text, _DIGITS):
        sample = cells if len(text) <= _SAMPLE_CELLS else _sample(text)
    n_cells = n_text + sum(count for _, count in typed)
    best, most = None, least_share * n_cells
    for kind in _READERS:
        count, reader = float(sum(count for type_, count in typed if kind.owns(type_))), None
        if sample is not None:
            reader = kind(sample)
            count += n_text * (
                1 - len(reader.strays) / (n_text if sample is cells else len(sample))
            )
        if count > most:
            best, most = (kind, reader if sample is cells else None), count
        if most == n_cells:
            break
    return best and (best[1] or best[0](cells))


def _sample(text: pa.Array) -> Cells:
    present = text.drop_null()
    spaced = present.take(np.arange(0, len(present), len(present) // _SAMPLE_CELLS + 1))
    return Cells(pd.Series(), spaced, [])


def _unused(cells: Cells, reason: str) -> tuple[Column, None]:
    return Column(cells.name, UNUSED, reason=reason), None


def _count_present(reader: Reader) -> int:
    return len(reader.strays) + int((~np.isnan(reader.values(reader.fitting[0]))).sum())


def _are_codes(cells: Cells) -> bool:
    """Postal codes like 01234 are names and not amounts, and seasons like 2011-12 are no months."""
    if cells.quantity_text is None:
        return False
    text = cells.quantity_text.drop_null()
    if not any(_CODE.fullmatch(cell) for cell in text[:3].to_pylist()):
        return False
    if pc.all(pc.ascii_is_decimal(text)).as_py():
        lengths = np.bincount(pc.binary_length(text))
        padded = pc.match_substring_regex(text, "^0.").true_count
        return bool(padded and lengths.max() >= 0.95 * len(text))
    return all(_is_season(cell.as_py()) for cell in pc.unique(text))


def _is_season(text: str) -> bool:
    years = _SEASON.fullmatch(text)
    return years is not None and (int(years[1]) + 1) % 100 == int(years[2])


def _are_slips(reader: Reader) -> bool:
    """Whether the strays are mistakes, and not categories such as 0, 1, 2, 3+."""
    assert reader.text is not None
    values = reader.values(reader.fitting[0])
    share = 1 - len(reader.strays) / _count_present(reader)
    n_stray_values = pc.count_distinct(reader.text.take(reader.strays)).as_py()
    if len(pd.unique(values[~np.isnan(values)])) <= FEW_VALUES:
        return bool(share >= 0.75 and n_stray_values == len(reader.strays))
    return bool(share >= 1 - _FEW_STRAYS or n_stray_values <= 5)
