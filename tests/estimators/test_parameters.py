"""Every parameter has an effect, and refuses values that make no sense."""

import io
import sys
import time

import numpy as np
import pytest

import eigenmlp as em
from problems import flat, task_data, task_model

# parameter: (another value, the settings under which it must change the weights)
EFFECTS = {
    "hidden_layer_sizes": ((4, 3), {}),
    "activation": ("gelu", {}),
    "solver": ("sgd", {}),
    "alpha": (1.0, {}),
    "batch_size": (7, {}),
    "learning_rate": ("cosine", {}),
    "learning_rate_init": (0.01, {}),
    "power_t": (0.1, {"solver": "sgd", "learning_rate": "invscaling"}),
    "standardize": (True, {}),
    "max_iter": (2, {}),
    "shuffle": (False, {"batch_size": 16}),
    "random_state": (1, {}),
    "tol": (10.0, {"n_iter_no_change": 1}),
    "momentum": (0.5, {"solver": "sgd"}),
    "nesterovs_momentum": (False, {"solver": "sgd"}),
    "early_stopping": (True, {}),
    "validation_fraction": (0.3, {"early_stopping": True}),
    "beta_1": (0.5, {}),
    "beta_2": (0.5, {}),
    "epsilon": (0.1, {}),
    "n_iter_no_change": (1, {"tol": 10.0}),
    "max_fun": (2, {"solver": "lbfgs"}),
    "negative_slope": (0.3, {"activation": "leaky_relu"}),
    "dropout": (0.2, {}),
    "weight_decay": (0.1, {}),
    "scoring": ("loss", {"early_stopping": True, "learning_rate_init": 1e-5}),
    "callback": (lambda model: True, {}),
    "max_time": (1e-9, {}),
    "class_weight": ({0: 3}, {}),
    "loss": ("absolute_error", {}),
    "quantile": (0.9, {"loss": "quantile"}),
    "delta": (0.1, {"loss": "huber"}),
}
TESTED_BY_NAME = {"verbose", "progress_bar", "warm_start", "n_jobs", "sparse_updates"}
PARAMETERS = em.MLPRegressor().get_params() | em.MLPClassifier().get_params()


def task_for(name):
    return "multiclass" if name in em.MLPClassifier().get_params() else "regression"


@pytest.mark.parametrize("name", sorted(PARAMETERS.keys() - TESTED_BY_NAME))
def test_effect(name):
    (value, settings), task = EFFECTS[name], task_for(name)
    before = task_model(task, **settings).fit(*task_data(task))
    after = task_model(task, **settings | {name: value}).fit(*task_data(task))
    assert not np.array_equal(flat(before), flat(after))


@pytest.mark.parametrize("name", sorted(PARAMETERS))
@pytest.mark.parametrize("value", ["nonsense", -1.5, np.nan, [0]])
def test_nonsense_is_refused_by_name(name, value):
    task = task_for(name)
    with pytest.raises(ValueError, match=f"'{name}' parameter") as raised:
        task_model(task, **{name: value}).fit(*task_data(task))
    assert isinstance(raised.value, TypeError)


def test_numpy_scalars_serve_as_values():
    data = task_data("binary")
    plain = {"batch_size": 16, "max_iter": 3, "shuffle": True, "dropout": 0.5, "random_state": 4}
    plain |= {"n_jobs": 2, "n_iter_no_change": 3, "hidden_layer_sizes": [5, 4], "alpha": 1}
    boxed = {name: np.array(value)[()] for name, value in plain.items()}
    assert np.array_equal(*(flat(task_model("binary", **p).fit(*data)) for p in (plain, boxed)))


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_the_cosine_schedule_runs_out(solver):
    X = np.random.default_rng(0).uniform(-1, 1, (600, 2))
    y = np.sin(2 * X[:, 0]) * X[:, 1]
    model = em.MLPRegressor(hidden_layer_sizes=30, solver=solver, learning_rate="cosine")
    model.set_params(max_iter=500, learning_rate_init=0.01, random_state=0)
    assert model.fit(X, y).n_iter_ == 500
    assert model.set_params(early_stopping=True, tol=0.01).fit(X, y).n_iter_ < 500
    assert model.set_params(early_stopping=False, callback=lambda _: True).fit(X, y).n_iter_ == 1


def test_lbfgs_ignores_nothing_silently():
    X, y = task_data("binary")
    for name in ("dropout", "weight_decay"):
        with pytest.raises(ValueError, match=name):
            task_model("binary", solver="lbfgs", **{name: 0.1}).fit(X, y)
    with pytest.raises(ValueError, match="X_val"):
        task_model("binary", solver="lbfgs").fit(X, y, X_val=X, y_val=y)
    with pytest.warns(UserWarning, match="early_stopping"):
        task_model("binary", solver="lbfgs", early_stopping=True).fit(X, y)


def test_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="clipped|Maximum") as caught:
        task_model("binary", batch_size=999).fit(*task_data("binary"))
    assert [warning.filename for warning in caught] == [__file__] * 2


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_verbose(solver, capsys):
    model = task_model("binary", solver=solver, verbose=True).fit(*task_data("binary"))
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines), lines[-1]) == (5, f"Iteration 5, loss = {model.loss_:.8f}")


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_shows_only_on_a_terminal(terminal, solver, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    model = task_model("binary", solver=solver, progress_bar=True, max_iter=999, batch_size=100)
    model.set_params(callback=lambda m: time.sleep(0.55 * (m.n_iter_ == 1)) or m.n_iter_ == 3)
    model.fit(*task_data("binary"))
    assert ("/999" in screen.getvalue()) == terminal


@pytest.mark.parametrize("sizes", [10**9, (10**5, 10**5), 10**30])
def test_layers_that_cannot_fit_are_refused(sizes):
    with pytest.raises(ValueError, match="the limit is"):
        task_model("binary", hidden_layer_sizes=sizes).fit(*task_data("binary"))
