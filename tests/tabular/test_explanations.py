"""`explain` and `feature_importances_`."""

import math

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em

pytestmark = pytest.mark.filterwarnings("ignore::eigenmlp.DataWarning")
SMALL = {"preset": "fast", "n_estimators": 2, "random_state": 0, "n_jobs": 1}


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(0), 1200
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "noise"])
    X = X.assign(city=rng.choice(["Graz", "Lyon", "Porto"], n), same=1).set_axis(range(7, n + 7))
    y = 2 * X.a + X.a * X.b + X.b + 2 * (X.city == "Lyon") + rng.normal(0, 0.5, n)
    return X, y.rename("y")


@pytest.fixture(scope="module")
def regressor(data):
    return em.TabularRegressor(**SMALL).fit(*data)


@pytest.fixture(scope="module")
def binary(data):
    return em.TabularClassifier(**SMALL).fit(data[0], np.where(data[1] > 1, "yes", "no"))


@pytest.fixture(scope="module")
def multiclass(data):
    return em.TabularClassifier(**SMALL).fit(data[0], 10 * np.digitize(data[1], [-1, 1.5]))


@pytest.fixture(params=["regressor", "binary", "multiclass"])
def model(request):
    return request.getfixturevalue(request.param)


def exact_shapley(predict, rows, background, names):
    """(rows, names), from the mean prediction for every subset of the names."""
    n, found = len(names), np.zeros((len(rows), len(names)))
    own = rows.iloc[np.repeat(range(len(rows)), len(background))].reset_index(drop=True)
    others = pd.concat([background] * len(rows), ignore_index=True)
    worth = [
        predict(others.assign(**{c: own[c] for i, c in enumerate(names) if subset >> i & 1}))
        .reshape(len(rows), -1)
        .mean(axis=1)
        for subset in range(2**n)
    ]
    for subset, i in np.ndindex(2**n, n):
        if not subset >> i & 1:
            share = 1 / (n * math.comb(n - 1, subset.bit_count()))
            found[:, i] += share * (worth[subset | 1 << i] - worth[subset])
    return found


def test_a_row_sums_to_its_prediction(data, regressor):
    rows = data[0][:50].assign(a=lambda X: X.a.mask(X.b > 1), city="never seen")
    parts = regressor.explain(rows)
    assert list(parts) == [*rows, "base_value"]
    assert parts.index.equals(rows.index)
    np.testing.assert_allclose(parts.sum(axis=1), regressor.predict(rows), atol=1e-9)
    np.testing.assert_allclose(parts.base_value, data[1].mean(), atol=0.1 * data[1].std())


@pytest.mark.parametrize(("loss", "sign"), [("poisson", 1), ("auto", -1), ("quantile", 1)])
def test_it_sums_up_under_a_link_and_a_cut_at_zero(loss, sign, data):
    X, y = data[0][:400], sign * data[1][:400].clip(0) ** 3
    model = em.TabularRegressor(loss=loss, **SMALL).fit(X, y)
    parts = model.explain(X[:100])
    np.testing.assert_allclose(parts.sum(axis=1), model.predict(X[:100]), atol=1e-9)
    assert sign * parts.a.corr(X.a[:100]) > 0.6


def test_the_default_class_is_the_second_of_two_or_else_the_predicted(data, binary, multiclass):
    rows = data[0][:50]
    np.testing.assert_allclose(binary.explain(rows).sum(axis=1), binary.predict_proba(rows)[:, 1])
    likeliest = multiclass.predict_proba(rows).max(axis=1)
    np.testing.assert_allclose(multiclass.explain(rows).sum(axis=1), likeliest)


@pytest.mark.parametrize("name", ["binary", "multiclass"])
def test_what_one_class_gains_the_others_lose(name, data, request):
    model, rows = request.getfixturevalue(name), data[0][:50]
    each = np.array([model.explain(rows, label) for label in model.classes_])
    np.testing.assert_allclose(each.sum(axis=2).T, model.predict_proba(rows), atol=1e-9)
    np.testing.assert_allclose(each.sum(axis=0)[:, :-1], 0, atol=1e-4)
    with pytest.raises(ValueError, match=r"label must be one of .*got 2$"):
        model.explain(rows, 2)


def test_it_is_close_to_exact_shapley_values(data, model):
    X, names = data[0], ["a", "b", "noise", "city"]
    if hasattr(model, "classes_"):
        parts = model.explain(X[:20], model.classes_[0])
        exact = exact_shapley(lambda X: model.predict_proba(X)[:, 0], X[:20], X[-200:], names)
    else:
        parts, exact = model.explain(X[:20]), exact_shapley(model.predict, X[:20], X[-200:], names)
    found = parts[names].to_numpy()
    assert np.corrcoef(found.ravel(), exact.ravel())[0, 1] > 0.98
    assert np.abs(found - exact).mean() < 0.2 * np.abs(exact).mean()


def test_noise_ranks_last_and_an_unused_column_gets_nothing(data, model):
    shares = pd.Series(model.feature_importances_, model.feature_names_in_)
    assert shares.sum() == pytest.approx(1)
    assert shares.idxmax() == "a"
    assert shares.noise < shares[["a", "b", "city"]].min() / 5
    assert shares.same == 0
    sizes = model.explain(data[0][:100]).abs().mean()
    assert sizes.same == 0
    assert sizes.noise < sizes[["a", "b", "city"]].min() / 3


def test_a_row_does_not_depend_on_its_neighbours_or_its_form(data, model):
    rows = data[0][:40]
    whole = model.explain(rows)
    np.testing.assert_allclose(model.explain(rows.iloc[::-3, ::-1]), whole[::-3], atol=1e-5)
    np.testing.assert_allclose(model.explain(rows.iloc[5].to_dict()), whole[5:6], atol=1e-5)
    with pytest.raises(ValueError, match="the table is empty"):
        model.explain(rows[:0])


def test_a_saved_model_explains_alike(data, model, tmp_path):
    em.save(model, tmp_path / "m")
    loaded = em.load(tmp_path / "m")
    pd.testing.assert_frame_equal(loaded.explain(data[0][:9]), model.explain(data[0][:9]))
    np.testing.assert_array_equal(loaded.feature_importances_, model.feature_importances_)


def test_one_of_several_targets_is_chosen_by_name_or_position(data):
    X, y = data[0][:500], data[1][:500]
    model = em.TabularRegressor(**SMALL).fit(X, pd.DataFrame({"y": y, "far": 1e4 + 100 * X.b}))
    for wanted, k in [("y", 0), (0, 0), ("far", 1), (np.int64(1), 1), (True, 1)]:
        sums = model.explain(X[:9], wanted).sum(axis=1)
        np.testing.assert_allclose(sums, model.predict(X[:9])[:, k])
    assert model.explain(X[:50], "far").std().idxmax() == "b"
    for wanted in (None, 2, "near"):
        with pytest.raises(ValueError, match="target must be one of 'y', 'far'"):
            model.explain(X[:9], wanted)


def test_a_column_named_base_value_keeps_its_name(data):
    X = data[0][:300].rename(columns={"a": "base_value"})
    parts = em.TabularRegressor(**SMALL).fit(X, data[1][:300]).explain(X[:50])
    assert list(parts) == [*X, "base_value_"]
    assert parts.base_value.corr(X.base_value[:50]) > 0.9


def test_many_columns_get_their_known_parts():
    rng = np.random.default_rng(0)
    X, slopes = rng.normal(size=(1500, 20)), np.r_[np.linspace(-3, -1, 8), [2] * 8, [0] * 4]
    model = em.TabularRegressor(**SMALL).fit(X, X @ slopes + rng.normal(size=1500))
    parts = model.explain(X[:100]).to_numpy()
    np.testing.assert_allclose(parts.sum(axis=1), model.predict(X[:100]), atol=1e-9)
    assert np.corrcoef(parts[:, :-1].ravel(), (X[:100] * slopes).ravel())[0, 1] > 0.97
    assert model.feature_importances_[16:].max() < model.feature_importances_[:16].mean() / 20


def test_a_constant_target_has_no_reasons(data):
    model = em.TabularRegressor(**SMALL).fit(data[0][:100], np.full(100, 3.0))
    assert not model.feature_importances_.any()
    assert model.explain(data[0][:1]).to_numpy().tolist() == [[0, 0, 0, 0, 0, 3]]
