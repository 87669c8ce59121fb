"""Numbers and text as both C99 and C++11 spell them, exactly."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from eigenmlp.engine.interface import Array

LONGEST_STRING = 4095  # that a C99 compiler must accept
# All else is an octal escape, which has three digits and so cannot swallow the next character.
# Left out: the quotes, the backslash, "?" (trigraphs), and "*" (comments, to a reader's editor).
_PLAIN = frozenset(range(32, 127)) - frozenset(b"\"'\\?*")
_SPELLING = [chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in range(256)]


def numbers(values: Array) -> str:
    """The initializer of a flat array. It is decimal, since C++11 has no hexadecimal floats."""
    # Nine digits tell any two float32 apart.
    exact: Callable[[float], str] = "{:#.9g}f".format if values.dtype == np.float32 else repr
    spell = exact if np.isfinite(values).all() else real
    step = 16 if values.itemsize == 1 else 4
    lines = (values[first : first + step].tolist() for first in range(0, len(values), step))
    return initializer(", ".join(map(spell, line)) for line in lines)


def real(value: float) -> str:
    """A double. NaN and infinity need math.h."""
    if math.isfinite(value):
        return repr(float(value))
    return "NAN" if math.isnan(value) else "-HUGE_VAL" if value < 0 else "HUGE_VAL"


def whole_number(value: int) -> str:
    """As a long long or, above that range, an unsigned one. C has no negative constants."""
    if value == -(2**63):
        return f"{value + 1} - 1"
    return f"{value}u" if value >= 2**63 else str(value)


def string(text: bytes) -> str:
    """Beyond LONGEST_STRING bytes, this can only initialize an array."""
    if len(text) <= LONGEST_STRING:
        return '"' + "".join([_SPELLING[byte] for byte in text]) + '"'
    return initializer(f"'{_SPELLING[byte]}'" for byte in text + b"\0")


def initializer(items: Iterable[str]) -> str:
    return "{\n  " + ",\n  ".join(items) + "\n}"
