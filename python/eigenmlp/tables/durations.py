"""Lengths of time, as seconds: "3 days", "1 days 02:00:00", "1 day, 2:00:00", "P1DT2H"."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from eigenmlp.tables.cells import Cells, Floats, distinct, to_seconds
from eigenmlp.tables.quantities import Groups, Quantity, Reader, plain_characters

_AMOUNT = r"[0-9]+(?:\.[0-9]+)?"
_FRACTION = r"(?P<fraction>\.[0-9]+)?"
# As pandas and Python print one, the sign is that of the days, and the clock is added to them.
_PRINTED = (
    rf"^(?P<sign>-?)(?:(?P<days>{_AMOUNT}) (?i:days?),? ?\+?)?"
    rf"(?:(?P<hours>[0-9]+):(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9]){_FRACTION})?)?$"
)
# ISO 8601, without the months and years that have no one length.
_ISO = (
    rf"^(?P<sign>-?)P(?:(?P<days>{_AMOUNT})D)?(?:T(?:(?P<hours>{_AMOUNT})H)?"
    rf"(?:(?P<minutes>{_AMOUNT})M)?(?:(?P<seconds>[0-9]+){_FRACTION}S)?)?$"
)


@dataclass(frozen=True, kw_only=True)
class Durations(Quantity):
    def reader(self, cells: Cells) -> "DurationReader":
        return DurationReader(cells)

    def describe(self) -> str:
        return f"{self.kind}, a duration in seconds"


class DurationReader(Reader):
    noun = "a duration"

    @staticmethod
    def owns(kind: pa.DataType) -> bool:
        return bool(pa.types.is_duration(kind))

    def read_typed(self, array: pa.Array) -> Floats | None:
        """A workbook may give a duration of less than a day as a time."""
        return to_seconds(array) if self.owns(array.type) or pa.types.is_time(array.type) else None

    def read_text(self, spelling: str) -> Floats:
        text, positions = distinct(self.text)
        text = plain_characters(text)
        seconds = np.full(len(text), np.nan)
        for pattern in (_PRINTED, _ISO):
            parts = Groups(text, pattern)
            found = np.any([parts.has(n) for n in ("days", "hours", "minutes", "seconds")], axis=0)
            sign = 1 - 2 * parts.equals("sign", "-")
            clock_sign = np.where(parts.has("days") & (pattern == _PRINTED), 1, sign)
            clock = 60 * (60 * parts.number("hours") + parts.number("minutes"))
            whole = sign * 86_400 * parts.number("days") + clock_sign * (
                clock + parts.number("seconds")
            )
            seconds[found] = (whole + clock_sign * parts.number("fraction"))[found]
            if found.sum() + text.null_count == len(text):
                break
        return seconds[positions]

    def settled(self, spelling: str) -> Durations:
        return Durations()
