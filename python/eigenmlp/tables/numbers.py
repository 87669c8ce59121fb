"""Numbers as people write them: 1234.5, 1,234.50, 1.234,5, $12, 12%, (3), 4 kg."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenmlp.tables.cells import Floats, contains_any, distinct, to_floats

DECIMAL_MARKS = (".", ",")
_CURRENCY = r"(?:[A-Z]{1,2})?[$€£¥₹₩₽₺]|(?:USD|EUR|GBP|CHF|JPY|SEK|NOK|DKK|CAD|AUD)"
_PARTS = (
    rf"^(?P<sign>[-+]?) ?(?P<before>{_CURRENCY}|) ?(?P<late_sign>-?)"
    r"(?P<digits>(?:[0-9][0-9.,' ]*[0-9]|[0-9]|[.,][0-9]+)\.?(?:[eE][-+]?[0-9]+)?"
    r"|(?i:inf(?:inity)?))"
    rf"(?P<after> ?(?:%|{_CURRENCY}|°[CF]?)| [A-Za-z\x{{3bc}}][A-Za-z/23]{{0,9}}|)$"
)
_DECIMAL_POINT = re.compile(r"-?[0-9]+\.([0-9]{1,2}|[0-9]{4,})")
_LOOKALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'", "\u221e": "inf"})


def read_numbers(text: pa.Array, decimal: str, unit: str) -> Floats:
    """The value of each cell, or NaN if it is no number with this decimal mark and unit."""
    if unit != "%" and (decimal == "." or not contains_any(text, ".")):
        with suppress(pa.ArrowInvalid):
            plain = text if decimal == "." else pc.replace_substring(text, ",", ".")
            to_floats(plain[:100])  # Failing is slow, so fail on a few cells if possible.
            return to_floats(plain)
    values, positions = distinct(text)
    negative, digits, units = _split(values)
    other = "," if decimal == "." else "."
    group = f"[{other}' ]"
    whole = f"[0-9]*|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+"
    if decimal == ".":
        whole += "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"  # As in India: 12,34,567.
    pattern = rf"^(({whole})([{decimal}][0-9]*)?([eE][-+]?[0-9]+)?|(?i:inf|infinity))$"
    allowed = {unit, ""} if unit else {"", *filter(_is_currency, pc.unique(units).to_pylist())}
    fits = pc.and_(
        pc.match_substring_regex(digits, pattern),
        pc.is_in(units, pa.array([unit] if unit == "%" else list(allowed), units.type)),
    )
    digits = pc.if_else(fits, digits, None)
    for mark, replacement in ((other, ""), ("'", ""), (" ", ""), (",", ".")):
        if contains_any(digits, mark):
            digits = pc.replace_substring(digits, mark, replacement)
    numbers = to_floats(digits)
    return np.where(np.asarray(negative), -numbers, numbers)[positions]


def plainly_decimal_points(text: pa.Array) -> bool:
    """Whether there is no comma, and an early cell's point cannot be grouping thousands."""
    early = (cell or "" for cell in text[:10].to_pylist())
    return any(map(_DECIMAL_POINT.fullmatch, early)) and not contains_any(text, ",\uff0c")


def usual_unit(text: pa.Array) -> str:
    """What most of these numbers carry, such as "%", "$" or "kg"; "" for nothing."""
    with suppress(pa.ArrowInvalid):
        to_floats(text)
        return ""
    units = Counter(_split(text)[2].drop_null().to_pylist())
    return str(units.most_common(1)[0][0]) if units else ""


def plain_characters(text: pa.Array) -> pa.Array:
    """With full-width digits, no-break spaces and typographic signs as their plain forms."""
    unusual = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    if not unusual.true_count:
        return text
    cells = text.filter(unusual).to_pylist()
    plain = [unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES) for cell in cells]
    return pc.replace_with_mask(text, unusual, pa.array(plain, text.type))


def _split(text: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Whether each number is negative, its digits and its unit; the last two null for no number."""
    text = plain_characters(text)
    if contains_any(text, "("):  # Accountants write a negative number in brackets.
        text = pc.replace_substring_regex(text, r"^\((.*)\)$", r"-\1")
    sign, before, late_sign, digits, after = pc.extract_regex(text, _PARTS).flatten()
    negative = pc.or_(pc.equal(sign, "-"), pc.equal(late_sign, "-")).fill_null(False)
    units = pc.binary_join_element_wise(before, after, pa.scalar("", text.type))
    return negative, digits, pc.ascii_trim_whitespace(units)


def _is_currency(unit: str | None) -> bool:
    return unit is not None and re.fullmatch(_CURRENCY, unit) is not None
