import os
import subprocess
import sys

import pytest

from eigenmlp._core import cpu_isas
from eigenmlp.engine import default_threads
from eigenmlp.engine.dispatch import count_threads


def python(code, **environment):
    environment = os.environ | {"EIGENMLP_ISA": ""} | environment
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


def test_the_widest_set_is_the_default_and_a_wrong_name_is_refused():
    code = "from eigenmlp.engine.dispatch import compiled; print(compiled().__name__)"
    assert python(code).stdout.strip() == f"eigenmlp._engine_{cpu_isas()[-1]}"
    assert "EIGENMLP_ISA is 'mmx'" in python(code, EIGENMLP_ISA="mmx").stderr


def test_thread_counts(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = default_threads()
    assert [count_threads(n) for n in (None, -1, 3, -999)] == [cores, cores, 3, 1]
    for value, expected in {"1": 1, "1,4": 1, "9999": cores, "": cores, "many": cores}.items():
        monkeypatch.setenv("OMP_NUM_THREADS", value)
        assert default_threads() == expected


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no processor affinity")
def test_affinity_limits_the_default():
    cores = os.sched_getaffinity(0)
    default_threads()
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert default_threads() == 1
    finally:
        os.sched_setaffinity(0, cores)
