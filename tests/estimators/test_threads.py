"""Threads, signals, fork and the floating-point mode."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from threadpoolctl import threadpool_info

from problems import TASKS, flat, task_data, task_model

# (rows, features, hidden layers, batch): shards of rows, several chunks to a shard, shared layers
SHAPES = [(3000, 20, (64, 33), 200), (2500, 9, (50, 50), 2500), (90, 300, (520, 270), 37)]


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("variant", range(6))
@pytest.mark.parametrize(("rows", "features", "hidden", "batch"), SHAPES)
def test_the_same_bits_on_any_number_of_threads(rows, features, hidden, batch, variant):
    task = TASKS[variant]
    X, y = task_data(task, rows, features)
    X = X.astype(np.float32 if variant % 2 else np.float64)
    X = sparse.csr_array(X * (X > 1)) if variant == 3 else X
    extra = [
        {},
        {"dropout": 0.2},
        {"activation": "gelu"},
        {},
        {"solver": "sgd"},
        {"solver": "lbfgs"},
    ]
    held = {} if variant == 5 else {"X_val": X, "y_val": y}
    results = []
    for n_jobs in (1, 2, 5):
        model = task_model(task, hidden_layer_sizes=hidden, batch_size=batch, **extra[variant])
        model.set_params(n_jobs=n_jobs, max_iter=4).fit(X, y, np.linspace(1, 2, rows), **held)
        curves = [getattr(model, name, None) for name in ("loss_curve_", "validation_loss_curve_")]
        results.append([a.tobytes() for a in (flat(model), model.predict(X))] + curves)
    assert results[0] == results[1] == results[2]


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
@pytest.mark.parametrize(("n_jobs", "rows", "helpers"), [(1, 4000, 0), (3, 4000, 2), (3, 10, 0)])
def test_n_jobs_starts_threads_only_for_work_that_pays(n_jobs, rows, helpers):
    data, seen = task_data("binary", rows), []
    model = task_model("binary", hidden_layer_sizes=(64, 64), batch_size=rows, n_jobs=n_jobs)
    before = set(os.listdir("/proc/self/task"))
    model.callback = lambda _: seen.append(len(set(os.listdir("/proc/self/task")) - before))
    model.fit(*data)
    assert max(seen) == helpers


@pytest.mark.parametrize(
    "settings",
    [{"batch_size": 1}, {"batch_size": 200}, {"batch_size": 400_000}, {"solver": "lbfgs"}],
)
def test_ctrl_c_inside_one_long_epoch(settings):
    X, y = task_data("binary", 400_000, 4)
    model = task_model("binary", hidden_layer_sizes=(700, 700), max_iter=1, **settings)

    def interrupt_once_training(_, frame):
        if frame.f_code.co_filename.endswith(("stochastic.py", "lbfgs.py")) and {
            "engine_hooks",
            "self",
        }.intersection(frame.f_locals):
            taken.set()
            signal.signal(signal.SIGINT, lambda *_: None)
            raise KeyboardInterrupt

    def keep_pressing():
        while not taken.wait(0.05):
            signal.raise_signal(signal.SIGINT)

    previous, taken = signal.signal(signal.SIGINT, interrupt_once_training), threading.Event()
    (presser := threading.Thread(target=keep_pressing)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
    finally:
        taken.set()
        presser.join()
        signal.signal(signal.SIGINT, previous)
    assert model.n_iter_ == 0  # it did not wait for the epoch's end
    assert np.isfinite(model.predict_proba(X[:5])).all()
    model.set_params(solver="adam", batch_size="auto").partial_fit(X[:9], y[:9])
    assert model.t_ == 9


def test_threads_predict_on_one_model():
    X, y = task_data("multiclass", 4000)
    model = task_model("multiclass", hidden_layer_sizes=(64, 64), max_iter=1).fit(X, y)
    parts = [X[first:] for first in range(0, 4000, 250)]
    with ThreadPoolExecutor(4) as pool:
        for part, result in zip(parts, pool.map(model.predict_proba, parts), strict=True):
            assert_array_equal(result, model.predict_proba(part))


def test_fits_that_overlap_draw_different_weights_from_a_shared_state():
    data, random, inner = task_data("binary"), np.random.RandomState(0), []

    def fit_another(_):
        inner.append(task_model("binary", random_state=random).fit(*data))

    outer = task_model("binary", random_state=random, callback=fit_another, max_iter=1).fit(*data)
    fit_another(None)
    assert abs(flat(outer) - flat(inner[0])).max() > 0.1
    assert abs(flat(inner[0]) - flat(inner[1])).max() > 0.1
    unused = np.random.RandomState(0)
    task_model("binary", random_state=unused, max_iter=1).fit(*data)
    assert not np.array_equal(
        flat(task_model("binary", random_state=unused).fit(*data)), flat(inner[1])
    )


def test_a_second_thread_may_not_train_the_same_model():
    data, inside, done = task_data("binary"), threading.Event(), threading.Event()
    model = task_model("binary", callback=lambda _: inside.set() or not done.wait(30))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(model.fit, *data)
        inside.wait(30)
        for _ in range(2):
            with pytest.raises(RuntimeError, match="being trained"):
                model.partial_fit(*data)
        done.set()
        assert_array_equal(flat(first.result()), flat(task_model("binary").fit(*data)))


def test_lbfgs_fits_in_threads_restore_the_blas_limit():
    data, before = task_data("binary", 2000), threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        list(
            pool.map(
                lambda n: task_model("binary", solver="lbfgs", max_iter=n).fit(*data), range(1, 20)
            )
        )
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_of_fork_trains():
    data = task_data("binary", 4000)
    model = task_model("binary", hidden_layer_sizes=(64, 64), n_jobs=2)
    expected = flat(model.fit(*data))
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if np.array_equal(flat(model.fit(*data)), expected) else 1)
        finally:
            os._exit(2)
    deadline = time.monotonic() + 60
    while (status := os.waitpid(child, os.WNOHANG))[0] == 0:
        if time.monotonic() > deadline:
            os.kill(child, signal.SIGKILL)
        time.sleep(0.01)
    assert status[1] == 0


@pytest.mark.parametrize(
    "work",
    [
        "model.fit(X, y)",
        "model.set_params(callback=lambda _: False).fit(X, y)",
        "[model.set_params(max_iter=1).fit(X, y).predict(X) for _ in range(10**9)]",
        "em.NN(X.T, y[None], alph=1e-4, rng=0).train(10**7)",
    ],
)
def test_python_exits_cleanly_while_a_daemon_thread_trains(work):
    program = f"""
import threading, time, numpy as np, eigenmlp as em
X, y = np.random.default_rng(0).random((4000, 9)), np.arange(4000) % 2
model = em.MLPClassifier(max_iter=10**9, n_iter_no_change=np.inf)
threading.Thread(target=eval, args=({work!r}, dict(globals())), daemon=True).start()
class Lingers:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
np.lingers = Lingers()
time.sleep(0.2)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def keeps_subnormals(smallest=sys.float_info.min):
    return smallest / 2 > 0


def test_subnormals_survive_outside_the_engine():
    X, y = task_data("regression")
    seen = [keeps_subnormals()]
    model = task_model("regression", callback=lambda _: seen.append(keeps_subnormals())).fit(X, y)
    model.predict(X)
    seen.append(keeps_subnormals())
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X * np.nan, y)
    assert [*seen, keeps_subnormals()] == [True] * 8


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_no_thread_leaves_subnormal_moments(n_jobs):
    X, y = task_data("regression", 2000, 40)
    model = task_model(
        "regression", hidden_layer_sizes=128, alpha=0, warm_start=True, n_jobs=n_jobs
    )
    model.fit(X.astype(np.float32), y).set_params(max_iter=100, n_iter_no_change=np.inf)
    moment = abs(model.fit(np.zeros(X.shape, np.float32), y).to_record().state.optimizer.moments[0])
    assert not moment[: 40 * 128].any()
