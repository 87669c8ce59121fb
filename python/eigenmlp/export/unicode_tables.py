"""What C needs to know of Unicode to read a text as Python does. table.c.in reads these arrays."""

import sys
import unicodedata
from functools import cache

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.tabular.terms import role

_HANGUL = range(0xAC00, 0xD7A4)  # These are composed by a formula, and need never be taken apart.


@cache
def unicode_tables() -> dict[str, Array]:
    every = map(chr, range(sys.maxunicode + 1))
    known = [c for c in every if unicodedata.category(c) not in ("Cn", "Co", "Cs")]
    traits = np.zeros(sys.maxunicode + 1, np.uint32)
    traits[list(map(ord, known))] = [
        role(ord(c)) | c.isdecimal() << 2 | c.isspace() << 3 | unicodedata.combining(c) << 4
        for c in known
    ]
    lasts = np.r_[np.flatnonzero(np.diff(traits)), sys.maxunicode]

    parts = {c: unicodedata.normalize("NFKD", c) for c in known if ord(c) not in _HANGUL}
    pairs = {}
    for c in (c for c in parts if parts[c] != c):
        codes = unicodedata.decomposition(c).split()
        if len(codes) == 2 and "<" not in codes[0] and unicodedata.normalize("NFC", c) == c:
            pairs[int(codes[0], 16) << 21 | int(codes[1], 16)] = ord(c)
    return {
        "trait_lasts": lasts.astype(np.uint32),
        "traits": traits[lasts].astype(np.uint16),
        **_replacements("decomposed", parts),
        **_replacements("folded", {c: c.casefold() for c in known}),
        "pairs": np.array(sorted(pairs), np.float64),
        "composed": np.array([pairs[pair] for pair in sorted(pairs)], np.uint32),
    }


def _replacements(name: str, table: dict[str, str]) -> dict[str, Array]:
    """Point i of the first array becomes those of the last from starts[i] up to starts[i + 1]."""
    changed = {c: text for c, text in table.items() if text != c}
    return {
        f"{name}_points": np.array(list(map(ord, changed)), np.uint32),
        f"{name}_starts": np.cumsum([0, *map(len, changed.values())]).astype(np.uint16),
        name: np.array(list(map(ord, "".join(changed.values()))), np.uint32),
    }
