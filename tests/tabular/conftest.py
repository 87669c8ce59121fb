from pathlib import Path

import numpy as np
import pytest

import eigenmlp as em
from eigenmlp.tables.columns import infer_columns


@pytest.fixture(scope="session")
def files():
    """One made-up table of members, saved in several ways. The target is `left`."""
    return Path(__file__).parent / "files"


@pytest.fixture(scope="session")
def clean(files):
    return (files / "clean.csv").read_text(encoding="utf-8")


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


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
