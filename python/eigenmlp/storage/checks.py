"""What a fitted model must satisfy to be saved or loaded. Whatever was saved will thus load."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eigenmlp.engine.stream import STREAM_SIZE
from eigenmlp.engine.training import MAX_ROWS, Optimizer
from eigenmlp.estimators import MLPClassifier, MLPRegressor
from eigenmlp.estimators.parameters import check_parameters
from eigenmlp.estimators.rows import RowHistory

Test = Callable[[Any], object]


def _is_count(value: Any, limit: int = 2**63 - 1) -> bool:
    return isinstance(value, int | np.integer) and 0 <= int(value) <= limit


def _is_number(value: Any) -> bool:
    return isinstance(value, float | np.floating) or _is_count(value)


def _is_vector(value: Any, kinds: str) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in kinds


def _is_words(value: Any, size: int) -> bool:
    return _is_vector(value, "u") and value.dtype == np.uint32 and len(value) == size


def _is_stream(value: Any) -> bool:
    return _is_words(value, STREAM_SIZE) and value[-1] < STREAM_SIZE


def _is_curve(value: Any) -> bool:
    return isinstance(value, list) and (
        set(map(type, value)) == {float} or all(map(_is_number, value))
    )


def _is_layers(value: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) > 0
        and all(isinstance(a, np.ndarray) and a.dtype.kind in "fiub" and a.size for a in value)
    )


def _is_like(value: Any, moment: Any) -> bool:
    return _is_vector(value, "f") and len(value) == len(moment) and bool(np.isfinite(value).all())


def _is_optimizer(value: Any) -> bool:
    # The moments may be infinite: a squared gradient can overflow while the weights stay sound.
    return (
        isinstance(value, Optimizer)
        and isinstance(value.moments, list)
        and (value.solver, len(value.moments)) in (("sgd", 1), ("adam", 2))
        and all(_is_vector(m, "f") and len(m) == len(value.moments[0]) for m in value.moments)
        and _is_count(value.steps)
        and _is_count(value.stale_epochs)
        and _is_number(value.rate_factor)
        and 0 <= value.rate_factor <= 1
        and _is_number(value.loss_scale)
        and _is_count(value.checksum)
        and (value.latest is None or _is_like(value.latest, value.moments[0]))
    )


def _is_row_history(value: Any) -> bool:
    return (
        isinstance(value, RowHistory)
        and _is_stream(value.origin)
        and _is_count(value.n_rows, MAX_ROWS)
        and _is_count(value.n_validation, value.n_rows - 1)
        and _is_count(value.epochs)
        and (value.rows is None or _is_permutation(value.rows, value.n_rows))
    )


def _is_permutation(rows: Any, size: int) -> bool:
    if not _is_words(rows, size) or rows.max() >= size:
        return False
    seen = np.zeros(size, bool)
    seen[rows] = True
    return bool(seen.all())


def _or_none(test: Test) -> Test:
    return lambda value: value is None or test(value)


_ALWAYS: dict[str, Test] = {
    "coefs_": _is_layers,
    "intercepts_": _is_layers,
    "out_activation_": lambda value: isinstance(value, str),
    **dict.fromkeys(["n_features_in_", "n_layers_", "n_outputs_", "n_iter_", "t_"], _is_count),
    "loss_": _is_number,
}
# All of an MLP's state besides its parameters. These names are part of the file format.
NETWORK_ATTRIBUTES: dict[str, Test] = _ALWAYS | {
    "classes_": lambda value: _is_vector(value, "biufmMUSTO"),
    "feature_names_in_": lambda v: _is_vector(v, "UTO") and all(isinstance(n, str) for n in v),
    "loss_curve_": _is_curve,
    "validation_scores_": _or_none(_is_curve),
    "validation_loss_curve_": _or_none(_is_curve),
    "best_loss_": _or_none(_is_number),
    "best_validation_score_": _or_none(_is_number),
    "_optimizer": _or_none(_is_optimizer),
    "_stream": _or_none(_is_stream),
    "_seed": _or_none(_is_count),
    "_row_history": _or_none(_is_row_history),
    "_sparse_labels": lambda value: isinstance(value, bool),
}


def check_network(model: MLPClassifier | MLPRegressor, attributes: dict[str, Any]) -> None:
    """`attributes` is the model's fitted state as the file holds it."""
    check_parameters(model, model._rules)
    classifies = isinstance(model, MLPClassifier)
    for name in [*_ALWAYS, *["classes_"] * classifies]:
        if name not in attributes:
            raise ValueError(f"the model has no {name}")
    for name, value in attributes.items():
        if name not in NETWORK_ATTRIBUTES:
            raise ValueError(f"{name!r} is unknown; the file may need a newer eigenmlp")
        if not NETWORK_ATTRIBUTES[name](value):
            raise ValueError(f"the model's {name} is not what a fit leaves")

    network = model._network()  # checks that the shapes chain
    if not all(np.isfinite(array).all() for array in (*network.coefs, *network.intercepts)):
        raise ValueError("the model's weights hold NaN or infinity")
    if "feature_names_in_" in attributes and len(model.feature_names_in_) != model.n_features_in_:
        raise ValueError(f"feature_names_in_ does not have {model.n_features_in_} names")
    if classifies:
        n_classes = len(model.classes_)
        allowed = [("logistic", n_classes), ("softmax", n_classes)]
        allowed += [("logistic", 1)] * (n_classes == 2)
    else:
        allowed = [("identity", model.n_outputs_), ("exp", model.n_outputs_)]
    if (network.link, model.n_outputs_) not in allowed:
        raise ValueError(
            f"{model.n_outputs_} {network.link!r} outputs do not fit this {type(model).__name__}"
            + (f" of {n_classes} classes" if classifies else "")
        )


def check_ensemble(model: Any) -> None:
    """A tabular model's members and encodings have checked themselves; they must also match."""
    members, n_inputs = model.estimators_, len(model.encoder_.gain)
    if not (isinstance(members, list) and members):
        raise ValueError("the model has no networks")
    for member in members:
        if type(member) is not model._network or member.n_features_in_ != n_inputs:
            raise ValueError(f"a network does not take the encoder's {n_inputs} inputs")
        if len(getattr(member, "classes_", ())) != len(getattr(model, "classes_", ())):
            raise ValueError("a network does not have the model's classes")
    if len(model.columns_) != model.n_features_in_:
        raise ValueError(f"columns_ does not have {model.n_features_in_} columns")
