"""Estimators and the records that they hold, stored by a name from a fixed table of classes."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from inspect import signature
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from eigenmlp.engine.training import Optimizer
from eigenmlp.estimators import MLPClassifier, MLPRegressor
from eigenmlp.estimators.rows import RowHistory
from eigenmlp.storage.checks import NETWORK_ATTRIBUTES, check_ensemble, check_network
from eigenmlp.storage.values import ValueDecoder, ValueEncoder

# The keys are what files say. A class may be renamed; its key may not.
_NETWORKS: dict[str, Any] = {"MLPClassifier": MLPClassifier, "MLPRegressor": MLPRegressor}
_NETWORK_RECORDS: dict[str, Any] = {"Optimizer": Optimizer, "RowHistory": RowHistory}
_TABULAR = ("TabularClassifier", "TabularRegressor")
_ROUTING = "_metadata_request"  # scikit-learn's own, from set_fit_request and the like


def _model_class(name: str) -> Any:
    if name not in _TABULAR:
        return _NETWORKS.get(name)
    from eigenmlp import tabular  # slow to import, and a plain network does without

    return getattr(tabular, name)


def _record_class(name: str) -> Any:
    if name in _NETWORK_RECORDS:
        return _NETWORK_RECORDS[name]
    from eigenmlp.tabular import STORED_TYPES

    return {record.__name__: record for record in STORED_TYPES}.get(name)


def _plain(parameter: Any) -> Any:
    """A parameter given as a range, a pandas Index or the like, in a type that files hold."""
    if isinstance(parameter, Mapping):
        return dict(parameter)
    if isinstance(parameter, Collection) and not isinstance(
        parameter, str | bytes | list | tuple | np.ndarray
    ):
        return list(parameter)
    return parameter


class ModelEncoder(ValueEncoder):
    def encode_model(self, model: Any, prefix: str = "") -> Any:
        kind = type(model)
        if _model_class(kind.__name__) is not kind:
            raise TypeError(
                f"save takes eigenmlp's own {', '.join([*_NETWORKS, *_TABULAR])}, not a "
                f"{kind.__module__}.{kind.__qualname__}. Use pickle or joblib for other objects; "
                "for a search, save its best_estimator_."
            )
        check_is_fitted(model)
        parameters = {name: _plain(value) for name, value in model.get_params(deep=False).items()}
        state = vars(model)
        if kind.__name__ in _NETWORKS:
            parameters["callback"] = None
            attributes = {name: state[name] for name in NETWORK_ATTRIBUTES if name in state}
            attributes["coefs_"], attributes["intercepts_"] = model._network()[:2]
            check_network(model, attributes)
        else:
            attributes = {
                name: state[name] for name in sorted(state.keys() - {*parameters, _ROUTING})
            }
            check_ensemble(model)
        return {
            "type": "model",
            "class": kind.__name__,
            "parameters": self._encode_named(parameters, prefix),
            "attributes": self._encode_named(attributes, prefix),
        }

    def encode_object(self, value: Any, name: str) -> Any:
        kind = type(value)
        if kind in _NETWORKS.values():
            return self.encode_model(value, f"{name}.")
        if _record_class(kind.__name__) is not kind:
            return super().encode_object(value, name)
        content = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
        encoded = self._encode_named(content, f"{name}.")
        return {"type": "record", "class": kind.__name__, "fields": encoded}

    def _encode_named(self, values: dict[str, Any], prefix: str) -> dict[str, Any]:
        return {name: self.encode(value, prefix + name) for name, value in values.items()}


class ModelDecoder(ValueDecoder):
    def decode_file(self, description: Any) -> Any:
        if not (isinstance(description, dict) and description.get("type") == "model"):
            raise ValueError("it describes no model")
        model = self.decode(description)
        if self.tensors:
            raise ValueError(f"nothing uses the tensor {min(self.tensors)!r}")
        return model

    def decode_object(self, node: dict[str, Any]) -> Any:
        match node:
            case {"type": "record", "class": str(name)}:
                return self._construct(_record_class(name), name, node["fields"])
            case {"type": "model", "class": str(name)}:
                model = self._construct(_model_class(name), name, node["parameters"])
                self._restore(model, self._decode_named(node["attributes"]))
                return model
        return super().decode_object(node)

    def _construct(self, kind: Any, name: str, arguments: dict[str, Any]) -> Any:
        """An argument that the file lacks, having been added since, takes its default."""
        if kind is None:
            raise ValueError(f"the class {name!r} is unknown; the file may need a newer eigenmlp")
        decoded = self._decode_named(arguments)
        try:
            return kind(**decoded)
        except TypeError:
            if unknown := decoded.keys() - signature(kind).parameters:
                raise ValueError(
                    f"{name} has no {min(unknown)!r}; the file may need a newer eigenmlp"
                ) from None
            raise

    def _restore(self, model: Any, attributes: dict[str, Any]) -> None:
        for name in attributes:
            if name not in NETWORK_ATTRIBUTES and hasattr(model, name):
                raise ValueError(f"{name!r} is not a fitted attribute")
        vars(model).update(attributes)
        if isinstance(model, MLPClassifier | MLPRegressor):
            check_network(model, attributes)
        else:
            check_ensemble(model)

    def _decode_named(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(node) for name, node in nodes.items()}
