"""Records, stored field by field under a name from a fixed table of classes.

A record is a NamedTuple or a dataclass. Its annotations say what a file may hold in each field,
and its own `check`, if it has one, how they must fit together.
"""

from functools import cache
from importlib import import_module
from numbers import Integral, Real
from types import UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

import numpy as np

from eigenmlp.storage.values import ValueDecoder, ValueEncoder

# The records of each module. Files hold the names of the classes and of their fields.
_RECORDS = {
    "storage.records": ("Stored",),
    "engine.model": ("MLPModel",),
    "engine.network": ("Network", "Scaling"),
    "engine.state": ("TrainState", "History", "Curve", "Optimizer"),
    "engine.lookups": ("Layout",),
    "engine.rows": ("RowHistory",),
    "tables.columns": ("Column",),
    "tables.categories": ("Categories", "Flags"),
    "tables.dates": ("Dates",),
    "tables.durations": ("Durations",),
    "tables.numbers": ("Numbers",),
    "tables.ranges": ("Range",),
    "tables.texts": ("Text",),
    "tables.times": ("Times",),
    "tables.schema": ("Schema",),
    "tabular.model": ("TabularModel",),
    "tabular.members": ("Member",),
    "tabular.intervals": ("Intervals",),
    "tabular.goals": ("Labels",),
    "tabular.amounts": ("Amounts", "Amount"),
    "tabular.encoding": (
        "Encoder",
        "NumberEncoding",
        "LevelEncoding",
        "MeansEncoding",
        "GridEncoding",
    ),
    "tabular.text_encoding": ("TextEncoding",),
}
_HOMES = {name: module for module, names in _RECORDS.items() for name in names}
# Tensors are named for their place, and weights as the estimators' attributes are: "coefs_.0".
_PLACES = {"coefs": "coefs_", "intercepts": "intercepts_", "members": "estimators_"}
_UNNAMED_PLACES = ("model", "state", "network")
_NUMBERS: dict[type, Any] = {int: Integral, float: Real, bool: (bool, np.bool_)}


class Stored(NamedTuple):
    estimator: str  # the name of its class
    parameters: dict[str, Any]  # of its constructor
    model: Any  # an MLPModel or a TabularModel


def record_class(name: str) -> Any:
    """None if there is none. The tabular modules are slow to import, and an MLP does without."""
    if name not in _HOMES:
        return None
    return getattr(import_module(f"eigenmlp.{_HOMES[name]}"), name)


def check_record(record: Any) -> None:
    """Raise ValueError unless it and every record within it is sound."""
    for name, kind in _fields(type(record).__name__).items():
        value = getattr(record, name)
        if not _is_a(value, kind):
            raise ValueError(f"the {type(record).__name__}'s {name} is not what a fit leaves")
        parts = value if isinstance(value, list) else [value]
        if parts and _is_record(parts[0]):
            for part in parts:
                check_record(part)
    if hasattr(record, "check"):
        record.check()


class RecordEncoder(ValueEncoder):
    def encode(self, value: Any, name: str) -> Any:
        if not _is_record(value):
            return super().encode(value, name)
        content = {}
        for field in _fields(type(value).__name__):
            step = "" if field in _UNNAMED_PLACES else _PLACES.get(field, field)
            place, part = f"{name}.{step}".strip("."), getattr(value, field)
            if isinstance(part, dict):  # the parameters
                named = {key: self.encode(item, key) for key, item in part.items()}
                content[field] = {"type": "named", "values": named}
            else:
                content[field] = self.encode(part, place)
        return {"type": "record", "class": type(value).__name__, "fields": content}


class RecordDecoder(ValueDecoder):
    def decode_object(self, node: dict[str, Any]) -> Any:
        match node:
            case {"type": "record", "class": str(name), "fields": dict(fields)}:
                return build_record(name, **self.decode_named(fields))
            case {"type": "named", "values": dict(values)}:
                return self.decode_named(values)
        return super().decode_object(node)

    def decode_named(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(node) for name, node in nodes.items()}


def build_record(name: str, /, **fields: Any) -> Any:
    """A field that the file lacks, having been added since, takes its default."""
    newer = "the file may need a newer eigenmlp"
    if (kind := record_class(name)) is None:
        raise ValueError(f"the class {name!r} is unknown; {newer}")
    if unknown := fields.keys() - _fields(name):
        raise ValueError(f"{name} has no {min(unknown)!r}; {newer}")
    return kind(**fields)


@cache
def _fields(name: str) -> dict[str, Any]:
    return get_type_hints(record_class(name))


def _is_record(value: Any) -> bool:
    return record_class(type(value).__name__) is type(value)


def _is_a(value: Any, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_is_a(value, option) for option in arguments)
    if origin is list:  # which may be long, so one item stands for all of its type
        return isinstance(value, list) and all(
            _is_a(item, arguments[0]) for item in {type(item): item for item in value}.values()
        )
    if hasattr(origin, "__value__"):  # an alias, as NumPy's NDArray may be
        return _is_a(value, origin.__value__[arguments])
    if origin is np.ndarray and get_args(arguments[1]) in ((np.float32,), (np.float64,)):
        return (
            isinstance(value, np.ndarray) and value.dtype.kind == "f" and not np.isnan(value).any()
        )
    return kind is Any or isinstance(value, _NUMBERS.get(kind, origin or kind))
