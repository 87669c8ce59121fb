"""Everything but plain training and prediction: small calls, other settings, the post's network."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import neural_network
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

import eigenmlp as em
from eigenmlp.engine import descend
from eigenmlp.original.experiment import Experiment
from original_builds import build, run
from peers import THREAD_COUNTS, on_blas_threads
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
    report("`NN.train`, 2000 epochs", two_forward_passes(rounds))
    report("A grid search of 100 small fits", search(rounds))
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


def two_forward_passes(rounds: int) -> Race:
    """The peer is a C++ loop that runs two an epoch, as the original's does. It times itself."""
    post, ours, theirs = Experiment(), [], []
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder, "program"))
        for _ in range(10 * rounds):
            nn, _ = post.start("msvc")
            begun = time.perf_counter()
            nn.train(post.epochs)
            ours.append(time.perf_counter() - begun)
            theirs.append(run(program, "msvc", post)[1])
    return Race({"eigenmlp": ours, "two forward passes an epoch": theirs}, {})


def search(rounds: int) -> Race:
    """20 settings on 5 folds of the 178 wines, all on one process."""
    X, y = load_wine(return_X_y=True)
    grid = {"hidden_layer_sizes": [(8,), (32,), (100,), (32, 16)], "alpha": np.logspace(-4, 0, 5)}

    def scores(library: Any) -> Callable[[], Any]:
        model = GridSearchCV(library.MLPClassifier(random_state=0), grid, refit=False)
        return lambda: model.fit(scale(X), y).cv_results_["mean_test_score"]

    outcome = race({"eigenmlp": scores(em), "scikit-learn": scores(neural_network)}, rounds)
    np.testing.assert_allclose(*outcome.results.values(), atol=0.01)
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
