"""The terms of texts, as 32-bit hashes. terms.h says what a term is, and computes them.

Letters, digits and marks make words. A symbol, and a character of a script that writes no spaces,
is a word by itself. Saved models depend on these roles, so they must not change.
"""

import unicodedata
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.columns import Values
from eigenmlp.tabular import compiled

_BLOCK_CHARACTERS = 2**16  # Hashed at a time, to stay in cache.
_SPACE, _LETTER, _ALONE = range(3)  # As in terms.h.
_TELLING_MARKS = "!?%#&*@:;()"  # Other punctuation only parts words.
# Thai and Lao, Myanmar, Khmer, kana, and the ideographs.
_UNSPACED = (0xE00, 0xF00, 0x1000, 0x10A0, 0x1780, 0x1800, 0x3040, 0xA000, 0x20000, 0x40000)


class Counts(NamedTuple):
    """The different terms of each of some texts, in order of text and then of hash."""

    n_texts: int
    texts: NDArray[np.int32]  # Positions among these texts.
    hashes: NDArray[np.uint32]
    counts: NDArray[np.float32]


def count_terms(texts: Values, with_pieces: bool, with_pairs: bool = True) -> Iterator[Counts]:
    """A block of the texts at a time."""
    lengths = np.fromiter(map(len, texts), np.intp, len(texts)) + 2  # With a space on each side.
    block_of = (np.cumsum(lengths) - lengths) // _BLOCK_CHARACTERS
    borders = [0, *np.flatnonzero(np.diff(block_of)) + 1, len(texts)]
    for first, end in pairwise(borders):
        block = texts[first:end].tolist()
        yield Counts(end - first, *compiled.count_terms(block, with_pairs, with_pieces))


def role(point: int) -> int:
    character = chr(point)
    group = unicodedata.category(character)[0]
    if group in "LMN":
        return _ALONE if bisect(_UNSPACED, point) % 2 else _LETTER
    return _ALONE if group == "S" or character in _TELLING_MARKS else _SPACE
