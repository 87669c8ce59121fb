"""`predict_interval`."""

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em

SMALL = {"preset": "fast", "n_estimators": 4, "random_state": 0, "n_jobs": 1}


def made_up(n, seed):
    """The noise is four times as large in a wild row."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n), "kind": rng.choice(["calm", "wild"], n)})
    return X, (3 * X.x + rng.normal(size=n) * np.where(X.kind == "wild", 2, 0.5)).rename("y")


def covered(ends, y):
    y = np.asarray(y)
    return (ends[..., 0] <= y) & (y <= ends[..., 1])


@pytest.fixture(scope="module")
def model():
    return em.TabularRegressor(**SMALL).fit(*made_up(3000, 0))


@pytest.mark.parametrize(("coverage", "slack"), [(0.5, 0.05), (0.9, 0.03), (0.99, 0.008)])
def test_the_wanted_share_is_covered(coverage, slack, model):
    X, y = made_up(5000, 1)
    ends = model.predict_interval(X, coverage)
    assert ends.shape == (5000, 2)
    assert covered(ends, y).mean() == pytest.approx(coverage, abs=slack)
    assert covered(ends, model.predict(X)).all()


def test_the_width_follows_the_noise(model):
    X, y = made_up(5000, 1)
    ends, is_wild = model.predict_interval(X), X.kind == "wild"
    widths = np.diff(ends)
    assert 2.5 < widths[is_wild].mean() / widths[~is_wild].mean() < 5
    assert min(covered(ends, y)[rows].mean() for rows in (is_wild, ~is_wild)) > 0.85


def test_a_saved_model_and_one_record_give_the_same(model, tmp_path):
    X, _ = made_up(20, 1)
    em.save(model, tmp_path / "m")
    ends = model.predict_interval(X)
    np.testing.assert_array_equal(em.load(tmp_path / "m").predict_interval(X), ends)
    np.testing.assert_allclose(model.predict_interval(X.iloc[3].to_dict()), ends[3:4], atol=1e-4)


def shops(n, seed):
    rng, shop = np.random.default_rng(seed), np.repeat(range(n), 10)
    X = pd.DataFrame({"shop": [f"{seed}a{i}" for i in shop], "x": rng.normal(size=10 * n)})
    return X, X.x + rng.normal(size=n)[shop] + rng.normal(0, 0.1, 10 * n), shop


@pytest.mark.filterwarnings("ignore:Values that were absent")
def test_a_new_id_gets_a_wider_range():
    (X, y, _), (new, truth, _) = shops(200, 0), shops(500, 1)
    model = em.TabularRegressor(**SMALL).fit(X, y)
    assert covered(model.predict_interval(new), truth).mean() > 0.8
    assert (
        np.diff(model.predict_interval(new)).mean() > 2 * np.diff(model.predict_interval(X)).mean()
    )


@pytest.mark.filterwarnings("ignore:Values that were absent")
def test_with_groups_it_holds_for_new_groups():
    (X, y, shop), (new, truth, _) = shops(200, 0), shops(500, 1)
    ends = em.TabularRegressor(**SMALL).fit(X, y, groups=shop).predict_interval(new)
    assert covered(ends, truth).mean() == pytest.approx(0.9, abs=0.06)


def test_a_validation_set_gives_the_errors():
    def noisier(n, seed):
        X, y = made_up(n, seed)
        return X, y + np.random.default_rng(seed + 9).normal(0, 4, n)

    (X_val, y_val), (X, y) = noisier(1000, 1), noisier(4000, 2)
    model = em.TabularRegressor(**SMALL).fit(*made_up(500, 0), X_val=X_val, y_val=y_val)
    assert covered(model.predict_interval(X), y).mean() == pytest.approx(0.9, abs=0.035)


@pytest.mark.parametrize("loss", ["poisson", "absolute_error", "quantile"])
def test_every_loss_is_covered_and_keeps_the_sign(loss):
    (X, y), (new, truth) = made_up(2000, 0), made_up(4000, 1)
    model = em.TabularRegressor(loss=loss, quantile=0.9, **SMALL).fit(X, np.exp(y / 4))
    ends = model.predict_interval(new)
    assert covered(ends, np.exp(truth / 4)).mean() == pytest.approx(0.9, abs=0.04)
    assert ends.min() >= 0


def test_each_of_several_targets_has_its_own():
    (X, y), (new, truth) = made_up(2000, 0), made_up(4000, 1)
    model = em.TabularRegressor(**SMALL).fit(X, np.c_[y, 500 - 100 * y])
    ends = model.predict_interval(new)
    assert ends.shape == (4000, 2, 2)
    shares = covered(ends, np.c_[truth, 500 - 100 * truth]).mean(axis=0)
    np.testing.assert_allclose(shares, 0.9, atol=0.04)


def test_a_small_table_is_covered_on_average():
    X, y = made_up(1000, 99)
    models = [em.TabularRegressor(**SMALL).fit(*made_up(60, seed)) for seed in range(8)]
    assert 0.84 < np.mean([covered(model.predict_interval(X), y) for model in models]) < 0.98


def test_too_few_rows_give_no_bounds_and_say_so():
    X, y = made_up(6, 0)
    model = em.TabularRegressor(**SMALL).fit(X[["x"]], y)
    with pytest.warns(em.DataWarning, match=r"too few rows \(\d\) to bound 90%"):
        assert model.predict_interval(X[:1]).tolist() == [[-np.inf, np.inf]]


@pytest.mark.parametrize("coverage", [0, 1, 90, -0.1, np.nan, "0.9", None, True])
def test_a_bad_coverage_is_refused(coverage, model):
    with pytest.raises(ValueError, match="coverage is a share between 0 and 1"):
        model.predict_interval(made_up(3, 0)[0], coverage)
