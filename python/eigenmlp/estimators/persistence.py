"""Estimators to and from model files."""

import os
from collections.abc import Collection, Mapping
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np

from eigenmlp.estimators.parameters import check_parameters
from eigenmlp.storage import Stored, read_model, write_model

# What files call each estimator, and its module. A plain network does without the tabular one,
# which is slow to import.
_HOMES = {
    "MLPClassifier": "classifier",
    "MLPRegressor": "regressor",
    "TabularClassifier": "tabular",
    "TabularRegressor": "tabular",
}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a safetensors file, for `load`.

    The file has all that further training needs, except the `callback`. A tabular model's file also
    holds data from its table, so guard it as you would the table.

    Parameters
    ----------
    model : MLPClassifier, MLPRegressor, TabularClassifier or TabularRegressor
        Anything else, such as a pipeline or a subclass, is a TypeError.
    path : str or path
        Whatever goes wrong, it holds either the earlier file or the whole new one.

    Examples
    --------
    >>> import os, tempfile
    >>> import eigenmlp as em
    >>> model = em.MLPRegressor(solver="lbfgs", random_state=0).fit([[0], [1]], [0, 2])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     em.save(model, f"{folder}/model.safetensors")
    ...     os.listdir(folder)
    ['model.safetensors']
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"save takes a model and then a path, not a {type(path).__name__}")
    kind = type(model)
    if _estimator_class(kind.__name__) is not kind:
        raise TypeError(
            f"save takes eigenmlp's own {', '.join(_HOMES)}, not a "
            f"{kind.__module__}.{kind.__qualname__}. Use pickle or joblib for other objects; "
            "for a search, save its best_estimator_; in place of a scaler, use standardize=True."
        )
    record = model.to_record()
    check_parameters(model, model._rules)
    parameters = {name: _plain(value) for name, value in model.get_params(deep=False).items()}
    parameters.pop("callback", None)
    stored = Stored(kind.__name__, parameters, record)
    _as_estimator(stored)  # what could not be loaded is not saved
    write_model(path, stored)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path
        A file that is truncated, altered, too large or of a newer format raises a ValueError.

    Returns
    -------
    MLPClassifier, MLPRegressor, TabularClassifier or TabularRegressor
        Fitted, with the parameters that it was saved with.

    Examples
    --------
    >>> import tempfile
    >>> import eigenmlp as em
    >>> model = em.MLPClassifier(solver="lbfgs", random_state=0).fit([[0], [1]], ["no", "yes"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     em.save(model, f"{folder}/model.safetensors")
    ...     loaded = em.load(f"{folder}/model.safetensors")
    >>> loaded.predict([[1]]).tolist()
    ['yes']
    """
    return read_model(path, _as_estimator)


def _estimator_class(name: str) -> Any:
    return name in _HOMES and getattr(import_module(f"eigenmlp.estimators.{_HOMES[name]}"), name)


def _as_estimator(stored: Stored) -> Any:
    """A parameter that the file lacks, having been added since, takes its default."""
    name, newer = stored.estimator, "the file may need a newer eigenmlp"
    if not (kind := _estimator_class(name)):
        raise ValueError(f"the class {name!r} is unknown; {newer}")
    if unknown := stored.parameters.keys() - signature(kind).parameters:
        raise ValueError(f"{name} has no {min(unknown)!r}; {newer}")
    return kind.from_record(stored.model, **stored.parameters)


def _plain(parameter: Any) -> Any:
    """A parameter given as a range, a pandas Index or the like, in a type that files hold."""
    if isinstance(parameter, Mapping):
        return dict(parameter)
    if isinstance(parameter, Collection) and not isinstance(
        parameter, str | bytes | list | tuple | np.ndarray
    ):
        return list(parameter)
    return parameter
