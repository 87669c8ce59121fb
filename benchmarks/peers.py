"""Each library at its best on a Workload. A trainer is a function that returns the weights."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import neural_network
from threadpoolctl import ThreadpoolController

import eigenmlp as em
from eigenmlp.engine import default_threads
from workload import Weights, Workload

Trainer = Callable[[], Weights]
THREAD_COUNTS = sorted({1, default_threads()})


def on_blas_threads(run: Callable[[], Any], threads: int) -> Callable[[], Any]:
    controller = ThreadpoolController()

    def limited() -> Any:
        with controller.limit(limits=threads, user_api="blas"):
            return run()

    return limited


def estimator_trainer(library: Any, work: Workload) -> Trainer:
    def train() -> Weights:
        model = library.MLPClassifier(**work.parameters).fit(*work.data)
        return list(zip(model.coefs_, model.intercepts_, strict=True))

    return train


def torch_trainer(work: Workload, threads: int) -> Trainer:
    import torch
    from torch.nn import functional

    X, y = map(torch.from_numpy, work.data)
    binary = work.widths[-1] == 1
    y = y.to(X.dtype)[:, None] if binary else y
    criterion = functional.binary_cross_entropy_with_logits if binary else functional.cross_entropy

    def train() -> Weights:
        torch.set_num_threads(threads)
        weights, orders = work.start()
        layers = [[torch.from_numpy(a).requires_grad_() for a in layer] for layer in weights]
        optimizer = torch.optim.Adam([a for layer in layers for a in layer], fused=True)
        for order in torch.from_numpy(orders):
            for rows in order.split(work.batch):
                a = X.index_select(0, rows)
                for coef, intercept in layers[:-1]:
                    a = torch.addmm(intercept, a, coef).relu_()
                optimizer.zero_grad()
                criterion(torch.addmm(layers[-1][1], a, layers[-1][0]), y[rows]).backward()
                optimizer.step()
        return [(coef.detach().numpy(), b.detach().numpy()) for coef, b in layers]

    return train


def jax_trainer(work: Workload) -> Trainer:
    """The whole fit is one compiled program. It is given the orders: XLA shuffles slowly."""
    import jax
    import jax.numpy as jnp

    def loss(weights: Any, a: Any, y: Any) -> Any:
        for coef, intercept in weights[:-1]:
            a = jax.nn.relu(a @ coef + intercept)
        z = a @ weights[-1][0] + weights[-1][1]
        if z.shape[1] == 1:
            return jnp.mean(jax.nn.softplus(z[:, 0]) - y * z[:, 0])
        return -jnp.mean(jnp.sum(jax.nn.log_softmax(z) * (y[:, None] == jnp.arange(z.shape[1])), 1))

    @jax.jit
    def fit(weights: Any, X: Any, y: Any, orders: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            weights, m, v, k = state
            g = jax.grad(loss)(weights, X[rows], y[rows])
            m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
            v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
            rate = 1e-3 * jnp.sqrt(1 - 0.999**k) / (1 - 0.9**k)
            weights = jax.tree.map(lambda w, m, v: w - rate * m / (v**0.5 + 1e-8), weights, m, v)
            return (weights, m, v, k + 1), None

        def epoch(state: Any, order: Any) -> Any:
            whole = work.rows - work.rows % work.batch
            state, _ = jax.lax.scan(step, state, order[:whole].reshape(-1, work.batch))
            return step(state, order[whole:]) if whole < work.rows else (state, None)

        zeros = jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(epoch, (weights, zeros, zeros, jnp.ones((), X.dtype)), orders)[0][0]

    with jax.enable_x64(work.dtype == "float64"):
        X, y = map(jnp.asarray, work.data)

    def train() -> Weights:
        weights, orders = work.start()
        with jax.enable_x64(work.dtype == "float64"):
            return [
                (np.asarray(w), np.asarray(b))
                for w, b in fit(weights, X, y, orders.astype(np.int32))
            ]

    return train


def trainers(work: Workload) -> dict[str, Trainer]:
    """Ours and all peers. A name is the library, then any thread count after a slash."""
    found = {"eigenmlp": estimator_trainer(em, work), "JAX": jax_trainer(work)}
    brief = replace(work, rows=min(work.rows, max(work.batch, work.layers[-1])), epochs=1)
    for threads in THREAD_COUNTS:
        for name, make in {
            "scikit-learn": lambda w, n: on_blas_threads(estimator_trainer(neural_network, w), n),
            "PyTorch": torch_trainer,
        }.items():
            trainer = found[f"{name}/{threads}"] = make(work, threads)
            trainer.warm_up = make(brief, threads)  # they compile nothing, so a step will do
    return found


def onnx_predictors(model: Any) -> dict[str, Callable[[Any], Any]]:
    import onnxruntime

    def predictor(threads: int) -> Callable[[Any], Any]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        graph = em.to_onnx(model)
        # Without the label output, the runtime does no more than predict_proba does.
        graph.graph.output.remove(next(o for o in graph.graph.output if o.name == "label"))
        session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
        name = session.get_inputs()[0].name
        return lambda X: session.run(["probabilities"], {name: X})[0]

    return {f"onnxruntime/{threads}": predictor(threads) for threads in THREAD_COUNTS}
