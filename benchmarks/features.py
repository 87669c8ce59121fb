"""Everything but plain training: prediction, partial_fit, other settings, the post's network."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import neural_network

import eigenmlp as em
from eigenmlp.engine import descend
from peers import THREAD_COUNTS, on_blas_threads, onnx_predictors
from timing import Race, duration, race, table_head, table_row
from workload import Workload

COLUMNS = ("Work", "Peer", "Its time", "eigenmlp", "Ratio")


def report(work: str, outcome: Race) -> None:
    peer = outcome.fastest_peer()
    times = duration(outcome.median(peer)), duration(outcome.median("eigenmlp"))
    table_row(work, peer.partition("/")[0], *times, f"**{outcome.speedup():.1f}x**")


def calls(rounds: int) -> None:
    table_head("Single calls", *COLUMNS)
    report("The post's network, 2000 epochs", original_network(rounds))
    for layers, row_counts in {
        (20, 64, 32, 3): (1, 100, 200_000),
        (784, 256, 128, 10): (1, 10_000),
    }.items():
        work = Workload(max(row_counts), layers, 200, 1)
        model = em.MLPClassifier(**work.parameters).fit(*work.data)
        for rows in row_counts:
            X = work.data[0][:rows]
            ours = {"eigenmlp": lambda model=model, X=X: model.predict_proba(X)}
            outcome = race(ours | onnx_predictors(model, X), rounds, calls=max(3, 3000 // rows))
            np.testing.assert_allclose(*list(outcome.results.values())[:2], atol=1e-4)
            report(f"`predict_proba`, {rows:,} x {'-'.join(map(str, layers))}", outcome)

    report("`predict_proba`, a DataFrame of one row", one_row_frame(rounds))
    X, y = Workload(32, (20, 64, 32, 3), 32, 1).data

    def partial_fit(library: Any) -> Callable[[], object]:
        model = library.MLPClassifier((64, 32), random_state=0).partial_fit(X, y, classes=[0, 1, 2])
        return lambda: model.partial_fit(X, y)

    contenders = {"eigenmlp": partial_fit(em), "scikit-learn": partial_fit(neural_network)}
    report("`partial_fit`, 32 x 20-64-32-3", race(contenders, rounds, calls=200))


def one_row_frame(rounds: int) -> Race:
    work = Workload(200, (20, 64, 32, 3), 200, 1)
    frame = pd.DataFrame(work.data[0]).add_prefix("x")
    contenders = {}
    for name, library in {"eigenmlp": em, "scikit-learn": neural_network}.items():
        model = library.MLPClassifier(**work.parameters).fit(frame, work.data[1])
        contenders[name] = partial(model.predict_proba, frame[:1])
    return race(contenders, rounds, calls=200)


def original_network(rounds: int) -> Race:
    def start() -> Any:
        rng = em.CRand("msvc")
        X, y = em.make_dataset(rng=rng)
        return X, y, em.NN(X, y, rng=rng)

    X, y, nn = start()
    fresh = [start()[2] for _ in range(10 * rounds + 1)]

    def on_engine() -> Any:
        coefs = [np.array(weights.T, order="C") for weights in (nn.W1_T, nn.W2_T)]
        return descend(X.T, y.T, coefs, rate=0.1, slope=0.1, epochs=2000)[0]

    outcome = race(
        {"eigenmlp": on_engine, "`NN.train`": lambda: fresh.pop().train(2000)}, rounds, 10
    )
    np.testing.assert_allclose(*outcome.results.values(), rtol=1e-4)
    return outcome


def settings(rounds: int) -> None:
    base = Workload(20_000, (20, 64, 32, 3), 200, 5)
    X, y = base.data
    wide = sparse.random(5_000, 5_000, density=0.01, format="csr", dtype=np.float32, rng=0)
    cases: dict[str, tuple[dict[str, Any], tuple[Any, ...]]] = {
        "tanh": ({"activation": "tanh"}, (X, y)),
        "logistic": ({"activation": "logistic"}, (X, y)),
        "SGD": ({"solver": "sgd"}, (X, y)),
        "lbfgs, 20 iterations, float64": (
            {"solver": "lbfgs", "max_iter": 20},
            (X.astype(float), y),
        ),
        "lbfgs, 500 rows, 100 iterations": (
            {"solver": "lbfgs", "max_iter": 100, "tol": 0},
            (X[:500].astype(float), y[:500]),
        ),
        "sparse, 5,000 x 5,000 at 1%": ({}, (wide, y[:5_000])),
        "early stopping": ({"early_stopping": True}, (X, y)),
        "sample weights": ({}, (X, y, 1 + np.abs(X[:, 0]))),
        "regression": ({}, (X, X[:, 0] * X[:, 1])),
        "100 classes": ({}, replace(base, layers=(20, 64, 32, 100)).data),
        "batch 1, 1,000 rows": ({"batch_size": 1, "max_iter": 2}, (X[:1000], y[:1000])),
        "full batch": ({"batch_size": base.rows, "max_iter": 10}, (X, y)),
    }
    table_head("Other settings, on 20,000 x 20-64-32-3 in float32 for 5 epochs", *COLUMNS)
    for name, (changes, data) in cases.items():
        kind = "MLPRegressor" if name == "regression" else "MLPClassifier"

        def fit(library: Any, kind: str = kind, changes: Any = changes, data: Any = data) -> Any:
            return lambda: getattr(library, kind)(**base.parameters | changes).fit(*data).loss_

        peers = {
            f"scikit-learn/{n}": on_blas_threads(fit(neural_network), n) for n in THREAD_COUNTS
        }
        outcome = race({"eigenmlp": fit(em)} | peers, rounds)
        np.testing.assert_allclose(*list(outcome.results.values())[:2], rtol=0.1, atol=0.01)
        report(name, outcome)
