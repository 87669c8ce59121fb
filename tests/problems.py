"""Seeded networks and data for the engine's and the estimators' tests."""

from itertools import pairwise

import numpy as np

import eigenmlp as em
from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.interface import EngineHooks, Start
from eigenmlp.engine.network import Network
from eigenmlp.engine.stream import stream_of
from eigenmlp.engine.threads import count_threads

# (link, loss, outputs) of every kind of output layer
HEADS = [
    ("softmax", "log_loss", 3),
    ("softmax", "log_loss", 21),
    ("logistic", "log_loss", 1),
    ("logistic", "log_loss", 5),
    ("identity", "squared_error", 1),
    ("identity", "squared_error", 18),
    ("exp", "poisson", 2),
    ("identity", "absolute_error", 2),
    ("identity", "huber", 3),
    ("identity", "quantile", 2),
]
TASKS = ["binary", "multiclass", "multilabel", "regression", "multioutput", "poisson"]


def random_network(random, widths, activation, link, dtype=np.float64):
    coefs = [(random.normal(size=s) / np.sqrt(s[0])).astype(dtype) for s in pairwise(widths)]
    intercepts = [(random.normal(size=n) / 4).astype(dtype) for n in widths[1:]]
    return Network(coefs, intercepts, activation, 0.125, link)


def train(network, samples, settings, **start):
    """One call of the compiled loop."""
    start = Start(**{"stream": stream_of(0), "moments": []} | start)
    return compiled().train(network, samples, None, settings, start, EngineHooks(), count_threads)


def in_float64(network):
    coefs, intercepts = ([a.astype(float) for a in arrays] for arrays in network[:2])
    return Network(coefs, intercepts, *network[2:])


def random_targets(random, rows, link, outputs, dtype=np.float64):
    """As the engine takes them, and as a (rows, outputs) matrix."""
    if link == "softmax":
        labels = random.integers(outputs, size=rows, dtype=np.int32)
        return labels, np.eye(outputs)[labels]
    if link == "identity":
        y = random.normal(size=(rows, outputs)).astype(dtype)
    else:
        y = random.integers(2 if link == "logistic" else 4, size=(rows, outputs)).astype(dtype)
    return y[:, 0].astype(np.int32) if (link, outputs) == ("logistic", 1) else y, y.astype(float)


def task_data(task, rows=120, features=6, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    z = (
        X @ random.normal(size=(features, 3)) / np.sqrt(features)
        + random.normal(size=(rows, 3)) / 8
    )
    targets = {
        "binary": (z[:, 0] > 0).astype(int),
        "multiclass": z.argmax(1),
        "multilabel": (z > 0).astype(int),
        "regression": z[:, 0],
        "multioutput": z,
        "poisson": random.poisson(np.exp(z[:, 0] / 2)).astype(float),
    }
    return X, targets[task]


def task_model(task, library=em, **parameters):
    parameters = {"hidden_layer_sizes": (9,), "max_iter": 5, "random_state": 0} | parameters
    if task in TASKS[:3]:
        return library.MLPClassifier(**parameters)
    return library.MLPRegressor(**({"loss": "poisson"} if task == "poisson" else {}) | parameters)


def flat(model):
    return np.concatenate([array.ravel() for array in model.coefs_ + model.intercepts_])


def physical_data(rows, seed):
    """A cantilever in SI units: five inputs, and its deflection, stress, frequency and mass."""
    low, high = [0.5, 0.02, 0.04, 7e10, 500], [1.0, 0.04, 0.06, 2e11, 1000]
    X = np.random.default_rng(seed).uniform(low, high, (rows, 5))
    length, width, height, modulus, load = X.T
    inertia, mass = width * height**3 / 12, 7800 * length * width * height
    deflection = load * length**3 / (3 * modulus * inertia)
    frequency = 0.56 * np.sqrt(modulus * inertia / (mass * length**3))
    return X, np.c_[deflection, load * length * height / (2 * inertia), frequency, mass]
