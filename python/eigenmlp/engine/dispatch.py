"""Which compiled module runs, and on how many threads."""

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, cast

from eigenmlp._core import cpu_isas

if TYPE_CHECKING:
    from eigenmlp.engine.interface import CompiledEngine


@cache
def isa() -> str:
    """The instruction set in use: the processor's widest, unless EIGENMLP_ISA names another."""
    available = cpu_isas()
    chosen = os.environ.get("EIGENMLP_ISA", "").strip().lower() or available[-1]
    if chosen not in available:
        raise ValueError(
            f"EIGENMLP_ISA is {chosen!r}, but this processor runs only {', '.join(available)}"
        )
    return chosen


@cache
def compiled() -> "CompiledEngine":
    return cast("CompiledEngine", import_module(f"eigenmlp._engine_{isa()}"))


@cache
def _core_quota() -> int:
    from joblib import cpu_count  # it knows container quotas, and is slow to import and to ask

    return int(cpu_count())


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return min(_core_quota(), len(os.sched_getaffinity(0)))
    return _core_quota()


def default_threads() -> int:
    """The usable cores, or OMP_NUM_THREADS if that is fewer; joblib's workers have it set."""
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    cores = _usable_cores()
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) > 0 else cores


def count_threads(n_jobs: int | None) -> int:
    """The most threads that a call may use. -1 means all cores, -2 all but one, and so on."""
    if n_jobs is None:
        return default_threads()
    return min(int(n_jobs), 1024) if n_jobs > 0 else max(1, _usable_cores() + 1 + int(n_jobs))
