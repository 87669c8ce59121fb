"""Dates and times as people write them, as seconds since 1970 in UTC."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenmlp.tables.cells import Floats, distinct, to_floats
from eigenmlp.tables.numbers import plain_characters

DATE_ORDERS = ("dmy", "mdy", "ymd")

_CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-6][0-9](?:\.[0-9]+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)? ?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PART = rf"(?:[0-9]{{1,4}}(?:st|nd|rd|th)?|{_MONTH})"
_DAY = (
    rf"(?P<day>{_PART}(?:[-/., ]+{_PART}){{1,2}}?|[0-9]{{1,2}}{_MONTH}[0-9]{{2,4}}"
    r"|[0-9]{4}年[0-9]{1,2}月[0-9]{1,2}日)"
)
_DATE = rf"^{_WEEKDAY}{_DAY}\.?(?:(?:t|,? +){_CLOCK})?$"

# Formats for a day whose parts are joined by single spaces.
_PLAIN_FORMATS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y")
_ORDERED_FORMATS = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}


def read_dates(text: pa.Array, order: str) -> Floats:
    """The instant of each cell, or NaN if it is no date with its parts in this order."""
    with suppress(pa.ArrowInvalid):  # ISO 8601, by far the most common.
        text[:100].cast(pa.timestamp("us"))
        return to_floats(text.cast(pa.timestamp("us")).cast(pa.int64())) / 1e6
    values, positions = distinct(text)
    parts = pc.extract_regex(pc.ascii_lower(plain_characters(values)), _DATE)
    days, day_positions = distinct(pc.struct_field(parts, "day"))
    midnights = np.array([_read_day(day or "", order) for day in days.to_pylist()])
    instants: Floats = midnights[day_positions] + _clock_seconds(parts)
    return instants[positions]


def read_times(text: pa.Array) -> Floats:
    """The seconds after midnight of cells like 9:30 or 2:15:00 PM, or NaN."""
    values, positions = distinct(text)
    parts = pc.extract_regex(pc.ascii_lower(plain_characters(values)), f"^{_CLOCK}$")
    return np.where(np.asarray(parts.is_valid()), _clock_seconds(parts), np.nan)[positions]


def _read_day(day: str, order: str) -> float:
    formats = _ORDERED_FORMATS[order] + _PLAIN_FORMATS
    if re.fullmatch(r"[12]\d{3}[-/]\d\d|\d\d?/[12]\d{3}", day):
        formats = ("%Y %m", "%m %Y")
    elif re.fullmatch(r"\d+\.\d\.\d\d?|\d\.\d+\.\d\d?", day):  # A version or a section.
        return np.nan
    elif order == "ymd" and not re.fullmatch(r"\d\d-\d\d-\d\d", day):
        # Otherwise nearly every 31/01/24 could also be a day in 2031.
        formats = _PLAIN_FORMATS
    parts = re.findall(
        r"\d+|[a-z]{3}", re.sub(r"(?<=[a-z]{3})[a-z]+|(?<=\d)(st|nd|rd|th)", "", day)
    )
    for layout in formats:
        if layout.count("%") == len(parts):
            with suppress(ValueError):
                midnight = datetime.strptime(" ".join(parts), layout)
                if "%y" in layout and midnight.year >= 2050:  # strptime takes 55 for 2055.
                    midnight = midnight.replace(midnight.year - 100)
                return (midnight - datetime(1970, 1, 1)).total_seconds()
    return np.nan


def _clock_seconds(parts: pa.StructArray) -> Floats:
    def number(name: str) -> Floats:
        field = pc.struct_field(parts, name)
        return np.nan_to_num(to_floats(pc.if_else(pc.equal(field, ""), None, field)))

    def equals(name: str, value: str) -> Floats:
        return to_floats(pc.equal(pc.struct_field(parts, name), value).fill_null(False))

    hour, afternoon = number("hour"), equals("half", "pm")
    hour = np.where(afternoon + equals("half", "am"), hour % 12 + 12 * afternoon, hour)
    zone = (1 - 2 * equals("sign", "-")) * (60 * number("zone_hour") + number("zone_minute"))
    return 60 * (60 * hour + number("minute") - zone) + number("second")
