"""`predict` on one dict takes a short way, which must agree with a table of only that row."""

import copy
import enum
import pickle
import random
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eigenmlp as em

Town = enum.Enum("Town", {"FIRST": "Oslo"}, type=str)
Size = enum.IntEnum("Size", {"SMALL": 2})
Grade = enum.Enum("Grade", {"GOOD": 2}, type=int)
GAPS = [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s"), "", " ", "n/a"]
CELLS = [
    *GAPS,
    *("NA", "-", "?", "none", "#REF!", "#N/A", "#7", Decimal("NaN")),
    *(0, 1, 2, -3, 38, 20240131, 2**53 + 1, 10**20, 10**400),
    *(True, False, Size.SMALL, Grade.GOOD),
    *(0.0, -0.0, 1.0, 1.8, 2.5, 1e-7, 1e16, 1e300, np.inf, -np.inf, Decimal("2.50")),
    *(np.float64(2), np.float32(1.8), np.float16(2.5), np.int8(2), np.int64(38), np.uint64(1)),
    *(np.True_, np.str_("Oslo"), np.str_("2.5"), Town.FIRST, b"Oslo", [1], {"a": 1}, 1j),
    *("0", "1", "2", "-3", "+2", "02", "038", "2.0", "2.5", "2,5", "1.234", "1,234", "1,234.5"),
    *(
        "1.234,5",
        " 7 ",
        "1e3",
        "inf",
        "\uff17",
        "12%",
        "$12",
        "€12",
        "4 kg",
        "2K",
        "(3)",
        "about 4",
    ),
    *("yes", "No", "t", "TRUE", "maybe", "Oslo", " OSLO. ", "Łódź", "Bern", "a", "A", "shop 7"),
    *("so late, 東京駅!", "Order A-17 was lovely", "x" * 300, "late " * 5000, "a\0b", "ok \ud83d"),
    *("2024-03-05", "2024-03-05 14:30", "2024-03-05T14:30:15.25", "2024-03-05T23:59:59"),
    *("2024-02-30", "2024-03-05 24:00", "2024-03-05 10:61", "2024-03-31 02:30", "2024-13-01"),
    *("2024-03-05T14:30Z", "2024-03-05 14:30+09:00", "1890-01-01", "0001-01-01", "9999-12-31"),
    *("03/04/2024", "25/03/2024", "03/25/2024", "5 March 2024", "9:30", "3 days", "PT90M"),
    *(date(2024, 3, 5), datetime(2024, 3, 5), datetime(2024, 3, 5, 9, 30), date(1, 1, 1)),
    *(datetime(2024, 3, 5, 9, tzinfo=UTC), pd.Timestamp("2024-03-05 09:30:00.000000001")),
    *(pd.Timestamp("2024-03-05", tz="Asia/Tokyo"), np.datetime64("2024-03-05"), time(9, 30)),
    *(timedelta(days=3), pd.Timedelta(hours=5), np.timedelta64(3, "D")),
]


def every_kind_of_column(n_rows=240):
    rng, row = np.random.default_rng(0), np.arange(n_rows)
    amounts = rng.uniform(0, 40, n_rows).round(2)
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(9000, size=n_rows), "h")
    words = ["late", "lovely", "parcel", "東京駅", "so", "broken", "café", "box", "thanks"]
    notes = [" ".join(rng.choice(words, 6)) for _ in row]
    table = pd.DataFrame(
        {
            "amount": np.where(row % 9, amounts, np.nan),
            "count": rng.integers(6, size=n_rows),
            "point": [f"{x:.2f}" if i % 30 else f"ask {i}" for i, x in enumerate(amounts)],
            "comma": [f"{x:.2f}".replace(".", ",") for x in amounts],
            "share": [f"{x:.0f}%" for x in amounts],
            "price": [f"${x * 100:,.2f}" for x in amounts],
            "moment": moments,
            "zoned": moments.tz_localize("UTC").tz_convert("Europe/Oslo"),
            "day": moments.strftime("%d/%m/%Y"),
            "opens": moments.strftime("%H:%M"),
            "wait": pd.to_timedelta(row % 7, "D"),
            "member": row % 3 == 0,
            "town": rng.choice(np.array(["Oslo", "Łódź", "Nice", None]), n_rows),
            "grade": rng.choice(["a", "A", "b", "B"], n_rows),
            "size": pd.Categorical(rng.choice([0, 1, 1.8, 2, 38], n_rows)),
            "shop": [f"shop {i}" for i in rng.integers(150, size=n_rows)],
            "note": notes,
            "order": [f"Order A-{i} was {note}" for i, note in enumerate(notes)],
            "id": row,
        }
    )
    return table, amounts + 9 * np.char.count(notes, "late") + 9 * (table["town"] == "Oslo")


TABLE, AMOUNTS = every_kind_of_column()
RECORDS = TABLE.to_dict("records")
TARGETS = {
    "amount": AMOUNTS,
    "amounts": np.c_[AMOUNTS, -AMOUNTS],
    "two classes": AMOUNTS > 30,
    "three classes": np.digitize(AMOUNTS, [20, 40]),
}


def fitted(X, target="amount"):
    kind = em.TabularClassifier if "classes" in target else em.TabularRegressor
    model = kind(preset="fast", n_estimators=2, hidden_layer_sizes=(8,), max_iter=3, random_state=0)
    with warnings.catch_warnings(action="ignore", category=em.DataWarning):
        return model.fit(X, TARGETS[target])


@pytest.fixture(scope="module")
def model():
    return fitted(TABLE)


def outcome(model, X):
    """The outputs, and each warning with the file that it points at, or else the error."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            outputs = getattr(model, "predict_proba", model.predict)(X)
        except (TypeError, ValueError) as error:
            return np.empty(0), [repr(error)]
    return outputs, [(w.category, str(w.message), w.filename) for w in caught]


def assert_agrees_with_a_table(model, record):
    (outputs, said), (expected, due) = outcome(model, record), outcome(model, [record])
    assert said == due, record
    assert_allclose(outputs, expected, rtol=1e-5, atol=1e-6, strict=True, err_msg=repr(record))


def test_the_table_has_every_kind_of_column(model):
    kinds = {column.kind for column in model.columns_}
    assert kinds == {"number", "date", "time", "boolean", "category", "text", "unused"}
    assert [column.name for column in model.columns_ if column.reason] == ["id"]


@pytest.mark.parametrize("name", TABLE.columns[:-1])
def test_any_cell_in_any_column(name):
    model = fitted(TABLE[[name]].assign(other=TABLE["count"]))
    for cell in CELLS:
        assert_agrees_with_a_table(model, {name: cell, "other": 1})


def test_several_odd_cells_in_a_record(model):
    rng, plain = random.Random(0), RECORDS[1]
    pairs = [(name, cell) for name in TABLE for cell in rng.sample(CELLS, 10)]
    taken = [(name, cell) for name, cell in pairs if outcome(model, plain | {name: cell})[0].size]
    for record in RECORDS[:40]:
        changes = rng.sample(taken, rng.randrange(2, 9)) + rng.sample(pairs, rng.randrange(2))
        assert_agrees_with_a_table(model, record | dict(changes))


@pytest.mark.parametrize("target", TARGETS)
def test_every_kind_of_target(target):
    model = fitted(TABLE[["amount", "town", "note"]], target)
    for record in RECORDS[:5]:
        assert_agrees_with_a_table(model, record)
        assert_allclose(model.predict(record), model.predict([record]), rtol=1e-5, strict=True)


@pytest.mark.parametrize("has_names", [True, False])
def test_columns_are_found_as_in_a_table(has_names):
    table = TABLE[["amount", "count", "id"]]
    model = fitted(table if has_names else table.to_numpy())
    for record in [
        {"count": 2, "extra": [1], "amount": 3.5},
        {" AMOUNT": 3.5, "Count": "x"},
        {"Amount": 3.5, "AMOUNT": 4, "count": 2},
        {"amuont": 3.5, "count": 2},
        {0: 3.5, 1: 2, 2: 7},
        {1: 2, 0: 1e9, 2: 7},
        {"x1": 2, "x0": 3.5, "x2": 7},
        {0: 3.5, 1: 2},
        MappingProxyType({"amount": 3.5, "count": 2, "id": 7}),
    ]:
        assert_agrees_with_a_table(model, record)


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_an_earlier_format(files, version):
    model = em.load(files / f"v{version}-left.safetensors")
    blank, rng = dict.fromkeys(model.feature_names_in_), random.Random(version)
    for name in blank:
        for cell in [10**400, np.inf, *rng.sample(CELLS, 12)]:
            assert_agrees_with_a_table(model, blank | {name: cell})


def test_plain_cells_build_no_table(monkeypatch):
    names = ["amount", "count", "point", "comma", "moment", "day", "member", "town", "note"]
    model = fitted(TABLE[names])
    typed = [
        2.5,
        3,
        7,
        np.float32(2),
        datetime(2024, 3, 5, 9),
        date(2024, 3, 5),
        True,
        "Oslo",
        "ok",
    ]
    written = ["2.5", "3", "7.25", "2,5", "2024-03-05T09:30", "2024-03-05", "yes", "OSLO", "so"]
    records = [dict(zip(names, cells, strict=True)) for cells in (typed, written, [None] * 9)]
    expected = [model.predict([record]) for record in records]
    for kind in (pd.DataFrame, pd.Series):
        monkeypatch.setattr(kind, "__init__", lambda *_, **__: pytest.fail("a table was built"))
    assert_allclose([model.predict(record) for record in records], expected, rtol=1e-5)
    with pytest.warns(em.DataWarning, match="'town'.*'Bern'"):
        model.predict(records[0] | {"town": "Bern"})


def test_an_enum_is_its_value_and_half_an_emoji_is_no_error(model):
    odd, plain = {"town": Town.FIRST, "note": "late \ud83d"}, {"town": "Oslo", "note": "late ?"}
    assert model.predict(RECORDS[1] | odd) == model.predict(RECORDS[1] | plain)


def test_a_model_that_has_predicted_a_record_is_copied_and_saved(model, tmp_path):
    expected = model.predict(RECORDS[1])
    em.save(model, tmp_path / "model")
    for twin in (
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
        em.load(tmp_path / "model"),
    ):
        assert_array_equal(twin.predict(RECORDS[1]), expected)


def test_a_second_fit_answers_for_itself():
    model, record = fitted(TABLE[["amount"]]), {"amount": 3.5}
    assert model.predict(record) > 0
    assert model.fit(TABLE[["amount"]], -AMOUNTS).predict(record) < 0


def test_threads_share_a_model(model):
    records = RECORDS[1:25]
    expected = [model.predict(record) for record in records]
    unused = copy.deepcopy(model)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(unused.predict, records * 4)), expected * 4)
