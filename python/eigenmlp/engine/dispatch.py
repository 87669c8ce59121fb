"""Which compiled module runs."""

import os
from functools import cache
from importlib import import_module
from typing import cast

from eigenmlp._core import cpu_isas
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
def compiled() -> CompiledEngine:
    return cast(CompiledEngine, import_module(f"eigenmlp._engine_{isa()}"))
