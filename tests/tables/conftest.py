import numpy as np
import pytest

import eigenmlp as em
from eigenmlp.tables.schema import settle


@pytest.fixture(scope="session")
def meaning():
    """What a file says: each used column's kind and values, by its name in lower case."""

    def meaning(path, **options):
        schema, values = settle(em.read_table(path, **options), [])
        columns = sorted(zip(schema.used, values, strict=True), key=lambda pair: pair[0])
        return {
            column.name.lower(): (column.kind, column.levels, np.nan_to_num(v, nan=-1e9).tolist())
            for column, v in ((schema.columns[i], v) for i, v in columns)
        }

    return meaning
