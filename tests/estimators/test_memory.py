"""Memory that grows with the rows, and leaks. Each measurement has a process of its own."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = [
    pytest.mark.memory,
    pytest.mark.skipif(sys.platform != "linux", reason="reads /proc"),
]
PRELUDE = """
import re, warnings, numpy as np, eigenmlp as em
warnings.simplefilter("ignore")

def status(name):
    return int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1])

def peak_bytes(call):
    open("/proc/self/clear_refs", "w").write("5")
    before = status("VmRSS")
    call()
    return 1024 * (status("VmHWM") - before)

ROWS = 1_000_000
random = np.random.default_rng(0)
"""


def measure(code):
    # With this threshold freed arrays go back to the system, so reuse cannot hide an allocation.
    command = ["env", "MALLOC_MMAP_THRESHOLD_=65536", sys.executable, "-c"]
    output = subprocess.check_output([*command, PRELUDE + textwrap.dedent(code)], text=True)
    return {
        name: float(value) for name, value in (line.rsplit(" ", 1) for line in output.splitlines())
    }


def test_fit_needs_sixteen_bytes_a_row(tmp_path):
    per_row = measure(f"""
        X, y = random.random((ROWS, 8)), random.integers(3, size=ROWS)
        np.save(r"{tmp_path}/X.npy", X)
        on_disk = np.load(r"{tmp_path}/X.npy", mmap_mode="r")
        on_disk.sum()
        C, R = em.MLPClassifier, em.MLPRegressor
        for name, kind, data, settings in [
            ("classes", C, (X, y), {{}}),
            ("text", C, (X, np.array(["first class", "second class", "third"])[y]), {{}}),
            ("weights", C, (X, y + 1, X[:, 0].copy()), dict(class_weight="balanced")),
            ("early stopping", C, (X, y > 0), dict(early_stopping=True)),
            ("full batch", C, (X, y), dict(batch_size=ROWS)),
            ("lbfgs", C, (X.astype("f4"), y), dict(solver="lbfgs")),
            ("bytes", C, ((X * 2).astype("u1"), y), {{}}),
            ("memmap", C, (on_disk, y), {{}}),
            ("regression", R, (X.astype("f4"), X[:, 0]), {{}}),
        ]:
            model = kind(hidden_layer_sizes=16, max_iter=1, **settings)
            kind(**model.get_params()).fit(*(array[:20_000] for array in data))
            print(name, peak_bytes(lambda: model.fit(*data)) / ROWS)
    """)
    assert 4 <= per_row["classes"] <= max(per_row.values()) <= 16, per_row


def test_predict_needs_its_output_and_a_block():
    megabytes = measure("""
        X, y = random.random((ROWS, 8), "f4"), random.integers(3, size=ROWS)
        model = em.MLPClassifier(512, max_iter=1).fit(X[:5000], y[:5000])
        for name, method, given, row_bytes in [
            ("predict", model.predict, X, 8),
            ("probabilities", model.predict_proba, X, 12),
            ("float64", model.predict_proba, X.astype("f8", order="F"), 24),
            ("float16", model.predict_proba, X.astype("f2"), 12),
        ]:
            method(given[:50_000])
            print(name, (peak_bytes(lambda: method(given)) - ROWS * row_bytes) / 1e6)
    """)
    assert max(megabytes.values()) < 4, megabytes


def test_wide_sparse_input_stays_sparse():
    megabytes = measure("""
        from scipy import sparse
        columns = random.integers(200_000, size=100_000)
        X = sparse.csr_array((np.ones(100_000, "f4"), columns, np.arange(0, 100_001, 5)))
        model = em.MLPClassifier(16, max_iter=1)
        print("all", peak_bytes(lambda: model.fit(X, columns[::5] % 2).predict(X)) / 1e6)
    """)
    assert megabytes["all"] < 200  # the weights take 13, one dense batch 160, all rows 16,000


def test_ten_thousand_fits_leak_nothing():
    growth = measure("""
        X, y = random.random((800, 16), "f4"), random.integers(3, size=800)
        bad = np.where(X > 0.9999, np.nan, X)
        assert np.isnan(bad).any()

        def work(count):
            for i in range(count):
                model = em.MLPClassifier((64, 64), max_iter=1, n_jobs=2, early_stopping=i % 5 == 0)
                try:
                    model.callback = [None, None, lambda model: 1 / 0][i % 3]
                    model.fit(X if i % 7 else bad, y).predict(X[:9])
                except (ValueError, ZeroDivisionError):
                    pass
            __import__("gc").collect()
            # glibc holds on to a varying megabyte or two that has been freed.
            getattr(__import__("ctypes").CDLL(None), "malloc_trim", int)(0)
            return status("VmRSS"), status("Threads")

        before, after = work(500), work(10_000)
        print("kilobytes", after[0] - before[0])
        print("threads", after[1] - before[1])
    """)
    assert growth["threads"] <= 0
    assert growth["kilobytes"] < 1000
