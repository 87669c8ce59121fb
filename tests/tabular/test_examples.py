"""Which rows count, how much, and which stay together."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine
from sklearn.metrics import log_loss, r2_score, root_mean_squared_error
from sklearn.model_selection import GroupKFold, cross_val_score

import eigenmlp as em
from eigenmlp.tabular.suspects import find_gross
from made_up_tables import houses, panel, snapshots

QUICK = {"n_estimators": 2, "max_iter": 4, "random_state": 0}


@pytest.fixture(autouse=True)
def _only_new_categories_may_pass_unchecked():
    with warnings.catch_warnings(action="error", category=em.DataWarning):
        warnings.filterwarnings("ignore", ".*'(person|customer|shop)'")
        yield


def apart(table, target):
    return table.drop(columns=target), table[target]


def regressor(**parameters):
    return em.TabularRegressor(**{"n_estimators": 4, "random_state": 0} | parameters)


def mixed_table(rng, n_rows, wild=False):
    X = pd.DataFrame(
        {
            "size": rng.normal(size=n_rows) * (1e9 if wild else 1),
            "colour": rng.choice(["mauve", None] if wild else ["red", "blue"], n_rows),
            "shop": [f"s{i}" for i in rng.integers(25, size=n_rows)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=n_rows), "D"),
            "text": ["oops"] * n_rows if wild else rng.normal(size=n_rows).round(4).astype(str),
        }
    )
    return X, rng.normal(size=n_rows) + (999_999 if wild else X["size"])


@pytest.mark.parametrize("seed", range(12))
def test_rows_of_weight_zero_change_nothing(seed):
    rng = np.random.default_rng(seed)
    (X, y), (X_wild, y_wild) = mixed_table(rng, 150), mixed_table(rng, rng.integers(1, 99), True)
    kind = em.TabularRegressor
    if seed % 2:
        kind, y, y_wild = em.TabularClassifier, np.sign(y).astype(int), np.full(len(y_wild), 7)
    weights = rng.random(150) + 0.1 if seed % 3 else np.ones(150)
    order = rng.permutation(150 + len(y_wild))
    both = pd.concat([X, X_wild]).iloc[order], np.r_[y, y_wild][order]
    weighted = kind(**QUICK).fit(*both, np.r_[weights, np.zeros(len(y_wild))][order])
    plain = kind(**QUICK).fit(X, y, weights if seed % 3 else None)
    answer = "predict_proba" if seed % 2 else "predict"
    assert_array_equal(getattr(weighted, answer)(X), getattr(plain, answer)(X))


def test_a_weight_counts_as_that_many_copies_in_any_unit():
    rng = np.random.default_rng(0)
    (X, y), counts = mixed_table(rng, 400), rng.integers(1, 4, 400)
    X["shop"] = [f"s{i}" for i in rng.integers(2, size=400) * rng.integers(2, size=400)]
    X = X.drop(columns="colour")
    expected = regressor(**QUICK).fit(X.loc[X.index.repeat(counts)], y.repeat(counts)).predict(X)
    for unit in (1, 2.0**-600, 2.0**900):
        assert_array_equal(regressor(**QUICK).fit(X, y, unit * counts).predict(X), expected)


def test_small_weights_reach_every_statistic():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(600), "shop": [f"s{i}" for i in rng.integers(20, size=600)]})
    y, light = 10 * X.x + X.shop.str[1:].astype(int) / 4, np.arange(600) % 3 == 0
    spoiled = X.assign(x=X.x + 1e4 * light), np.where(light, rng.normal(0, 1e4, 600), y)
    model = regressor().fit(*spoiled, np.where(light, 1e-12, 1))
    assert model.score(X[~light], y[~light]) > 0.97


@pytest.mark.parametrize("typed", [[999_999_999], [-999_999_999], [99_999_999] * 3])
def test_a_gross_target_is_named_and_left_out(typed):
    (X, y), (X_new, y_new) = apart(houses(1100, 0), "price"), apart(houses(1000, 1), "price")
    clean = root_mean_squared_error(y_new, regressor().fit(X, y).predict(X_new))
    y = y.copy()
    y[17 : 17 + len(typed)] = typed
    with pytest.warns(em.DataWarning, match="row 17, column 'price'.*far beyond") as caught:
        model = regressor().fit(X, y)
    assert [warning.filename for warning in caught] == [__file__]
    assert root_mean_squared_error(y_new, model.predict(X_new)) < 1.1 * clean


@pytest.mark.parametrize(("n_rows", "n_typed"), [(12, 1), (30, 1), (50, 1), (150, 2), (1000, 11)])
def test_gross_targets_are_found_in_small_tables_and_in_numbers(n_rows, n_typed):
    for seed in range(20):
        y = houses(n_rows, seed).price.to_numpy(copy=True)
        y[:n_typed] = 999_999_999
        assert find_gross([], [], y).tolist() == list(range(n_typed))


@pytest.mark.parametrize("kind", ["a plan", "a size", "a dozen"])
def test_large_targets_that_are_real_stay(kind):
    rng, is_large = np.random.default_rng(0), np.arange(1500) % 100 == 0
    X = pd.DataFrame({"a": rng.normal(size=1500), "b": rng.normal(size=1500)})
    y = np.where(is_large, 5000, 10) * rng.uniform(1, 3, 1500)
    if kind == "a plan":
        X["plan"] = np.where(is_large, "enterprise", rng.choice(["basic", "pro"], 1500))
    elif kind == "a size":
        X["size"] = 10 * is_large + rng.random(1500)
    else:
        y = np.where(is_large, 12, rng.integers(1, 3, 1500))
    assert regressor().fit(X, y).predict(X).sum() == pytest.approx(y.sum(), rel=0.1)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_rows_that_a_category_decides_are_no_copies(noise):
    rng = np.random.default_rng(0)
    shop = rng.integers(300, size=3500)
    X = pd.DataFrame({"rent": rng.lognormal(size=300)[shop], "shop": [f"s{i}" for i in shop]})
    y = rng.normal(size=300)[shop] + rng.normal(0, noise, 3500)
    assert regressor().fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.85


def test_an_id_of_whole_numbers_is_a_category_unless_named_numeric():
    X, y = apart(panel(100, 0), "wage")
    X["person"] = X.person.str[3:].astype(int)
    kinds = [
        regressor(**QUICK, numeric_features=named).fit(X, y).columns_[0].kind
        for named in (None, ["person"])
    ]
    assert kinds == ["category", "number"]


def test_weights_of_any_spread():
    X, y = apart(houses(60, 0), "price")
    weights = np.where(np.arange(60) < 3, 1, 1e-200)
    assert np.isfinite(regressor().fit(X, y, weights).predict(X)).all()


def test_long_tails_are_seldom_called_gross():
    rng, n_gross = np.random.default_rng(0), 0
    for size in [30, 300, 3000] * 100:
        claims = rng.lognormal(0, 2, size) * (rng.random(size) < 0.1)
        for y in (rng.lognormal(0, 2, size), rng.pareto(1.2, size), rng.poisson(0.1, size), claims):
            n_gross += len(find_gross([], [], y)) > 0
    assert n_gross <= 8  # of 1,200


@pytest.mark.parametrize("sigma", [0.4, 1.5])
@pytest.mark.parametrize("sign", [1, -1])
def test_predictions_keep_the_targets_sign_and_sum(sigma, sign):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 4))
    y = sign * np.exp(sigma * (0.7 * X[:, 0] + 0.4 * X[:, 1] + rng.normal(0, 0.5, 6000)))
    predicted = regressor().fit(X[:3000], y[:3000]).predict(X)
    assert (sign * predicted).min() >= 0
    assert predicted.sum() == pytest.approx(y.sum(), rel=0.05)


@pytest.mark.parametrize("shape", [(200, 2000), (100, 300)])
def test_one_column_among_many_is_found(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(shape[0] + 300, shape[1]))
    y = 20 * X[:, 0] + rng.normal(0, 8, len(X))
    model = regressor().fit(X[300:], y[300:])
    with warnings.catch_warnings(action="ignore"):
        assert model.score(X[:300], y[:300]) > 0.7


@pytest.mark.parametrize("leak", ["words", "a gap", "an amount", "cents"])
def test_a_column_that_gives_the_target_away_is_named(leak):
    X, y = apart(snapshots(300, 0, months=1).drop(columns=["customer", "month"]), "left")
    kind, rng = em.TabularClassifier, np.random.default_rng(0)
    if leak == "cents":
        kind, y = em.TabularRegressor, X.pop("income")
    X["status"] = {
        "words": np.where(y, rng.choice(["moved", "quit"], 300), "active"),
        "a gap": np.where(y, rng.random(300), np.nan),
        "an amount": y * 5 + rng.random(300),
        "cents": 100 * y,
    }[leak]
    with pytest.warns(em.DataWarning, match="read off 'status' alone"):
        kind(**QUICK).fit(X, y)


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer, load_diabetes])
def test_ordinary_data_raises_no_warning(load):
    X, y = load(return_X_y=True, as_frame=True)
    kind = em.TabularRegressor if load is load_diabetes else em.TabularClassifier
    assert len(kind(**QUICK).fit(X[::2], y[::2]).predict(X[1::2])) == len(X) // 2


def test_a_warning_raised_as_an_error_leaves_the_model_as_it_was():
    X, y = apart(houses(100, 0), "price")
    model = regressor(**QUICK).fit(X, y)
    before = model.predict(X)
    with pytest.raises(em.DataWarning):
        model.fit(X.assign(cents=100 * y), y)
    assert_array_equal(model.predict(X), before)


def test_ids_are_learned_and_strangers_do_not_suffer():
    (X, y), (X_new, y_new) = apart(panel(400, 0), "wage"), apart(panel(400, 1), "wage")
    early = X.year < 2016
    model = regressor().fit(X[early], y[early])
    without = regressor().fit(X[early].drop(columns="person"), y[early])
    assert model.score(X[~early], y[~early]) > without.score(X[~early], y[~early]) + 0.3
    assert model.score(X_new, y_new) > without.score(X_new, y_new) - 0.01


def test_a_category_that_decides_the_target_is_still_learned():
    rng = np.random.default_rng(0)
    shop = rng.integers(150, size=3000)
    X = pd.DataFrame({"shop": [f"s{i}" for i in shop], "noise": rng.normal(size=3000)})
    y = rng.integers(3, size=150)[shop]
    model = em.TabularClassifier(n_estimators=2, random_state=0).fit(X[:2500], y[:2500])
    assert model.score(X[2500:], y[2500:]) > 0.98


def test_groups_keep_a_model_from_memorising():
    def blurred(table):  # so that no column is an exact id
        noise = np.random.default_rng(0).normal(0, 1, (len(table), 1))
        marks = pd.factorize(table.customer)[0]
        traits = np.random.default_rng(len(table)).normal(size=(marks.max() + 1, 6))[marks]
        return np.c_[traits + noise / 100, table.use], table.left

    table = snapshots(300, 0)
    (X, y), (X_new, y_new) = blurred(table), blurred(snapshots(1000, 1))
    model = em.TabularClassifier(n_estimators=3, random_state=0)
    memorised = log_loss(y_new, model.fit(X, y).predict_proba(X_new))
    grouped = log_loss(y_new, model.fit(X, y, groups=table.customer).predict_proba(X_new))
    assert grouped < 0.66 < 1 < memorised


def test_groups_are_routed_by_scikit_learn():
    X, y = apart(panel(60, 0), "wage")
    with config_context(enable_metadata_routing=True):
        model = regressor(**QUICK).set_fit_request(groups=True)
        found = cross_val_score(model, X, y, cv=GroupKFold(2), params={"groups": X.person})
    assert np.isfinite(found).all()


def test_a_validation_set_chooses_the_epoch_and_is_not_learned():
    (X, y), (X_val, y_val) = apart(houses(600, 0), "price"), apart(houses(100, 1), "price")
    y, y_val = np.log(y), np.log(y_val)
    model = regressor(n_estimators=1).fit(X, y, X_val=X_val[["town", "area"]], y_val=y_val)
    (member,) = model.estimators_
    assert member.t_ == len(X.assign(y=y).drop_duplicates()) * member.n_iter_
    assert_allclose(member.best_validation_score_, r2_score(y_val, model.predict(X_val)), 1e-4)


def test_bad_groups_and_validation_sets():
    X, y = apart(houses(60, 0), "town")
    for arguments, message in [
        ({"groups": [1, 2]}, "60 rows but groups has 2"),
        ({"groups": ["a"] * 60}, "one group"),
        ({"groups": [1, 2, None] * 20}, "row 2, column 'groups'"),
        ({"X_val": X}, "both X_val and y_val"),
        ({"X_val": X, "y_val": y[:5]}, "y_val has 5"),
        ({"X_val": X[:1], "y_val": ["Rome"]}, "'Rome' is no class of y"),
        ({"X_val": X[["area"]], "y_val": y}, "no column 'price'"),
    ]:
        with pytest.raises(ValueError, match=message):
            em.TabularClassifier(**QUICK).fit(X, y, **arguments)
