"""The same model as scikit-learn's."""

import inspect
import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import neural_network
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eigenmlp as em
from eigenmlp.engine.rows import RowHistory
from eigenmlp.engine.stream import advance_to, stream_of
from problems import TASKS, flat, task_data, task_model


def fit_both(task, data, **parameters):
    return [task_model(task, library, **parameters).fit(*data) for library in (em, neural_network)]


@pytest.mark.parametrize("seed", range(72))
def test_random_settings_give_the_same_model(seed):
    random = np.random.default_rng(seed)
    task, solver = TASKS[seed % 6], ["adam", "sgd", "lbfgs"][seed // 6 % 3]
    X, y = task_data(task, random.integers(60, 260), random.integers(1, 40), seed)
    parameters = {
        "hidden_layer_sizes": random.integers(1, 50, random.integers(0, 4)).tolist(),
        "activation": str(random.choice(["relu", "tanh", "logistic", "identity"])),
        "solver": solver,
        "alpha": random.choice([0, 1e-4, 0.1]),
        "batch_size": int(random.integers(8, 50)),
        "shuffle": bool(random.integers(4)),
        "nesterovs_momentum": bool(random.integers(2)),
        "n_iter_no_change": int(random.choice([2, 10])),
        "tol": random.choice([1e-4, 1e-2]),
        "max_iter": 20,
        "random_state": seed,
    }
    if solver != "lbfgs":
        parameters["learning_rate"] = str(random.choice(["constant", "invscaling", "adaptive"]))
    if solver != "lbfgs" and task != "multiclass":  # which scikit-learn does not stratify
        parameters["early_stopping"] = bool(random.integers(2))
    if solver == "lbfgs" and task == "multioutput":  # whose loss and gradient disagree there
        y = y[:, 0]
    weights = 0.2 + random.random(len(y)) if random.integers(2) else None
    X = X if random.integers(4) else sparse.csc_matrix(X * (abs(X) > 1))
    ours, theirs = fit_both(task, (X, y, weights), **parameters)
    assert_allclose(flat(ours), flat(theirs), rtol=0, atol=1e-6)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-5)
    for name, value in vars(theirs).items():
        if name.endswith("_") and name not in ("coefs_", "intercepts_", "classes_"):
            assert getattr(ours, name) == pytest.approx(value, abs=1e-6), name
    if hasattr(theirs, "classes_"):
        assert_array_equal(ours.classes_, theirs.classes_, strict=True)
        assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize("schedule", ["constant", "invscaling", "adaptive"])
@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
@pytest.mark.parametrize("task", ["binary", "regression"])
def test_every_solver_with_every_schedule(task, solver, schedule, early_stopping):
    warnings.filterwarnings("ignore", "solver='lbfgs' uses neither")
    # The stopping rule fires, which is what the adaptive schedule waits for.
    settings = {"solver": solver, "learning_rate": schedule, "early_stopping": early_stopping}
    settings |= {"tol": 0.01, "n_iter_no_change": 2, "max_iter": 60, "learning_rate_init": 0.02}
    ours, theirs = fit_both(task, task_data(task), batch_size=16, **settings)
    assert ours.n_iter_ == theirs.n_iter_
    assert_allclose(flat(ours), flat(theirs), atol=1e-7)


@pytest.mark.parametrize("schedule", ["constant", "invscaling", "adaptive"])
@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_every_schedule_through_partial_fit(solver, schedule):
    data, models = task_data("regression"), []
    for library in (em, neural_network):
        model = task_model("regression", library, solver=solver, learning_rate=schedule)
        model.set_params(tol=1, n_iter_no_change=1, shuffle=False, batch_size=16)
        models.append([model.partial_fit(*data) for _ in range(9)][-1])
    assert_allclose(*map(flat, models), atol=1e-10)


@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor"])
def test_every_parameter_and_method_is_there(name):
    ours, theirs = getattr(em, name), getattr(neural_network, name)
    our_parameters, their_parameters = (inspect.signature(c).parameters for c in (ours, theirs))
    for parameter in their_parameters.values():
        mine = our_parameters[parameter.name]
        assert (mine.default, mine.kind) == (parameter.default, parameter.kind)
    positional = [p.name for p in their_parameters.values() if p.kind != p.KEYWORD_ONLY]
    assert list(our_parameters)[: len(positional)] == positional
    assert {n for n in dir(theirs()) if not n.startswith("_")} <= set(dir(ours()))


@pytest.mark.parametrize("model_type", [np.float32, np.float64])
@pytest.mark.parametrize("input_type", ["f2", "f4", "f8", "?", "u1", "i2", "i4", "i8"])
def test_prediction_dtypes(model_type, input_type):
    X, y = task_data("regression")
    ours, theirs = fit_both("regression", (X.astype(model_type), y))
    X = abs(X).astype(input_type)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-5, strict=True)


def test_lbfgs_on_float32_starts_from_the_same_rounded_weights():
    X, y = task_data("regression")
    ours, theirs = fit_both("regression", (X.astype(np.float32), y), solver="lbfgs")
    assert_allclose(flat(ours), flat(theirs), atol=3e-7, strict=True)


def test_a_random_state_is_advanced_alike():
    states = np.random.RandomState(3), np.random.RandomState(3)
    data = task_data("binary")
    ours, theirs = (
        task_model("binary", library, random_state=state, early_stopping=True).fit(*data)
        for library, state in zip((em, neural_network), states, strict=True)
    )
    assert_allclose(flat(ours), flat(theirs), atol=1e-12)
    assert states[0].rand() == states[1].rand()


def test_partial_fit_on_a_random_state():
    X, y = task_data("multiclass")
    models = []
    for library in (em, neural_network):
        models.append(task_model("multiclass", library, random_state=np.random.RandomState(0)))
        for rows in np.array_split(np.arange(len(y)), 3):
            models[-1].set_params(batch_size=16).partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    assert_allclose(*map(flat, models), atol=1e-12)
    assert_allclose(*(model.loss_curve_ for model in models))


@pytest.mark.parametrize("seed", range(40))
def test_the_stratified_split_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    counts = random.choice([5, 10, 15, 33, 49], random.integers(2, 7))
    labels = random.permutation(np.repeat(np.arange(len(counts), dtype=np.int32), counts))
    held = int(random.integers(len(counts), len(labels) // 2))
    theirs, stream = np.random.RandomState(seed), stream_of(seed)
    rows = np.arange(len(labels))
    training, validation = train_test_split(
        rows, test_size=held, stratify=labels, random_state=theirs
    )
    drawn = RowHistory(stream.copy(), len(labels), held).draw(labels, stream)
    assert_array_equal(drawn, np.r_[validation, training])
    advance_to(ours := np.random.RandomState(), stream)
    assert ours.rand() == theirs.rand()


@pytest.mark.parametrize("schedule", ["constant", "invscaling"])
def test_digits_within_a_point(schedule):
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    settings = {"hidden_layer_sizes": 100, "max_iter": 200, "learning_rate": schedule}
    ours, theirs = fit_both("multiclass", (X, y), **settings)
    assert ours.score(X_test, y_test) >= theirs.score(X_test, y_test) - 0.01


def test_pipeline_search_calibration_and_pickle():
    X, y = task_data("multiclass", 200)
    scores = []
    for library in (em, neural_network):
        pipeline = make_pipeline(StandardScaler(), task_model("multiclass", library, max_iter=30))
        search = GridSearchCV(pipeline, {"mlpclassifier__learning_rate_init": [1e-3, 0.03]}, cv=2)
        calibrated = CalibratedClassifierCV(search.fit(X, y).best_estimator_, cv=2).fit(X, y)
        scores.append(pickle.loads(pickle.dumps(calibrated)).predict_proba(X))
    assert_allclose(*scores, atol=1e-6)
