"""What the schema says of a table, and that it says nothing of ordinary data."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

import eigenmlp as em
from eigenmlp.tables.schema import settle
from tables.support import frame, infer, read, remarks_on, reread

RNG = np.random.default_rng(0)
AMOUNTS = RNG.lognormal(3, 1, 1000).round(2)
WRITTEN = [*map(str, AMOUNTS)]
DAYS = pd.date_range("2020", periods=1000)


def test_one_bad_cell_is_missing_and_named(files):
    remarks = []
    schema, values = settle(em.read_table(files / "one-bad-cell.csv"), remarks)
    assert remarks == [
        "Stray cells among numbers or dates count as missing: "
        "line 12, column 'income': 'about 4000'"
    ]
    income = values[[schema.columns[i].name for i in schema.used].index("income")]
    assert np.flatnonzero(np.isnan(income)).tolist() == [10]


@pytest.mark.parametrize(
    ("usual", "stray"),
    [
        *(
            (WRITTEN, stray)
            for stray in ("1100 - 1450", "78380/20015", "12 acres", "1O", "\x1b[2J")
        ),
        (list(AMOUNTS), "see note"),
        ([f"{cell}%" for cell in WRITTEN], "0.5"),
        ([*DAYS.strftime("%Y-%m-%d")], "2024-02-30"),
        (list(DAYS), "soon"),
    ],
)
def test_later_tables_may_have_strays_only_if_training_did(usual, stray):
    remarks = []
    assert np.isnan(infer([*usual, stray, stray], remarks=remarks)[1]).sum() == 2
    assert [f"row 1000, column 'c0': {stray!r} (the first of 2)" in r for r in remarks] == [True]
    untidy = frame([*usual, stray])
    assert np.isnan(reread(untidy, frame(["x"]))).all()
    assert remarks_on(untidy, frame(["x"])) == []
    assert "'x' (the first of 9)" in remarks_on(untidy, frame([*usual, *"x" * 9]))[0]
    with pytest.raises(ValueError, match="which this column held in training"):
        reread(frame(usual), frame([stray]))


def test_a_column_named_as_numeric_or_categorical_is_so():
    numeric, categorical = {"numeric": ["c0"]}, {"categorical": [0]}
    for cells in ([*WRITTEN[:30], *["refused"] * 20], ["1", "2", "3+"] * 9, ["01234", "90210"]):
        assert infer(cells, options=numeric)[0].kind == "number"
    for cells in ([4, 4], [None, None], pd.Categorical([1, 2]), range(50)):
        assert infer(cells, options=numeric)[0].kind == "number"
    assert infer(["2010-11", "2011-12"], options=numeric)[0].kind == "date"
    for cells in (range(50), [f"note {i}" for i in range(50)]):
        assert len(infer(cells, options=categorical)[0].levels) == 50
    with pytest.raises(ValueError, match=r"'red' .* named as numeric"):
        infer(["red", "blue"], options=numeric)
    with pytest.raises(ValueError, match="as categorical and as numeric"):
        infer([1, 2], options=numeric | categorical)
    with pytest.raises(ValueError, match="numeric_features must hold"):
        infer([1, 2], options={"numeric": [7]})


@pytest.mark.parametrize("n_rows", [40, 3000])
@pytest.mark.parametrize("start", [0, 1])
def test_a_row_counter_is_left_out_and_named(start, n_rows):
    counter = np.arange(start, start + n_rows)
    parts = [train_test_split(counter, random_state=seed)[0] for seed in range(20)]
    for cells in (counter, counter[::-1], counter * 1.0, [*map(str, counter)], *parts):
        remarks = []
        assert infer(cells, name="instant", remarks=remarks)[0].kind == "unused"
        assert ["'instant' (it numbers the rows)" in remark for remark in remarks] == [True]
    assert settle(frame(counter), []).schema.used == [0]


@pytest.mark.parametrize(
    "cells",
    [
        np.arange(1990, 2024),
        np.arange(1700, 2024),
        np.arange(18, 66),
        np.arange(0, 500, 5),
        RNG.choice(900_000, 1000, replace=False),
        RNG.choice(100, 15, replace=False),
        RNG.choice(np.arange(500, 2500), 1000, replace=False),
        np.arange(100) % 50,
        [f"${i}" for i in range(50)],
    ],
)
def test_other_whole_numbers_are_no_counter(cells):
    assert infer(cells)[0].kind == "number"


def test_one_remark_names_all_columns_left_out():
    remarks = []
    settle(frame(AMOUNTS, [None] * 1000, *[[1] * 1000] * 30), remarks)
    (remark,) = remarks
    assert "'c1' (it is empty); 'c2', 'c3'" in remark
    assert remark.endswith("and 22 more (every row has the same value)")


def test_only_categories_that_are_new_are_named():
    shops = [f"shop {i}" for i in range(20)] * 3 + ["seen once"]
    training = frame(shops, shops)
    assert remarks_on(training, frame(["Seen once", None], ["shop 1"] * 2)) == []
    (remark,) = remarks_on(training, frame(["new"], ["shop 1"]), frame(["new"], ["a\nb"]))
    assert remark.endswith("column 'c0' (2 in all): 'new'; column 'c1' (1 in all): 'a\\nb'")


@pytest.mark.parametrize("training", [AMOUNTS, DAYS, ["a", "b"] * 9, [True, False]])
def test_a_column_gone_empty_is_named(training):
    usual = list(training)[:2]
    for later in ([None] * 3, ["#REF!"], [*usual, *["#REF!"] * 5]):
        (remark,) = remarks_on(frame(training), frame(later))
        assert "now empty, or hold errors like #REF!: 'c0'" in remark
    assert remarks_on(frame(training), frame([None])) == []
    with_gaps = frame([*training, None])
    assert remarks_on(with_gaps, frame([None] * 3)) == []
    assert len(remarks_on(with_gaps, frame([None] * 50))) == 1


@pytest.mark.parametrize(
    ("training", "later"),
    [
        (AMOUNTS, AMOUNTS[:1] * 1000),
        (AMOUNTS, AMOUNTS[:30] / 1000),
        (AMOUNTS, [-1e6]),
        (AMOUNTS, [np.inf]),
        ([*AMOUNTS, 999_999_999], AMOUNTS[:30] * 1000),
        (DAYS, DAYS[-1:] + pd.Timedelta(days=3 * 365)),
        (DAYS, ["1970-01-01"]),
        ([*map(str, DAYS), "9999-12-31"], DAYS[:30] + pd.Timedelta(days=3650)),
    ],
)
def test_values_far_out_of_range_are_named(training, later):
    (remark,) = remarks_on(frame(training), frame(later))
    assert "far outside those of training" in remark
    assert "row 0, column 'c0'" in remark


@pytest.mark.parametrize("seed", range(3))
def test_ordinary_rows_raise_no_remark(seed):
    rng, n = np.random.default_rng(seed), 2300
    table = frame(
        rng.lognormal(0, 1.5, n),
        rng.standard_t(3, n),
        rng.poisson(0.02, n),
        np.where(rng.random(n) < 0.6, np.nan, rng.random(n)),
        np.where(rng.random(n) < 0.9, 0, rng.exponential(1e4, n)),
        pd.date_range("2018", periods=n),
        rng.choice(["a", "b", "NA"], n),
    )
    remarks = []
    schema = settle(table[:2000], remarks).schema
    for size in (300, 25, 1):
        for start in range(2000, min(n, 2000 + 20 * size), size):
            read(schema, table[start : start + size], remarks=remarks)
    assert remarks == []


@pytest.mark.parametrize("cells", [[*AMOUNTS, -np.inf], [*WRITTEN, "inf"], [*WRITTEN, "1e999"]])
def test_an_infinite_cell_is_named_and_hides_no_other(cells):
    remarks = []
    settle(frame(cells), remarks)
    assert [r.startswith("Infinite cells") and "row 1000, column" in r for r in remarks] == [True]
    assert "far outside those of training" in remarks_on(frame(cells), frame([1e6]))[0]
