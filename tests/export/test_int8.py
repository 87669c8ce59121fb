import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import eigenmlp as em
from eigenmlp.export.quantize import INPUT_STEPS, to_int8

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def restored(coef, inputs_first):
    rounded = to_int8(coef, inputs_first)
    return rounded.weights * INPUT_STEPS[rounded.input_codes, None] * rounded.unit_steps


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("inputs_first", "axis", "share"), [(True, 1, 0.005), (False, 0, 0.004)])
def test_a_weight_moves_by_a_small_share_of_its_neighbours(dtype, inputs_first, axis, share):
    rng = np.random.default_rng(0)
    for _ in range(50):
        rows, columns = (10 ** rng.uniform(-6, 6, rng.integers(1, 30)) for _ in range(2))
        coef = np.outer(rows, columns)
        coef = (coef * rng.normal(size=coef.shape) * (rng.random(coef.shape) < 0.8)).astype(dtype)
        error = np.abs(restored(coef, inputs_first) - coef)
        assert (error <= share * np.abs(coef).max(axis, keepdims=True)).all()


@pytest.mark.parametrize("inputs_first", [True, False])
@pytest.mark.parametrize("value", [0, 1e-44, 3e38])
def test_extreme_weights(value, inputs_first):
    coef = np.array([[value, 0], [-value, 0], [0, 0]], np.float32)
    np.testing.assert_allclose(restored(coef, inputs_first), coef, rtol=1e-6, atol=1e-38)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_c_computes_with_the_rounded_weights(in_c, fitted, assert_agrees, dtype):
    model, X = fitted("many_classes", dtype, activation="silu")
    compiled = in_c(model, weights="int8")
    model.coefs_ = [restored(coef, i == 0).astype(dtype) for i, coef in enumerate(model.coefs_)]
    assert_agrees(compiled, model, X)


@pytest.mark.parametrize(
    ("seed", "activation", "divisor"), [(0, "relu", 1), (1, "tanh", 1), (2, "gelu", 16)]
)
def test_the_digits_lose_at_most_half_a_point(in_c, seed, activation, divisor):
    X, y = load_digits(return_X_y=True)
    X, held, y, truth = train_test_split(X.astype("f4") / divisor, y, test_size=0.5, random_state=0)
    model = em.MLPClassifier((32,), activation, max_iter=300, random_state=seed).fit(X, y)
    accuracy = np.mean(in_c(model, weights="int8").predict(held) == truth)
    assert accuracy >= max(0.9, model.score(held, truth) - 0.005)


def test_features_and_targets_in_any_units(in_c, fitted):
    model, X = fitted("two_outputs", np.float32)
    features, targets = np.geomspace(1e-7, 1e7, 19, dtype="f4"), np.array([1e-6, 1e6], "f4")
    expected = model.predict(X)
    model.coefs_[0] /= features[:, None]
    model.coefs_[-1] *= targets
    model.intercepts_[-1] *= targets
    results = in_c(model, weights="int8").predict(X * features)
    np.testing.assert_allclose(results / targets, expected, atol=0.02 * np.abs(expected).max())


@pytest.mark.parametrize("weights", ["int4", "float32", 8, True])
def test_other_weights_are_refused(fitted, weights):
    with pytest.raises(ValueError, match="weights must be 'int8' or None"):
        em.to_c(fitted("binary")[0], weights=weights)
