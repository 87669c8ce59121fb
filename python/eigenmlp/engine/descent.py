"""The blog post's network on the engine."""

import numpy as np

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.divergence import DivergedError
from eigenmlp.engine.interface import Array, EngineHooks, Samples, Settings, Start
from eigenmlp.engine.network import Network
from eigenmlp.engine.prediction import predict
from eigenmlp.engine.stream import STREAM_SIZE
from eigenmlp.engine.threads import count_threads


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
        solver="sgd",
        loss="squared_error",
        batch=len(X),
        epochs=epochs,
        rate=2 * rate,
        fit_intercept=False,
    )
    start = Start(stream=np.zeros(STREAM_SIZE, np.uint32), moments=[])  # nothing is drawn
    trained = compiled().train(
        network, Samples(X, y), None, settings, start, EngineHooks(), count_threads
    )
    if trained["error"] is not None:
        raise trained["error"]
    if not trained["kept"]:
        raise DivergedError(f"training diverged at epoch {len(trained['epochs'])}; lower the rate")
    for coef, result in zip(coefs, trained["coefs"], strict=True):
        coef[:] = result
    outputs = predict(network, X, "outputs")
    # The engine takes each loss before its step, so the loss after a step is the next epoch's.
    last = np.square(outputs - y).sum() / len(y)
    losses = np.append(trained["epochs"][:, 0] * (2 * y.shape[1]), last)
    return losses[1:].astype(dtype), outputs
