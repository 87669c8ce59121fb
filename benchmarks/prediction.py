"""`predict_proba` beside onnxruntime."""

from collections import deque
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.ndimage import zoom
from sklearn.datasets import load_digits

import eigenmlp as em
from peers import onnx_predictors
from timing import duration, race, table_head, table_row
from training import of_peak
from workload import Workload

LARGE = (784, 256, 128, 10)
ROW_COUNTS = {(20, 64, 32, 3): (1, 100, 200_000), (27, 72, 24, 4): (200_000,), LARGE: (1, 10_000)}
ROWS_OF_A_ROUND, FEWEST_CALLS = 3000, 5


def compare(rounds: int) -> None:
    columns = "onnxruntime", "eigenmlp", "Ratio", "Best runs", "Of peak"
    table_head("`predict_proba`", "Rows", "Layers", *columns)
    for layers, row_counts in ROW_COUNTS.items():
        work = Workload(max(row_counts), layers, 200, 1)
        model = em.MLPClassifier(**work.parameters).fit(*work.data)
        for rows in row_counts:
            report("", model, work.data[0], rows, rounds)
    X, y = images()
    model = em.MLPClassifier(LARGE[1:-1], max_iter=20, random_state=0).fit(X, y)
    report(f", images with {np.mean(X == 0):.0%} zeros", model, X, 1, rounds)


def images() -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's digits, laid out as MNIST's are: 20 by 20 pixels in a frame of 4."""
    digits = load_digits()
    framed = np.pad(zoom(digits.images / 16, (1, 2.5, 2.5), order=0), [(0, 0), (4, 4), (4, 4)])
    return framed.reshape(len(framed), -1).astype(np.float32), digits.target


def report(remark: str, model: Any, X: np.ndarray, rows: int, rounds: int) -> None:
    """Small calls each get other rows."""
    n_calls = max(FEWEST_CALLS, ROWS_OF_A_ROUND // rows)
    batches = [X[i * rows % len(X) :][:rows] for i in range(n_calls)]

    def on_all(predict: Callable[[Any], Any]) -> Callable[[], Any]:
        return lambda: deque(map(predict, batches), maxlen=0)

    predictors = {"eigenmlp": model.predict_proba} | onnx_predictors(model)
    for predict in predictors.values():
        np.testing.assert_allclose(predict(batches[0]), model.predict_proba(batches[0]), atol=1e-4)
    outcome = race({name: on_all(predict) for name, predict in predictors.items()}, rounds)
    widths = [X.shape[1], *map(len, model.intercepts_)]
    table_row(
        f"{rows:,}",
        "-".join(map(str, widths)) + remark,
        *(
            duration(outcome.median(name) / n_calls)
            for name in (outcome.fastest_peer(), "eigenmlp")
        ),
        f"**{outcome.speedup():.1f}x**",
        f"{outcome.best_speedup():.1f}x",
        ""
        if remark
        else of_peak(2 * n_calls * rows * sum(a * b for a, b in pairwise(widths)), outcome),
    )
