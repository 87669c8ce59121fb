"""The bindings refuse whatever would make the engine leave an array."""

import numpy as np
import pytest
from scipy import sparse

from eigenmlp.engine.interface import Samples, Settings
from eigenmlp.engine.network import Scaling
from problems import random_network, train

X, LABELS = np.ones((6, 3)), np.zeros(6, np.int32)


def run(samples=None, network=None, start=None, **settings):
    sound = random_network(np.random.default_rng(0), [3, 4, 3], "relu", "softmax")
    settings = Settings(**{"solver": "sgd", "loss": "log_loss", "batch": 6} | settings)
    network = network(sound) if network else sound
    return train(network, samples or Samples(X, LABELS), settings, **start or {})


def test_the_sound_call_trains():
    assert run()["steps"] == 1


@pytest.mark.parametrize(
    "fault",
    [
        {"samples": Samples(X[:, :2], LABELS)},
        {"samples": Samples(X[:0], LABELS[:0])},
        {"samples": Samples(X[0], LABELS)},
        {"samples": Samples(X.astype(complex), LABELS)},
        {"samples": Samples(X, LABELS[:5])},
        {"samples": Samples(X, LABELS + 3)},
        {"samples": Samples(X, LABELS - 1)},
        {"samples": Samples(X, np.ones((6, 3)))},
        {"samples": Samples(X, LABELS, weights=np.ones(5))},
        {"samples": Samples(X, LABELS, class_weights=np.ones(2))},
        {"samples": Samples(X, LABELS, rows=np.arange(1, 7, dtype=np.uint32))},
        {"network": lambda n: n._replace(coefs=n.coefs[::-1])},
        {"network": lambda n: n._replace(coefs=[np.asfortranarray(c) for c in n.coefs])},
        {"network": lambda n: n._replace(intercepts=n.intercepts[:1])},
        {"network": lambda n: n._replace(intercepts=[None, None])},
        {"network": lambda n: n._replace(coefs=[], intercepts=[])},
        {"network": lambda n: n._replace(activation="swish")},
        {"network": lambda n: n._replace(feature_scaling=Scaling(np.zeros(2), np.ones(2)))},
        {"start": {"steps": 1, "moments": [np.zeros(5)]}},
        {"start": {"steps": 1, "moments": [np.zeros(31)]}, "solver": "adam"},
        {"start": {"stream": np.zeros(10, np.uint32)}},
        {"batch": 0},
        {"monitor": "validation_loss"},
        {"solver": "newton"},
    ],
)
def test_arrays_that_do_not_fit(fault):
    with pytest.raises(TypeError):
        run(**fault)


@pytest.mark.parametrize(("part", "value"), [("indices", 3), ("indices", -1), ("indptr", 99)])
def test_a_sparse_index_out_of_range(part, value):
    matrix = sparse.csr_array(X)
    getattr(matrix, part)[2] = value
    with pytest.raises(ValueError, match="malformed"):
        run(Samples(matrix, LABELS))
