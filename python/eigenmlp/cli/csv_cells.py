"""Values as cells of a CSV file, which a spreadsheet shows and never runs."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = "^[-=+@\uff1d\uff0b\uff0d\uff20]"
_NUMBER = r"^[-+]?[0-9.,]*[0-9]([eE][-+]?[0-9]+)?$"


def text_cells(texts: Any) -> pa.Array:
    """A formula gets a leading ', and the quotes hold whichever separator is split on."""
    cells = pa.array(texts, pa.string()).fill_null("")
    formula = pc.match_substring_regex(pc.utf8_ltrim_whitespace(cells), _FORMULA)
    formula = pc.and_not(formula, pc.match_substring_regex(cells, _NUMBER))
    cells = pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, '[,;\t"\r\n]'), in_quotes, cells)


def column_cells(column: "pd.Series[Any]") -> pa.Array:
    """A column of a file with every digit that it had there."""
    if not isinstance(column.dtype, pd.ArrowDtype):
        return text_cells([None if pd.isna(cell) else _text(cell) for cell in column])
    array = pa.chunked_array(pa.array(column)).combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_floating(array.type):  # As NumPy's, since a float32 has fewer digits.
        return text_cells(list(map(_text, array.to_numpy(zero_copy_only=False))))
    if pa.types.is_string(array.type) or pa.types.is_integer(array.type):
        return text_cells(array.cast(pa.string()))
    return text_cells(list(map(_text, array.to_pylist())))


def _text(value: Any) -> str | None:
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else np.format_float_positional(value, trim="-")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)
