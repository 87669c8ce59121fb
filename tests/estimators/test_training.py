"""Continued training, bad targets and divergence: where scikit-learn's users get hurt."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import eigenmlp as em
from problems import TASKS, flat, task_data, task_model


def test_string_labels_and_column_names_with_early_stopping():
    X, y = task_data("multiclass")
    X, names = pd.DataFrame(X).add_prefix("x"), np.array(["ant", "bee", "cat"])
    model = task_model("multiclass", early_stopping=True).fit(X, pd.Series(names[y]))
    by_number = task_model("multiclass", early_stopping=True).fit(X, y)
    assert_array_equal(model.predict(X), names[by_number.predict(X)])
    assert model.feature_names_in_.tolist() == list(X)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(X[X.columns[::-1]])
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X.to_numpy())
    assert not hasattr(model.fit(X.to_numpy(), y), "feature_names_in_")


@pytest.mark.parametrize("from_the_start", [True, False])
@pytest.mark.parametrize(
    "changes", [{}, {"dropout": 0.2}, {"solver": "sgd", "learning_rate": "invscaling"}]
)
def test_three_epochs_and_three_more_are_six(changes, from_the_start):
    data = task_data("multiclass")
    whole = task_model("multiclass", max_iter=6, batch_size=16, **changes).fit(*data)
    halves = clone(whole).set_params(max_iter=3, warm_start=from_the_start).fit(*data)
    halves.set_params(warm_start=True).fit(*data)
    assert_array_equal(flat(halves), flat(whole))
    assert (halves.loss_curve_, halves.t_, halves.n_iter_) == (whole.loss_curve_, whole.t_, 3)


def test_a_model_does_not_grow_with_its_data():
    small, large = (task_model("binary").fit(*task_data("binary", n)) for n in (300, 30_000))
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 100


@pytest.mark.parametrize("early_stopping", [False, True])
def test_patience_starts_afresh(early_stopping):
    X, y = task_data("regression", 300)
    model = task_model("regression", max_iter=5000, tol=1e-3, batch_size=32, warm_start=True)
    model.set_params(early_stopping=early_stopping).fit(X, y)
    assert model.n_iter_ < 5000
    assert model.fit(X, 3 - 2 * y).score(X, 3 - 2 * y) > 0.9


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_warm_start_keeps_the_validation_rows_and_never_gets_worse(from_the_start):
    data = task_data("regression")
    model = task_model("regression", early_stopping=True, warm_start=from_the_start).fit(*data)
    best, weights = model.best_validation_score_, flat(model)
    last = model.validation_scores_[-1]
    model.set_params(warm_start=True, learning_rate_init=1e-300).fit(*data)
    assert model.validation_scores_[-1] == last
    with warnings.catch_warnings(action="ignore"):
        model.set_params(learning_rate_init=30).fit(*data)
    assert model.best_validation_score_ == best
    assert_array_equal(flat(model), weights)


def test_each_partial_fit_has_a_new_row_order():
    # One row to a step and a rate of 1 leave the output at the last row's target.
    X, y = np.zeros((50, 1)), np.arange(50.0)
    model = em.MLPRegressor(hidden_layer_sizes=(), solver="sgd", momentum=0, random_state=0)
    model.set_params(batch_size=1, learning_rate_init=1)
    assert len({round(model.partial_fit(X, y).predict(X)[0]) for _ in range(4)}) == 4


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize("change", [{"learning_rate_init": 0.1}, {"random_state": 5}])
def test_a_change_between_partial_fits_takes_effect(solver, change):
    data = task_data("regression")
    same = task_model("regression", solver=solver, batch_size=8).partial_fit(*data)
    changed = pickle.loads(pickle.dumps(same)).set_params(**change)
    assert abs(flat(same.partial_fit(*data)) - flat(changed.partial_fit(*data))).max() > 1e-5


def test_batches_that_lack_classes_under_warm_start():
    X, y = task_data("binary")
    model = task_model("binary", warm_start=True).partial_fit(X, y, classes=[0, 1, 2, 3])
    assert model.partial_fit(X, y + 2).predict_proba(X).shape == (len(X), 4)
    for stranger in (y + 3, y - 1, y + 0.5, y.astype(str)):
        with pytest.raises(ValueError, match="not among the classes"):
            model.partial_fit(X, stranger)
    with pytest.raises(ValueError, match="classes must be passed"):
        task_model("binary").partial_fit(X, y)


@pytest.mark.parametrize("task", TASKS)
def test_pickling_between_partial_fits_changes_nothing(task):
    X, y = task_data(task)
    classes = {"classes": [0, 1] if task == "binary" else [0, 1, 2]} if task in TASKS[:3] else {}
    model = task_model(task, batch_size=16, random_state=None).partial_fit(X, y, **classes)
    stored = pickle.loads(pickle.dumps(model))
    assert_array_equal(flat(stored.partial_fit(X, y)), flat(model.partial_fit(X, y)))


def test_a_batch_of_zero_weights_is_skipped():
    X, y = task_data("regression")
    model = task_model("regression", batch_size=20, shuffle=False)
    weighted = clone(model).fit(X, y, np.arange(len(y)) >= 20)
    assert_array_equal(flat(weighted), flat(model.fit(X[20:], y[20:])))
    assert weighted.loss_curve_ == model.loss_curve_
    with pytest.raises(ValueError, match="zero"):
        model.fit(X, y, np.zeros(len(y)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("max_iter", [1, 2, 5, 200])
@pytest.mark.parametrize("task", ["regression", "poisson", "binary", "multiclass"])
def test_divergence_is_reported_and_not_blamed_on_the_input(task, max_iter, dtype):
    X, y = task_data(task)
    model = task_model(task, solver="sgd", learning_rate_init=10, max_iter=max_iter)
    with pytest.raises(
        (ValueError, ConvergenceWarning), match=r"diverged.*learning_rate_init"
    ) as e:
        model.fit((1e4 + 1e3 * X).astype(dtype), y)
    assert "input" not in str(e.value).lower()


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("regression", {"loss": "absolute_error"}),
        ("regression", {"loss": "huber"}),
        ("binary", {"activation": "tanh"}),
        ("multiclass", {"activation": "logistic", "hidden_layer_sizes": 100}),
    ],
)
def test_divergence_of_bounded_losses_and_activations(task, settings):
    X, y = task_data(task)
    model = task_model(task, solver="sgd", learning_rate_init=10, max_iter=50, **settings)
    with pytest.raises((ValueError, ConvergenceWarning), match="diverged"):
        model.fit(1e4 + 1e3 * X, y)


def test_early_stopping_does_not_keep_a_best_epoch_that_diverged():
    X, y = task_data("regression")
    model = task_model("regression", solver="sgd", learning_rate_init=10, early_stopping=True)
    with pytest.raises(ValueError, match="diverged"):
        model.fit(1e4 + X, y)


def test_divergence_spread_over_many_calls():
    data = task_data("regression")
    model = task_model("regression", hidden_layer_sizes=(), solver="sgd", learning_rate_init=2)
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="diverged"):
        all(model.partial_fit(*data) for _ in range(60))


@pytest.mark.parametrize("value", [999_999, 99_999_999])
def test_one_wild_row_is_not_divergence(value):
    warnings.filterwarnings("ignore", ".*far worse than a constant")  # which, on that row, it is
    X, y = task_data("regression", 5000)
    X[1234, 2] = value
    assert task_model("regression", hidden_layer_sizes=20).fit(X, y).n_iter_ == 5


def test_huge_weights_that_fit_huge_targets_are_not_divergence():
    X, y = task_data("regression", 2000)
    model = task_model("regression", hidden_layer_sizes=(), solver="sgd", learning_rate_init=0.01)
    for row in range(len(X)):
        model.partial_fit(X[row : row + 1], 1e6 * y[row : row + 1] * (row != 1000))
    assert model.score(X, 1e6 * y) > 0.9


@pytest.mark.parametrize("stored", [False, True])
def test_a_loop_of_warm_epochs_with_early_stopping_is_one_fit(stored, tmp_path):
    data = task_data("multiclass", 200)
    whole = task_model("multiclass", early_stopping=True, max_iter=40, n_iter_no_change=99)
    pieces = clone(whole).set_params(max_iter=1, warm_start=True)
    for _ in range(40):
        pieces.fit(*data)
        if stored:
            em.save(pieces, tmp_path / "model")
            pieces = em.load(tmp_path / "model")
    assert pieces.loss_curve_ == whole.fit(*data).loss_curve_
    assert_array_equal(flat(pieces), flat(whole))
    pieces.coefs_[-1] *= 0  # an edit is where training goes on from
    assert abs(pieces.fit(*data).coefs_[-1]).max() < 0.01


def test_weights_set_by_hand_predict():
    X, y = task_data("regression")
    fitted, blank = task_model("regression").fit(X, y), em.MLPRegressor()
    for name in ("coefs_", "intercepts_", "out_activation_"):
        setattr(blank, name, getattr(fitted, name))
    for given in (X, X.tolist()):
        assert_array_equal(blank.predict(given), fitted.predict(X))
    with pytest.raises(ValueError, match="2 features"):
        blank.predict(X[:, :2])


@pytest.mark.parametrize("task", ["regression", "multiclass"])
@pytest.mark.parametrize("scales", [(1, 1e6), (1e4, 1), (1e-4, 1e-4), (1e3, 1e5)])
def test_unscaled_data_at_the_defaults_is_not_called_divergence(task, scales):
    warnings.filterwarnings("ignore", ".*far worse than a constant")
    X, y = task_data(task, 400)
    y = y * scales[1] if task == "regression" else y
    model = task_model(task, hidden_layer_sizes=100, max_iter=50).fit(X * scales[0], y)
    assert np.isfinite(model.loss_)


@pytest.mark.parametrize("callback", [None, lambda model: False])
@pytest.mark.parametrize("method", ["fit", "warm fit", "partial_fit"])
@pytest.mark.parametrize("fault", ["NaN", "diverged", "samples"])
def test_a_failed_fit_leaves_the_model_as_it_was(fault, method, callback):
    X, y = task_data("regression")
    model = task_model("regression", solver="sgd", batch_size=8, warm_start=method == "warm fit")
    stored = pickle.dumps(model.fit(X, y))
    model.set_params(callback=callback)
    bad = {"NaN": np.r_[X[:-1], [[np.nan] * 6]], "diverged": X * 1e9, "samples": X[1:]}[fault]
    with pytest.raises(ValueError, match=fault):
        getattr(model, method.split()[-1])(bad, y)
    expected = pickle.loads(stored).partial_fit(X, y)
    assert_array_equal(flat(model.partial_fit(X, y)), flat(expected))
    assert model.loss_curve_ == expected.loss_curve_


def test_a_failed_first_fit_leaves_no_model():
    model = task_model("binary")
    with pytest.raises(ValueError, match="NaN"):
        model.fit([[np.nan], [1]], [0, 1])
    with pytest.raises(NotFittedError):
        model.predict([[1]])


@pytest.mark.parametrize("seed", range(10))
def test_the_split_is_stratified_for_three_classes(seed):
    y = np.repeat([0, 1, 2], [100, 90, 10])
    model = task_model("multiclass", early_stopping=True, warm_start=True, random_state=seed)
    history = model.fit(np.ones((200, 1)), y).to_record().state.row_history
    assert np.bincount(y[history.rows[: history.n_validation]]).tolist() == [10, 9, 1]


def test_early_stopping_copes_with_many_rare_classes():
    y = np.r_[np.arange(12), np.zeros(20, int)]
    model = task_model("multiclass", early_stopping=True).fit(np.eye(32), y)
    assert model.t_ == 5 * 28


def test_one_class():
    X = task_data("binary")[0]
    model = task_model("binary", max_iter=1).fit(X, ["only"] * len(X))
    assert_array_equal(model.predict_proba(X), np.ones((len(X), 1)))
    assert set(model.predict(X * 100)) == {"only"}


def test_solvers_and_settings_may_change_under_warm_start():
    data = task_data("binary")
    model = task_model("binary", solver="lbfgs", warm_start=True).fit(*data)
    assert len(model.set_params(solver="adam").fit(*data).loss_curve_) == 5
    assert len(model.set_params(early_stopping=True).fit(*data).validation_scores_) == 5
    model.set_params(solver="sgd", early_stopping=False).partial_fit(*data)
    assert model.best_loss_ == model.loss_
    assert not hasattr(model.set_params(solver="lbfgs").fit(*data), "loss_curve_")


def test_a_warm_start_refuses_another_shape():
    X, y = task_data("multioutput")
    model = task_model("multioutput", warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match="2 targets, but the model has 3"):
        model.fit(X, y[:, :2])
    with pytest.raises(ValueError, match=r"\[6, 9, 3\].*\[6, 4, 3\]"):
        model.set_params(hidden_layer_sizes=4).fit(X, y)


def test_regressor_faults_are_gone():
    X, y = task_data("multioutput")
    assert not hasattr(em.MLPRegressor(solver="lbfgs"), "partial_fit")
    with pytest.raises(ValueError, match="poisson"):
        task_model("poisson").fit(X, y)
    model = task_model("multioutput")
    assert_array_equal(flat(clone(model).fit(X, sparse.csr_array(y))), flat(model.fit(X, y)))


def test_lbfgs_solves_several_targets_exactly():
    X, y = task_data("multioutput")
    model = task_model("multioutput", hidden_layer_sizes=(), solver="lbfgs", alpha=0, tol=1e-9)
    model.set_params(max_iter=200).fit(X, y)
    solution = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[0]
    assert_allclose(flat(model), solution.ravel(), atol=1e-4)
    assert model.loss_ == pytest.approx(np.mean((model.predict(X) - y) ** 2) / 2)


def test_sparse_multilabel_targets_give_sparse_predictions():
    X, y = task_data("multilabel")
    labels = task_model("multilabel").fit(X, sparse.csr_matrix(y)).predict(X)
    assert_array_equal(labels.toarray(), task_model("multilabel").fit(X, y).predict(X))
