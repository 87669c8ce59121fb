import numpy as np
import pytest

import eigenmlp as em
from eigenmlp.tables.columns import infer_columns


@pytest.fixture(scope="session")
def meaning():
    """What a file says: each used column's kind and values, by its name in lower case."""

    def meaning(path, **options):
        table = em.read_table(path, **options)
        columns, values = infer_columns(table, list(table.columns))
        return {
            column.name.lower(): (column.kind, column.levels, np.nan_to_num(v, nan=-1e9).tolist())
            for column, v in zip(columns, values, strict=True)
            if column.kind != "unused"
        }

    return meaning
