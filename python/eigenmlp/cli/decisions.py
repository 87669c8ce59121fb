"""From probabilities to a class: the likeliest, or the positive one of two from a threshold on."""

import argparse
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.remarks import Remarks

if TYPE_CHECKING:
    from eigenmlp.tabular.amounts import Amounts
    from eigenmlp.tabular.goals import Labels
    from eigenmlp.tabular.model import TabularModel

_POSITIVE = {"1", "+1", "1.0", "true", "t", "yes", "y", "positive", "pos"}
_NEGATIVE = {"0", "-1", "0.0", "-1.0", "false", "f", "no", "n", "negative", "neg"}


class Cut(NamedTuple):
    positive: int  # The position of one of two classes.
    threshold: float | None = None  # Without one, the likelier class is predicted.


def decide(probabilities: NDArray[np.float64], cut: Cut | None) -> NDArray[np.intp]:
    """The position of each row's predicted class."""
    if cut is None or cut.threshold is None:
        return np.asarray(probabilities.argmax(axis=1))
    reached = probabilities[:, cut.positive] >= cut.threshold
    return np.where(reached, cut.positive, 1 - cut.positive)


def usual_cut(target: "Labels | Amounts") -> Cut | None:
    """Of two classes, the positive is the yes of a yes and a no, or else the rarer in training."""
    from eigenmlp.tabular.goals import Labels

    if not isinstance(target, Labels) or len(target.classes) != 2:
        return None
    words = [str(label).strip().lower() for label in target.classes]
    for position in (0, 1):
        if words[position] in _POSITIVE and words[1 - position] in _NEGATIVE:
            return Cut(position)
    return Cut(target.rarest % 2)


def add_cut_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a model of two classes")
    group.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="predict the positive class where its probability is at least P, from 0 to 1",
    )
    group.add_argument(
        "--positive",
        metavar="LABEL",
        help="the positive class, where the labels are not like no and yes, or 0 and 1",
    )


def read_cut(args: argparse.Namespace, model: "TabularModel", remarks: Remarks) -> Cut | None:
    """What the options ask for, with a remark that says which class the threshold is for."""
    from eigenmlp.tables.cells import listed
    from eigenmlp.tables.target import match_labels

    usual = usual_cut(model.target)
    if args.threshold is None and args.positive is None:
        return usual
    classes = getattr(model.target, "classes", np.empty(0))
    if usual is None:
        option = "--positive" if args.threshold is None else "--threshold"
        actual = f"has {len(classes)} classes" if len(classes) else "predicts amounts"
        raise ValueError(f"{option} is for a model of two classes, and this one {actual}")
    names = [str(label) for label in classes]
    if args.positive is None:
        positive = usual.positive
    elif (positive := int(match_labels(np.array([args.positive], object), classes)[0])) < 0:
        raise ValueError(f"--positive must be one of {listed(names)}, got {args.positive!r}")
    if args.threshold is not None:
        if not 0 <= args.threshold <= 1:
            raise ValueError(f"--threshold is a probability, from 0 to 1, got {args.threshold:g}")
        remarks.append(
            f"Predicting {names[positive]!r} where its probability is at least {args.threshold:g}."
            + (" --positive chooses the other class." if args.positive is None else "")
        )
    return Cut(positive, args.threshold)
