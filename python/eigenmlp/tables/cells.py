"""Any library's table as a DataFrame, and its columns as cells that can say where they are."""

import difflib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenmlp.tables.gaps import without_gap_marks
from eigenmlp.tables.parts import Part, split_by_type, without_views

LINE = "line"  # The name of an index that holds line numbers.
MAX_COLUMNS = 20_000
_LONGEST_COMPARED = 100  # Characters of a name, in the search for a similar one.
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
NO_ROWS: Rows = np.empty(0, np.intp)


@dataclass(frozen=True)
class Cells:
    """One column: its text, with null in every other row, and its typed cells."""

    series: "pd.Series[Any]"
    text: pa.Array | None
    typed: list[Part]

    @classmethod
    def of(cls, series: "pd.Series[Any]") -> "Cells":
        parts = split_by_type(series)
        has_text = parts and pa.types.is_large_string(parts[0].array.type)
        return cls(series, parts.pop(0).array if has_text else None, parts)

    def __len__(self) -> int:
        return len(self.series if self.text is None else self.text)

    @cached_property
    def name(self) -> str:
        return str(self.series.name)

    @property
    def declared_category(self) -> bool:
        dtype = self.series.dtype
        if isinstance(dtype, pd.ArrowDtype):
            return bool(pa.types.is_dictionary(dtype.pyarrow_dtype))
        return isinstance(dtype, pd.CategoricalDtype)

    @property
    def is_nested(self) -> bool:
        return any(pa.types.is_nested(part.array.type) for part in self.typed)

    @cached_property
    def quantity_text(self) -> pa.Array | None:
        """The text, trimmed, with null for each mark of a missing number or date."""
        text = None if self.text is None else without_gap_marks(self.text)
        return None if text is None or text.null_count == len(text) else text

    def shown(self, row: int) -> str:
        """One cell, fit to print."""
        return quoted(str(self.series.iloc[int(row)]))

    def locate(self, row: int) -> str:
        """The start of a message about one cell."""
        index = self.series.index
        place = f"{LINE if index.name == LINE else 'row'} {index[row]}"
        return f"{place}, column {quoted(self.name)}: {self.shown(row)}"


class Reading(NamedTuple):
    """What a column's cells say, and which of them say nothing to a model."""

    values: NDArray[Any]
    gaps: Mask
    strays: Rows = NO_ROWS  # Text among numbers or dates.
    unseen: Rows = NO_ROWS  # Categories that training did not have.


def as_frame(X: Any, as_matrix: Callable[[Any], NDArray[Any]] = np.asarray) -> pd.DataFrame:
    """A DataFrame from any library's, from records, or from rows that `as_matrix` accepts.

    Python's own values stay objects, since pandas and NumPy would give a column's cells one type.
    """
    X = _computed(X)
    if isinstance(X, pd.DataFrame):
        frame = X
    elif isinstance(X, Mapping) and all(map(pd.api.types.is_list_like, X.values())):
        frame = pd.DataFrame({name: _as_column(cells) for name, cells in X.items()})
    elif isinstance(X, Mapping):
        frame = pd.DataFrame([dict(X)], dtype=object)
    elif isinstance(X, list | tuple) and X and isinstance(X[0], Mapping | pd.Series):
        frame = pd.DataFrame(list(X), dtype=object)
    elif isinstance(X, np.ndarray) and X.dtype.names:
        frame = pd.DataFrame(X)
    elif hasattr(X, "__arrow_c_stream__") and (hasattr(X, "columns") or hasattr(X, "schema")):
        table = pa.table(X)
        fields = [field.with_type(without_views(field.type)) for field in table.schema]
        table = table.cast(pa.schema(fields, table.schema.metadata))
        frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    else:
        if isinstance(X, list | tuple):
            X = np.array(X, dtype=object)
        elif np.ma.isMaskedArray(X):
            X = np.array(X.tolist(), dtype=object)  # With None for a masked cell.
        matrix = as_matrix(X)
        frame = pd.DataFrame(matrix, dtype=object if matrix.dtype == object else None, copy=False)
    if 0 in frame.shape:
        raise ValueError(f"the table is empty: {len(frame)} rows by {frame.shape[1]} columns")
    if frame.shape[1] > MAX_COLUMNS:
        raise ValueError(f"the table has {frame.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}")
    return frame


def as_series(y: Any) -> "pd.Series[Any] | None":
    """A Series from any library's column or table of one column; None for an array or a list."""
    y = _computed(y)
    if isinstance(y, pd.Series):
        return y
    if isinstance(y, pd.DataFrame) or hasattr(y, "schema"):
        frame = as_frame(y)
        return frame.iloc[:, 0] if frame.shape[1] == 1 else None
    if isinstance(y, pa.Array) or hasattr(y, "__arrow_c_stream__"):
        array = y if isinstance(y, pa.Array) else pa.chunked_array(y)
        cells = pd.arrays.ArrowExtensionArray(array.cast(without_views(array.type)))
        return pd.Series(cells, name=getattr(y, "name", None) or None)
    return None


def _computed(data: Any) -> Any:
    """The rows of a lazy Dask or polars table."""
    if hasattr(type(data), "__dask_graph__"):
        return data.compute()
    is_lazy = hasattr(type(data), "collect_schema") and hasattr(type(data), "collect")
    return data.collect() if is_lazy else data


def _as_column(cells: Any) -> Any:
    if isinstance(cells, list | tuple):
        return pd.Index(cells, dtype=object, tupleize_cols=False)
    series = as_series(cells)
    return cells if series is None else series


def find_columns(
    wanted: Sequence[str], names: Sequence[str], known: Sequence[str] = ()
) -> list[int]:
    """The position of each wanted name: the same name, or else the same but for case and spaces.

    A name in `known` stands for itself, and for no other spelling.
    """
    exact: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        exact.setdefault(name, []).append(position)
    loose: dict[str, list[int]] = {}
    if not exact.keys() >= set(wanted):
        for name in exact.keys() - {*wanted, *known}:
            loose.setdefault(name_key(name), []).extend(exact[name])
    positions = []
    for name in wanted:
        found = exact.get(name) or loose.get(name_key(name), [])
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}; rename all but one")
        if not found:
            spare = {key[:_LONGEST_COMPARED]: names[group[0]] for key, group in loose.items()}
            close = difflib.get_close_matches(name_key(name)[:_LONGEST_COMPARED], spare)
            near = [spare[key] for key in close]
            advice = f"Did you mean {listed(near)}?" if near else f"The columns are {listed(names)}"
            raise ValueError(f"the table has no column {name!r}. {advice}")
        positions.append(found[0])
    return positions


def name_key(name: str) -> str:
    return " ".join(normalized(name).replace("\ufeff", "").casefold().split())


def normalized(text: str) -> str:
    """Unicode's NFKC form. Sorting a run of accents takes quadratic time, hence the pieces."""
    if text.isascii():
        return text
    pieces = (text[start : start + 250] for start in range(0, len(text), 250))
    return "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[str], most: int = 20) -> str:
    return ", ".join(map(quoted, texts[:most])) + (", ..." if len(texts) > most else "")


def to_floats(array: pa.Array) -> Floats:
    """Numbers, or text that Arrow reads as numbers, with NaN for null."""
    if pa.types.is_decimal(array.type):  # Arrow's own conversion may miss the nearest float.
        array = array.cast(pa.string())
    if array.type != pa.float64() and not pa.types.is_integer(array.type):
        array = array.cast(pa.float64(), safe=False)
    return np.asarray(array.to_numpy(zero_copy_only=False), np.float64)


def to_seconds(array: pa.Array) -> Floats:
    """Durations, times of day, or moments since 1970 in UTC; the same in any unit."""
    ticks = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
    per_second = _TICKS_PER_SECOND[array.type.unit]
    whole, rest = np.divmod(
        (ticks.fill_null(0) if ticks.null_count else ticks).to_numpy(), per_second
    )
    seconds: Floats = whole + rest / per_second
    if array.null_count:
        seconds[is_gap(array)] = np.nan
    return seconds


def is_gap(array: pa.Array) -> Mask:
    if not array.null_count and not pa.types.is_floating(array.type):
        return np.zeros(len(array), bool)
    return np.asarray(array.is_null(nan_is_null=True).to_numpy(zero_copy_only=False))


def contains_any(text: pa.Array, characters: str) -> bool:
    """A quick look at the bytes: False only if no cell holds one of the characters."""
    _, offsets, buffer = text.buffers()
    if not buffer or not len(text):
        return False
    ends = np.frombuffer(offsets, np.int64 if pa.types.is_large_string(text.type) else np.int32)
    data = buffer[int(ends[text.offset]) : int(ends[text.offset + len(text)])].to_pybytes()
    return any(character.encode()[-1] in data for character in characters)


def distinct(array: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The different values, null among them, and the position of each cell's value."""
    encoded = pc.dictionary_encode(array, null_encoding="encode")
    return encoded.dictionary, encoded.indices.to_numpy()
