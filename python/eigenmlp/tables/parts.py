"""A pandas column as Arrow arrays of one type each, so that no cell takes its neighbour's type."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from eigenmlp.tables.zones import zone_name

# By pandas' word for a column of objects that are all of one type.
_PLAIN = {"string": pa.large_string(), "floating": pa.float64(), "integer": pa.int64()}
_NESTED = (dict, list, tuple, set, np.ndarray)
_TYPED = int | float | Decimal | date | time | timedelta | np.number | np.bool_ | np.datetime64


class Part(NamedTuple):
    """Cells of one type. Text is `large_string`; a gap is null or NaN."""

    rows: slice | NDArray[np.intp]
    array: pa.Array


def split_by_type(series: "pd.Series[Any]") -> list[Part]:
    """Text, if there is any, comes first and has a cell for every row."""
    dtype = series.dtype
    values: Any = series.values if isinstance(dtype, np.dtype) else series.array
    if isinstance(dtype, np.dtype):
        if dtype.kind == "c":
            raise ValueError(f"Complex data not supported: column {series.name!r}")
        if dtype.kind not in "biufMm":
            return _split_objects(np.asarray(values, object), series.name)
        values = values.astype(
            np.float64 if dtype.kind == "f" else dtype.newbyteorder("="), copy=False
        )
    elif isinstance(dtype, pd.CategoricalDtype):
        levels = split_by_type(pd.Series(values.categories, name=series.name))
        if len(levels) != 1 or not isinstance(levels[0].rows, slice):
            return _split_objects(np.asarray(values, object), series.name)
        codes = pa.array(values.codes, mask=values.codes < 0)
        return [Part(slice(None), levels[0].array.take(codes))]
    elif isinstance(dtype, pd.SparseDtype):
        return split_by_type(pd.Series(values.to_dense(), name=series.name))
    elif isinstance(dtype, pd.PeriodDtype):
        values = values.to_timestamp()
    elif not hasattr(values, "__arrow_array__") and dtype.kind != "M":
        return _split_objects(np.asarray(values, object), series.name)
    elif isinstance(dtype, pd.IntervalDtype):
        values = series.astype(str).mask(series.isna())
    array = pa.array(values)
    if getattr(array.type, "extension_name", "").startswith("pandas."):  # A period or an interval.
        restored = array.type.to_pandas_dtype().__from_arrow__(array)
        return split_by_type(pd.Series(restored, name=series.name))
    return [] if pa.types.is_null(array.type) else [Part(slice(None), _simplify(array))]


def without_views(kind: pa.DataType) -> pa.DataType:
    """The same type in a layout that every Arrow function takes; polars prefers others."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), without_views(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(without_views(field.type)) for field in kind])
    if pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.large_list(without_views(kind.value_type))
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind


def _split_objects(cells: NDArray[Any], name: Any) -> list[Part]:
    if plain := _PLAIN.get(pd.api.types.infer_dtype(cells)):
        with suppress(pa.ArrowException, OverflowError, UnicodeEncodeError):
            return [Part(slice(None), pa.array(cells, plain, from_pandas=True))]
    text = np.full(len(cells), None)
    parts = []
    groups = list(_group_by_type(cells))
    for kind, rows in groups:
        if issubclass(kind, _NESTED):
            if not all(issubclass(other, _NESTED) for other, _ in groups):
                raise TypeError(
                    f"column {name!r}: each cell of the argument must be a string, a number or a "
                    f"date, not a {kind.__name__}"
                )
            parts.append(Part(rows, pa.array([[]] * len(rows))))
        elif issubclass(kind, pd.Period):
            parts.append(Part(rows, pa.array([period.start_time for period in cells[rows]])))
        elif issubclass(kind, datetime):
            parts += _split_by_zone(rows, cells[rows])
        elif issubclass(kind, _TYPED) and not issubclass(kind, np.complexfloating):
            parts.append(Part(rows, _simplify(_typed_array(kind, cells[rows].tolist()))))
        else:
            text[rows] = [as_text(cell) for cell in cells[rows]]
    if sum(len(part.array) for part in parts) < sum(len(rows) for _, rows in groups):
        parts.insert(0, Part(slice(None), pa.array(text, pa.large_string())))
    return parts


def _group_by_type(cells: NDArray[Any]) -> Iterator[tuple[type, NDArray[np.intp]]]:
    rows = np.flatnonzero(~pd.isna(cells))
    types = list(map(type, cells[rows]))
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(types))}
    if len(numbers) == 1:
        yield types[0], rows
    elif numbers:
        groups = np.fromiter(map(numbers.__getitem__, types), np.intp, len(types))
        yield from ((kind, rows[groups == number]) for kind, number in numbers.items())


def _split_by_zone(rows: NDArray[np.intp], moments: NDArray[Any]) -> list[Part]:
    groups, zones = pd.factorize(np.array(list(map(zone_name, moments)), object))
    return [
        Part(rows[groups == i], pa.array(moments[groups == i], pa.timestamp("us", zone or None)))
        for i, zone in enumerate(zones)
    ]


def _typed_array(kind: type, cells: list[Any]) -> pa.Array:
    if issubclass(kind, np.datetime64 | np.timedelta64):  # Each may have its own unit.
        return pa.array(pd.array(cells))
    if issubclass(kind, float | np.floating):
        return pa.array(np.array(cells, np.float64))
    try:
        return pa.array(cells)
    except OverflowError:  # An integer of more than 64 bits.
        return _typed_array(Decimal, list(map(Decimal, cells)))
    except (pa.ArrowException, TypeError):  # An infinite Decimal, or one of very many digits.
        return pa.array(list(map(float, cells)))


def as_text(cell: Any) -> str:
    """Half of a surrogate pair, which JSON has where an emoji was cut in two, becomes "?"."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return (cell if isinstance(cell, str) else str(cell)).encode(errors="replace").decode()


def _simplify(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array of text, float64, integers, decimals, booleans, moments, times or durations."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        plain = without_views(kind)
        return _simplify(array.cast(plain).cast(plain.value_type))
    if types.is_floating(kind):
        wanted = pa.float64()
    elif types.is_date(kind):
        wanted = pa.timestamp("ms")
    elif types.is_primitive(kind) or types.is_decimal(kind) or types.is_nested(kind):
        wanted = kind
    else:
        wanted = pa.large_string()
    try:
        array = array if wanted == kind else array.cast(wanted)
    except pa.ArrowException:  # Raw bytes, or a type of some other library.
        return pa.array([None if c is None else as_text(c) for c in array.to_pylist()], wanted)
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array
