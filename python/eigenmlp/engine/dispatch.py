"""Which compiled module runs."""

import os
from functools import cache
from importlib import import_module
from typing import NoReturn, cast

from eigenmlp._core import HAS_ENGINE, cpu_isas
from eigenmlp.engine.interface import CompiledEngine

WITHOUT_ENGINE = (
    "eigenmlp was built without its engine, which all but NN needs. The engine takes Clang or GCC. "
    "On Windows, open the Visual Studio Installer, choose Modify, and under 'Desktop development "
    "with C++' add 'C++ Clang tools for Windows'. Then, in eigenmlp's source folder, run: "
    "pip install --force-reinstall --no-deps ."
)


def refuse_without_engine(*arguments: object) -> NoReturn:
    raise ImportError(WITHOUT_ENGINE)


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
    if not HAS_ENGINE:
        refuse_without_engine()
    return cast(CompiledEngine, import_module(f"eigenmlp._engine_{isa()}"))
