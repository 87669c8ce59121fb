"""Both exports give Python's shapes and values, and refuse the same things."""

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.neural_network import MLPClassifier as ForeignClassifier
from sklearn.pipeline import make_pipeline

import eigenmlp as em
from eigenmlp.engine.interface import ACTIVATIONS

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
DTYPES = [np.float32, np.float64]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_task(exported, fitted, assert_agrees, task, dtype):
    model, X = fitted(task, dtype)
    runtime = exported(model)
    assert_agrees(runtime, model, X)
    assert_agrees(runtime, model, X[:1])
    assert runtime.predict(X[:0]).shape == model.predict(X)[:0].shape


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation(exported, fitted, assert_agrees, activation, dtype):
    model, X = fitted("two_outputs", dtype, activation=activation)
    runtime = exported(model)
    assert_agrees(runtime, model, X)
    # Saturated units: no overflow, and no floor that a large input would magnify.
    for scale in (1e3, 1e15):
        expected = model.predict(X * dtype(scale))
        error = np.abs(runtime.predict(X * dtype(scale)) - expected).max()
        assert error <= 1e-3 * np.abs(expected).max()


@pytest.mark.parametrize("task", ["one_class", "binary", "multiclass", "regression"])
def test_no_hidden_layer(exported, fitted, assert_agrees, task):
    model, X = fitted(task, hidden_layer_sizes=(), activation="gelu")
    assert_agrees(exported(model), model, X)


@pytest.mark.parametrize("slope", [0, 2.5])
def test_unusual_slopes(exported, fitted, assert_agrees, slope):
    for dtype in DTYPES:
        model, X = fitted("regression", dtype, activation="leaky_relu", negative_slope=slope)
        assert_agrees(exported(model), model, X)


@pytest.mark.parametrize("task", ["binary", "multiclass", "two_labels"])
def test_ties_go_to_the_first_class(exported, fitted, assert_agrees, task):
    model, X = fitted(task)
    model.coefs_[-1][:] = model.intercepts_[-1][:] = 0
    assert_agrees(exported(model), model, X)


def test_replaced_weights_and_another_precision(exported, fitted, assert_agrees):
    model, X = fitted("multiclass")
    model.coefs_ = [np.asfortranarray(coef) for coef in model.coefs_]
    assert_agrees(exported(model, dtype="float32"), model, X.astype(np.float32))


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-(2**63), 0, 2**63 - 1]),
        np.array([0, 2**64 - 1], np.uint64),
        np.array([-3, 7], np.int8),
        np.array([-3, 7], ">i4"),
        np.array([-1.0, 2.0, 1e30]),
        np.array(["1", "02", "3.0"]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_values(exported, labels):
    X = np.eye(len(labels))
    model = em.MLPClassifier((), solver="lbfgs", random_state=0).fit(X, labels)
    assert exported(model).predict(X).tolist() == labels.tolist()


def test_dates_and_bytes_become_text(exported):
    X, model = np.eye(2), em.MLPClassifier((), solver="lbfgs", random_state=0)
    for labels in (np.array(["2024-02-29", "2025-01-01"], "M8[D]"), np.array([b"no", b"yes"])):
        assert exported(model.fit(X, labels)).predict(X).tolist() == labels.astype(str).tolist()


@pytest.mark.parametrize("export", [em.to_c, em.to_onnx])
def test_refusals(export, fitted):
    model, _ = fitted("binary")
    for other in (make_pipeline(model), ForeignClassifier(), "model.safetensors"):
        with pytest.raises(TypeError, match=f"can be exported, not a .*{type(other).__name__}"):
            export(other)
    with pytest.raises(NotFittedError):
        export(em.MLPRegressor())
    with pytest.raises(ValueError, match="float32 or float64; got int32"):
        export(model, dtype=np.int32)
    model.coefs_[0][0, 0] = 1e300
    with pytest.raises(ValueError, match="too large for float32"):
        export(model, dtype=np.float32)
    model.classes_ = np.array(["a", "\ud800"])
    with pytest.raises(ValueError, match="not valid Unicode"):
        export(model)
    model.coefs_.pop()
    with pytest.raises(ValueError, match="do not lead from"):
        export(model)


@pytest.mark.parametrize(("export", "limit"), [(em.to_c, "16,777,216"), (em.to_onnx, "2,000,")])
def test_size_limits(export, limit, fitted):
    model, _ = fitted("regression")
    widths = [19, 20_000, 20_000, 1]
    model.coefs_ = [np.broadcast_to(0.0, widths[i : i + 2]) for i in range(3)]
    model.intercepts_ = [np.zeros(width) for width in widths[1:]]
    with pytest.raises(ValueError, match=limit):
        export(model)
