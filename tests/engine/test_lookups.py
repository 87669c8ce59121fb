"""The lookup layer on every instruction set, against the NumPy twin."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import twin
from eigenmlp.engine.interface import ACTIVATIONS, Samples, Settings
from eigenmlp.engine.lookups import Bags, Layout, Lookups
from eigenmlp.engine.prediction import predict
from problems import HEADS, in_float64, random_network, random_targets, train

pytestmark = pytest.mark.usefixtures("isa")
TOLERANCE = {np.float32: 2e-4, np.float64: 1e-10}
ADAM = {"beta_1": 0.8, "beta_2": 0.95, "epsilon": 0.05, "rate": 0.01, "weight_decay": 0.5}


def random_lookups(random, n_rows, dtype):
    """Any mix of parts, with positions on and beyond the ends and words past the last."""
    n_dense, n_ramps, n_levels, words = (
        int(random.choice(options)) for options in ([0, 1, 9, 300], [0, 1, 6], [0, 4], [0, 7, 900])
    )
    n_levels += not (n_dense or n_ramps or words)
    columns = random.permutation(n_dense + n_ramps + n_levels + 2)
    values, runs = random.normal(size=(n_rows, len(columns))) / 4, []
    for number, column in enumerate(columns[n_dense:-2]):
        length, stride = random.integers(1, 40), random.integers(1, 5) if number < n_ramps else 1
        positions = random.integers(-1, length + 1, n_rows).astype(float)
        positions += (number < n_ramps) * random.choice([0, 0.125, 0.875], n_rows)
        values[:, column] = np.where(random.random(n_rows) < 0.1, np.nan, positions * stride)
        runs.append((column, length, stride))
    layout = Layout.of(columns[:n_dense], runs[:n_ramps], runs[n_ramps:], words)
    starts = np.r_[0, np.cumsum(random.integers(9, size=n_rows))]
    bags = Bags(
        starts,
        random.integers(words + 3, size=starts[-1], dtype=np.int32),
        random.uniform(0.1, 1, starts[-1]).astype(dtype),
        random.integers(n_rows, size=n_rows, dtype=np.int32) if random.integers(2) else None,
    )
    gains, means = random.random((2, layout.n_rows)).astype(dtype)
    return Lookups(values.astype(dtype), bags, layout, gains, means / 4)


def random_case(seed, dtype, n_rows=None, hidden=None):
    random = np.random.default_rng(seed)
    link, loss, outputs = HEADS[seed % len(HEADS)]
    X = random_lookups(random, n_rows or random.choice([1, 3, 17, 100, 301]), dtype)
    hidden = hidden or random.choice([1, 7, 8, 17, 24, 65, 129], random.integers(3)).tolist()
    widths = [X.shape[1], *hidden, outputs]
    network = random_network(random, widths, ACTIVATIONS[seed % 7], link, dtype)
    y, matrix = random_targets(random, X.shape[0], link, outputs, dtype)
    batch = max(1, X.shape[0] // int(random.choice([1, 2, 5])))
    settings = Settings(loss=loss, loss_parameter=0.3, batch=batch, epochs=2, **ADAM)
    return network, X, y, matrix, settings


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("seed", range(40))
def test_predictions_and_derivatives(seed, dtype):
    network, X, *_ = random_case(seed, dtype)
    close = {"rtol": TOLERANCE[dtype] / 10, "atol": TOLERANCE[dtype] / 10}
    exact, expanded = in_float64(network), twin.expand(X)
    assert_allclose(predict(network, X, "outputs"), twin.forward(exact, expanded)[2], **close)
    assert_allclose(predict(network, X, "jacobian"), predict(exact, expanded, "jacobian"), **close)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("seed", range(40))
def test_training(seed, dtype):
    network, X, y, matrix, settings = random_case(seed, dtype)
    expected = in_float64(network)
    twin.train_lookups(expected, settings.loss, X, matrix, settings)
    trained = train(network, Samples(X, y), settings)
    arrays = trained["coefs"] + trained["intercepts"]
    for got, wanted in zip(arrays, expected.coefs + expected.intercepts, strict=True):
        assert_allclose(got, wanted, atol=TOLERANCE[dtype] / 10)


@pytest.mark.parametrize("seed", range(4))
def test_threads_change_no_bit(seed):
    network, X, y, _, settings = random_case(seed, np.float32, 1200, [200, 40])
    one, three = (train(network, Samples(X, y), replace(settings, n_jobs=n)) for n in (1, 3))
    assert_array_equal(one["coefs"][0], three["coefs"][0])
    assert_array_equal(predict(network, X, "outputs", 1), predict(network, X, "outputs", 3))


def test_lookups_that_point_outside_are_refused():
    values, y = np.zeros((2, 2), np.float32), np.zeros((2, 1), np.float32)
    bags = Bags(np.array([0, 1, 2]), np.zeros(2, np.int32), np.ones(2, np.float32))
    ones = np.ones(5, np.float32)
    X = Lookups(values, bags, Layout.of([0], [(1, 2, 1)], [], 2), ones, ones)
    network = random_network(np.random.default_rng(0), [5, 1], "relu", "identity", np.float32)
    settings = Settings(loss="squared_error", batch=2)
    assert train(network, Samples(X, y), settings)["kept"]
    for change in [
        {"layout": Layout.of([2], [(1, 2, 1)], [], 2)},
        {"layout": Layout.of([0], [(2, 2, 1)], [], 2)},
        {"layout": Layout.of([0], [(1, 2, 0)], [], 2)},
        {"layout": Layout.of([0], [(1, 3, 1)], [], 2)},
        {"layout": Layout.of([0], [(1, 5, 1)], [], -1)},
        {"values": np.zeros((3, 2), np.float32)},
        {"bags": bags._replace(amounts=ones[:1])},
        {"bags": bags._replace(of_rows=np.int32([0, 2]))},
        {"bags": bags._replace(of_rows=np.int32([0]))},
        {"gains": ones[1:]},
        {"means": None},
    ]:
        with pytest.raises(TypeError):
            train(network, Samples(X._replace(**change), y), settings)
    for starts in ([0, 1, 3], [-1, 1, 2], [0, 2, 1]):
        outside = X._replace(bags=bags._replace(starts=np.array(starts)))
        with pytest.raises(ValueError, match="points outside"):
            train(network, Samples(outside, y), settings)
