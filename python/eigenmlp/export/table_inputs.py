"""What an exported tabular model takes for each column, and how it knows a category's spellings."""

import json
import re
import unicodedata
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from eigenmlp.remarks import warn_of
from eigenmlp.tables.categories import TRUTH, Categories, Flags
from eigenmlp.tables.cells import listed
from eigenmlp.tables.columns import Column
from eigenmlp.tables.durations import Durations
from eigenmlp.tables.gaps import MISSING
from eigenmlp.tables.numbers import Numbers
from eigenmlp.tables.schema import Schema
from eigenmlp.tables.times import Times

_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_UPPER = str.maketrans(ascii_lowercase, ascii_uppercase)
_MAX_PADDED_DIGITS = 20  # Or one very long cell would lengthen all the others.
_SPACES = re.compile(" +"), re.compile(r"\s+", re.ASCII)


class Input(NamedTuple):
    position: int  # In the schema.
    name: str
    is_string: bool  # Or else a double.
    about: str  # It holds none of the user's text.


class Spellings(NamedTuple):
    """A cell's words, one space apart, are looked for as they are, and then with A to Z lowered."""

    exact: dict[str, float]
    lowered: dict[str, float]
    other: float  # The value of any other cell.


def list_inputs(schema: Schema) -> list[Input]:
    """In the order of the training table."""
    return [
        Input(i, column.name, column.kind in ("category", "boolean", "text"), _about(column))
        for i in sorted(set(schema.used))
        for column in [schema.columns[i]]
    ]


def check_spellings_kept(schema: Schema) -> None:
    """Formats 1 and 2 have only a category's key, and at most a checksum for a rare one."""
    formats = {column.name: column.format for column in schema.used_columns}
    old = {name: f for name, f in formats.items() if isinstance(f, Categories) and not f.spellings}
    cause = "was saved by an earlier eigenmlp, which did not keep"
    if rare := [name for name, format in old.items() if format.rare]:
        raise ValueError(
            f"this model {cause} the rare values of {listed(rare)}. Fit it again to export it"
        )
    if old:
        remark = (
            f"This model {cause} how its table spelled the categories of {listed(list(old))}. The "
            "export may take a spelling like '1,5' or 'Straße' as unseen, unless you fit it again."
        )
        warn_of([remark], stacklevel=4)


def list_spellings(column: Column) -> Spellings:
    """Of a category or a flag: those of training, and the usual other ways to write them."""
    format, texts = column.format, {*MISSING, *TRUTH, "1.0", "0.0", *column.levels}
    assert isinstance(format, Categories | Flags)
    if isinstance(format, Categories):
        texts.update(json.loads(format.spellings or "[]"))
    texts = _with_variants(texts | set(map(format.key, texts)))
    # ONNX knows only the plain space, and C all of ASCII's.
    ordered = sorted({runs.sub(" ", text).strip(" ") for text in texts for runs in _SPACES})

    def values(texts: list[str]) -> list[float]:
        """With -1 for NaN, which equals nothing."""
        keys = list(map(format.key, texts))
        return (
            [TRUTH.get(k, -1) for k in keys]
            if isinstance(format, Flags)
            else [*format.codes_of(keys)]
        )

    lows, ups = ([text.translate(case) for text in ordered] for case in (_LOWER, _UPPER))
    other = -1 if isinstance(format, Flags) else len(column.levels)
    own, of_low, of_up = values(ordered), values(lows), values(ups)
    lowered = {low: a for low, a, b in zip(lows, of_low, of_up, strict=True) if a == b != other}
    found = zip(ordered, lows, own, strict=True)
    exact = {text: value for text, low, value in found if value != lowered.get(low, other)}

    def with_nan(value: float) -> float:
        return float(value if value >= 0 else "nan")

    exact, lowered = ({k: with_nan(v) for k, v in table.items()} for table in (exact, lowered))
    return Spellings(exact, lowered, with_nan(other))


def _with_variants(texts: set[str]) -> set[str]:
    """Candidates only: the column's format says which value each one has."""
    cased = [text for text in texts if text in MISSING or not text.isascii()]
    cases = str.lower, str.upper, str.title, str.capitalize
    texts = texts | {case(text) for text in cased for case in cases}
    texts |= {unicodedata.normalize("NFD", text) for text in texts}
    numbers = [text for text in texts if text.isdecimal()]
    digits = min(max([2, *map(len, numbers)]), _MAX_PADDED_DIGITS)
    padded = {number.zfill(digits) for number in numbers}
    return texts | padded | {text + (".0" if text[-1:].isdigit() else ".") for text in texts}


def _about(column: Column) -> str:
    format = column.format
    if isinstance(format, Times):
        start = "since 1970" if column.kind == "date" else "after midnight"
        return f"{column.kind}: seconds {start}, on the column's own clock"
    if isinstance(format, Durations):
        return "duration: seconds"
    if isinstance(format, Numbers):
        return "number: 12 for 12%" if format.unit == "%" else "number"
    return "flag: yes, no, true, false, 1 or 0" if isinstance(format, Flags) else column.kind
