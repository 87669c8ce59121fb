"""What a fit aims at: losses, several targets and class weights. Each survives saving."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import eigenmlp as em

SMALL = {"preset": "fast", "n_estimators": 2, "random_state": 0, "n_jobs": 1}
N = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.uniform(size=(N, 2)), columns=["a", "b"])


@pytest.fixture
def reloaded(tmp_path, X):
    def reloaded(model):
        em.save(model, tmp_path / "m")
        loaded = em.load(tmp_path / "m")
        assert loaded.get_params() == model.get_params()
        np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
        return loaded

    return reloaded


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
def test_a_quantile_has_its_share_below_it(quantile, X, rng, reloaded):
    y, *new = 5 * X.a.to_numpy() + (0.2 + 2 * X.b.to_numpy()) * rng.normal(size=(6, N))
    model = reloaded(em.TabularRegressor(loss="quantile", quantile=quantile, **SMALL).fit(X, y))
    are_below = np.array(new) < model.predict(X)
    for rows in (X.b < 0.5, X.b >= 0.5):
        assert are_below[:, rows].mean() == pytest.approx(quantile, abs=0.05)


@pytest.mark.parametrize(("loss", "shift"), [("absolute_error", 0), ("squared_error", 15)])
def test_outliers_move_the_mean_and_not_the_median(loss, shift, X, rng, reloaded):
    y = 5 * X.a + rng.normal(0, 0.2, N) + (rng.random(N) < 0.15) * rng.uniform(50, 150, N)
    model = reloaded(em.TabularRegressor(loss=loss, **SMALL).fit(X, y))
    assert np.abs(model.predict(X) - 5 * X.a).mean() == pytest.approx(shift, rel=0.2, abs=0.2)


def test_poisson_finds_the_rate_and_refuses_negatives(X, rng, reloaded):
    rate = np.exp(3 * X.a - 1)
    counts = pd.Series(rng.poisson(rate), name="claims")
    model = reloaded(em.TabularRegressor(loss="poisson", **SMALL).fit(X, counts))
    assert np.abs(model.predict(X) / rate - 1).mean() < 0.12
    assert model.predict(X).sum() == pytest.approx(counts.sum(), rel=0.01)
    with pytest.raises(ValueError, match="no target below 0, as 'claims' has"):
        model.fit(X, counts - 1)


@pytest.mark.parametrize(("name", "value"), [("loss", "huber"), ("quantile", 1), ("quantile", 0)])
def test_a_bad_aim_is_refused(name, value, X):
    with pytest.raises(ValueError, match=f"The '{name}' parameter"):
        em.TabularRegressor(**{name: value}).fit(X, X.a)


def test_several_targets_keep_their_names_and_scales(X, rng, reloaded):
    Y = (X + rng.normal(0, 0.05, X.shape)).set_axis(["tiny", "huge"], axis=1) * [1e-3, -1e6]
    model = reloaded(em.TabularRegressor(**SMALL).fit(X, Y))
    assert model.target_name_ == ["tiny", "huge"]
    assert np.abs(model.predict(X) / [1e-3, -1e6] - X).mean().max() < 0.02
    assert model.predict({"a": 0.5, "b": 0.5}).shape == (1, 2)
    assert model.score(X, Y[["huge", "tiny"]]) == model.score(X, Y.to_numpy()) > 0.9
    with pytest.raises(ValueError, match="the model has 2 targets, and y has 1"):
        model.score(X, Y.tiny)
    with pytest.raises(ValueError, match="huge"):
        model.fit(X, Y.assign(huge=Y.huge.mask(X.a < 0.1)))


@pytest.mark.parametrize("validates", [False, True])
@pytest.mark.parametrize(
    ("labels", "class_weight", "share"),
    [
        (["no", "yes"], None, 0.1),
        (["no", "yes"], "balanced", 0.5),
        (["no", "yes"], {"yes": 3}, 0.25),
        ([3, 7], {3: 1, 7: 9}, 0.5),
        ([False, True], {True: 9}, 0.5),
    ],
)
def test_class_weight_shifts_the_chances(labels, class_weight, share, validates, X, reloaded):
    y = np.array(labels)[(np.arange(N) % 10 == 0).astype(int)]
    held = {"X_val": X[1000:], "y_val": y[1000:]} if validates else {}
    model = em.TabularClassifier(class_weight=class_weight, **SMALL).fit(X[:1000], y[:1000], **held)
    assert reloaded(model).predict_proba(X)[:, 1].mean() == pytest.approx(share, abs=0.08)


def test_class_weight_counts_on_validation_rows(X, rng):
    y = (rng.random(N) < X.a**4).to_numpy()
    model = em.TabularClassifier(class_weight={True: 20}, **SMALL | {"n_estimators": 1})
    model.fit(X[:1000], y[:1000], X_val=X[1000:], y_val=y[1000:])
    loss = log_loss(y[1000:], model.predict_proba(X[1000:]), sample_weight=1 + 19 * y[1000:])
    assert min(model.estimators_[0].validation_loss_curve_) == pytest.approx(loss, rel=1e-3)


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ({"maybe": 2}, "not among the classes"),
        ({"yes": -1}, "numbers of 0 or more"),
        ({"yes": 0}, "two classes with a weight above zero"),
        ("even", "The 'class_weight' parameter"),
    ],
)
def test_a_bad_class_weight_is_refused(class_weight, message, X):
    with pytest.raises(ValueError, match=message):
        em.TabularClassifier(class_weight=class_weight).fit(X, np.where(X.a > X.b, "yes", "no"))


def test_validation_rows_need_a_class_that_counts(X):
    y = np.arange(N) % 3
    with pytest.raises(ValueError, match="only classes whose class_weight is 0"):
        em.TabularClassifier(class_weight={0: 0}).fit(X, y, X_val=X[::3], y_val=y[::3])
