"""Which spellings are one category, and which mean that a value is missing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenmlp.tables.cells import Cells, distinct, quoted

# In lower case. The second set marks a gap among numbers or dates, but could name a category.
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_MISSING_QUANTITY = MISSING | {
    *("-", "--", "---", "\u2013", "\u2014", ".", "..", "-nan", "n.a", "n.d."),
    *("none", "nil", "missing", "unknown", "not available"),
}
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?0*(\d+?)(?:[.,]0{1,2})?")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?")
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?")
_INVISIBLE = dict.fromkeys([0, 0x200B, 0xFEFF])


def quantity_text(cells: Cells) -> pa.Array:
    """Text cells, trimmed, with null for each mark of a missing number or date."""
    text = pc.utf8_trim_whitespace(cells.array)
    missing = pc.is_in(pc.ascii_lower(text), pa.array(list(_MISSING_QUANTITY), text.type))
    return pc.if_else(missing, None, text) if missing.true_count else text


def spellings(cells: Cells) -> tuple[list[str], NDArray[np.int32]]:
    """The different cells as text, "" for an empty one, and each cell's position among them."""
    if cells.is_nested:
        raise ValueError(f"column {quoted(cells.name)} holds lists or records")
    values, positions = distinct(cells.array)
    return ["" if value is None else str(value) for value in values.to_pylist()], positions


def key(spelling: str, match_case: bool = False) -> str:
    """The form that " Malmö", "MALMÖ" and "Malmö." share, as do 7, "07" and "7.0"."""
    text = " ".join(unicodedata.normalize("NFKC", spelling).translate(_INVISIBLE).split())
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole.expand(r"\1\2")
    if _DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    if day := _MIDNIGHT.fullmatch(text):
        return day[1]
    if len(text) > 1 and text[-1] == "." and text[-2].isalpha():
        text = text[:-1]
    return text if match_case else text.casefold()


def category_keys(texts: Sequence[str], match_case: bool) -> list[str]:
    """The key of each spelling, "" for a missing value."""
    return ["" if text.strip().lower() in MISSING else key(text, match_case) for text in texts]


def case_matters(texts: Sequence[str], counts: NDArray[np.int64]) -> bool:
    """Whether these are codes like a, A, b, B, where both cases are in regular use."""
    short: Counter[str] = Counter()
    for text, count in zip(texts, counts.tolist(), strict=True):
        if len(text := text.strip()) <= 2:
            short[text] += count
    by_key: dict[str, list[int]] = {}
    for text, count in short.items():
        by_key.setdefault(text.casefold(), []).append(count)
    shared = [counts for counts in by_key.values() if len(counts) > 1]
    if not shared or by_key.keys() <= {"", "y", "n", "no", "m", "f", "t"}:
        return False
    return sum(map(max, shared)) <= 0.75 * sum(map(sum, shared)) and sum(map(sum, shared)) >= 20
