"""The column to predict, as class labels or as numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from eigenmlp.tables.categories import TRUTH, Categories, Spellings, key, with_flag_words
from eigenmlp.tables.cells import Cells, Floats, is_gap, to_seconds
from eigenmlp.tables.columns import quantity_reader
from eigenmlp.tables.dates import DateReader
from eigenmlp.tables.durations import DurationReader
from eigenmlp.tables.gaps import MISSING
from eigenmlp.tables.numbers import NumberReader
from eigenmlp.tables.quantities import Reader
from eigenmlp.tables.spelling import SpellingJudge

MAX_CLASSES = 1000
_MAX_NUMBERED_CLASSES = 10


def is_classification(y: "pd.Series[Any]") -> bool:
    """Whether a target holds labels: text, two values, or a few whole numbers that repeat."""
    cells = Cells.of(y)
    reader = quantity_reader(cells)
    if reader and len(reader.strays):
        advice = ", unlike most of the column. Correct or empty it, or give --task classification"
        reader.refuse(reader.strays, advice)
    if not isinstance(reader, NumberReader | DurationReader):
        return True
    numbers = reader.reading(reader.fitting[0]).values
    _refuse_total(cells, numbers)
    numbers = numbers[~np.isnan(numbers)]
    different = np.unique(numbers)
    few = len(different) <= min(_MAX_NUMBERED_CLASSES, len(numbers) / 3)
    return len(different) <= 2 or (few and bool((different == np.round(different)).all()))


def read_amounts(y: "pd.Series[Any]", X: pd.DataFrame, spelling: str = "") -> tuple[Floats, str]:
    """A regression target, with NaN where it is missing, and the decimal mark that it showed.

    If its own cells leave the mark open, the columns of `X` have their say.
    """
    cells = Cells.of(y)
    if cells.is_nested or any(DateReader.owns(part.array.type) for part in cells.typed):
        raise ValueError(f"the target {cells.name!r} must hold numbers")
    reader = _amount_reader(cells)
    if len(reader.strays):
        reader.refuse(reader.strays, ", which the target of a regression must be")
    trained = dict.fromkeys([cells.name, *map(str, X.columns)], spelling) if spelling else None
    judge = SpellingJudge(y.attrs, lambda: [X], trained, [cells.name], whole=True)
    amounts = judge.read(reader).values
    if len(huge := np.flatnonzero(np.abs(amounts) > 1e150)):
        raise ValueError(f"{cells.locate(huge[0])} is infinite or too large for a target")
    _refuse_total(cells, amounts)
    return amounts, judge.settled.get(cells.name, "")


def read_labels(
    y: "pd.Series[Any]", known: Sequence[Any] | NDArray[Any] = ()
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and each row's position among them or -1 where it has no label.

    Spellings of one word are one class, which takes the most frequent of them. Whatever a model's
    `known` classes tell apart stays apart.
    """
    cells = Cells.of(y)
    if cells.is_nested:
        raise ValueError(f"the target {cells.name!r} holds lists or records")
    if typed := _typed_labels(cells):
        labels, rows = typed
        codes = np.full(len(cells), -1)
        classes, codes[rows] = np.unique(labels, return_inverse=True)
        return classes, codes

    spellings = Spellings.of(cells)
    counts = spellings.counts()
    key_of = _label_keys(counts, [str(label) for label in known])
    usage: dict[str, Counter[str]] = {}
    for text, count in counts.items():
        if key_of[text]:
            usage.setdefault(key_of[text], Counter())[text] = count
    chosen = {k: max(used, key=lambda text: (used[text], text)) for k, used in usage.items()}
    classes = np.array(sorted(chosen.values()), dtype=object)
    code_of = {text: code for code, text in enumerate(classes)}
    keys = (key_of.get(text) for text in spellings.texts)
    return classes, np.array([code_of[chosen[k]] if k else -1 for k in keys])[spellings.positions]


def check_classes(name: str, classes: NDArray[Any], n_rows: int) -> None:
    """Refuse a target that is no set of classes to tell apart."""
    if len(classes) < 2:
        raise ValueError(f"the target {name!r} has one class, {str(classes[0])!r}; it needs two")
    fractional = classes.dtype.kind == "f" and (classes != np.round(classes)).any()
    if fractional or (classes.dtype.kind == "f" and np.isinf(classes).any()):
        raise ValueError(f"the target {name!r} is continuous; use regression")
    if len(classes) > min(MAX_CLASSES, max(20, 0.8 * n_rows)) or len(classes) == n_rows > 9:
        raise ValueError(
            f"the target {name!r} has {len(classes):,} different values in {n_rows:,} rows. "
            f"Classes must repeat, and the limit is {MAX_CLASSES:,}"
        )


def match_labels(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.intp]:
    """The position of each label in a model's classes, however it is spelled; -1 for none."""
    found = np.full(len(labels), -1)
    are_flags = all(key(str(label)) in TRUTH for label in labels)
    for spell in (key, lambda text: key(text, match_case=True), str.strip):  # Ever more exact.
        codes = {spell(str(label)): code for code, label in enumerate(classes)}
        codes = with_flag_words(codes) if are_flags and spell is key else codes
        for i, label in enumerate(labels):
            found[i] = codes.get(spell(str(label)), found[i])
    return found


def require_all(y: "pd.Series[Any]", missing: NDArray[np.bool_]) -> None:
    if missing.any():
        cells = Cells.of(y)
        raise ValueError(
            f"{cells.locate(int(missing.argmax()))} is missing or NaN, and a target cannot be. "
            "Leave out such rows"
        )


def plain_labels(labels: NDArray[Any]) -> NDArray[Any]:
    """Labels as integers if each is another whole number plainly written, or else as text."""
    texts = [str(label) for label in labels]
    if all(re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(\.0+)?", text) for text in texts):
        numbers = [int(text.partition(".")[0]) for text in texts]
        if len(set(numbers)) == len(set(texts)):
            return np.array(numbers)
    return np.array(texts, dtype=object)


def _amount_reader(cells: Cells) -> Reader:
    numbers = NumberReader(cells)
    if len(numbers.strays) or any(DurationReader.owns(part.array.type) for part in cells.typed):
        durations = DurationReader(cells)
        if len(durations.strays) < len(numbers.strays) or not len(numbers.strays):
            return durations
    return numbers


def _typed_labels(cells: Cells) -> tuple[NDArray[Any], NDArray[np.intp]] | None:
    """The labels and their rows, if NumPy can hold them all as what they are."""
    kinds = [part.array.type for part in cells.typed]
    as_text = any(pa.types.is_decimal(kind) or pa.types.is_time(kind) for kind in kinds)
    is_mixed = len(set(map(pa.types.is_temporal, kinds))) > 1
    if cells.text is not None or not kinds or as_text or is_mixed:
        return None
    labels, places = [], []
    for rows, array in cells.typed:
        places.append(np.arange(len(cells))[rows][present := ~is_gap(array)])
        array = array.filter(present)
        is_duration = DurationReader.owns(array.type)
        labels.append(to_seconds(array) if is_duration else array.to_numpy(zero_copy_only=False))
    return np.concatenate(labels), np.concatenate(places)


def _refuse_total(cells: Cells, numbers: Floats) -> None:
    """A first or last value that is the sum of all the others would dwarf the real targets."""
    rows = np.flatnonzero(np.isfinite(numbers) & (numbers != 0))
    if len(rows) < 10:  # So few could add up by chance.
        return
    row = rows[np.abs(numbers[rows]).argmax()]
    others = numbers[rows[rows != row]]
    # The cells may be rounded, and the total computed before rounding.
    is_sum = abs(others.sum() - numbers[row]) <= 1e-3 * abs(numbers[row])
    if is_sum and row in (rows[0], rows[-1]) and abs(numbers[row]) > 2 * np.abs(others).max():
        raise ValueError(
            f"{cells.locate(row)} is the sum of the other rows, as in a row of totals. "
            "Delete that row, or move it among the others if it is data"
        )


def _label_keys(counts: Counter[str], known: list[str]) -> dict[str, str]:
    """The key of each spelling, or "" if it marks a missing label."""
    format = Categories.told_apart(counts)
    shared = Counter(map(key, known))
    apart = [label for label in known if shared[key(label)] > 1 or label.lower() in MISSING]
    match_case = format.match_case or len({key(label, True) for label in known}) > len(shared)
    format = replace(format, apart=format.apart + apart, match_case=match_case)
    keys = {text: format.key(text) for text in counts}
    words = set(keys.values()) - {""}
    if len(digits := set(filter(str.isdecimal, words))) > 1 and words - digits <= {"-", "."}:
        return {text: k if k in digits or k in known else "" for text, k in keys.items()}
    return keys
