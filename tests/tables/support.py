"""Small tables, settled and read again."""

import pandas as pd

from eigenmlp.tables.schema import settle

NAN = float("nan")
FILE = {"decimal": None, "date_order": None}  # The attrs of whatever `read_table` gives.


def frame(*columns, **attrs):
    """Columns c0, c1, ... The cells of a list keep their own types."""
    table = pd.DataFrame(
        {
            f"c{i}": pd.Series(cells, dtype=object) if isinstance(cells, list) else cells
            for i, cells in enumerate(columns)
        }
    )
    table.attrs = attrs
    return table


def infer(*columns, name="c0", remarks=None, options=None, **attrs):
    """The first column's description and values, beside a column that is always used."""
    table = frame(*columns, **attrs).rename(columns={"c0": name})
    table["other"] = [i % 2 for i in range(len(table))]
    schema, values = settle(table, [] if remarks is None else remarks, **options or {})
    return schema.columns[0], dict(zip(schema.used, values, strict=True)).get(0)


def read(schema, *blocks, remarks=None):
    """The values of the used columns, over all blocks."""
    found = schema.read_blocks(lambda: blocks, "the model", [] if remarks is None else remarks)
    by_column = zip(*(values for _, values in found), strict=True)
    return [[value for block in column for value in block.tolist()] for column in by_column]


def reread(training, *blocks, remarks=None):
    """The first column of a table, as a model trained on `training` reads it."""
    return read(settle(training, []).schema, *blocks, remarks=remarks)[0]


def remarks_on(training, *blocks):
    remarks = []
    reread(training, *blocks, remarks=remarks)
    return remarks


def seconds(*dates):
    return [pd.Timestamp(date, tz="UTC").timestamp() for date in dates]
