"""Seeded properties: a row's values depend neither on its container nor on the other rows."""

import datetime as dt
import io
import random
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from eigenmlp.tables.cells import as_frame, as_series
from eigenmlp.tables.schema import settle
from tables.support import frame, read

pl = pytest.importorskip("polars")
dd = pytest.importorskip("dask.dataframe")


def orders(seed, n=40):
    rng = np.random.default_rng(seed)
    moments = pd.to_datetime(rng.integers(1.6e15, 1.7e15, n), unit="us")
    table = pd.DataFrame(
        {
            "amount": rng.normal(size=n),
            "count": pd.array(rng.integers(9, size=n), "Int64"),
            "price": [Decimal(int(cents)) / 1000 for cents in rng.integers(10**5, size=n)],
            "city": rng.choice(["Graz", "Malmö", "Lyon"], n),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], n)),
            "paid": pd.array(rng.random(n) < 0.5, "boolean"),
            "day": moments.date,
            "at": moments,
            "in tokyo": moments.tz_localize("Asia/Tokyo"),
            "opens": moments.time,
            "took": pd.to_timedelta(rng.integers(-(10**9), 10**9, n), "ms"),
        }
    )
    return table.mask(rng.random(table.shape) < 0.1)


CONTAINERS = {
    "arrow": pa.table,
    "batch": pa.record_batch,
    "reader": lambda table: pa.table(table).to_reader(7),
    "chunks": lambda table: pa.Table.from_batches(pa.table(table).to_batches(7)),
    "polars": pl.from_pandas,
    "lazy": lambda table: pl.from_pandas(table).lazy(),
    "enum": lambda table: pl.from_pandas(table).cast(
        {"size": pl.Enum(["S", "M", "L"]), "city": pl.Categorical}
    ),
    "dask": lambda table: dd.from_pandas(table, npartitions=3),
    "records": lambda table: table.to_dict("records"),
    "lists": lambda table: table.to_dict("list"),
    "objects": lambda table: table.astype(object),
    "text": lambda table: pd.read_csv(io.StringIO(table.to_csv(index=False)), dtype=str),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("convert", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_columns(convert, seed):
    table = orders(seed)
    schema, values = settle(table, [])
    assert len(values) == table.shape[1]
    other, other_values = settle(as_frame(convert(table)), [])
    described = [[(c.name, c.kind, c.levels) for c in s.columns] for s in (schema, other)]
    assert described[0] == described[1]
    np.testing.assert_array_equal(other_values, values)
    np.testing.assert_array_equal(read(schema, as_frame(convert(table))), values)
    np.testing.assert_array_equal(read(other, table), values)


def test_one_record_is_one_row():
    table = orders(0)
    schema, values = settle(table, [])
    for row, record in enumerate(table.to_dict("records")[:10]):
        np.testing.assert_array_equal(
            read(schema, as_frame(record)), [v[row : row + 1] for v in values]
        )


def test_nested_columns_of_polars_are_left_out_of_any_rows():
    table = as_frame(pl.DataFrame({"a": [["x"], ["y"]], "b": [1, 2], "c": [{"d": "e"}] * 2}))
    assert settle(table.iloc[[1, 0]], []).schema.used == [1]


def test_records_keep_each_cell_as_it_is():
    big = 2**60 + 1
    table = as_frame([{"a": big}, {"a": big + 1}, {"a": None}])
    assert settle(table, [], categorical="a").schema.columns[0].levels == [
        "",
        str(big),
        str(big + 1),
    ]


def test_a_column_of_any_library_is_a_series():
    words, named = ["a", "b", "a"], pd.Series(["a", "b", "a"], name="y")
    for y in (
        *(named, named.to_frame(), dd.from_pandas(named, 2), pa.table({"y": words})),
        *(pl.Series("y", words), pl.Series("y", words, pl.Categorical), pl.DataFrame({"y": words})),
    ):
        assert (as_series(y).name, as_series(y).iloc[[2, 1]].tolist()) == ("y", ["a", "b"])
    for y in (pa.array(words), pa.chunked_array([words[:1], words[1:]])):
        assert (as_series(y).name, as_series(y).tolist()) == (None, words)
    assert as_series(words) is as_series(np.array(words)) is None


NUMBERS = [
    *("1.234", "1,234", "0,5", "0.5", "1.234,5", "1,234.5", "12", "1e3", "1,", "5.", "+.5", "inf"),
    *(
        "$5",
        "€5",
        "41.1K",
        "2B",
        "5%",
        "n/a",
        "about 4",
        " 7 ",
        1.234,
        7,
        Decimal("2.500"),
        True,
        None,
    ),
]
DATES = [
    *("03/04/2024", "13/04/2024", "04/13/2024", "03.04.24", "24-03-04", "2024-03-04", "4 Mar 2024"),
    *(
        "2024-03-04 10",
        "2024-03-04T10:00:00.1",
        "2024-03-04T10:00+02:00",
        "20240304T100000",
        "soon",
    ),
    *(dt.date(2024, 3, 4), pd.Timestamp("2024-03-04 10:00", tz="Asia/Tokyo"), 45444, None),
    dt.datetime(2024, 3, 4, 10),
]
WORDS = ["a", "A", "NA", "Na", "", "1", "1.0", "01", 1, 1.0, True, "t", 1.8, np.float32(1.8), None]
TRAINING = {
    "points": ([f"{i}.5" for i in range(20)] + ["stray"], NUMBERS),
    "commas": ([f"{i},5" for i in range(20)], NUMBERS),
    "floats": ([0.5, 2.5], NUMBERS),
    "day first": ([f"{i}/01/2024" for i in range(1, 30)] + ["stray"], DATES),
    "month first": (["01/31/2024 10:00Z", "02/01/2024 11:00Z"], DATES),
    "typed dates": ([dt.date(2024, 1, 31), dt.date(2024, 2, 1)], DATES),
    "codes": (["DE", "NA", "1", "1.0", "1.8"] * 5, WORDS),
    "flags": (["t", "f"], WORDS),
}


@pytest.mark.parametrize(("training", "pool"), TRAINING.values(), ids=TRAINING)
def test_a_row_has_its_own_values_in_any_frame_or_there_is_an_error(training, pool):
    schema, rng = settle(frame(training, training), []).schema, random.Random(0)
    seen, n_compared = {}, 0
    for n_rows in [1] * 40 + [2, 3] * 50:
        columns = [rng.choices(range(len(pool)), k=n_rows) for _ in range(2)]
        with suppress(ValueError):
            found = read(schema, frame(*([pool[i] for i in column] for column in columns)))
            for cell, value in zip(np.ravel(columns), np.ravel(found), strict=True):
                n_compared += cell in seen
                np.testing.assert_equal(value, seen.setdefault(cell, value), repr(pool[cell]))
    assert n_compared > 50


@pytest.mark.parametrize("tags", [[], ["a"], ["a", "b"], {"a": 1, "b": 2}])
def test_a_record_that_holds_a_list_is_still_one_row(tags):
    schema = settle(as_frame({"price": [1.5, 4], "tags": [["a"], []]}), []).schema
    assert read(schema, as_frame({"price": 2.5, "tags": tags})) == [[2.5]]


def test_rows_of_a_frame_keep_their_names_in_a_list():
    table = pd.DataFrame({"a": [1.5, 2.5], "b": [7.5, 9.5]})
    rows = [row for _, row in table[["b", "a"]].iterrows()]
    assert read(settle(table, []).schema, as_frame(rows)) == [[1.5, 2.5], [7.5, 9.5]]
