"""Class labels as class numbers, in blocks so that a long y needs no long temporary arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eigenmlp.engine.interface import Array

_BLOCK = 1 << 16
_INT64, _UINT64 = np.dtype(np.int64), np.dtype(np.uint64)


def _blocks(length: int) -> list[slice]:
    return [slice(first, first + _BLOCK) for first in range(0, length, _BLOCK)]


def _distinct(labels: Array) -> Array:
    ordered = np.sort(labels)  # several times as fast as np.unique, on numbers
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def find_classes(y: Array, name: str = "y") -> Array:
    """The sorted distinct labels: all text, or all whole numbers."""
    if len(y) == 0:
        raise ValueError(f"{name} is empty")
    if y.dtype.kind in "OT":
        try:
            found = set().union(*(y[block].tolist() for block in _blocks(len(y))))
        except TypeError as error:
            raise ValueError(f"Unknown label type in {name}: {error}") from None
        if len({isinstance(label, str) for label in found}) > 1:
            odd = next(label for label in found if not isinstance(label, str))
            raise ValueError(f"Input {name} contains {odd!r} among text labels")
        classes = np.array(list(found))
        if classes.dtype.kind == "O" or classes.ndim != 1:
            raise ValueError(f"Unknown label type in {name}: labels are text or whole numbers")
        classes.sort()
    else:
        classes = _distinct(np.concatenate([_distinct(y[block]) for block in _blocks(len(y))]))
    if classes.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}")
    if classes.dtype.kind == "f":
        if not np.isfinite(classes).all():
            raise ValueError(f"Input {name} contains NaN or infinity")
        if (classes != np.round(classes)).any():
            raise ValueError(
                f"Unknown label type: {name} is continuous, and a classifier needs classes. "
                "MLPRegressor predicts numbers."
            )
    return classes


def number_labels(y: Array, classes: Array, name: str = "y") -> Array:
    """Each label's place in `classes`, as int32."""
    # Where the classes are 0, 1, 2, ... a label is its own number. Unsigned, -1 is out of range.
    if y.dtype == _INT64 == classes.dtype and y.flags.carray:
        last, unsigned = len(classes) - 1, y.view(_UINT64)
        if classes.item(0) == 0 and unsigned.item(unsigned.argmax()) <= last == classes.item(last):
            return y.astype(np.int32)
    numbers = np.empty(len(y), np.int32)
    by_lookup = y.dtype.kind in "OT" or (y.dtype.kind in "US") != (classes.dtype.kind in "US")
    places = {label: i for i, label in enumerate(classes.tolist())} if by_lookup else {}
    for block in _blocks(len(y)):
        labels = y[block]
        if by_lookup:
            numbers[block] = [places.get(label, -1) for label in labels.tolist()]
            unknown = numbers[block] < 0
        else:
            numbers[block] = found = classes.searchsorted(labels)
            unknown = classes.take(found, mode="clip") != labels
        if np.count_nonzero(unknown):
            raise ValueError(
                f"{name} has the label {labels[unknown].tolist()[0]!r}, "
                f"which is not among the classes {classes}"
            )
    return numbers


def count_classes(numbers: Array, size: int, weights: Array | None = None) -> Array:
    counts = np.zeros(size)
    for block in _blocks(len(numbers)):
        counts += np.bincount(numbers[block], None if weights is None else weights[block], size)
    return counts


def weigh_classes(
    class_weight: Mapping[Any, float] | str, classes: Array, numbers: Array, weights: Array | None
) -> Array:
    """A weight for each class. "balanced" gives every class the same total."""
    if isinstance(class_weight, str):
        counts = count_classes(numbers, len(classes), weights)
        share = counts.sum() / np.count_nonzero(counts)
        return np.asarray(share / np.where(counts == 0, np.inf, counts))
    labels = classes.tolist()
    # A fold may lack a class, so a spare key is a mistake only while some class has no weight.
    spare = [key for key in class_weight if key not in labels]
    if spare and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight names {spare}, which is not among the classes {classes}")
    return np.array([class_weight.get(label, 1.0) for label in labels])
