"""The blog post's network on the engine."""

import numpy as np

from eigenmlp.engine.interface import LOSSES, OUTPUTS, Array
from eigenmlp.engine.model import Network, predict
from eigenmlp.engine.training import Optimizer, Samples, Settings, train


def descend(
    X: Array, y: Array, coefs: list[Array], *, rate: float, slope: float, epochs: int
) -> tuple[Array, Array]:
    """Plain full-batch descent on a network with no biases and leaky units throughout.

    X is (N, inputs) and y is (N, outputs). `coefs` holds a C-ordered (fan_in, fan_out) array for
    each layer, updated in place. Returns the loss after each step, Σ error² / N, and the
    (N, outputs) outputs after the last.
    """
    dtype = coefs[0].dtype
    y = np.ascontiguousarray(y, dtype)
    intercepts = [np.zeros(coef.shape[1], dtype) for coef in coefs]
    network = Network(coefs, intercepts, "leaky_relu", slope, "leaky_relu")
    # The engine descends on half the squared error, and reports its mean over the outputs.
    settings = Settings(
        loss=LOSSES["squared_error"],
        batch=len(X),
        epochs=epochs,
        rate=2 * rate,
        fit_intercept=False,
    )
    outcome = train(network, Samples(X, y), settings, Optimizer.start("sgd", network))
    if outcome.error is not None:
        raise outcome.error
    if not outcome.kept:
        raise ValueError(f"training diverged at epoch {len(outcome.epochs)}; lower the rate")
    outputs = predict(network, X, OUTPUTS)
    # The engine takes each loss before its step, so the loss after a step is the next epoch's.
    last = np.square(outputs - y).sum() / len(y)
    losses = np.append(outcome.epochs[:, 0] * (2 * y.shape[1]), last)
    return losses[1:].astype(dtype), outputs
