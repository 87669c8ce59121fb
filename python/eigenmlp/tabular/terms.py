"""The terms of a text, as 32-bit hashes. Saved models depend on them, so they must not change.

A word is a run of letters, digits and marks. A symbol, and a character of a script that writes no
spaces, is a word by itself. The text becomes its words with one space around each, and a term is a
span of that: a word, two neighbouring words, or for short texts any 3 or 4 characters.

The hash of the code points c[0], c[1], ... is the top half of (sum of c[i] * BASE**i) * BASE**8,
modulo 2**64.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.columns import Values
from eigenmlp.tabular.splits import Indices

_BASE = 0x9E3779B97F4A7C15
_PIECES = (3, 4)
_BLOCK_CHARACTERS = 2**16  # Hashed at a time, to stay in cache.
_SPACE, _LETTER, _ALONE = range(3)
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
        joined = f" {'  '.join(texts[first:end])} ".encode("utf-32-le", "surrogatepass")
        owners = np.repeat(np.arange(end - first, dtype=np.int32), lengths[first:end])
        points, owners = _spaced_words(np.frombuffer(joined, np.uint32), owners)
        spaces = np.flatnonzero(points == ord(" "))
        spans = [(spaces[:-n], spaces[n:]) for n in range(1, 2 + with_pairs)]
        if with_pieces:
            everywhere = np.arange(len(points))
            spans += [(everywhere[: 1 - n], everywhere[n - 1 :]) for n in _PIECES]
        starts, lasts = (np.concatenate(ends) for ends in zip(*spans, strict=True))
        within = np.flatnonzero(owners[starts] == owners[lasts])
        starts, lasts = starts[within], lasts[within]
        pairs = owners[starts].astype(np.int64) << 32 | _hashes(points, starts, lasts)
        pairs, counts = np.unique(pairs, return_counts=True)
        numbers, hashes = (pairs >> 32).astype(np.int32), pairs.astype(np.uint32)
        yield Counts(end - first, numbers, hashes, counts.astype(np.float32))


def _spaced_words(
    points: NDArray[np.uint32], owners: NDArray[np.int32]
) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
    """Each text, which begins and ends with a space, with one space between its words."""
    present = np.flatnonzero(np.bincount(points))
    role_of = np.zeros(present[-1] + 1, np.uint8)
    role_of[present] = [_role(point) for point in present.tolist()]
    roles = role_of.take(points)
    is_kept = roles != _SPACE
    is_spaced = is_kept & np.r_[(roles[:-1] != _LETTER) | (roles[1:] != _LETTER), True]
    is_spaced |= np.r_[True, owners[1:] != owners[:-1]]
    # Each character takes two places: itself, and a space after it.
    places = np.flatnonzero(np.stack([is_kept, is_spaced], axis=1))
    sources = places >> 1
    return np.where(places & 1, np.uint32(ord(" ")), points[sources]), owners[sources]


@cache
def _role(point: int) -> int:
    character = chr(point)
    group = unicodedata.category(character)[0]
    if group in "LMN":
        return _ALONE if np.searchsorted(_UNSPACED, point, "right") % 2 else _LETTER
    return _ALONE if group == "S" or character in _TELLING_MARKS else _SPACE


def _hashes(points: NDArray[np.uint32], starts: Indices, lasts: Indices) -> NDArray[np.uint32]:
    """Of the spans, by differences of running sums, each divided by its first power."""
    powers, inverses = _powers(len(points).bit_length())
    sums = np.zeros(len(points) + 1, np.uint64)
    np.cumsum(points * powers[: len(points)], out=sums[1:])
    whole = (sums[lasts + 1] - sums[starts]) * inverses[starts]
    return (whole >> np.uint64(32)).astype(np.uint32)


@cache
def _powers(bits: int) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """BASE**(i + 8) and BASE**-i, for each i below 2**bits."""
    factors = np.empty((2, 2**bits), np.uint64)
    factors[0], factors[1] = _BASE, pow(_BASE, -1, 2**64)
    factors[:, 0] = pow(_BASE, 8, 2**64), 1
    powers, inverses = np.cumprod(factors, axis=1)
    return powers, inverses
