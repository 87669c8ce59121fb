"""Columns that only number the rows. In a sorted table they would give the target away."""

import re

import numpy as np

from eigenmlp.tables.cells import Floats

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|key)|#|no\.?|nr|row ?(names?|number)?|index|unnamed: \d+|__index.*)"
    r"|.*[a-z](Id|ID)"
)
_LEAST_ROWS = 10
_LEAST_SHARE = 0.15  # Of a table's rows, in a random part of it.


def numbers_the_rows(name: str, values: Floats) -> bool:
    """Whether these are different whole numbers, and either count or go by a name like "id"."""
    head = values[:1000]
    if not (head == head.round()).all() or len(np.unique(head)) < len(head):
        return False
    ordered = np.sort(values)
    if not np.isfinite(ordered).all() or (ordered != ordered.round()).any():
        return False
    steps = np.diff(ordered)
    if not steps.all():
        return False
    if _IDENTIFIER_NAME.fullmatch(name.strip()):
        return True
    n, first, last = len(values), ordered[0], ordered[-1]
    if (
        n < _LEAST_ROWS or first < 0 or steps.min() > 1 or (first >= 1500 and last <= 2200)
    ):  # Years.
        return False
    if (first <= 1 and steps.max() == 1) or (n >= 100 and (np.diff(values) == 1).all()):
        return True
    # Some rows of a counter still start near 0, and lie too densely to be all different by chance:
    # n amounts up to `last` would hold about n * n / (2 * last) equal pairs.
    share = n / (last + 1)
    return bool(share >= _LEAST_SHARE and n * share / 2 >= 7 and (1 - share) ** (first - 1) > 1e-5)
