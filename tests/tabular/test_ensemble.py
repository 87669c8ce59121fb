"""What the encodings and the race let a model learn, and how the work is planned."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eigenmlp as em
from eigenmlp.tabular.encoding import GridEncoding
from eigenmlp.tabular.grids import fit_grid
from eigenmlp.tabular.lessons import Lesson
from eigenmlp.tabular.means import fit_means
from eigenmlp.tabular.plan import PRESETS, Plan

pytestmark = pytest.mark.filterwarnings("ignore::eigenmlp.DataWarning")


def held_out_score(X, y, n_training, **parameters):
    model = em.TabularRegressor(**{"preset": "fast", "random_state": 0} | parameters)
    return model.fit(X[:n_training], y[:n_training]).score(X[n_training:], y[n_training:]), model


def weights_by_kind(model):
    members = model.to_record().members
    return pd.Series([m.weight for m in members]).groupby([m.kind for m in members]).sum()


def test_the_exact_values_of_a_number_are_learned():
    rng = np.random.default_rng(0)
    amounts, chosen = rng.lognormal(8, 1, 500).round(), rng.integers(500, size=6000)
    X = pd.DataFrame({"amount": amounts[chosen], "other": rng.normal(size=6000)})
    y = rng.normal(size=500)[chosen] + rng.normal(0, 0.3, 6000)
    assert held_out_score(X, y, 5000)[0] > 0.7


def test_the_range_beside_a_spike_keeps_its_detail():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(9000) < 0.93, 0, rng.random(9000))
    assert held_out_score(x[:, None], np.sin(40 * x), 7000, preset="default")[0] > 0.9


def test_a_pair_of_large_categories_is_learned():
    rng = np.random.default_rng(0)
    a, b = rng.integers(400, size=(2, 1000))
    pair = rng.integers(1000, size=9000)
    y = rng.normal(size=1000)[pair] + rng.normal(0, 0.3, 9000)
    X = pd.DataFrame({"a": a[pair], "b": b[pair]}).astype("category").assign(c=rng.random(9000))
    assert held_out_score(X, y, 8000)[0] > 0.8  # Each alone gives about a half.


def test_a_category_seen_once_still_tells():
    rng = np.random.default_rng(0)
    shop = np.r_[np.arange(3000), rng.integers(1500, size=2000), 1500 + np.arange(1500)]
    X = pd.DataFrame({"shop": pd.Categorical(shop), "other": rng.random(len(shop))})
    y = rng.normal(size=3000)[shop] + rng.normal(0, 0.2, len(shop))
    assert held_out_score(X, y, 5000)[0] > 0.6


def test_rare_categories_that_matter_are_learned():
    rng = np.random.default_rng(0)
    codes = np.r_[np.arange(12).repeat(8), rng.integers(12, 14, 20_000)]
    X = pd.DataFrame({"kind": pd.Categorical(codes), "x": rng.normal(size=len(codes))})
    effects = np.r_[5 * (-1) ** np.arange(12), 0, 0][codes]
    model = em.TabularRegressor(preset="fast", random_state=0).fit(X, X.x + effects)
    assert_allclose(model.predict(X[:96]) - X.x[:96], effects[:96], atol=1.5)


def test_means_out_of_fold_do_not_tell_a_groups_target():
    rng, groups = np.random.default_rng(0), np.arange(5000) % 5
    shift = np.array([-2, -1, 0, 1, 2.0])[groups]
    lesson = Lesson(None, None, shift[:, None], np.ones(5000), None, None, None).with_folds(groups)
    noise = [rng.integers(40, size=5000), *rng.random((2, 5000))]
    lesson = lesson._replace(sample=np.arange(5000))
    for learned in fit_means([0], noise[:1], lesson), fit_grid([0, 1], noise[1:], lesson):
        assert abs(np.corrcoef(learned.out_of_fold[0], shift)[0, 1]) < 0.3


def test_a_map_gets_a_grid_and_a_smooth_shape_does_not():
    rng = np.random.default_rng(0)
    X, noise = rng.random((9000, 4)), rng.normal(0, 0.3, 9000)
    patches = rng.normal(size=(20, 20))[tuple((20 * X[:, [1, 3]]).astype(int).T)]
    for y, grids in (patches + noise, [[1, 3]]), (4 * X[:, 1] * X[:, 3] + noise, []):
        score, model = held_out_score(X, y, 8000)
        assert [e.columns for e in model.encoder_.encodings if isinstance(e, GridEncoding)] == grids
        assert score > 0.65


def test_an_interaction_is_found_among_useless_columns():
    X = np.random.default_rng(0).normal(size=(3000, 60))
    assert held_out_score(X, X[:, 0] * X[:, 1], 2000, preset="default")[0] > 0.9


@pytest.mark.parametrize("n_columns", [90, 990, 1010])
def test_wide_tables_have_no_cliff(n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, n_columns))
    assert held_out_score(X, X[:, :3] @ [2, 1.5, 1] + rng.normal(size=600), 200)[0] > 0.7


def test_the_kinds_that_suit_the_table_get_the_members():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 200))
    score, model = held_out_score(X, X.sum(axis=1), 400, preset="default")
    assert weights_by_kind(model).idxmax() == "even"
    assert score > 0.9
    _, model = held_out_score(X[:, :2], np.sign(np.sin(6 * X[:, 0])), 700, preset="default")
    assert weights_by_kind(model).reindex(["deep", "sharp", "calm"]).sum() > 0.8


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_gives_the_same_bits_on_any_threads(preset, tmp_path):
    rng = np.random.default_rng(0)
    words = np.array(["red", "green", "blue", "big", "small", "old", "new"])
    X = pd.DataFrame(rng.normal(size=(300, 3))).add_prefix("x")
    X["name"] = [" ".join(row) for row in words[rng.integers(7, size=(300, 2))]]
    y = (X.x0 > 0) + X.name.str.contains("red") * 1
    one, many = (
        em.TabularClassifier(preset=preset, max_iter=3, n_jobs=n, random_state=0).fit(X, y)
        for n in (1, 64)
    )
    em.save(many, tmp_path / "model")
    loaded = em.load(tmp_path / "model")
    assert_array_equal(one.predict_proba(X), loaded.predict_proba(X))
    assert loaded.preset == preset
    assert_allclose(one.estimator_weights_.sum(), 1)
    assert len(one.estimator_weights_) == len(one.estimators_) == len(one.estimator_kinds_)


def test_a_model_may_have_no_hidden_layer():
    X = np.random.default_rng(0).normal(size=(600, 3))
    score, model = held_out_score(X, X[:, 0] + abs(X[:, 1]), 500, hidden_layer_sizes=())
    assert {len(member.coefs_) for member in model.estimators_} == {1}
    assert score > 0.9


@pytest.mark.parametrize("n_rows", [2, 500, 20_000, 10**5, 10**6, 10**8])
def test_plans_at_any_size(n_rows):
    plans = [Plan(preset, n_rows) for preset in PRESETS.values()]
    seen = [p.n_members * p.member_passes(p.kinds[0], 1) for p in plans]
    assert seen[0] < seen[1] < seen[2]
    assert plans[1].n_networks >= 16
    for kind in plans[1].kinds:
        assert plans[1].member_passes(kind, 0.01) >= 1
        assert min(n_rows, 10**5) <= n_rows * plans[1].trial_passes(kind, 1) <= 400_000
