"""The parameters that both MLPs take, and the values allowed for each estimator's."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import compress, repeat
from operator import is_not
from typing import Any, NamedTuple

import numpy as np

from eigenmlp.engine.interface import ACTIVATIONS, LOSSES, SCHEDULES
from eigenmlp.tabular.losses import TABULAR_LOSSES


class InvalidParameterError(ValueError, TypeError):
    """Like scikit-learn's, it is caught as either."""


@dataclass(kw_only=True, repr=False, eq=False)
class SharedParameters:
    """The parameters of both MLPs. `docstrings.py` describes them."""

    solver: str = "adam"
    alpha: float = 1e-4
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 1e-3
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: int | np.random.RandomState | None = None
    tol: float = 1e-4
    verbose: bool | int = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: float = 10
    max_fun: int = 15000
    standardize: bool = False
    negative_slope: float = 0.01
    dropout: float = 0.0
    weight_decay: float = 0.0
    sparse_updates: bool = False
    scoring: str | None = None
    callback: Callable[[Any], object] | None = None
    max_time: float | None = None
    progress_bar: bool = False
    n_jobs: int | None = None


class Rule(NamedTuple):
    allows: Callable[[Any], object]
    description: str


_INTEGER = (int, np.integer)
_REAL = (float, int, np.floating, np.integer)


def _one_of(names: Iterable[str]) -> Rule:
    options = tuple(names)
    return Rule(lambda v: isinstance(v, str) and v in options, f"one of {options}")


def _or(rule: Rule, special: object) -> Rule:
    return Rule(
        lambda v: (isinstance(v, type(special)) and v == special) or rule.allows(v),
        f"{rule.description} or {special!r}",
    )


def hidden_widths(sizes: Any) -> list[int]:
    return list(map(int, sizes)) if np.iterable(sizes) else [int(sizes)]


def _is_layer_sizes(sizes: Any) -> bool:
    if not np.iterable(sizes):
        return bool(_COUNT.allows(sizes))
    return hasattr(sizes, "__len__") and all(map(_COUNT.allows, sizes))


_FLAG = Rule(lambda v: isinstance(v, bool | np.bool_), "True or False")
_COUNT = Rule(lambda v: isinstance(v, _INTEGER) and v >= 1, "an integer of at least 1")
_POSITIVE = Rule(lambda v: isinstance(v, _REAL) and 0 < v < math.inf, "a number above 0")
_AT_LEAST_ZERO = Rule(lambda v: isinstance(v, _REAL) and 0 <= v < math.inf, "a number of 0 or more")
_FRACTION = Rule(lambda v: isinstance(v, _REAL) and 0 <= v < 1, "a number in [0, 1)")

RULES = {
    "hidden_layer_sizes": Rule(_is_layer_sizes, "an integer of at least 1, or a sequence of them"),
    "activation": _one_of(ACTIVATIONS),
    "solver": _one_of(["adam", "sgd", "lbfgs"]),
    "batch_size": _or(_COUNT, "auto"),
    "learning_rate": _one_of(SCHEDULES),
    "random_state": Rule(
        lambda v: (
            v is None
            or isinstance(v, np.random.RandomState)
            or (isinstance(v, _INTEGER) and 0 <= v < 2**32)
        ),
        "an integer in [0, 2**32), a numpy.random.RandomState or None",
    ),
    "verbose": Rule(
        lambda v: isinstance(v, (*_INTEGER, np.bool_)) and v >= 0, "a bool or an integer from 0"
    ),
    "momentum": Rule(lambda v: isinstance(v, _REAL) and 0 <= v <= 1, "a number in [0, 1]"),
    "n_iter_no_change": _or(_COUNT, math.inf),
    "scoring": _or(_one_of(["loss"]), None),
    "callback": _or(Rule(callable, "a function"), None),
    "max_time": _or(Rule(lambda v: isinstance(v, _REAL) and v > 0, "seconds above 0"), None),
    "n_jobs": _or(Rule(lambda v: isinstance(v, _INTEGER) and v != 0, "a non-zero integer"), None),
    **dict.fromkeys(["max_iter", "max_fun"], _COUNT),
    **dict.fromkeys(["learning_rate_init", "epsilon"], _POSITIVE),
    **dict.fromkeys(["alpha", "power_t", "tol", "negative_slope", "weight_decay"], _AT_LEAST_ZERO),
    **dict.fromkeys(["validation_fraction", "beta_1", "beta_2", "dropout"], _FRACTION),
    **dict.fromkeys(["shuffle", "warm_start", "nesterovs_momentum", "early_stopping"], _FLAG),
    **dict.fromkeys(["standardize", "sparse_updates", "progress_bar"], _FLAG),
}
CLASSIFIER_RULES = RULES | {
    "class_weight": Rule(
        lambda v: v is None or isinstance(v, Mapping) or (isinstance(v, str) and v == "balanced"),
        "a dict of weights by class, 'balanced' or None",
    )
}
REGRESSOR_RULES = RULES | {
    "loss": _one_of(name for name in LOSSES if name != "log_loss"),
    "quantile": Rule(lambda v: isinstance(v, _REAL) and 0 < v < 1, "a number in (0, 1)"),
    "delta": _POSITIVE,
}
_TABULAR_RULES = {
    **{name: RULES[name] for name in ("n_jobs", "random_state", "progress_bar")},
    **dict.fromkeys(["n_estimators", "max_iter"], _or(_COUNT, None)),
    "preset": _one_of(["fast", "default", "best"]),
    "hidden_layer_sizes": _or(RULES["hidden_layer_sizes"], None),
}
TABULAR_CLASSIFIER_RULES = _TABULAR_RULES | {"class_weight": CLASSIFIER_RULES["class_weight"]}
TABULAR_REGRESSOR_RULES = _TABULAR_RULES | {
    "loss": _one_of(TABULAR_LOSSES),
    "quantile": REGRESSOR_RULES["quantile"],
}


# These need no check, which shortens a small partial_fit.
_DEFAULTS = vars(SharedParameters()) | {"activation": "relu", "class_weight": None}


def check_parameters(model: object, rules: Mapping[str, Rule]) -> None:
    given = vars(model)
    values, defaults = map(given.__getitem__, rules), map(_DEFAULTS.get, rules, repeat(_DEFAULTS))
    for name in compress(rules, map(is_not, values, defaults)):
        allows, description = rules[name]
        if not allows(value := given[name]):
            raise InvalidParameterError(
                f"The {name!r} parameter of {type(model).__name__} must be {description}; "
                f"got {value!r}"
            )
