import os
import subprocess
import sys
import warnings

import pytest
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from eigenmlp._core import cpu_isas
from eigenmlp.engine import default_threads
from eigenmlp.engine.threads import count_threads
from problems import task_data, task_model


def python(code, **environment):
    environment = os.environ | {"EIGENMLP_ISA": ""} | environment
    environment = {name: value for name, value in environment.items() if value}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


def test_the_widest_set_is_the_default_and_a_wrong_name_is_refused():
    code = "from eigenmlp.engine.dispatch import compiled; print(compiled().__name__)"
    assert python(code).stdout.strip() == f"eigenmlp._engine_{cpu_isas()[-1]}"
    assert "EIGENMLP_ISA is 'mmx'" in python(code, EIGENMLP_ISA="mmx").stderr


def threads_after(code, **environment):
    """The default count in a new process, or "all"."""
    limits = {f"{name}_NUM_THREADS": "" for name in ("OMP", "OPENBLAS", "MKL")}
    program = f"""
import os, joblib, numpy, threadpoolctl
{code}
from eigenmlp.engine.threads import count_threads
import sklearn.neural_network
print(count_threads(None), count_threads(-1))
"""
    done = python(program, **limits | environment)
    assert done.returncode == 0, done.stderr
    default, cores = map(int, done.stdout.split())
    if cores == 1:
        pytest.skip("needs two cores")
    return "all" if default == cores else default


DASK = """
import distributed
distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None).close()
assert os.environ["OMP_NUM_THREADS"] == "1"
"""


@pytest.mark.parametrize(
    ("code", "environment", "expected"),
    [
        ("", {}, "all"),
        ("", {"OMP_NUM_THREADS": "1"}, 1),
        ("", {"OMP_NUM_THREADS": "1,4", "OPENBLAS_NUM_THREADS": "2"}, 1),
        ("", {"OMP_NUM_THREADS": "9999"}, "all"),
        ("", {"OPENBLAS_NUM_THREADS": "1"}, "all"),
        (DASK, {}, "all"),
        (DASK + "threadpoolctl.threadpool_limits(1)", {}, 1),
        ("threadpoolctl.threadpool_limits(1)", {}, 1),
        ("import sklearn; threadpoolctl.threadpool_limits(1)", {"OPENBLAS_NUM_THREADS": "1"}, 1),
        ("joblib.parallel_config(n_jobs=1)", {}, 1),
        ("joblib.parallel_config(prefer='threads')", {}, "all"),
    ],
    ids=range(11),
)
def test_what_limits_the_default(code, environment, expected):
    assert threads_after(code, **environment) == expected


def test_a_limit_ends_with_its_block_and_n_jobs_overrules_it():
    before, cores = default_threads(), count_threads(-1)
    for limit in (lambda: threadpool_limits(1), lambda: parallel_config(n_jobs=1)):
        with limit():
            assert [count_threads(n) for n in (None, -1, 3, -999)] == [1, cores, 3, 1]
        assert default_threads() == before


def test_lbfgs_does_not_take_its_own_blas_limit_for_the_users():
    seen = []
    model = task_model("binary", solver="lbfgs", callback=lambda _: seen.append(default_threads()))
    with warnings.catch_warnings(action="ignore"):
        model.fit(*task_data("binary"))
    assert set(seen) == {default_threads()}


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no processor affinity")
def test_affinity_limits_the_default():
    cores = os.sched_getaffinity(0)
    default_threads()
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert default_threads() == 1
    finally:
        os.sched_setaffinity(0, cores)
