"""The column to predict, as class labels or as numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenmlp.tables.categories import MISSING, case_matters, key, quantity_text, spellings
from eigenmlp.tables.cells import Cells, Floats
from eigenmlp.tables.columns import infer_column
from eigenmlp.tables.numbers import usual_unit
from eigenmlp.tables.spelling import Readings, SpellingJudge

MAX_CLASSES = 1000
_MAX_NUMBERED_CLASSES = 10


def is_classification(y: "pd.Series[Any]") -> bool:
    """Whether a target holds labels: text, two values, or a few whole numbers that repeat."""
    cells = Cells.of(y)
    column, values = infer_column(cells, "give --task classification")
    if column.kind != "number":
        return True
    numbers = values.first if isinstance(values, Readings) else values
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
    if cells.is_date or cells.is_nested:
        raise ValueError(f"the target {cells.name!r} must hold numbers")
    judge = SpellingJudge(y.attrs)
    if cells.is_text:
        readings = _as_numbers(cells, spelling)
        if not readings.is_complete:
            readings.refuse(", which the target of a regression must be")
        peers = _showing_a_decimal_mark(X) if len(readings.disputed_rows()) else []
        amounts = judge.settle([readings, *peers])[0]
    else:
        amounts = cells.floats()
    if len(huge := np.flatnonzero(np.abs(amounts) > 1e150)):
        raise ValueError(f"{cells.locate(huge[0])} is infinite or too large for a target")
    _refuse_total(cells, amounts)
    return amounts, judge.settled.get(0, "")


def read_labels(
    y: "pd.Series[Any]", known: Sequence[Any] | NDArray[Any] = ()
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and each row's position among them or -1 where it has no label.

    Spellings of one word are one class, which takes the most frequent of them. Whatever a model's
    `known` classes tell apart stays apart.
    """
    cells = Cells.of(y)
    if not cells.is_text:
        if cells.is_nested:
            raise ValueError(f"the target {cells.name!r} holds lists or records")
        present = ~np.asarray(cells.array.is_null(nan_is_null=True))
        labels = cells.array.filter(present).to_numpy(zero_copy_only=False)
        codes = np.full(len(present), -1)
        classes, codes[present] = np.unique(labels, return_inverse=True)
        return classes, codes

    texts, positions = spellings(cells)
    counts = np.bincount(positions)
    known = [str(label) for label in known]
    match_case = len(set(map(key, known))) < len(known) or case_matters(texts, counts)
    keys = _label_keys(texts, match_case, known)
    usage: dict[str, Counter[str]] = {}
    for text, label_key, count in zip(texts, keys, counts.tolist(), strict=True):
        if label_key:
            usage.setdefault(label_key, Counter())[text] += count
    chosen = {k: max(used, key=lambda text: (used[text], text)) for k, used in usage.items()}
    classes = np.array(sorted(chosen.values()), dtype=object)
    code_of = {text: code for code, text in enumerate(classes)}
    return classes, np.array([code_of[chosen[k]] if k else -1 for k in keys])[positions]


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
    for match_case in (False, True):
        codes = {key(str(label), match_case): code for code, label in enumerate(classes)}
        for i, label in enumerate(labels):
            found[i] = codes.get(key(str(label), match_case), found[i])
    return found


def require_all(y: "pd.Series[Any]", missing: NDArray[np.bool_]) -> None:
    if missing.any():
        cells = Cells.of(y)
        raise ValueError(
            f"{cells.locate(int(missing.argmax()))} is missing or NaN, and a target cannot be. "
            "Leave out such rows"
        )


def plain_labels(labels: NDArray[Any]) -> NDArray[Any]:
    """Labels as integers if each is a whole number plainly written, and as text otherwise."""
    texts = [str(label) for label in labels]
    if all(re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(\.0+)?", text) for text in texts):
        return np.array([int(text.partition(".")[0]) for text in texts])
    return np.array(texts, dtype=object)


def _as_numbers(cells: Cells, spelling: str = "") -> Readings:
    text = quantity_text(cells)
    return Readings(cells, text, "number", usual_unit(text.drop_null()[:500]), spelling)


def _showing_a_decimal_mark(X: pd.DataFrame) -> list[Readings]:
    """The text columns whose first rows are numbers that can be read in only one way."""
    columns = (Cells.of(series) for _, series in X.head(1000).items())
    numbers = (_as_numbers(cells) for cells in columns if cells.is_text)
    return [column for column in numbers if column.is_complete and len(column.values) == 1]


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


def _label_keys(texts: list[str], match_case: bool, known: list[str]) -> list[str]:
    """The key of each spelling, or "" if it marks a missing label."""
    words = {text.strip() for text in texts if text.strip().lower() not in MISSING}
    codes = all(re.fullmatch("[A-Z]{2,5}", word) for word in words)
    if words and codes and not words & {"YES", "NO", "TRUE", "FALSE"}:
        words.add("NA")  # Among codes like EU and APAC, it is one more.
    if len(digits := set(filter(str.isdecimal, words))) > 1 and words - digits <= {"-", "."}:
        words = digits
    words.update(known)
    return [key(text, match_case) if text.strip() in words else "" for text in texts]
