"""How many threads a call may use.

OMP_NUM_THREADS alone cannot tell. threadpoolctl limits a process without touching it, and a local
Dask cluster sets it in this process for its workers' sake. The process's other thread pools, such
as NumPy's BLAS, read the environment only when they load and obey threadpoolctl. So where a pool
is not the size that the environment now asks for, the pool is right.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_MOST_THREADS = 1024
# By threadpoolctl's name for a library, the variable that it reads before OMP_NUM_THREADS.
_OWN_VARIABLES = {
    "openblas": "OPENBLAS_NUM_THREADS",
    "mkl": "MKL_NUM_THREADS",
    "blis": "BLIS_NUM_THREADS",
}


def default_threads() -> int:
    """The usable cores, or fewer where the process or joblib's configuration is limited."""
    from joblib.parallel import get_active_backend

    threads = _blas_pause.threads_before or _process_limit()
    _, n_jobs = get_active_backend(prefer=None, require=None)  # either hint would make it 1
    return min(threads, count_threads(n_jobs)) if n_jobs else threads


def count_threads(n_jobs: int | None) -> int:
    """The most threads that a call may use. -1 means all cores, -2 all but one, and so on."""
    if n_jobs is None:
        return default_threads()
    if n_jobs > 0:
        return min(int(n_jobs), _MOST_THREADS)
    return max(1, _usable_cores() + 1 + int(n_jobs))


def _process_limit() -> int:
    cores = _usable_cores()
    asked = _asked_by("OMP_NUM_THREADS") or cores
    overruling = [
        size
        for pool in _pools().lib_controllers
        if (size := min(pool.num_threads or cores, cores))
        != min(_asked_by(_OWN_VARIABLES.get(pool.internal_api, "")) or asked, cores)
    ]
    return min(overruling, default=min(asked, cores))


def _asked_by(variable: str) -> int:
    """The count in an environment variable, or 0."""
    value = os.environ.get(variable, "").partition(",")[0].strip()
    return int(value) if value.isdecimal() else 0


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController  # finding the libraries takes milliseconds

    return ThreadpoolController()


@cache
def _core_quota() -> int:
    from joblib import cpu_count  # it knows container quotas, and is slow to import and to ask

    return int(cpu_count())


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return min(_core_quota(), len(os.sched_getaffinity(0)))
    return _core_quota()


class _BlasPause:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self.threads_before = 0  # the process's limit when the pause began, or 0 outside one

    @contextmanager
    def __call__(self, blas: Any) -> Iterator[None]:
        with self._lock:
            if self._users == 0:
                self.threads_before = _process_limit()
                self._limit = blas.limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._limit.restore_original_limits()
                    self.threads_before = 0


_blas_pause = _BlasPause()
# While any thread is inside, the given BLAS libraries run on one thread and the engine does not.
single_blas_thread = _blas_pause
