"""A network that scales its features and targets takes and gives raw values."""

import numpy as np
import pytest

import eigenmlp as em
from problems import physical_data


@pytest.mark.parametrize(
    ("task", "dtype", "n_features", "features", "targets"),
    [
        ("two_outputs", np.float32, 150, True, True),
        ("poisson_outputs", np.float64, 128, True, True),
        ("regression", np.float32, 1, True, True),
        ("regression", np.float64, 19, False, True),
        ("multiclass", np.float32, 19, True, False),
    ],
)
def test_raw_values(exported, scaled, task, dtype, n_features, features, targets):
    model, raw, expected, unit = scaled(task, dtype, n_features, features, targets)
    runtime = exported(model)
    results = runtime.predict(raw) if targets else runtime.predict_proba(raw)
    tolerance = 2e-5 if dtype is np.float32 else 1e-12
    np.testing.assert_allclose(results / unit, expected / unit, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(("weights", "tolerance"), [(None, 2e-5), ("int8", 0.05)])
@pytest.mark.parametrize("flags", [["-O2"], ["-Os", "-DMODEL_NO_VECTORS"]], ids=" ".join)
def test_in_other_builds_of_c(in_c, scaled, flags, weights, tolerance):
    model, raw, expected, unit = scaled("two_outputs", np.float32, 150)
    raw[5, 140], expected[5] = np.inf, np.nan
    compiled = in_c(model, flags, weights=weights)
    np.testing.assert_allclose(compiled.predict(raw) / unit, expected / unit, atol=tolerance)
    assert compiled.failures == 1


@pytest.mark.parametrize("compiler", [None, "clang++"], indirect=True)
@pytest.mark.parametrize("n_features", [5, 17])
def test_any_number_of_features_compiles_without_warnings(in_c, scaled, compiler, n_features):
    model, raw, expected, unit = scaled("two_outputs", np.float32, n_features)
    results = in_c(model, ["-O2"], compiler).predict(raw)
    np.testing.assert_allclose(results / unit, expected / unit, atol=2e-5)


@pytest.mark.filterwarnings("ignore:.*Maximum iter")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_standardized_surrogate(exported, dtype):
    X, y = physical_data(200, 0)
    X = X.astype(dtype)
    model = em.MLPRegressor(standardize=True, max_iter=20, random_state=0).fit(X, y)
    np.testing.assert_allclose(
        exported(model).predict(X) / y.std(axis=0), model.predict(X) / y.std(axis=0), atol=1e-4
    )
