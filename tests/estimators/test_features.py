"""What scikit-learn's MLP lacks."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.utils import compute_sample_weight

from problems import TASKS, flat, task_data, task_model


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("class_weight", ["balanced", {"0": 5, "1": 0.5}])
def test_class_weights_are_sample_weights(class_weight, task, solver):
    X, y = task_data(task)
    y = y.astype(str)
    by_class = task_model(task, solver=solver, class_weight=class_weight).fit(X, y)
    weights = compute_sample_weight("balanced", y)
    if class_weight != "balanced":
        weights = [class_weight.get(label, 1) for label in y]
    assert_allclose(flat(by_class), flat(task_model(task, solver=solver).fit(X, y, weights)))


def test_class_weights_that_cannot_apply():
    X, y = task_data("binary")
    for class_weight, words in [
        ({"1": 2}, "not among"),
        ({0: -1}, "negative"),
        ({0: 0, 1: 0}, "zero"),
    ]:
        with pytest.raises(ValueError, match=words):
            task_model("binary", class_weight=class_weight).fit(X, y)
    with pytest.raises(ValueError, match="partial_fit"):
        task_model("binary", class_weight="balanced").partial_fit(X, y, classes=[0, 1])
    with pytest.raises(ValueError, match="multilabel"):
        task_model("multilabel", class_weight="balanced").fit(*task_data("multilabel"))


@pytest.mark.parametrize(
    ("settings", "level"),
    [
        ({"loss": "absolute_error"}, 0.5),
        ({"loss": "huber", "delta": 0.01}, 0.5),
        ({"loss": "quantile", "quantile": 0.9}, 0.9),
    ],
)
def test_robust_losses_find_their_quantile(settings, level):
    y = np.random.default_rng(0).exponential(size=2000)
    model = task_model("regression", learning_rate="cosine", learning_rate_init=0.03, **settings)
    model.set_params(max_iter=40, n_iter_no_change=np.inf).fit(np.zeros((2000, 1)), y)
    assert model.predict([[0]])[0] == pytest.approx(np.quantile(y, level), abs=0.03)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("rows", [7, 1000])
def test_the_validation_curves_are_the_usual_metrics(task, rows):
    X, y = task_data(task, 200 + rows)
    held = {"X_val": X[200:], "y_val": y[200:], "sample_weight_val": np.linspace(1, 3, rows)}
    model = task_model(task).fit(X[:200], y[:200], **held)
    assert_array_equal(flat(model), flat(clone(model).fit(X[:200], y[:200])))
    X, y, weights = held.values()
    assert model.validation_scores_[-1] == pytest.approx(model.score(X, y, weights))
    assert model.best_validation_score_ == max(model.validation_scores_)
    if task in ("binary", "multiclass"):
        loss = log_loss(y, model.predict_proba(X), sample_weight=weights, labels=model.classes_)
        assert model.validation_loss_curve_[-1] == pytest.approx(loss)
    elif task in ("regression", "multioutput"):
        loss = mean_squared_error(y, model.predict(X), sample_weight=weights) / 2
        assert model.validation_loss_curve_[-1] == pytest.approx(loss)


def test_stopping_on_the_validation_loss_keeps_the_best_epoch():
    X, y = task_data("binary", 200, 30)
    model = task_model("binary", early_stopping=True, scoring="loss", n_iter_no_change=4, tol=0)
    model.set_params(max_iter=999, learning_rate_init=0.03)
    curve = model.fit(X[:60], y[:60], X_val=X[60:], y_val=y[60:]).validation_loss_curve_
    assert np.argmin(curve) == len(curve) - 6
    assert log_loss(y[60:], model.predict_proba(X[60:])) == pytest.approx(min(curve))
    assert model.best_validation_score_ == pytest.approx(model.score(X[60:], y[60:]))
    assert model.t_ == 60 * len(curve)


def test_a_validation_set_that_does_not_match():
    X, y = task_data("multiclass")
    for held, words in [
        ({"X_val": X}, "both X_val and y_val"),
        ({"X_val": X[:, :2], "y_val": y}, "features"),
        ({"X_val": X, "y_val": y[1:]}, "y_val must have"),
        ({"X_val": X, "y_val": y + 1}, "y_val has the label 3"),
        ({"X_val": X, "y_val": np.eye(3)[y]}, "multilabel"),
    ]:
        with pytest.raises(ValueError, match=words):
            task_model("multiclass").fit(X, y, **held)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_the_callback_sees_each_epoch_and_can_stop(solver):
    X, y = task_data("regression")
    seen = []

    def callback(model):
        seen.append((model.n_iter_, model.loss_, model.predict(X)))
        return len(seen) == 3

    model = task_model("regression", solver=solver, max_iter=50, callback=callback).fit(X, y)
    for epochs, loss, predictions in seen:
        plain = task_model("regression", solver=solver, max_iter=epochs).fit(X, y)
        assert loss == plain.loss_
        assert_array_equal(predictions, plain.predict(X))
    assert model.n_iter_ == len(seen) == 3
    assert_array_equal(flat(model), flat(plain))


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_an_exception_in_the_callback_is_raised_and_the_work_kept(solver):
    data = task_data("regression")
    model = task_model("regression", solver=solver, callback=lambda m: 0 / (2 - m.n_iter_))
    with pytest.raises(ZeroDivisionError):
        model.fit(*data)
    expected = task_model("regression", solver=solver, max_iter=2).fit(*data)
    assert_array_equal(flat(model), flat(expected))


@pytest.mark.parametrize("batch_size", [1, 100_000])
def test_the_time_budget_ends_a_fit_that_would_not_end(batch_size):
    X, y = task_data("binary", 100_000)
    model = task_model("binary", hidden_layer_sizes=(64, 64), max_iter=10**9, max_time=0.02)
    model.set_params(n_iter_no_change=np.inf, batch_size=batch_size)
    model.fit(X, y, X_val=X[:5000], y_val=y[:5000])
    assert model.n_iter_ == len(model.loss_curve_) == len(model.validation_scores_) >= 1
    assert model.validation_scores_[-1] == pytest.approx(model.score(X[:5000], y[:5000]))


def test_a_checkpoint_from_the_callback_resumes_exactly():
    data, copies = task_data("binary"), []
    model = task_model("binary", max_iter=6, batch_size=16)
    model.set_params(callback=lambda m: copies.append(copy.deepcopy(m))).fit(*data)
    resumed = copies[2].set_params(callback=None, warm_start=True, max_iter=3).fit(*data)
    assert_array_equal(flat(resumed), flat(model))


def test_a_callback_that_replaces_the_weights_does_not_lose_the_fit():
    def replace(model):
        model.coefs_[0] = model.coefs_[0].copy()
        model.intercepts_ = [intercept.copy() for intercept in model.intercepts_]

    data = task_data("binary")
    plain, meddled = (task_model("binary", callback=f).fit(*data) for f in (None, replace))
    assert_array_equal(flat(meddled), flat(plain))


def test_validation_sets_that_can_tell_nothing():
    X, y = task_data("regression")
    with pytest.raises(ValueError, match="two rows of X_val"):
        task_model("regression", early_stopping=True).fit(X, y, X_val=X[:1], y_val=y[:1])
    model = task_model("binary", class_weight={0: 0, 1: 1})
    with pytest.raises(ValueError, match="validation rows sum to zero"):
        model.fit(X, y > 0, X_val=X[:3], y_val=[False] * 3)


def test_partial_fit_skips_a_batch_whose_classes_weigh_nothing():
    X, y = task_data("binary")
    model = task_model("binary", class_weight={0: 0, 1: 1}).partial_fit(X, y, classes=[0, 1])
    before = flat(model)
    assert_array_equal(flat(model.partial_fit(X, 0 * y)), before)


def test_a_cosine_schedule_over_partial_fits_follows_the_fit():
    data = task_data("regression")
    whole = task_model("regression", learning_rate="cosine", shuffle=False, batch_size=50)
    pieces = clone(whole)
    for _ in range(5):
        pieces.partial_fit(*data)
    assert_array_equal(flat(pieces), flat(whole.fit(*data)))


def test_hidden_activations():
    X, y = task_data("binary")
    model = task_model("binary", hidden_layer_sizes=(7, 4), activation="tanh", dropout=0.5).fit(
        X, y
    )
    first = np.tanh(X @ model.coefs_[0] + model.intercepts_[0])
    assert_allclose(model.hidden_activations(X, 0), first)
    assert_allclose(model.transform(X), np.tanh(first @ model.coefs_[1] + model.intercepts_[1]))
    assert model.set_output(transform="pandas").transform(X).columns[3] == "mlpclassifier3"
    assert make_pipeline(model, LogisticRegression()).fit(X, y)[-1].n_features_in_ == 4
    with pytest.raises(ValueError, match="no hidden layer 2"):
        model.hidden_activations(X, 2)
