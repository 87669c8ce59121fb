"""Time zones, by names that a model file can hold: "Asia/Tokyo", "+05:30" or "UTC"."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

UTC = "UTC"
_QUARTER_HOUR = 900  # Clocks change on one.
_FAR = 9e9  # Seconds from 1970 within which pandas knows every zone.


def zone_name(moment: datetime) -> str:
    """The zone of a datetime, or "" if it has none."""
    if (offset := moment.utcoffset()) is None:
        return ""
    name = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    return name or offset_name(offset.total_seconds())


def offset_name(seconds: float) -> str:
    hours, minutes = divmod(round(abs(seconds) / 60), 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}" if seconds else UTC


def find_zone(name: str) -> tzinfo:
    if fixed := re.fullmatch(r"([-+])(\d\d):?(\d\d)", "+00:00" if name == UTC else name):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3]))
        return timezone(-offset if fixed[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"the time zone {name!r} is unknown") from None


def offsets_in(name: str, instants: NDArray[np.float64]) -> NDArray[np.float64]:
    """The seconds that a zone's clocks are ahead of UTC at each instant, in seconds since 1970."""
    zone = find_zone(name)
    if isinstance(zone, timezone):
        return np.full(len(instants), zone.utcoffset(None).total_seconds())
    positions, quarters = pd.factorize(np.nan_to_num(instants).clip(-_FAR, _FAR) // _QUARTER_HOUR)
    seconds = quarters.astype(np.int64) * _QUARTER_HOUR
    local = pd.DatetimeIndex(seconds.view("M8[s]"), tz=UTC).tz_convert(zone).tz_localize(None)
    offsets: NDArray[np.float64] = (local.to_numpy("M8[s]").view(np.int64) - seconds).astype(float)
    return offsets[positions]
