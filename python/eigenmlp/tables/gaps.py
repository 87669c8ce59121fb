"""The text that people and programs write for a missing value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# In lower case. The second set marks a gap among numbers or dates, but could name a category.
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_MISSING_QUANTITY = MISSING | {
    *("-", "--", "---", "\u2013", "\u2014", ".", "..", "-nan", "n.a", "n.d."),
    *("none", "nil", "missing", "unknown", "not available", "#spill!", "#calc!", "#error!"),
}
_MARKS = pc.SetLookupOptions(pa.array(sorted(_MISSING_QUANTITY), pa.large_string()))


def without_gap_marks(text: pa.Array) -> pa.Array:
    """Trimmed, with null for each mark of a missing number or date."""
    if _end_in_digits(text):
        return text
    text = pc.utf8_trim_whitespace(text)
    missing = pc.is_in(pc.ascii_lower(text), options=_MARKS)
    return pc.if_else(missing, None, text) if missing.true_count else text


def _end_in_digits(text: pa.Array) -> bool:
    """Whether each cell ends in a digit and starts with no space: a quick look at bytes."""
    _, offsets, buffer = text.buffers()
    if not buffer:
        return False
    ends = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    starts, stops, data = ends[:-1], ends[1:], np.frombuffer(buffer, np.int8)
    if text.null_count:
        present = text.is_valid().to_numpy(zero_copy_only=False)
        starts, stops = starts[present], stops[present]
    if not len(starts) or (starts == stops).any() or data[stops[0] - 1] > ord("9"):
        return False
    last = data.take(stops - 1)
    return bool(last.min() >= ord("0") and last.max() <= ord("9") and data.take(starts).min() > 32)
