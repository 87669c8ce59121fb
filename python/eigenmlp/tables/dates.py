"""Dates as people write them, as seconds since 1970 on the local clock."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenmlp.tables.categories import FEW_VALUES
from eigenmlp.tables.cells import Cells, Floats, contains_any, distinct, to_seconds
from eigenmlp.tables.days import DATE_ORDERS, YEAR_FIRST, Day, read_day
from eigenmlp.tables.quantities import Groups, plain_characters
from eigenmlp.tables.ranges import Range
from eigenmlp.tables.times import TimeReader, Times, read_clocks
from eigenmlp.tables.zones import offsets_in

__all__ = ["DATE_ORDERS", "ORDER_NAMES", "DateReader", "Dates", "are_versions"]

ORDER_NAMES = {
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
    YEAR_FIRST: "year first",
}
_FIRST_YEAR = 1950
_YEAR = 365.2425 * 86_400
_VERSION = r"^(\d+\.\d|\d\.\d+)\.\d\d?$"
_VERSION_SAMPLE = 500  # Cells.
_DAY_AND_CLOCK = (
    r"^(?P<day>[^:]*?)"
    r"(?:(?:t|,? +(?:at )?|[:_])(?P<clock>[0-9]{1,2}(?::[0-9]{2}| ?[ap]\.?m\b).*))?$"
)
# Standard spellings that the pattern above does not take, and their usual form.
_REWRITES = {
    r"^([0-9w-]{8,10})[t _]([0-9]{2})([0-9]{2})([0-9]{2})": r"\1t\2:\3:\4",  # 20141013T093000
    r"^([0-9w-]{8,10})t([0-9]{2})([0-9]{2})": r"\1t\2:\3",
    r"^([0-9]{4}-?[0-9]{2}-?[0-9]{2})[t ]([0-9]{2})(z|[-+].*|)$": r"\1t\2:00\3",
    r"^([a-z ]+ [0-9]{1,2}) ([0-9]+:.*) ([0-9]{4})$": r"\1 \3 \2",  # Fri Mar 1 09:30:00 2024
    r"^([0-9]{4}):([0-9]{2}):([0-9]{2}) ": r"\1-\2-\3 ",  # As cameras write it.
}


@dataclass(frozen=True, kw_only=True)
class Dates(Times):
    first_year: int = _FIRST_YEAR  # Of the hundred that two digits can mean.

    kind = "date"

    def reader(self, cells: Cells) -> "DateReader":
        return DateReader(cells, self)

    def describe(self) -> str:
        return ", ".join(filter(None, [super().describe(), ORDER_NAMES.get(self.spelling)]))

    def range_of(self, values: Floats) -> Range:
        return Range.of_dates(values)


class DateReader(TimeReader):
    option = "date_order"
    noun = "a date"

    def __init__(self, cells: Cells, trained: Dates | None = None) -> None:
        super().__init__(cells, trained)
        self.trained = trained
        self._iso: Floats | None = None
        self._days: list[Day | dict[str, Day] | None] = []  # The different ones.
        if self.text is None:
            return
        with suppress(pa.ArrowInvalid):  # ISO 8601 without a zone, by far the most common.
            self.text[:100].cast(pa.timestamp("us"))
            self._iso = to_seconds(self.text.cast(pa.timestamp("us")))
            return
        values, positions = distinct(self.text)
        parts = Groups(_rewritten(pc.ascii_lower(plain_characters(values))), _DAY_AND_CLOCK)
        days, day_positions = distinct(parts.text["day"])
        self._days = [read_day(day or "") for day in days.to_pylist()]
        self._day_of_row = day_positions[positions]
        self._clocks = None
        if (timed := parts.has("clock")).any():
            whole, fraction, offset = read_clocks(parts.text["clock"])
            self._clocks = (
                np.where(timed, whole, 0)[positions],
                fraction[positions],
                offset[positions],
            )
        if any(isinstance(day, dict) for day in self._days):
            self.spellings = DATE_ORDERS
            self.lasting_option = "ymd" if trained and trained.spelling == YEAR_FIRST else ""

    @staticmethod
    def owns(kind: pa.DataType) -> bool:
        return bool(pa.types.is_timestamp(kind))

    def read_typed(self, array: pa.Array) -> Floats | None:
        if not self.owns(array.type):
            return None
        seconds = to_seconds(array)
        if not array.type.tz:
            return seconds
        rows = next(part.rows for part in self.cells.typed if part.array is array)
        whole, offsets = np.floor(seconds), offsets_in(array.type.tz, seconds)
        return self.localized(whole + offsets, offsets, rows) + (seconds - whole)

    def read_text(self, spelling: str) -> Floats:
        if self._iso is not None:
            return self._iso
        days, first_year = self._days_in(spelling), self._first_year(spelling)
        starts = np.array([day.seconds(first_year) if day else np.nan for day in days])
        if self._clocks is None:
            return starts[self._day_of_row]
        whole, fraction, offsets = self._clocks
        return self.localized(starts[self._day_of_row] + whole, offsets) + fraction

    def customary_spelling(self) -> str:
        """Only those who write the day first part it from the month by a point."""
        disputed = pc.take(self.text, self.disputed(self.spellings))
        return "" if pc.match_substring_regex(disputed, r"\d\. ?\d+\.").false_count else "dmy"

    def spelling_for(self, option: str) -> str:
        needs_more = option == "ymd" and self.misfits(option).sum() > self.misfits(YEAR_FIRST).sum()
        return YEAR_FIRST if needs_more else option

    def settled(self, spelling: str) -> Dates:
        spelling = spelling or self.fitting[0]
        first_year, seconds = self._first_year(spelling), self.values(spelling)
        if not self._short_years(spelling) and len(known := seconds[~np.isnan(seconds)]):
            first_year = _first_year_around(known)
        return Dates(zones=self.zones(), first_year=first_year)

    def zones(self) -> list[str]:
        """A zone's name says more than its offsets, but only typed cells have one."""
        named = {array.type.tz for _, array in self.cells.typed if self.owns(array.type)} - {None}
        return list(named) if len(named) == 1 and self.text is None else super().zones()

    def _days_in(self, order: str) -> list[Day | None]:
        return [day.get(order) if isinstance(day, dict) else day for day in self._days]

    def _short_years(self, order: str) -> list[int]:
        return sorted({day.year for day in self._days_in(order) if day and day.short})

    def _first_year(self, order: str) -> int:
        if self.trained:
            return self.trained.first_year
        return _first_year_of_run(self._short_years(order))


def are_versions(cells: Cells) -> bool:
    """Versions like 3.9.18 start with a few numbers, and dates like 3.9.18 with any day."""
    text = cells.quantity_text
    if text is None or not contains_any(text, "."):
        return False
    head = text.drop_null()[:_VERSION_SAMPLE]
    if pc.match_substring_regex(head, _VERSION).true_count <= len(head) / 2:
        return False
    return (
        len({cell.split(".")[0] for cell in pc.unique(text).drop_null().to_pylist()}) <= FEW_VALUES
    )


def _rewritten(text: pa.Array) -> pa.Array:
    if pc.match_substring_regex(text, "|".join(_REWRITES)).true_count:
        for pattern, usual in _REWRITES.items():
            text = pc.replace_substring_regex(text, pattern, usual)
    return text


def _first_year_around(seconds: Floats) -> int:
    """The start of a hundred years that hold these dates, but for stand-ins like 9999-12-31."""
    years = 1970 + seconds[:: len(seconds) // 100_000 + 1] // _YEAR
    years = years[np.abs(years - np.sort(years)[len(years) // 2]) < 100]
    first, last = int(years.min()), int(years.max())
    return max(min((first + last) // 2 - 49, _FIRST_YEAR), last - 94)


def _first_year_of_run(short_years: list[int]) -> int:
    """1950, unless that would cut a run of years in two, such as births from 30 to 98."""
    years = np.sort((np.array(short_years, int) - _FIRST_YEAR) % 100)  # After 1950.
    if len(years) < 10 or years[0] + 100 - years[-1] > 3 or (steps := np.diff(years)).max() <= 5:
        return _FIRST_YEAR
    cut = int(years[steps.argmax()] + steps.max() // 2 + 1)
    return _FIRST_YEAR + (cut if cut < 50 else cut - 100)
