import _thread
import dataclasses
import pickle
import threading
import time

import dask.dataframe
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import eigenmlp as em
from eigenmlp.tabular import tasks

QUICK = {"n_estimators": 2, "max_iter": 5, "random_state": 0}


def shop(n_rows, seed):
    """A table in which every column matters, and its target, which has noise of 0.1."""
    rng = np.random.default_rng(seed)
    day = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(700, size=n_rows), "D")
    X = pd.DataFrame(
        {
            "price": 1e9 * rng.lognormal(0, 2, n_rows),
            "age": np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)),
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "member": rng.random(n_rows) < 0.5,
            "day": day,
        }
    )
    effects = [X.price > 1e9, X.age.isna(), X.colour == "red", X.member, day.day_of_week > 4]
    return X, np.sum(effects, axis=0) + rng.normal(0, 0.1, n_rows)


@pytest.fixture(scope="module")
def fitted():
    X, y = shop(300, 0)
    return em.TabularRegressor(**QUICK).fit(X, y), X, y


@parametrize_with_checks(
    [cls(n_estimators=2, n_jobs=1) for cls in (em.TabularClassifier, em.TabularRegressor)],
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_every_kind_of_column_is_learned_at_any_target_scale():
    (X, y), (X_new, y_new) = shop(2000, 0), shop(500, 1)
    model = em.TabularRegressor(n_estimators=2, random_state=0).fit(X, 1e12 + 1e6 * y)
    errors = (model.predict(X_new) - 1e12) / 1e6 - y_new
    assert np.sqrt(np.mean(errors**2)) < 0.25  # Missing any one column would cost 0.4 or more.


def test_thousands_of_categories_are_learned_through_few_inputs():
    rng = np.random.default_rng(0)
    effect, codes = rng.normal(size=2000), rng.integers(2000, size=17_000)
    X = pd.DataFrame(
        {"shop": [f"s{c}" for c in codes], "noise": [f"n{c}" for c in rng.permutation(codes)]}
    )
    y = effect[codes] + rng.normal(0, 0.3, len(codes))
    model = em.TabularRegressor(**QUICK).fit(X[:16_000], y[:16_000])
    assert model.estimators_[0].n_features_in_ < 300
    assert model.score(X[16_000:], y[16_000:]) > 0.8
    assert abs(model.predict(pd.DataFrame({"shop": ["new"], "noise": [None]}))[0]) < 0.5


def test_a_category_that_is_noise_does_not_leak_the_target():
    rng = np.random.default_rng(0)
    X, y = (
        pd.DataFrame({"a": [f"s{c}" for c in rng.integers(500, size=3000)]}),
        rng.normal(size=3000),
    )
    model = em.TabularRegressor(n_estimators=2, random_state=0).fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) > -0.05


def test_columns_are_matched_by_name(fitted):
    model, X, y = fitted
    expected = model.predict(X)
    shuffled = X[X.columns[::-1]].rename(columns=str.upper)
    for same in (
        shuffled.assign(extra=1),
        X.to_numpy(),
        X.to_dict("list"),
        X.astype(str),
        pa.table(X),
    ):
        np.testing.assert_array_equal(model.predict(same), expected)
    refit = em.TabularRegressor(**QUICK).fit(shuffled, y)
    np.testing.assert_array_equal(refit.predict(X), expected)
    with pytest.raises(ValueError, match=r"no column 'colour'\. Did you mean 'color'"):
        model.predict(X.rename(columns={"colour": "color"}))
    with pytest.raises(ValueError, match="2 columns are named 'age'"):
        model.predict(pd.concat([X, X.age], axis=1))


def test_a_row_is_predicted_alike_whatever_rows_are_beside_it(fitted):
    model, X, _ = fitted
    odd = X[:2].assign(price=[np.inf, -1e308], colour=["mauve", None], day=pd.NaT, member=None)
    together = model.predict(pd.concat([X[:1], odd]))
    assert np.isfinite(together).all()
    np.testing.assert_allclose(together[0], model.predict(X)[0], rtol=1e-6)


def test_the_result_depends_on_the_seed_and_not_on_the_workers(fitted):
    model, X, y = fitted
    for n_jobs in (1, 4):
        same = em.TabularRegressor(**QUICK, n_jobs=n_jobs).fit(X, y)
        np.testing.assert_array_equal(same.predict(X), model.predict(X))
    other = em.TabularRegressor(**QUICK | {"random_state": 1}).fit(X, y)
    assert (other.predict(X) != model.predict(X)).all()


def test_members_train_on_a_dask_cluster(fitted):
    distributed = pytest.importorskip("distributed")
    model, X, y = fitted
    with (
        distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        remote = em.TabularRegressor(**QUICK).fit(X, y)
    assert any("train" in str(task["key"]) for task in tasks.data)
    np.testing.assert_array_equal(remote.predict(X), model.predict(X))


def test_an_interrupt_leaves_no_member_training(fitted, monkeypatch):
    _, X, y = fitted
    fit, running, both_started = tasks.fit, [], threading.Barrier(2)

    def interrupted_fit(*arguments):
        running.append(threading.get_ident())
        try:
            is_endless = arguments[2].epochs == 10**6
            if is_endless and both_started.wait() == 0:
                _thread.interrupt_main()
            return fit(*arguments)
        finally:
            time.sleep(0.05)
            running.remove(threading.get_ident())

    monkeypatch.setattr(tasks, "fit", interrupted_fit)
    with pytest.raises(KeyboardInterrupt):
        em.TabularRegressor(max_iter=10**6, n_jobs=2).fit(X, y)
    assert not running


def test_parameters_take_effect(fitted):
    _, X, y = fitted
    X = X.assign(code=np.arange(len(X)) % 7, other=np.arange(len(X)) % 5)
    model = em.TabularRegressor(
        n_estimators=3, hidden_layer_sizes=(9,), max_iter=2, categorical_features=["CODE", 6]
    ).fit(X, y)
    assert [(m.coefs_[-1].shape, m.n_iter_) for m in model.estimators_] == [((9, 1), 2)] * 3
    assert [column.kind for column in model.columns_[-2:]] == ["category"] * 2
    for name, value in {
        "preset": "slow",
        "n_estimators": 0,
        "max_iter": -1,
        "categorical_features": [9],
    }.items():
        with pytest.raises(ValueError, match=name):
            em.TabularRegressor(**{name: value}).fit(X, y)


def test_labels():
    X = np.arange(40.0).reshape(-1, 1)

    def classes(y):
        return em.TabularClassifier(**QUICK).fit(X, y).classes_.tolist()

    assert classes(["yes"] * 19 + ["Yes ", "NO"] + ["no"] * 19) == ["no", "yes"]
    assert classes(["a", "A"] * 20) == ["A", "a"]
    assert classes(["EU", "NA"] * 20) == ["EU", "NA"]
    assert classes(pd.Categorical([3] * 20 + [1] * 19 + [2])) == [1, 2, 3]
    assert classes(pd.array([True, False] * 20, "boolean")) == [False, True]
    for y, message in [
        (["a", "b"] * 19 + ["a", None], "row 39, column 'y'.* missing"),
        (["a"] * 40, "one class"),
        (np.linspace(0, 1, 40), "continuous"),
        (np.arange(40), "40 different values"),
        ([0, 1], "40 rows but y has 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            classes(y)


def test_a_failed_fit_leaves_the_model_as_it_was(fitted):
    model, X, y = pickle.loads(pickle.dumps(fitted))
    with pytest.raises(ValueError, match=r"no column can be learned from \('a': every row"):
        model.fit(pd.DataFrame({"a": [1, 1, 1]}), [1, 2, 3])
    with pytest.raises(ValueError, match="hidden_layer_sizes"):
        model.set_params(hidden_layer_sizes=(0,)).fit(X[["age"]], 100 * y)
    np.testing.assert_array_equal(model.predict(X), fitted[0].predict(X))


@pytest.mark.parametrize(
    ("cls", "name"), [(em.TabularClassifier, "left"), (em.TabularRegressor, "income")]
)
def test_a_read_table_is_searched_saved_and_loaded(cls, name, files, tmp_path):
    table = em.read_table(files / "excel-europe.csv")
    y = table.pop(name)
    assert np.isfinite(cross_val_score(cls(**QUICK), table, y, cv=2, error_score="raise")).all()
    model = cls(**QUICK).fit(table, y)
    em.save(model, tmp_path / "model.safetensors")
    loaded = em.load(tmp_path / "model.safetensors")
    assert (loaded.columns_, loaded.get_params()) == (model.columns_, model.get_params())
    np.testing.assert_array_equal(loaded.predict(table), model.predict(table))


def test_stored_parts_check_themselves(fitted):
    encoder = fitted[0].encoder_
    for part, change in [
        (fitted[0].columns_[0], {"kind": "colour"}),
        (encoder, {"gain": encoder.gain[1:]}),
        (encoder.encodings[0], {"spread": 0.0}),
        (encoder.encodings[0], {"knots": np.ones(2)}),
        (encoder.encodings[-1], {"n_own": 99}),
    ]:
        with pytest.raises(ValueError, match=r"column|encoder"):
            dataclasses.replace(part, **change)


CONTAINERS = {
    "polars": (pl.from_pandas, pl.from_pandas),
    "arrow": (pa.table, pa.array),
    "dask": [lambda data: dask.dataframe.from_pandas(data, npartitions=3)] * 2,
    "records": (lambda X: X.to_dict("records"), list),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_model_and_predictions(container, seed):
    (X, y), (as_table, as_column) = shop(150, seed), CONTAINERS[container]
    y, groups = pd.Series(y, name="sales"), pd.Series(np.arange(150) // 3)
    expected = em.TabularRegressor(**QUICK).fit(X, y, groups=groups).predict(X)
    model = em.TabularRegressor(**QUICK).fit(as_table(X), as_column(y), groups=as_column(groups))
    for given in (X, as_table(X)):
        np.testing.assert_array_equal(model.predict(given), expected)
    np.testing.assert_allclose(model.predict(X.to_dict("records")[7]), expected[7:8], rtol=1e-6)
