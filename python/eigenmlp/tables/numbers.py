"""Numbers as people write them: 1234.5, 1,234.50, 1.234,5, $12, 12%, (3), 4 kg, $56.7M."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenmlp.tables.cells import (
    Cells,
    Floats,
    Mask,
    contains_any,
    distinct,
    quoted,
    to_floats,
    to_seconds,
)
from eigenmlp.tables.quantities import Groups, Quantity, Reader, plain_characters

DECIMAL_MARKS = (".", ",")
# The range is Unicode's block of currency signs, such as €, ₹ and ₪.
_CURRENCY = "(?:[A-Z]{1,2})?[$£¥฿\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|SEK|NOK|DKK|CAD|AUD"
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥"}
# Powers of ten. Beside a currency each is one; elsewhere "5m", "300 K" or "12B" may be none.
_POWERS = {
    "k": 3,
    "thousand": 3,
    "m": 6,
    "mn": 6,
    "million": 6,
    "b": 9,
    "bn": 9,
    "billion": 9,
    "t": 12,
}
_PLAIN_POWERS = ("k", "K", "M", "bn", " thousand", " million", " billion")
_DAYS = ("day", "days")  # These make a duration.
_PARTS = (
    rf"^(?P<sign>[-+]?) ?(?P<before>{_CURRENCY}|) ?(?P<late_sign>-?)"
    r"(?P<digits>(?:[0-9][0-9.,' ]*[0-9]|[0-9]|[.,][0-9]+)[.,]?(?:[eE][-+]?[0-9]+)?"
    r"|(?i:inf(?:inity)?))(?P<after>[^0-9.,].*|)$"
)
_AFTER = re.compile(rf"(?P<power> ?(?i:{'|'.join(_POWERS)}))?? ?(?P<currency>{_CURRENCY})?")
_UNIT = re.compile(r" ?(%|°[CF]?)| [^\W\d_](?:[^\W\d_]|[/23]){0,9}")
# A mark that cannot be grouping thousands, going by the digits after it or the zero before it.
_SURE_MARK = re.compile(r"\d([.,])(?:\d\d?|\d{4,})(?![\d.,])|^-?0([.,])\d")


@dataclass(frozen=True, kw_only=True)
class Numbers(Quantity):
    unit: str = ""  # What a number carries, such as "%", "$" or "kg".
    billions: bool = False  # Whether 2B is a number, as it is beside 340M.

    def reader(self, cells: Cells) -> "NumberReader":
        return NumberReader(cells, self)

    def describe(self) -> str:
        details = [self.unit and f"in {self.unit}", "decimal comma" if self.spelling == "," else ""]
        return ", ".join([self.kind, *filter(None, details)])


class _Affix(NamedTuple):
    """What stands around a number's digits."""

    unit: str
    power: str = ""
    is_money: bool = False
    written: str = ""  # All of it, which a model of format 1 may have as its unit.


class _Written(NamedTuple):
    """The different cells of a column, taken apart."""

    positions: NDArray[np.int32]  # Of each row among them.
    negative: Mask
    digits: pa.Array
    affixes: list[_Affix | None]  # None for text that no number has.
    affix_of: NDArray[np.int32]  # For each different cell.


class NumberReader(Reader):
    option = "decimal"

    def __init__(self, cells: Cells, trained: Numbers | None = None) -> None:
        super().__init__(cells)
        self._plain: dict[str, Floats] = {}  # Where Arrow alone can read every cell.
        if self.text is not None:
            if trained and contains_any(self.text, "uUsS"):  # Booleans, as a file holds them.
                for word, digit in (("true", "1"), ("false", "0")):
                    self.text = pc.replace_substring_regex(self.text, f"(?i)^{word}$", digit)
            if contains_any(self.text, ".,\uff0c\uff0e"):
                self.spellings = DECIMAL_MARKS
            mark = "," if contains_any(self.text, ",") else "."
            if mark == "." or not contains_any(self.text, "."):
                with suppress(pa.ArrowInvalid):
                    self._plain[mark] = _cast(self.text, mark)
        self._has_affixes = self.text is not None and not self._plain
        self.format = trained or self._usual_format()
        self.noun = f"a number in {self.format.unit}" if self.format.unit else "a number"

    @staticmethod
    def owns(kind: pa.DataType) -> bool:
        types = pa.types
        return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_decimal(kind))

    def read_typed(self, array: pa.Array) -> Floats | None:
        if self.format.unit == "%":  # Without its sign, 12% could be 12 or 0.12.
            return None
        if self.owns(array.type) or pa.types.is_boolean(array.type):
            return to_floats(array)
        is_seconds = self.format.format1 and pa.types.is_duration(array.type)
        return to_seconds(array) if is_seconds else None

    def read_text(self, spelling: str) -> Floats:
        mark = spelling or "."
        if mark in self._plain and self.format.unit != "%":
            return self._plain[mark]
        positions, negative, digits, affixes, affix_of = self._parts
        powers = np.array([self._power(affix) for affix in affixes])[affix_of]
        fits = pc.and_(pc.match_substring_regex(digits, _digits_pattern(mark)), powers >= 0)
        digits = pc.if_else(fits, digits, None)
        for old, new in (("," if mark == "." else ".", ""), ("'", ""), (" ", ""), (",", ".")):
            if contains_any(digits, old):
                digits = pc.replace_substring(digits, old, new)
        for power in np.unique(powers[powers > 0]):  # As text, since 41.1 * 1000 is not 41100.
            scaled = pc.replace_substring_regex(digits, r"^([0-9.]+)$|^.+$", rf"\1e{power}")
            scaled = pc.if_else(pc.starts_with(scaled, "e"), None, scaled)
            digits = pc.if_else(powers == power, scaled, digits)
        numbers = to_floats(digits)
        return np.where(negative, -numbers, numbers)[positions]

    def proven_spelling(self) -> str:
        assert self.text is not None
        for cell in self.text[:20]:
            if sure := _SURE_MARK.search((cell.as_py() or "")[:50]):
                return sure[1] or sure[2]
        return ""

    def customary_spelling(self) -> str:
        return "."

    def check(self) -> None:
        if not self._has_affixes:
            return
        units = self._count_units()
        currencies = [affix.unit for affix in units if affix.is_money]
        own = _SIGNS.get(self.format.unit, self.format.unit) or next(iter(currencies), "")
        if currencies and set(currencies) != {own} and re.fullmatch(_CURRENCY, own):
            positions, _, _, affixes, affix_of = self._parts
            foreign = np.array([bool(a and a.is_money and a.unit != own) for a in affixes])
            rows = np.flatnonzero(foreign[affix_of][positions])
            advice = f". A column cannot hold two currencies; convert them all to {quoted(own)}"
            self.refuse(rows, advice, f"a number in {own}")

    def settled(self, spelling: str) -> Numbers:
        return self.format

    def _power(self, affix: _Affix | None) -> int:
        """The power of ten of a number with this affix, or -1 if it has no place in the column."""
        unit = self.format.unit
        if affix is None or (affix.power == "B" and not (affix.is_money or self.format.billions)):
            return -1
        if unit and affix.written == unit:
            return 0
        if affix.is_money:  # `check` refuses a second currency.
            fits = not unit or bool(re.fullmatch(_CURRENCY, unit))
        else:
            fits = _singular(affix.unit) == _singular(unit) or (not affix.unit and unit != "%")
        return _POWERS.get(affix.power.lower(), 0) if fits else -1

    def _usual_format(self) -> Numbers:
        if not self._has_affixes:
            return Numbers()
        units = [affix for affix in self._count_units() if affix.unit not in _DAYS]
        if units and not units[0].unit:  # Amounts of money often go without their sign.
            units = [affix for affix in units if affix.is_money]
        billions = any(affix and affix.power in _PLAIN_POWERS for affix in self._parts.affixes)
        return Numbers(unit=units[0].unit if units else "", billions=billions)

    def _count_units(self) -> list[_Affix]:
        """Each unit, the most frequent first."""
        positions, _, _, affixes, affix_of = self._parts
        counts: dict[_Affix, int] = {}
        for affix, count in zip(affixes, np.bincount(affix_of[positions]), strict=True):
            if affix:
                unit = affix._replace(power="", written="")
                counts[unit] = counts.get(unit, 0) + count
        return sorted(counts, key=counts.__getitem__, reverse=True)

    @cached_property
    def _parts(self) -> _Written:
        text, positions = distinct(self.text)
        text = plain_characters(text)
        if contains_any(text, "("):  # Accountants write a negative number in brackets.
            text = pc.replace_substring_regex(text, r"^([^0-9(]*)\((.*)\)([^0-9]*)$", r"-\1\2\3")
        groups = Groups(text, _PARTS)
        negative = groups.equals("sign", "-") | groups.has("late_sign")
        around = groups.text["before"], groups.text["after"], pa.scalar("\n", text.type)
        affixes, affix_of = distinct(pc.binary_join_element_wise(*around))
        understood = [pair and _affix(*pair.split("\n", 1)) for pair in affixes.to_pylist()]
        return _Written(positions, negative, groups.text["digits"], understood, affix_of)


def _cast(text: pa.Array, mark: str) -> Floats:
    if len(text) > 100:
        _cast(text[:100], mark)  # Failing is slow, so fail on a few cells if possible.
    return to_floats(text if mark == "." else pc.replace_substring(text, ",", "."))


def _affix(before: str, after: str) -> _Affix | None:
    found, written = _AFTER.fullmatch(after), (before + after).strip()
    signs = {_SIGNS.get(sign, sign) for sign in (before, found and found["currency"]) if sign}
    if found and len(signs) == 1:
        return _Affix(signs.pop(), (found["power"] or "").strip(), True, written)
    if after in ("", "B", *_PLAIN_POWERS):
        return _Affix("", after.strip(), written=written)
    return _Affix(written) if len(signs) > 1 or _UNIT.fullmatch(after) else None


def _singular(unit: str) -> str:
    """A word or its abbreviation without the plural's s. Symbols like "ms" and "m/s" have none."""
    return unit.removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit


def _digits_pattern(mark: str) -> str:
    group = "[,' ]" if mark == "." else "[.' ]"
    whole = f"[0-9]*|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+"
    if mark == ".":
        whole += "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"  # As in India: 12,34,567.
    return rf"^(({whole})([{mark}][0-9]*)?([eE][-+]?[0-9]+)?|(?i:inf|infinity))$"
