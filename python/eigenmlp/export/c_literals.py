"""Numbers and text as C99 spells them, exactly."""

from collections.abc import Iterable

import numpy as np

from eigenmlp.engine.interface import Array

_LONGEST_STRING = 4095  # that a C99 compiler must accept
# All else is an octal escape, which has three digits and so cannot swallow the next character.
# Left out: the quotes, the backslash, "?" (trigraphs), and "*" (comments, to a reader's editor).
_PLAIN = frozenset(range(32, 127)) - frozenset(b"\"'\\?*")
_SPELLING = [chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in range(256)]


def reals(values: Array) -> str:
    """A float32 or float64 matrix as hexadecimal constants, a line for each row."""
    text = ",\n  ".join([", ".join(map(float.hex, row)) for row in values.tolist()])
    if values.dtype == np.float32:
        text = text.replace("0000000p", "p").replace(",", "f,") + "f"
    return text


def whole_number(value: int) -> str:
    """As a long long or, above that range, an unsigned one. C has no negative constants."""
    if value == -(2**63):
        return f"{value + 1} - 1"
    return f"{value}u" if value >= 2**63 else str(value)


def string(text: bytes) -> str:
    if len(text) <= _LONGEST_STRING:
        return '"' + "".join([_SPELLING[byte] for byte in text]) + '"'
    return "(const char[])" + initializer(f"'{_SPELLING[byte]}'" for byte in text + b"\0")


def initializer(items: Iterable[str]) -> str:
    return "{\n  " + ",\n  ".join(items) + "\n}"
