"""standardize=True: raw values in and out, and scikit-learn's scalers inside."""

import tracemalloc
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import eigenmlp as em
from problems import TASKS, flat, physical_data, task_data, task_model


def answers(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([kind(standardize=True) for kind in (em.MLPClassifier, em.MLPRegressor)])
def test_estimator_check(estimator, check):
    check(estimator)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("settings", [{}, {"solver": "lbfgs"}, {"early_stopping": True}])
@pytest.mark.parametrize("task", TASKS[:5])
def test_it_equals_a_pipeline_of_scalers(task, settings):
    X, y = task_data(task, 300, 11)
    X = X * np.geomspace(1e-4, 1e9, 11) + np.geomspace(1, 1e11, 11)
    plain = task_model(task, **settings)
    pipeline = make_pipeline(StandardScaler(), plain)
    if task in TASKS[3:]:
        y, pipeline = (
            1e6 * y + 3e7,
            TransformedTargetRegressor(pipeline, transformer=StandardScaler()),
        )
    model = clone(plain).set_params(standardize=True).fit(X, y)
    assert_allclose(answers(model, X), answers(pipeline.fit(X, y), X), rtol=1e-7)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_surrogate_learns_only_with_it(dtype):
    (X, y), (X_new, y_new) = physical_data(2000, 0), physical_data(300, 1)
    model = em.MLPRegressor(hidden_layer_sizes=(32, 32), max_iter=60, random_state=0)
    with pytest.warns(ConvergenceWarning, match="far worse than a constant.*standardize=True"):
        clone(model).fit(X.astype(dtype), y)
    model.set_params(standardize=True, learning_rate_init=0.01).fit(X.astype(dtype), y)
    assert model.score(X_new.astype(dtype), y_new) > 0.99


@pytest.mark.parametrize("settings", [{}, {"early_stopping": True}, {"loss": "absolute_error"}])
def test_a_hopeless_fit_says_so(settings):
    X, y = physical_data(300, 0)
    with pytest.warns(ConvergenceWarning, match="far worse.*standardize") as caught:
        task_model("regression", **settings).fit(X, y[:, 0])
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize("kind", ["rare", "periodic", "constant", "a few rows", "stream"])
def test_no_sample_of_rows_hides_a_hopeless_fit(kind):
    X, y = task_data("regression", 3000)
    row = np.arange(3000)
    X, y = {
        "rare": (X * 1e11, 100.0 * (row % 200 == 7)),
        "periodic": (X, 1e-3 * (row % 47 == 1)),
        "constant": (X * 1e11, np.ones(3000)),
        "a few rows": (np.where(row[:, None] % 500 == 3, 1e9, X), y),
        "stream": (X * 1e11, y),
    }[kind]
    model = task_model("regression")
    with pytest.warns(ConvergenceWarning, match="far worse.*standardize"):
        (model.partial_fit if kind == "stream" else model.fit)(X, y)


def test_constant_columns_keep_their_units():
    X, y = task_data("regression", 600)
    X, y = np.c_[X, np.full(600, 2.1e11)], np.c_[y, np.full(600, 1e-6)]
    model = task_model("regression", standardize=True, max_iter=200, learning_rate_init=0.01)
    predicted = model.fit(X.astype(np.float32), y).predict(X)
    assert_allclose(predicted, y, rtol=0.2, atol=0.6)
    assert_allclose(predicted[:, 1], 1e-6, rtol=0.4)


def test_float32_does_not_round_a_target_away():
    X, y = task_data("regression", 600)
    model = task_model("regression", standardize=True, max_iter=200, learning_rate_init=0.01)
    X = X.astype(np.float32)
    assert model.fit(X, 1.7e9 + 50 * y).score(X, 1.7e9 + 50 * y) > 0.9
    assert model.fit(X, y).predict(X).dtype == np.float32


def test_class_weights_reach_the_statistics():
    X, y = task_data("multiclass")
    X[y == 2] = 1e6
    model = task_model("multiclass", standardize=True, class_weight={2: 0}).fit(X, y)
    assert_allclose(model.feature_mean_, X[y < 2].mean(axis=0))


def test_weights_set_by_hand_need_their_statistics():
    X, y = physical_data(100, 0)
    fitted = task_model("multioutput", standardize=True).fit(X, y)
    model = clone(fitted)
    for name in ("coefs_", "intercepts_", "out_activation_", "feature_mean_", "feature_scale_"):
        setattr(model, name, getattr(fitted, name))
    with pytest.raises(ValueError, match="0 means and 0 scales"):
        model.predict(X)
    model.target_mean_, model.target_scale_ = fitted.target_mean_, fitted.target_scale_
    assert_array_equal(model.predict(X), fitted.predict(X))


def test_a_hopeless_classifier_says_so():
    X, y = task_data("multiclass")
    with pytest.warns(ConvergenceWarning, match="far worse.*standardize"):
        task_model("multiclass").fit(X * 1e3 + 1e11, y)


def test_a_rare_class_a_constant_target_or_one_huge_one_is_no_reason_to_warn():
    X, _ = task_data("binary", 3000)
    with warnings.catch_warnings(record=True, action="always") as caught:
        task_model("binary").fit(X, np.arange(3000) == 0)
        task_model("regression").fit(X, np.full(3000, 7.0))
        y = np.where(np.arange(3000) == 1, 1e5, 0) + X[:, 0] / 100
        task_model("regression", standardize=True, max_iter=20).fit(X, y)
    assert not [warning for warning in caught if "constant" in str(warning.message)]


def test_counts_stay_counts():
    X, y = task_data("poisson", 1000)
    model = task_model("poisson", standardize=True, max_iter=60, learning_rate_init=0.01)
    predicted = model.fit(X * 1e5, y * 1e6).predict(X * 1e5)
    assert predicted.min() > 0
    assert predicted.mean() == pytest.approx(1e6 * y.mean(), rel=0.05)


@pytest.mark.parametrize("as_given", [np.asarray, sparse.csr_array])
def test_the_statistics_are_weighted_and_exact(as_given):
    X, y = task_data("multioutput", 30_000, 4)
    X += [1e12, -5, 3, 8]
    X[:, 3] = 0.1
    weights = np.arange(len(X)) % 3
    X[0], y[0] = 1e9, 1e9  # it weighs nothing
    model = task_model("multioutput", standardize=True, max_iter=1).fit(as_given(X), y, weights)
    X, y = (np.repeat(values, weights, axis=0) for values in (X, y))
    assert_allclose(model.feature_mean_, X.mean(axis=0), rtol=1e-12)
    assert_allclose(model.feature_scale_, [*(X - X[0]).std(axis=0)[:3], 0.1], rtol=1e-6)
    assert_allclose([model.target_mean_, model.target_scale_], [y.mean(axis=0), y.std(axis=0)])


@pytest.mark.usefixtures("isa")
def test_sparse_columns_are_centred_only_where_they_are_mostly_filled():
    X, y = task_data("binary", 400)
    X[:, 1:] *= X[:, 1:] > 1
    X[:, 0] += 2020
    model = task_model("binary", standardize=True).fit(sparse.csr_array(X), y)
    assert_allclose(model.feature_mean_, [X[:, 0].mean(), 0, 0, 0, 0, 0])
    assert_allclose(model.feature_scale_, X.std(axis=0))
    standard = (X - model.feature_mean_) / model.feature_scale_
    by_hand = task_model("binary").fit(standard, y)
    assert_allclose(flat(model), flat(by_hand), atol=1e-9)
    dense = task_model("binary", standardize=True).fit(X, y)
    for fitted in (model, dense):
        assert_allclose(fitted.predict_proba(sparse.csr_array(X)), fitted.predict_proba(X))


@pytest.mark.memory
@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_features_are_not_copied(is_sparse):
    random = np.random.default_rng(0)
    X = random.random((100_000, 50), np.float32)
    if is_sparse:
        columns = random.integers(5000, size=X.size, dtype=np.int32)
        X = sparse.csr_array((X.ravel(), columns, np.arange(0, X.size + 1, 50, np.int32)))
    y = np.arange(100_000) % 2
    tracemalloc.start()
    task_model("binary", standardize=True, max_iter=1).fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 6e6  # of 20 MB


def test_the_first_statistics_stay():
    X, y = task_data("regression")
    model = task_model("regression", standardize=True).partial_fit(X, y)
    first = model.feature_mean_, model.feature_scale_, model.target_mean_, model.target_scale_
    model.partial_fit(X + 1, 2 * y).set_params(warm_start=True).fit(2 * X, y + 1)
    later = model.feature_mean_, model.feature_scale_, model.target_mean_, model.target_scale_
    assert_array_equal(np.concatenate(later), np.concatenate(first))
    with pytest.raises(ValueError, match="fitted with standardize=True"):
        model.set_params(standardize=False).fit(X, y)
    assert not hasattr(model.set_params(warm_start=False).fit(X, y), "feature_mean_")


def test_a_validation_set_is_raw_too():
    X, y = physical_data(300, 0)
    model = task_model("multioutput", standardize=True).fit(X, y, X_val=X[:50], y_val=y[:50])
    assert model.validation_scores_[-1] == pytest.approx(model.score(X[:50], y[:50]))


@pytest.mark.parametrize("as_given", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("value", "words"), [(np.nan, "NaN in row 7, column 2"), (1e200, "column 2 of X holds 1e")]
)
def test_values_that_cannot_be_measured(value, words, as_given):
    X, y = task_data("binary")
    X[7, 2] = value
    with pytest.raises(ValueError, match=words):
        task_model("binary", standardize=True).fit(as_given(X), y)
