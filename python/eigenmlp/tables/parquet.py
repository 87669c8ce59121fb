"""Parquet files, whose columns come with their types."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pandas.io.parquet
import pyarrow as pa
import pyarrow.parquet

from eigenmlp.tables.layout import column_names
from eigenmlp.tables.rows import NO_ROWS, to_frame

_BLOCK_CELLS = 2**19
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


class ParquetFile:
    """An index that pandas saved is a column if it has a name, and is left out if it has none."""

    def __init__(self, file: Any) -> None:
        pandas.io.parquet.get_engine("pyarrow")  # type: ignore[attr-defined]  # Registers periods.
        # In nanoseconds, Spark's timestamps would wrap around outside the years 1677 to 2262.
        self.file = pyarrow.parquet.ParquetFile(
            file, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        if not self.file.metadata.num_rows:
            raise ValueError(NO_ROWS)
        fields = self.file.schema_arrow
        self.kept = [i for i, name in enumerate(fields.names) if not _UNNAMED_INDEX.fullmatch(name)]
        self.schema = pa.schema(_widened(fields[i]) for i in self.kept)
        self.names = column_names(self.schema.names)
        self.ranges = _named_ranges(fields, self.file.metadata.num_rows)

    def frames(self, whole: bool) -> Iterator[pd.DataFrame]:
        batches = self.file.iter_batches(
            max(1, _BLOCK_CELLS // max(1, len(self.kept))), use_threads=False
        )
        tables = (pa.table(batch).select(self.kept).cast(self.schema) for batch in batches)
        done = 0
        for table in [pa.concat_tables(tables)] if whole else tables:
            rows = np.arange(done, done + len(table))
            table = table.rename_columns(self.names)
            for name, values in self.ranges.items():
                table = table.append_column(name, pa.array(values.start + values.step * rows))
            yield to_frame(table, rows + 1, None)
            done += len(rows)


def _widened(field: pa.Field) -> pa.Field:
    """Each row group has its own categories, and their codes may be too narrow for all of them."""
    if pa.types.is_dictionary(field.type):
        return field.with_type(pa.dictionary(pa.int32(), field.type.value_type))
    return field


def _named_ranges(fields: pa.Schema, n_rows: int) -> dict[str, range]:
    """An index of evenly spaced numbers is saved as a description, and not as a column."""
    try:
        ranges = {
            str(index["name"]): range(index["start"], index["stop"], index["step"])
            for index in fields.pandas_metadata["index_columns"]
            if isinstance(index, dict) and index["name"] not in (None, *fields.names)
        }
    except (LookupError, TypeError, ValueError):  # pandas did not write this file.
        return {}
    return {name: values for name, values in ranges.items() if len(values) == n_rows}
