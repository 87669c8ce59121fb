"""A table's columns as Arrow arrays, found by name, each able to say where a bad cell is."""

import difflib
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

LINE = "line"  # The name of an index that holds line numbers.
MAX_COLUMNS = 20_000

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Cells:
    """One column's cells. `array` holds float64, integers, booleans, timestamps or text."""

    name: str
    array: pa.Array
    index: pd.Index
    declared_category: bool

    @classmethod
    def of(cls, series: "pd.Series[Any]") -> "Cells":
        array = _to_arrow(series)
        declared = pa.types.is_dictionary(array.type)
        if declared:
            array = array.dictionary_decode()
        return cls(str(series.name), _simplify(array), series.index, declared)

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_large_string(self.array.type))

    @property
    def is_date(self) -> bool:
        return bool(pa.types.is_timestamp(self.array.type))

    @property
    def is_nested(self) -> bool:
        return bool(pa.types.is_nested(self.array.type))

    def floats(self) -> Floats:
        """Cells that are not text, as numbers; dates are seconds since 1970 in UTC."""
        if self.is_date:
            per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[self.array.type.unit]
            return to_floats(self.array.cast(pa.int64())) / per_second
        return to_floats(self.array)

    def locate(self, row: int) -> str:
        """The start of a message about one cell."""
        place = f"{LINE if self.index.name == LINE else 'row'} {self.index[row]}"
        return f"{place}, column {self.name!r}: {quoted(str(self.array[int(row)].as_py()))}"


def as_frame(X: Any, as_matrix: Callable[[Any], NDArray[Any]] = np.asarray) -> pd.DataFrame:
    """A DataFrame from any library's, or from an array or rows that `as_matrix` accepts."""
    if isinstance(X, pd.DataFrame):
        frame = X
    elif (
        isinstance(X, dict)
        or (isinstance(X, list) and X and isinstance(X[0], dict))
        or (isinstance(X, np.ndarray) and X.dtype.names)
    ):
        frame = pd.DataFrame(X)
    elif hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
        frame = pa.table(X).to_pandas(types_mapper=pd.ArrowDtype)
    else:
        if isinstance(X, list | tuple):  # NumPy would turn the numbers of mixed rows into text.
            X = np.array(X, dtype=object)
        elif np.ma.isMaskedArray(X):
            X = np.array(X.tolist(), dtype=object)  # With None for a masked cell.
        frame = pd.DataFrame(as_matrix(X), copy=False)
    if 0 in frame.shape:
        raise ValueError(f"the table is empty: {len(frame)} rows by {frame.shape[1]} columns")
    if frame.shape[1] > MAX_COLUMNS:
        raise ValueError(f"the table has {frame.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}")
    return frame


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
            spare = {name_key(names[i]): names[i] for group in loose.values() for i in group}
            near = [spare[key] for key in difflib.get_close_matches(name_key(name), spare)]
            advice = f"Did you mean {listed(near)}?" if near else f"The columns are {listed(names)}"
            raise ValueError(f"the table has no column {name!r}. {advice}")
        positions.append(found[0])
    return positions


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").casefold().split())


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[str], most: int = 20) -> str:
    return ", ".join(map(quoted, texts[:most])) + (", ..." if len(texts) > most else "")


def to_floats(array: pa.Array) -> Floats:
    """Numbers, or text that Arrow reads as numbers, with NaN for null."""
    return np.asarray(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def contains_any(text: pa.Array, characters: str) -> bool:
    """A quick look at the bytes: False only if no cell holds one of the characters."""
    buffer = text.buffers()[2]
    data = buffer.to_pybytes() if buffer else b""
    return any(character.encode()[-1] in data for character in characters)


def distinct(array: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The different values, null among them, and the position of each cell's value."""
    encoded = pc.dictionary_encode(array, null_encoding="encode")
    return encoded.dictionary, encoded.indices.to_numpy()


def _to_arrow(series: "pd.Series[Any]") -> pa.Array:
    values: Any = series.array
    if isinstance(series.dtype, pd.SparseDtype):
        values = values.to_dense()
    elif isinstance(series.dtype, pd.PeriodDtype):
        values = values.to_timestamp()
    elif isinstance(series.dtype, pd.CategoricalDtype):
        codes = pa.array(values.codes, mask=values.codes < 0)
        levels = _to_arrow(pd.Series(values.categories, name=series.name))
        return pa.DictionaryArray.from_arrays(codes, levels)
    elif isinstance(series.dtype, pd.IntervalDtype):
        values = series.astype(str).mask(series.isna()).to_numpy(object)
    elif isinstance(series.dtype, np.dtype) and series.dtype.kind not in "Mm":
        if series.dtype.kind == "c":
            raise ValueError(f"Complex data not supported: column {series.name!r}")
        values = series.to_numpy(np.float64 if series.dtype.kind == "f" else None)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # Cells of several types.
        array = pa.array([_to_text(cell, series.name) for cell in values], pa.large_string())
    if isinstance(array, pa.ChunkedArray):
        if pa.types.is_string(array.type):
            array = array.cast(pa.large_string())
        array = array.combine_chunks()
    return array


def _to_text(cell: Any, name: Any) -> str | None:
    if isinstance(cell, dict | list | tuple | set | np.ndarray):
        raise TypeError(
            f"column {name!r}: each cell of the argument must be a string, a number or a date, "
            f"not a {type(cell).__name__}"
        )
    return None if pd.isna(cell) else str(cell)


def _simplify(array: pa.Array) -> pa.Array:
    kind, types = array.type, pa.types
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_nested(kind):
        return array
    if types.is_timestamp(kind):
        return array.cast(pa.timestamp(kind.unit))  # The same instants, in UTC.
    if types.is_date(kind):
        return array.cast(pa.timestamp("ms"))
    if types.is_duration(kind):
        return pa.array(array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if types.is_floating(kind) or types.is_null(kind):
        return array.cast(pa.float64())
    try:
        return array.cast(pa.large_string())
    except pa.ArrowException:  # Raw bytes, or a type of some other library.
        cells = array.to_pylist()
        return pa.array([None if c is None else str(c) for c in cells], pa.large_string())
