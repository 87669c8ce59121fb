"""The one place that decides a column's kind. Each kind's own file settles its format."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenmlp.tables.categories import FEW_VALUES, Categories, Flags, Spellings
from eigenmlp.tables.cells import Cells, Reading, contains_any, is_gap
from eigenmlp.tables.counters import numbers_the_rows
from eigenmlp.tables.dates import DateReader, Dates
from eigenmlp.tables.durations import DurationReader, Durations
from eigenmlp.tables.numbers import NumberReader, Numbers
from eigenmlp.tables.quantities import Quantity, Reader
from eigenmlp.tables.ranges import Range
from eigenmlp.tables.spelling import SpellingJudge
from eigenmlp.tables.times import TimeReader, Times

UNUSED = "unused"
NUMBERS_THE_ROWS = "it numbers the rows"
_READERS: tuple[type[Reader], ...] = (NumberReader, DateReader, TimeReader, DurationReader)
_SAMPLE_CELLS = 500
_FEW_STRAYS = 0.1  # Of a column's cells.
_CODE = re.compile(r"\d{4}[-/\d]\d*")
_SEASON = r"^(?P<first>[12][0-9]{3})[-/](?P<next>[0-9]{2})$"

# A category is its position in `Column.levels`, or len(levels) for any other. The rest are float64.
Values = NDArray[Any]
Format = Numbers | Dates | Times | Durations | Categories | Flags


@dataclass(frozen=True)
class Column:
    """How a model reads one column, and what it expects of it."""

    name: str
    kind: str  # "number", "date", "time", "boolean", "category" or "unused"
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
    if cells.is_nested and not (categorical or numeric):
        return _unused(cells, "it holds lists or records")
    reader = _named_reader(cells) if numeric else None if categorical else quantity_reader(cells)
    format: Any
    if reader:
        if not numeric and len(reader.strays) > max(1, _FEW_STRAYS * _count_present(reader)):
            reader.refuse(
                reader.strays,
                ", unlike most of the column. Correct or empty such cells, count them as missing "
                "(--numeric; numeric_features in Python), or read the column as categories "
                "(--categorical; categorical_features)",
            )
        reading = judge.read(reader)
        spelling, strays = judge.settled.get(cells.name, ""), len(reading.strays) / len(cells)
        format = replace(reader.settled(spelling), spelling=spelling, strays=strays)
    else:
        spellings = Spellings.of(cells)
        format, keys, totals = _settle_categories(spellings)
        n_words = len(totals) - ("" in totals)
        if not categorical and n_words > max(FEW_VALUES, 0.9 * (len(cells) - totals[""])):
            return _unused(
                cells, "nearly every row has its own text, as an identifier or free text does"
            )
        is_flags = n_words and Flags.are(totals.keys() - {""})
        format = Flags() if is_flags else format.with_levels(totals)
        reading = format.look_up(spellings, keys)

    values, n_gaps, known = reading.values, int(np.count_nonzero(reading.gaps)), None
    if not (categorical or numeric):
        if n_gaps == len(values):
            return _unused(cells, "it is empty")
        if (values == values[0]).all():
            return _unused(cells, "every row has the same value")
        is_bare = isinstance(format, Numbers) and not format.unit
        if is_bare and not alone and numbers_the_rows(cells.name, values):
            return _unused(cells, NUMBERS_THE_ROWS)
    if reader and len(finite := values if (mask := np.isfinite(values)).all() else values[mask]):
        known = format.range_of(finite)
        if len(finite) + n_gaps < len(values):  # The model knows infinities.
            known = known._replace(low=-np.inf, high=np.inf)
    return Column(cells.name, format.kind, format, gaps=n_gaps / len(values), range=known), reading


def quantity_reader(cells: Cells) -> Reader | None:
    """The reader of a column of numbers, dates, times or durations, or None for categories."""
    if cells.declared_category or _are_codes(cells):
        return None
    reader = _likeliest_reader(cells, least_share=0.2)
    return reader if reader and (not len(reader.strays) or _are_slips(reader)) else None


def _named_reader(cells: Cells) -> Reader | None:
    """The reader of a column that the user calls numeric, or None for flags."""
    if reader := _likeliest_reader(cells, least_share=0):
        return reader
    reader = NumberReader(cells)
    if len(reader.strays):
        if Flags.are(_settle_categories(Spellings.of(cells))[2].keys() - {""}):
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
    if text is not None and contains_any(text, "0123456789nN\uff10\uff11\uff12\uff15"):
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


def _settle_categories(spellings: Spellings) -> tuple[Categories, list[str], Counter[str]]:
    """A format without levels, the key of each spelling, and the number of rows with each key."""
    counts = spellings.counts()
    format = Categories.told_apart(counts)
    key_of = {text: format.key(text) for text in spellings.texts}
    totals: Counter[str] = Counter()
    for text, count in counts.items():
        totals[key_of[text]] += count
    return format, [key_of[text] for text in spellings.texts], totals


def _unused(cells: Cells, reason: str) -> tuple[Column, None]:
    return Column(cells.name, UNUSED, reason=reason), None


def _count_present(reader: Reader) -> int:
    return len(reader.strays) + int((~np.isnan(reader.values(reader.fitting[0]))).sum())


def _are_codes(cells: Cells) -> bool:
    """Postal codes like 01234 are names and not amounts, and seasons like 2011-12 are no months."""
    if cells.quantity_text is None:
        return False
    text = cells.quantity_text.drop_null()
    if not _CODE.fullmatch(text[0].as_py()):
        return False
    lengths = pc.min_max(pc.binary_length(text)).as_py()
    if lengths["min"] != lengths["max"]:
        return False
    if pc.all(pc.ascii_is_decimal(text)).as_py():
        return bool(pc.any(pc.starts_with(text, "0")).as_py())
    seasons = pc.extract_regex(pc.unique(text), _SEASON).to_pylist()
    return all(s and (int(s["first"]) + 1) % 100 == int(s["next"]) for s in seasons)


def _are_slips(reader: Reader) -> bool:
    """Whether the strays are mistakes, and not categories such as 0, 1, 2, 3+."""
    assert reader.text is not None
    values = reader.values(reader.fitting[0])
    share = 1 - len(reader.strays) / _count_present(reader)
    n_stray_values = pc.count_distinct(reader.text.take(reader.strays)).as_py()
    if len(pd.unique(values[~np.isnan(values)])) <= FEW_VALUES:
        return bool(share >= 0.75 and n_stray_values == len(reader.strays))
    return bool(share >= 0.8 or n_stray_values <= 5)
