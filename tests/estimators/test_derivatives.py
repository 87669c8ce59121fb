"""jacobian and predict_log_proba."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special

from eigenmlp.engine.interface import ACTIVATIONS
from problems import TASKS, task_data, task_model

pytestmark = pytest.mark.usefixtures("isa")


def differences(model, X, steps):
    """Central differences, as (rows, outputs, features)."""
    answer = getattr(model, "predict_proba", model.predict)
    slopes = [(answer(X + h) - answer(X - h)).reshape(len(X), -1) / (2 * h.max()) for h in steps]
    return np.stack(slopes, axis=2)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("task", TASKS)
def test_the_jacobian_agrees_with_finite_differences(task, activation, standardize):
    X, y = task_data(task, 70, 5)
    units = np.geomspace(1e-3, 1e5, 5) if standardize else np.ones(5)
    X = (X + 0.3) * units
    y = 40 * y if standardize and task in TASKS[3:] else y
    model = task_model(task, hidden_layer_sizes=(19, 7), activation=activation, dropout=0.1)
    jacobian = model.set_params(standardize=standardize).fit(X, y).jacobian(X)
    expected = differences(model, X, np.diag(1e-6 * units))
    assert_allclose(jacobian * units, expected * units, atol=1e-6, strict=True)
    assert_array_equal(model.jacobian(X[3:4]).shape, expected[3:4].shape)
    assert_allclose(model.jacobian(X[3:4]), jacobian[3:4], rtol=1e-9)


@pytest.mark.parametrize("hidden", [(), (300, 40)])
def test_any_input_and_thread_count_gives_one_jacobian(hidden):
    X, y = task_data("multiclass", 5000, 33)
    X *= X > 0.5
    model = task_model("multiclass", hidden_layer_sizes=hidden, max_iter=1, n_jobs=1).fit(X, y)
    expected = model.jacobian(X)
    assert_array_equal(model.set_params(n_jobs=3).jacobian(X), expected)
    for given in (sparse.csr_array(X), pd.DataFrame(X), X.tolist(), np.asfortranarray(X)):
        assert_allclose(model.jacobian(given), expected, atol=1e-12)
    single = model.fit(X.astype(np.float32), y).jacobian(X.astype(np.float32))
    assert single.dtype == np.float32
    assert_allclose(single, model.jacobian(X), atol=1e-5)


def test_a_jacobian_is_refused_like_a_prediction_and_for_its_size():
    X, y = task_data("binary")
    model = task_model("binary").fit(X, y)
    with pytest.raises(ValueError, match="NaN in row 0"):
        model.jacobian(X * np.nan)
    with pytest.raises(ValueError, match=r"Jacobian.*memory"):
        model.jacobian(np.broadcast_to(X[0], (10**12, 6)))


def test_one_class_is_certain_everywhere():
    X, _ = task_data("binary")
    model = task_model("binary").fit(X, ["only"] * len(X))
    assert_array_equal(model.jacobian(X), np.zeros((len(X), 1, 6)), strict=True)
    assert_array_equal(model.predict_log_proba(X), np.zeros((len(X), 1)), strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("task", TASKS[:3])
def test_log_probabilities_far_from_the_training_data(task, dtype):
    X, y = task_data(task)
    model = task_model(task).fit(X.astype(dtype), y)
    far = (X * np.geomspace(1, 1e6, len(X))[:, None]).astype(dtype)
    logits = model.transform(far) @ model.coefs_[-1].astype(float) + model.intercepts_[-1]
    logits = np.c_[-logits, logits] if task == "binary" else logits
    expected = special.log_softmax(logits, 1) if task == "multiclass" else special.log_expit(logits)
    assert expected.min() < -1000
    assert_allclose(model.predict_log_proba(far), expected, rtol=1e-3, atol=1e-6)
