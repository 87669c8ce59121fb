"""Times of day, as seconds after midnight on the local clock: 9:30, 2:15:30 PM, 14:00+02:00."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenmlp.tables.cells import Cells, Floats, Rows, distinct, to_floats, to_seconds
from eigenmlp.tables.numbers import NumberReader
from eigenmlp.tables.quantities import Groups, Quantity, Reader, plain_characters
from eigenmlp.tables.zones import UTC, find_zone, offset_name, offsets_in

# Hours ahead of UTC, for the abbreviations of e-mail's dates and others that name one zone only.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_CLOCK = (
    r"^(?P<hour>[0-9]{1,2})(?P<minutes>:(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-6][0-9])(?P<fraction>\.[0-9]+)?)?)?"
    rf" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>{'|'.join(_ZONES)})? ?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>[01]?[0-9]):?(?P<zone_minute>[0-5][0-9])?)?"
    r"(?: ?[(\[][a-z][a-z_/ ]*[)\]])?$"
)


class Clocks(NamedTuple):
    """What clocks show, in seconds. NaN for text that is no time, and for no offset."""

    whole: Floats
    fraction: Floats
    offset: Floats  # Ahead of UTC.


@dataclass(frozen=True, kw_only=True)
class Times(Quantity):
    # Those of training. Later times are converted to a single one, and else keep their own clock.
    zones: list[str] = field(default_factory=list)

    kind = "time"

    def __post_init__(self) -> None:
        for zone in self.zones:
            find_zone(zone)

    def reader(self, cells: Cells) -> "TimeReader":
        return TimeReader(cells, self)

    def describe(self) -> str:
        zones = f"in {self.zones[0]}" if len(self.zones) == 1 else "on each row's own clock"
        return f"{self.kind}, {zones}" if self.zones else self.kind


class TimeReader(Reader):
    noun = "a time"

    def __init__(self, cells: Cells, trained: Times | None = None) -> None:
        super().__init__(cells)
        self.trained_zones = trained.zones if trained else []
        self._format1 = trained is not None and trained.format1
        self.offsets: Floats | None = None  # Of each row, if any has one.

    @staticmethod
    def owns(kind: pa.DataType) -> bool:
        return bool(pa.types.is_time(kind))

    def read_typed(self, array: pa.Array) -> Floats | None:
        if self.owns(array.type) or pa.types.is_duration(array.type):
            return to_seconds(array)
        return to_floats(array) if self._format1 and NumberReader.owns(array.type) else None

    def read_text(self, spelling: str) -> Floats:
        whole, fraction, offsets = read_clocks(self.text)
        return self.localized(whole, offsets) + fraction

    def check(self) -> None:
        self.values(self.fitting[0])  # Reading finds the offsets.
        zones = self.trained_zones
        if self.offsets is None or len(zones) < 2 or UTC in zones:
            return
        if len(rows := np.flatnonzero(self.offsets == 0)):
            advice = f", as in training ({', '.join(zones[:5])}). UTC hides the local hour"
            self.refuse(rows, advice, "a local time")

    def settled(self, spelling: str) -> Times:
        return Times(zones=self.zones())

    def zones(self) -> list[str]:
        offsets = np.empty(0) if self.offsets is None else self.offsets[~np.isnan(self.offsets)]
        return [offset_name(offset) for offset in np.unique(offsets)]

    def localized(
        self, clocks: Floats, offsets: Floats, rows: slice | Rows = slice(None)
    ) -> Floats:
        """What the column's clock shows when clocks with these offsets show `clocks`."""
        zoned = ~np.isnan(offsets)
        if not zoned.any():
            return clocks
        if self.offsets is None:
            self.offsets = np.full(len(self.cells), np.nan)
        self.offsets[rows] = np.where(zoned & ~np.isnan(clocks), offsets, self.offsets[rows])
        if len(self.trained_zones) != 1:
            return clocks
        instants = clocks - offsets
        return np.where(zoned, instants + offsets_in(self.trained_zones[0], instants), clocks)


def read_clocks(text: pa.Array) -> Clocks:
    values, positions = distinct(text)
    values = pc.ascii_lower(plain_characters(values))
    parts = Groups(pc.replace_substring(values, ",", "."), _CLOCK)
    hour, has_half = parts.number("hour"), parts.has("half")
    hour = np.where(has_half, hour % 12 + 12 * parts.equals("half", "p"), hour)
    whole = 60 * (60 * hour + parts.number("minute")) + parts.number("second")
    whole[~(has_half | parts.has("minutes"))] = np.nan

    offset = np.full(len(values), np.nan)
    if (named := parts.has("zone")).any():
        offset[named] = [
            3600 * _ZONES[zone] for zone in parts.text["zone"].filter(named).to_pylist()
        ]
    if (signed := parts.has("sign")).any():
        ahead = 60 * (60 * parts.number("zone_hour") + parts.number("zone_minute"))
        offset[signed] = np.where(parts.equals("sign", "-"), -ahead, ahead)[signed]
    return Clocks(whole[positions], parts.number("fraction")[positions], offset[positions])
