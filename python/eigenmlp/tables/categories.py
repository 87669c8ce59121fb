"""Categories and flags: which spellings are one value, and which mean that it is missing."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from eigenmlp.tables.cells import (
    NO_ROWS,
    Cells,
    Mask,
    Reading,
    Rows,
    distinct,
    listed,
    normalized,
    quoted,
    to_seconds,
)
from eigenmlp.tables.gaps import MISSING

MAX_LEVELS = 50_000  # Rarer categories are found by their checksums.
FEW_VALUES = 12  # Up to here, a column loses nothing by being read as categories.
_REMEMBERED_SPELLINGS = 2  # For each level.
TRUTH = {"true": 1, "t": 1, "yes": 1, "y": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "0": 0}
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?(\d+)(?:[.,]0{1,2})?")
_FRACTION = re.compile(r"[-+]?(\d{0,20}\.\d{1,20}|\d(\.\d{1,20})?e[-+]\d\d)", re.ASCII)
_DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?")
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?")
_INVISIBLE = dict.fromkeys([0, 0x200B, 0xFEFF])


class Spellings(NamedTuple):
    """A column's different cells as text, "" for an empty one, and each row's position there."""

    texts: list[str]
    positions: NDArray[np.int32]

    @classmethod
    def of(cls, cells: Cells, format1: bool = False) -> "Spellings":
        if cells.is_nested:
            raise ValueError(f"column {quoted(cells.name)} holds lists or records")
        if cells.text is None:
            texts, positions = [""], np.zeros(len(cells), np.int32)
        else:
            values, positions = distinct(cells.text)
            texts = [text or "" for text in values.to_pylist()]
            positions = positions.copy() if cells.typed else positions
        for rows, array in cells.typed:
            values, found = distinct(array)
            positions[rows] = found + len(texts)
            texts += _spell(values, format1)
        return cls(texts, positions)

    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for text, count in zip(self.texts, np.bincount(self.positions).tolist(), strict=False):
            if count:
                counts[text] += count
        return counts

    def mask(self, marked: Sequence[bool]) -> Mask:
        return (
            np.array(marked)[self.positions] if any(marked) else np.zeros(len(self.positions), bool)
        )

    def rows(self, marked: Sequence[bool]) -> Rows:
        return self.mask(marked).nonzero()[0] if any(marked) else NO_ROWS


@dataclass(frozen=True)
class Categories:
    """The format of a column of categories. Spellings with one `key` are one category."""

    levels: list[str] = field(default_factory=list)  # Keys, the most frequent first.
    match_case: bool = False
    apart: list[str] = field(default_factory=list)  # Spellings that stand for themselves.
    rare: bytes = b""  # Sorted checksums of training's other keys.
    format1: bool = False  # Whether the keys are those of that file format, which joined fewer.
    worded: bool = False  # Whether the cells are also read as text.
    # A JSON list of training's spellings that are no level. An export knows the categories by them.
    spellings: bytes = field(default=b"", repr=False)

    kind = "category"

    def __post_init__(self) -> None:
        if len(self.rare) % 4:
            raise ValueError("the checksums of a column's rare categories are cut short")

    def check(self) -> None:
        try:
            spellings = json.loads(self.spellings or "[]")
        except ValueError:
            spellings = None
        if not (isinstance(spellings, list) and set(map(type, spellings)) <= {str}):
            raise ValueError("the spellings of a column's categories are not a list of texts")

    @classmethod
    def told_apart(cls, counts: Counter[str]) -> "Categories":
        """No levels yet, but the keys that a column with these spellings needs."""
        trimmed: Counter[str] = Counter()
        for text, count in counts.items():
            trimmed[text.strip()] += count
        apart = _codes_like_gaps(trimmed) + _codes_like_numbers(trimmed)
        return cls(match_case=_case_matters(trimmed), apart=sorted(apart))

    def with_levels(self, totals: Counter[str], texts: list[str]) -> "Categories":
        """Given the number of rows with each key, and the column's different cells."""
        # A category seen once teaches nothing, unless the table is so small that few are seen more.
        least = 2 if len(totals) > FEW_VALUES and max(totals.values()) > 1 else 1
        levels = [key for key, count in totals.items() if count >= least]
        levels = sorted(levels, key=lambda key: (-totals[key], key))[:MAX_LEVELS]
        rare = np.sort(_checksums(totals.keys() - set(levels)))
        spellings = json.dumps(sorted({text.strip(" ") for text in texts}.difference(levels)))
        return replace(self, levels=levels, rare=rare.tobytes(), spellings=spellings.encode())

    def key(self, text: str) -> str:
        """ "" for a missing value."""
        text = text.strip()
        if text in self._apart:
            return text if self.match_case else text.casefold()
        if text.lower() in MISSING:
            return ""
        return _loose_key(text, self.match_case) if self.format1 else key(text, self.match_case)

    def read(self, cells: Cells) -> Reading:
        spellings = Spellings.of(cells, self.format1)
        return self.look_up(spellings, self._keys_of(spellings.texts))

    def codes_of(self, keys: list[str]) -> list[int]:
        other = len(self.levels)
        codes = [self._codes.get(key, other) for key in keys]
        if self.rare and other in codes:
            others = [i for i, code in enumerate(codes) if code == other]
            rare, sums = np.frombuffer(self.rare, "<u4"), _checksums(keys[i] for i in others)
            places = rare.searchsorted(sums) % len(rare)
            found = np.where(rare[places] == sums, other + 1 + places, other)
            for i, code in zip(others, found.tolist(), strict=True):
                codes[i] = code
        return codes

    def look_up(self, spellings: Spellings, keys: list[str]) -> Reading:
        codes, other = self.codes_of(keys), len(self.levels)
        new = [code == other and key != "" for key, code in zip(keys, codes, strict=True)]
        values = np.array(codes, np.int32)[spellings.positions]
        gaps = spellings.mask([not key for key in keys])
        return Reading(values, gaps, unseen=spellings.rows(new))

    def spelled_levels(self) -> list[str]:
        """The levels in the letter case of training."""
        cased = {text.casefold(): text for text in json.loads(self.spellings or "[]")}
        return self.levels if self.match_case else [cased.get(key, key) for key in self.levels]

    def describe(self) -> str:
        kind = f"{self.kind} and text" if self.worded else self.kind
        return f"{kind}, {len(self.levels):,} values: {listed(self.levels, 4)}"

    def _keys_of(self, texts: list[str]) -> list[str]:
        """A table is read in blocks, which mostly spell their categories alike."""
        known, keys = self._known_keys, []
        for text in texts:
            if (key := known.get(text)) is None:
                key = self.key(text)
                has_room = len(known) < _REMEMBERED_SPELLINGS * len(self.levels)
                if has_room and key in self._codes and len(text) <= 2 * len(key):
                    known[text] = key
            keys.append(key)
        return keys

    @cached_property
    def _known_keys(self) -> dict[str, str]:
        return {}

    @cached_property
    def _apart(self) -> frozenset[str]:
        return frozenset(self.apart)

    @cached_property
    def _codes(self) -> dict[str, int]:
        codes = {level: code for code, level in enumerate(self.levels)}
        return codes if self.format1 else with_flag_words(codes)


@dataclass(frozen=True)
class Flags:
    """The format of a column of yes and no, in any of their spellings."""

    kind = "boolean"

    @staticmethod
    def are(keys: Collection[str]) -> bool:
        """A letter is a flag only beside its opposite: "f" and "n" may be anything."""
        words = {key.casefold() for key in keys}
        letters = words & {"t", "f", "y", "n"}
        paired = letters <= {"t", "f"} or letters <= {"y", "n"} or len(letters) == 4
        return paired and words <= TRUTH.keys() and not words <= {"0", "1"}

    @staticmethod
    def key(text: str) -> str:
        return _PLAIN.key(text)

    def read(self, cells: Cells) -> Reading:
        spellings = Spellings.of(cells)
        return self.look_up(spellings, list(map(self.key, spellings.texts)))

    def look_up(self, spellings: Spellings, keys: list[str]) -> Reading:
        truths = np.array([TRUTH.get(key.casefold(), np.nan) for key in keys], np.float64)
        unseen = spellings.rows([key != "" and key.casefold() not in TRUTH for key in keys])
        gaps = spellings.mask([not key for key in keys])
        return Reading(truths[spellings.positions], gaps, unseen=unseen)

    def describe(self) -> str:
        return self.kind


_PLAIN = Categories()


def settle_keys(spellings: Spellings) -> tuple[Categories, list[str], Counter[str]]:
    """A format without levels, the key of each spelling, and the number of rows with each key."""
    counts = spellings.counts()
    format = Categories.told_apart(counts)
    key_of = {text: format.key(text) for text in spellings.texts}
    totals: Counter[str] = Counter()
    for text, count in counts.items():
        totals[key_of[text]] += count
    return format, [key_of[text] for text in spellings.texts], totals


def key(spelling: str, match_case: bool = False) -> str:
    """The form that " Malmö", "MALMÖ" and "Malmö." share, as do 7, "07" and "7.0"."""
    text = _loose_key(spelling, match_case)
    if text[:1].isalpha():
        return text
    if not _FRACTION.fullmatch(text):
        return text.removesuffix(" 00:00:00") if text.endswith(" days 00:00:00") else text
    number = float(text)
    if abs(number) < 1e7 and float(single := np.float32(number)) == number:
        number = float(str(single))  # So 1.8 is 1.8, though a float32 holds 1.79999995.
    return str(int(number)) if number.is_integer() else repr(number)


def with_flag_words(codes: dict[str, int]) -> dict[str, int]:
    """If one key says yes and one says no, other words for them get the same codes."""
    flags = {key: TRUTH[key] for key in codes.keys() & TRUTH.keys()}
    if sorted(flags.values()) != [0, 1]:
        return codes
    code_of = {truth: codes[key] for key, truth in flags.items()}
    words: Iterable[str] = TRUTH if codes.keys() <= {"", *flags} else ("true", "false")
    return {word: code_of[TRUTH[word]] for word in words} | codes


def _loose_key(spelling: str, match_case: bool) -> str:
    text = normalized(spelling)
    text = " ".join((text if text.isprintable() else text.translate(_INVISIBLE)).split())
    if not text[:1].isalpha():
        if whole := _WHOLE_NUMBER.fullmatch(text):
            return (whole[1] or "") + (whole[2].lstrip("0") or "0")
        if _DECIMAL_COMMA.fullmatch(text):
            return text.replace(",", ".")
        if day := _MIDNIGHT.fullmatch(text):
            return day[1]
    if len(text) > 1 and text[-1] == "." and text[-2].isalpha():
        text = text[:-1]
    return text if match_case else text.casefold()


def _spell(values: pa.Array, format1: bool) -> list[str]:
    """Typed cells, as pandas writes them to a file. Format 1 had them in UTC and in seconds."""
    cells: list[Any]
    if pa.types.is_duration(values.type):
        cells = to_seconds(values).tolist() if format1 else values.to_pandas().tolist()
    elif format1 and pa.types.is_timestamp(values.type):
        cells = values.cast(pa.timestamp(values.type.unit)).to_pylist()
    else:
        cells = values.to_pylist()
    return [
        "" if cell is None or cell is pd.NaT else str(cell).removesuffix(".0") for cell in cells
    ]


def _checksums(keys: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(key.encode(errors="replace")) for key in keys], "<u4")


def _case_matters(counts: Counter[str]) -> bool:
    """Whether these are codes like a, A, b, B, where both cases are in regular use."""
    by_key: dict[str, list[int]] = {}
    for text, count in counts.items():
        if len(text) <= 2:
            by_key.setdefault(text.casefold(), []).append(count)
    shared = [counts for counts in by_key.values() if len(counts) > 1]
    if not shared or by_key.keys() <= {"", "y", "n", "no", "m", "f", "t"}:
        return False
    return sum(map(max, shared)) <= 0.75 * sum(map(sum, shared)) and sum(map(sum, shared)) >= 20


def _codes_like_gaps(counts: Counter[str]) -> list[str]:
    """NA among codes like DE or APAC is one more, and so is Na beside K and Ca."""
    shapes = {"NA": r"[A-Z]{2,5}", "Na": r"[A-Z][a-z]?", "na": r"[a-z]{2}"}
    if shapes.keys().isdisjoint(counts):
        return []
    words = [text for text in counts if text.lower() not in MISSING]
    if not words or Flags.are(words) or max(map(len, words)) == 1:
        return []
    return [
        code
        for code, shape in shapes.items()
        if code in counts and np.mean([bool(re.fullmatch(shape, word)) for word in words]) >= 0.9
    ]


def _codes_like_numbers(counts: Counter[str]) -> list[str]:
    """Spellings of one number, like 250 and 250.0 or 38 and 038, that are each common."""
    by_key: dict[str, list[str]] = {}
    for text, count in counts.most_common():
        if count >= 3 and (_WHOLE_NUMBER.fullmatch(text) or _FRACTION.fullmatch(text)):
            by_key.setdefault(key(text), []).append(text)
    # Where every number comes as both 1 and 1.0, two programs have written the same values.
    if len(by_key) > 1 and all({*texts} == {k, f"{k}.0"} for k, texts in by_key.items()):
        return []
    apart = []
    for number, texts in by_key.items():
        common = [text for text in texts if counts[text] >= min(20, counts[texts[0]] / 20)]
        plain = number if number in common else common[0]
        apart += [text for text in common if text != plain]
    return apart
