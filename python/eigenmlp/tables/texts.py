"""Text: which columns are read for their words, and in what form."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from eigenmlp.tables.categories import Spellings
from eigenmlp.tables.cells import Cells, Reading, normalized
from eigenmlp.tables.gaps import MISSING

MAX_CHARACTERS = 20_000  # Of a cell. The rest is not read.
_SAMPLE_TEXTS, _JUDGED_CHARACTERS = 500, 1000
_PROSE_CHARACTERS = 80  # On average. So long a text is no category.
_MIN_WORDED_VALUES = 30  # With fewer, a category learns each value by itself.
_LONE_SHARE = 0.1  # Of rows, whose value no other row has.
_CODE = re.compile(r"(?<![a-z\d])[a-z]*+\d[a-z\d]*")  # A word with a digit, in lower case.
_SAME_SHARE = 0.9  # Of identifiers, which are one text but for their codes.
_TWO_WORDS = re.compile(r"[^\W\d_]{2}[\W\d]+[^\W\d_]{2}|[^\x00-\u2e7f]{3}")


@dataclass(frozen=True)
class Text:
    """The format of a column of prose, names or titles. Its values are strings, "" for a gap."""

    hides_codes: bool = False  # Whether each word with a digit reads as "0".

    kind = "text"

    @classmethod
    def of_different(cls, texts: list[str]) -> "Text | None":
        """For a column of nearly all different texts; None if they are identifiers, like A-1042.

        Where most have a code of their own, that tells only the order of the rows, which in a
        sorted table would flatter the score.
        """
        sample = [_folded(text) for text in _sample(texts)]
        if 2 * len({code for text in sample for code in _CODE.findall(text)}) <= len(sample):
            return cls()
        ((_, n_same),) = Counter(_CODE.sub("0", text) for text in sample).most_common(1)
        return None if n_same >= _SAME_SHARE * len(sample) else cls(hides_codes=True)

    def fold(self, text: str) -> str:
        """export/table.c.in does the same."""
        return _CODE.sub("0", _folded(text)) if self.hides_codes else _folded(text)

    def read(self, cells: Cells) -> Reading:
        return self.look_up(Spellings.of(cells))

    def look_up(self, spellings: Spellings) -> Reading:
        texts = list(map(self.fold, spellings.texts))
        gaps = spellings.mask([not text for text in texts])
        return Reading(np.array(texts, object)[spellings.positions], gaps)

    def describe(self) -> str:
        return self.kind


def is_prose(spellings: Spellings) -> bool:
    texts = spellings.texts
    are_many = len(texts) > max(_MIN_WORDED_VALUES, len(spellings.positions) / 2)
    return are_many and sum(map(len, texts)) > _PROSE_CHARACTERS * len(texts)


def are_worded(totals: dict[str, int], texts: list[str], is_id: bool) -> bool:
    """Whether a category's values, with these counts, have more to tell in their spelling.

    Job titles share words, and postal codes that few rows have share their first digits.
    `texts` are the values as written, where a postal code has its leading zeros.
    """
    counts = [count for key, count in totals.items() if key]
    if len(counts) < _MIN_WORDED_VALUES:
        return False
    are_numbers = all(key.isdecimal() for key in totals if key)
    if are_numbers and len({len(text.strip()) for text in texts}) > 2:
        return False  # Serial numbers, whose digits tell nothing.
    if not is_id and counts.count(1) > _LONE_SHARE * sum(counts):
        return True
    sample = _sample(list(totals))
    return 2 * sum(_TWO_WORDS.search(text) is not None for text in sample) > len(sample)


def _sample(texts: list[str]) -> list[str]:
    """The same whatever their order."""
    starts = sorted(text.strip()[:_JUDGED_CHARACTERS] for text in texts)
    return [text for text in starts[:: len(texts) // _SAMPLE_TEXTS + 1] if text]


def _folded(text: str) -> str:
    text = normalized(text.strip()[:MAX_CHARACTERS]).casefold()
    return "" if text in MISSING else text
