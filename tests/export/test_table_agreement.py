"""An exported tabular model answers as Python does, for each kind of column and of target."""

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em
from table_runtimes import CTable, assert_same_answers
from tabular.test_format import FOLDER, members

pytestmark = pytest.mark.filterwarnings("ignore::eigenmlp.DataWarning")

SMALL = {"n_estimators": 2, "hidden_layer_sizes": (8,), "max_iter": 5, "random_state": 0}


def as_typed(table):
    """The columns of `members` that hold numbers as text."""
    return table.assign(
        opens=pd.to_timedelta(table["opens"] + ":00"),
        discount=table["discount"].str.removesuffix(" %").str.replace(",", "."),
    )


def with_surprises(table):
    table = table[:300].astype({"member": object, "visits": float, "east": float, "north": float})
    surprises = {
        "visits": [np.nan, np.inf, -np.inf, 1e300, -0.0, 1e-300],
        "east": [np.nan, np.inf, -np.inf, 50.5, -1],
        "north": [np.nan, 1e9],
        "joined": [pd.NaT, *pd.to_datetime(["1901-02-03 04:05", "2200-12-31 23:59"])],
        "opens": [None, "0:00", "23:59"],
        "member": [None, "YES", " n ", "1", "0.0", "perhaps", "N/A"],
        "city": [None, "Bern"],
        "shop": [None, "Shop 1000", "SHOP  1"],
        "desk": [None, "d99"],
    }
    for name, cells in surprises.items():
        table.loc[np.random.default_rng(len(name)).choice(300, len(cells), False), name] = cells
    return table


@pytest.fixture(scope="module")
def every_encoding():
    X = members(3).drop(columns="note")
    y = X.pop("income")
    model = em.TabularRegressor(n_estimators=8, max_iter=3, random_state=0).fit(X, y)
    found = {(e.kind, len(e.columns)) for e in model.to_record().encoder.encodings}
    assert found == {("number", 1), ("level", 1), ("means", 1), ("means", 2), ("grid", 2)}
    return model, with_surprises(X)


@pytest.fixture(scope="module")
def shops():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"area": rng.normal(size=200), "town": rng.choice([*"abc"], 200)})
    return X, X["area"].to_numpy() + (X["town"] == "a").to_numpy()


def test_every_encoding_and_every_kind_of_member(exported_table, every_encoding):
    model, X = every_encoding
    assert_same_answers(exported_table(model), model, X, as_typed(X))


@pytest.mark.parametrize("n_rows", [0, 1])
def test_the_smallest_batches(exported_table, n_rows):
    model, X = em.load(FOLDER / "v2-left.safetensors"), members(2)
    runtime, typed = exported_table(model), as_typed(X)[:n_rows]
    assert runtime.predict(typed).tolist() == model.predict(X)[:n_rows].tolist()
    expected = model.predict_proba(X)[:n_rows]
    np.testing.assert_allclose(runtime.predict_proba(typed), expected, atol=1e-4, strict=True)


def test_a_regressor_with_every_encoding_takes_no_rows(exported_table, every_encoding):
    model, X = every_encoding
    assert exported_table(model).predict(as_typed(X)[:0]).shape == (0,)


def test_durations_zones_and_amounts_with_means_of_their_own(exported_table):
    rng = np.random.default_rng(0)
    code, hours = rng.integers(-30, 30, 1500), rng.integers(9000, size=1500)
    X = pd.DataFrame(
        {
            "code": code.astype(float),
            "wait": pd.to_timedelta(rng.integers(10**6, size=1500), "s"),
            "at": pd.Timestamp("2024-01-01", tz="Europe/Oslo") + pd.to_timedelta(hours, "h"),
        }
    )
    y = rng.normal(size=60)[code] + X["wait"].dt.days / 10 + X["at"].dt.hour / 10
    model = em.TabularRegressor(**SMALL).fit(X, y)
    assert "means" in {e.kind for e in model.to_record().encoder.encodings}
    X.loc[:4, "code"], X.loc[5, "wait"] = [-0.0, np.nan, np.inf, 0.5, 1 + 1e-12], pd.NaT
    assert_same_answers(exported_table(model), model, X)


@pytest.mark.parametrize(
    ("options", "target"),
    [
        ({"loss": "squared_error"}, lambda z: np.minimum(z, 0)),
        ({"loss": "absolute_error"}, lambda z: z),
        ({"loss": "quantile", "quantile": 0.9}, lambda z: np.maximum(z, 0)),
        ({"loss": "poisson"}, np.exp),
        ({"loss": "poisson"}, lambda z: np.c_[np.exp(z), z**2]),
        ({}, lambda z: np.c_[z, 100 - z, z**2]),
    ],
    ids=["squared", "absolute", "quantile", "poisson", "two counts", "three targets"],
)
def test_regressors(exported_table, shops, options, target):
    X, z = shops
    model = em.TabularRegressor(**SMALL, **options).fit(X, target(z))
    assert_same_answers(exported_table(model), model, X.assign(area=3 * X["area"]))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("labels", [[False, True], [-5, 0, 7], ["low", "middle", "high"]], ids=str)
def test_classifiers(exported_table, shops, labels, class_weight):
    X, z = shops
    y = np.array(labels)[np.digitize(z, [1, 1.5][: len(labels) - 1])]
    model = em.TabularClassifier(**SMALL, class_weight=class_weight).fit(X, y)
    runtime = exported_table(model)
    assert_same_answers(runtime, model, X)
    assert list(map(str, runtime.predict(X))) == list(map(str, model.predict(X)))


def test_an_array_has_its_positions_for_names(exported_table, shops):
    X = np.c_[shops[0]["area"], shops[1]]
    model = em.TabularRegressor(**SMALL).fit(X, X.sum(axis=1))
    assert_same_answers(exported_table(model), model, X, pd.DataFrame(X, columns=["0", "1"]))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("target", ["left", "income"])
def test_files_of_earlier_formats(exported_table, version, target):
    model, X = em.load(FOLDER / f"v{version}-{target}.safetensors"), members(version)
    X.loc[0, ["city", "shop", "visits"]] = ["Bern", "new", 1000]
    assert_same_answers(exported_table(model), model, X, as_typed(X))


def test_a_file_with_text_under_each_compiler(compiler, tmp_path):
    model, X = em.load(FOLDER / "v3-left.safetensors"), with_surprises(members(3))
    assert_same_answers(CTable(model, tmp_path, compiler), model, X, as_typed(X))
