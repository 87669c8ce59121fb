"""What numbers, dates, times and durations share: each cell is a value, a gap or a stray."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenmlp.tables.cells import Cells, Floats, Mask, Reading, Rows, is_gap, normalized, to_floats
from eigenmlp.tables.ranges import Range

_LOOKALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'", "\u221e": "inf"})


@dataclass(frozen=True, kw_only=True)
class Quantity(ABC):
    """The format of a column of quantities, as `fit` settled it."""

    spelling: str = ""  # The decimal mark or date order of the training cells, if they showed one.
    strays: float = 0.0  # Their share of training's rows. Later tables may have any if it had.
    format1: bool = False  # That file format took numbers and durations alike as seconds.

    kind = "number"

    @abstractmethod
    def reader(self, cells: Cells) -> "Reader":
        """A later table's cells, to be read in this format."""

    def describe(self) -> str:
        return self.kind

    def range_of(self, values: Floats) -> Range:
        """What later values should stay within, given the finite ones of training."""
        return Range.of_amounts(values)


class Reader(ABC):
    """One column's cells as one kind of quantity, in each spelling that its text could have.

    A subclass takes the `trained` format of a later table, or None while `fit` settles one.
    """

    option = ""  # The option of `read_table` that names a spelling.
    lasting_option = ""  # One given in training that no cell could show, so it holds for later.
    noun = "a number"

    def __init__(self, cells: Cells) -> None:
        self.cells, self.text = cells, cells.quantity_text
        self.spellings: Sequence[str] = [""]  # Only "" if the text is the same in all.
        self._values: dict[str, Floats] = {}

    @staticmethod
    @abstractmethod
    def owns(kind: pa.DataType) -> bool:
        """Whether cells of this type make a column one of these quantities."""

    @abstractmethod
    def read_typed(self, array: pa.Array) -> Floats | None:
        """None if cells of that type have no place in this column."""

    @abstractmethod
    def read_text(self, spelling: str) -> Floats:
        """NaN where the text is no such quantity in this spelling."""

    @abstractmethod
    def settled(self, spelling: str) -> Quantity:
        """What these training cells settle, besides the fields of every quantity."""

    def check(self) -> None:  # noqa: B027
        """Raise if cells that can each be read do not belong in one column."""

    def proven_spelling(self) -> str:
        """A shortcut: a spelling that some cell has, and that the others could not read."""
        return ""

    def customary_spelling(self) -> str:
        """How most people would mean these cells, or "" if people differ."""
        return ""

    def spelling_for(self, option: str) -> str:
        """The spelling that the user means by this value of the option."""
        return option

    def values(self, spelling: str) -> Floats:
        """Of every row; NaN for a gap and for a cell that does not fit."""
        if spelling not in self._values:
            parts = list(zip(self.cells.typed, self._typed, strict=True))
            if self.text is not None:
                values = self.read_text(spelling).copy() if parts else self.read_text(spelling)
            elif (
                len(parts) == 1 and isinstance(parts[0][0].rows, slice) and parts[0][1] is not None
            ):
                return parts[0][1]
            else:
                values = np.full(len(self.cells), np.nan)
            for (rows, _), read in parts:
                values[rows] = np.nan if read is None else read
            self._values[spelling] = values
        return self._values[spelling]

    def misfits(self, spelling: str) -> Mask:
        """The text that this spelling cannot read."""
        return np.isnan(self.values(spelling)) & self._written

    @cached_property
    def fitting(self) -> list[str]:
        """The spellings that read the most cells."""
        if len(self.spellings) == 1:
            return list(self.spellings)
        if (proven := self.proven_spelling()) and not self.misfits(proven).any():
            return [proven]
        counts = {spelling: self.misfits(spelling).sum() for spelling in self.spellings}
        return [spelling for spelling, count in counts.items() if count == min(counts.values())]

    @cached_property
    def strays(self) -> Rows:
        """The text that no spelling can read."""
        rows = self.misfits(self.fitting[0]).nonzero()[0]
        for spelling in self.spellings if len(rows) else ():
            rows = rows[np.isnan(self.values(spelling)[rows])]
        return rows

    def disputed(self, spellings: Sequence[str]) -> Rows:
        """The cells that have one value in one of these spellings, and another in another."""
        values = np.array([self.values(spelling) for spelling in spellings])
        return np.flatnonzero(np.fmin.reduce(values) < np.fmax.reduce(values))

    def reading(self, spelling: str, option: str = "") -> Reading:
        """Raises for a cell of another type, or of a spelling that `option` may have ruled out."""
        for (rows, array), read in zip(self.cells.typed, self._typed, strict=True):
            if read is None and not (gaps := is_gap(array)).all():
                self.refuse(
                    np.arange(len(self.cells))[rows][~gaps], ", as this column's cells must be"
                )
        self.check()
        values = self.values(spelling)
        gaps = np.isnan(values)
        if self.text is None or np.count_nonzero(gaps) == self.text.null_count == 0:
            return Reading(values, gaps)
        misfits = self.misfits(spelling)
        misfits[self.strays] = False
        if misfits.any():
            flag = f"--{self.option.replace('_', '-')} {option!r}"
            like = f"as {flag} says" if option else f"like the other {self.noun.split()[1]}s"
            self.refuse(misfits.nonzero()[0], ". Write them all one way", f"written {like}")
        return Reading(values, gaps, self.strays[gaps[self.strays]])

    def refuse(self, rows: Rows, advice: str, what: str = "") -> NoReturn:
        more = f" (the first of {len(rows):,})" if len(rows) > 1 else ""
        raise ValueError(f"{self.cells.locate(rows[0])}{more} is not {what or self.noun}{advice}")

    @cached_property
    def _written(self) -> Mask:
        return np.zeros(len(self.cells), bool) if self.text is None else ~is_gap(self.text)

    @cached_property
    def _typed(self) -> list[Floats | None]:
        return [self.read_typed(part.array) for part in self.cells.typed]


def plain_characters(text: pa.Array) -> pa.Array:
    """With full-width digits, no-break spaces and typographic signs as their plain forms."""
    unusual = pc.invert(pc.string_is_ascii(text))
    if not unusual.true_count:
        return text
    unusual = unusual.fill_null(False)
    plain = [normalized(cell).translate(_LOOKALIKES) for cell in text.filter(unusual).to_pylist()]
    return pc.replace_with_mask(text, unusual, pa.array(plain, text.type))


class Groups:
    """What the named groups of a pattern match in each cell, found in linear time by Arrow."""

    def __init__(self, text: pa.Array, pattern: str) -> None:
        found = pc.extract_regex(text, pattern)
        self.text = dict(zip((field.name for field in found.type), found.flatten(), strict=True))

    def has(self, name: str) -> Mask:
        return to_floats(pc.binary_length(self.text[name])) > 0

    def equals(self, name: str, value: str) -> Mask:
        return np.asarray(to_floats(pc.starts_with(self.text[name], value)) > 0)

    def number(self, name: str) -> Floats:
        """Zero where the group is empty."""
        digits = pc.utf8_replace_slice(self.text[name], 0, 0, "0")
        return np.nan_to_num(to_floats(digits))
