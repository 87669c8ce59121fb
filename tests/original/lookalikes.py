"""The post's training in NumPy, which rounds unlike NN, with faults on request."""

import random

import numpy as np

from eigenmlp import _core
from eigenmlp.original.experiment import Experiment

FAULTS = ("slope", "earlier W2_T", "later W2_T", "bias")


@np.errstate(all="ignore")
def descend(X, y, coefs, *, rate, slope, epochs, fault=None):
    """Stands in for eigenmlp.engine.descend."""
    (W1, W2), N = coefs, len(X)
    slope = np.float32(1.1 * slope if fault == "slope" else slope)
    B1, B2, earlier_W2, losses = 0, 0, W2.copy(), []
    for step in range(epochs + 1):
        Z1 = X @ W1 + B1
        slope1 = np.where(Z1 >= 0, 1, slope)
        Z2 = (Z1 * slope1) @ W2 + B2
        slope2 = np.where(Z2 >= 0, 1, slope)
        error = Z2 * slope2 - y
        losses.append(np.square(error).sum() / N)
        if step == epochs:
            return np.array(losses[1:]), Z2 * slope2
        delta2 = 2 / N * error * slope2
        later_W2 = W2 - rate * (Z1 * slope1).T @ delta2
        used_W2 = {"earlier W2_T": earlier_W2, "later W2_T": later_W2}.get(fault, W2)
        delta1 = slope1 * (delta2 @ used_W2.T)
        earlier_W2 = W2.copy()
        W1 -= rate * X.T @ delta1
        W2[:] = later_W2
        if fault == "bias":
            B1, B2 = B1 - rate * delta1, B2 - rate * delta2


def printout(libc, experiment, fault=None, dtype=np.float32):
    """What a program built on `descend` prints."""
    nn, _ = experiment.start(libc)
    X, y, *coefs = (matrix.T.astype(dtype) for matrix in (nn.input, nn.y_true, nn.W1_T, nn.W2_T))
    options = {"rate": nn.alph, "slope": nn.alph, "epochs": experiment.epochs, "fault": fault}
    losses, outputs = descend(X, y, coefs, **options)
    with np.errstate(over="ignore"):
        return _core.format_run(*(a.ravel().astype(np.float32) for a in (losses, outputs, y)))


def draw_experiment(seed, max_epochs):
    """A C library and an experiment, from tame to chaotic and diverging."""
    choose = random.Random(seed).choice
    return choose(["msvc", "glibc"]), Experiment(
        n_samples=choose([3, 10, 30, 100, 100, 100, 300]),
        n_features=choose([2, 3, 5, 10, 10, 10, 30]),
        hidden=choose([1, 2, 5, 5, 5, 8, 20]),
        epochs=max_epochs // choose([1, 1, 2, 4, 10, 100]),
        alph=choose([0.01, 0.03, 0.1, 0.1, 0.2, 0.3, 0.3, 0.4, 0.6]),
        seed=seed,
    )
