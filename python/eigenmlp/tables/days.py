"""The day in a date's text, read alike under any locale of the computer."""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

DATE_ORDERS = ("dmy", "mdy", "ymd")
# Unasked, "ymd" is only for 24-01-31 and 99/12/31, or nearly every 31/01/24 could be in 2031.
YEAR_FIRST = "y/m/d"

_MONTH_NAMES = """
    january february march april may june july august september october november december
    januar februar märz april mai juni juli august september oktober november dezember
    janvier février mars avril mai juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
    janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
    januari februari maart april mei juni juli augustus september oktober november december
""".split()  # noqa: SIM905
# A name may be cut short after three letters, but "jui" begins two of them.
_MONTHS = {
    name[:end]: i % 12 + 1
    for i, name in enumerate(_MONTH_NAMES)
    for end in range(3, len(name) + 1)
    if name[:end] != "jui"
} | {"mrz": 3, "mrt": 3, "maj": 5, "augusti": 8}
_WEEKDAY = re.compile(
    r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +|[^\W\d]{2,10}\.?, +(?=\d+\W+([^\W\d]|\d+\W+\d))"
)
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b")
_PART = re.compile(r"[0-9]+|[^\W\d_]+")
_JOINED = re.compile(r"\w+([-/., ]+\w+){1,2}|\d\d?[^\W\d]+\d{2,4}")
_YEAR_THEN_MONTH = re.compile(
    r"(\d{4})(\d\d)(\d\d)|([12]\d{3})[-/](\d\d)|(\d{4})[年년] ?(\d\d?)[月월] ?(?:(\d\d?)[日일])?"
)
_WEEK = re.compile(r"(\d{4})-?w(\d\d)(?:-?([1-7]))?")
_QUARTER = re.compile(r"(?P<year>\d{4})[- ]?q(?P<n>[1-4])|q(?P<n2>[1-4])[- ](?P<year2>\d{4})")
# By the parts' shapes: M is a month's name, Y four digits, and n one or two.
_LAYOUTS = {"Ynn": "ymd", "nMY": "dmy", "MnY": "mdy", "YMn": "ymd", "nMn": "dmy", "Mnn": "mdy"}
_LAYOUTS |= {"MY": "my", "YM": "ym"}
_EPOCH = date(1970, 1, 1).toordinal()


class Day(NamedTuple):
    year: int
    month: int
    day: int = 1
    short: bool = False  # Whether the year has only its last two digits.

    def seconds(self, first_year: int) -> float:
        """Its start since 1970, or NaN if there is none. Short years are from `first_year`."""
        year = first_year + (self.year - first_year) % 100 if self.short else self.year
        try:
            return 86_400.0 * (date(year, self.month, self.day).toordinal() - _EPOCH)
        except ValueError:
            return float("nan")


def read_day(text: str) -> Day | dict[str, Day] | None:
    """The day, or if that depends on the order of its parts, the day in each order."""
    return _read_day(text.lower().removesuffix(".")) if len(text) <= 50 else None


@lru_cache(2**14)  # Each block of a file has much the same days.
def _read_day(text: str) -> Day | dict[str, Day] | None:
    if found := _YEAR_THEN_MONTH.fullmatch(text):
        year, month, day, *_ = [*map(int, filter(None, found.groups())), 1]
        return Day(year, month, day)
    if found := re.fullmatch(r"(\d\d?)/([12]\d{3})", text):
        return Day(int(found[2]), int(found[1]))
    if found := _QUARTER.fullmatch(text):
        return Day(int(found["year"] or found["year2"]), 3 * int(found["n"] or found["n2"]) - 2)
    if found := _WEEK.fullmatch(text):
        with suppress(ValueError):
            day_of_week = date.fromisocalendar(int(found[1]), int(found[2]), int(found[3] or 1))
            return Day(*day_of_week.timetuple()[:3])
    text = _FILLER.sub("", text[found.end() :] if (found := _WEEKDAY.match(text)) else text)
    if not _JOINED.fullmatch(text):
        return None
    parts = _PART.findall(text)
    shape = "".join(map(_shape, parts))
    if shape in _LAYOUTS:
        return _arranged(parts, _LAYOUTS[shape])
    if shape not in ("nnY", "nnn"):
        return None
    orders = {"dmy": "dmy", "mdy": "mdy"}
    if shape == "nnn":
        orders[YEAR_FIRST] = "ymd"
    if re.fullmatch(r"\d\d-\d\d-\d\d|(00|3[2-9]|[4-9]\d)/\d\d/\d\d", text):
        orders["ymd"] = "ymd"
    days = {name: _arranged(parts, order) for name, order in orders.items()}
    return {name: day for name, day in days.items() if day}


def _shape(part: str) -> str:
    if part.isascii() and part.isdigit():
        return {1: "n", 2: "n", 4: "Y"}.get(len(part), "?")
    return "M" if part in _MONTHS else "?"


def _arranged(parts: list[str], order: str) -> Day | None:
    named = dict(zip(order, parts, strict=True))
    year, month = named["y"], _MONTHS.get(named["m"]) or int(named["m"])
    return Day(int(year), month, int(named.get("d", 1)), len(year) == 2) if len(year) > 1 else None
