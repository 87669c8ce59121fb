"""The part of a fitted model that an export needs."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import MLPModel, Task
from eigenmlp.engine.network import Network

if TYPE_CHECKING:
    from eigenmlp.tabular.model import TabularModel


class Predictor(NamedTuple):
    network: Network  # finite, and all in one dtype
    task: Task
    classes: Array  # empty for regression
    feature_names: list[str]  # empty if the model has none
    table: "TabularModel | None" = None  # `network` is then the first of its members

    @property
    def networks(self) -> list[Network]:
        return [m.state.network for m in self.table.members] if self.table else [self.network]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.network.dtype

    @property
    def widths(self) -> list[int]:
        return self.network.widths

    @property
    def has_numeric_classes(self) -> bool:
        return self.classes.dtype.kind in "biuf"

    def labels(self) -> list[bytes]:
        """Each class as UTF-8 text."""
        return [utf8(label) for label in self.classes]


def utf8(value: object) -> bytes:
    try:
        # str() of NumPy's strings would drop a final NUL.
        text = value.decode() if isinstance(value, bytes) else value
        return (text if isinstance(text, str) else str(text)).encode()
    except UnicodeError:
        raise ValueError(f"cannot export {value!r}: it is not valid Unicode text") from None


def read_predictor(model: Any, dtype: Any) -> Predictor:
    """`model` is an estimator or its record. `dtype` is float32, float64, or None for its own."""
    record = model.to_record() if hasattr(model, "to_record") else model
    if not isinstance(record, MLPModel):
        return _read_table_predictor(model, record, dtype)
    dtype = record.state.network.dtype if dtype is None else np.dtype(dtype)
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64; got {dtype}")
    with np.errstate(over="ignore"):
        network = record.state.network.converted(dtype)
        network = network._replace(slope=float(np.asarray(network.slope, dtype)))
    network.check()
    classes = np.empty(0) if record.classes is None else record.classes
    names = [] if record.feature_names is None else list(record.feature_names)
    return Predictor(network, record.task, classes, names)


def _read_table_predictor(model: Any, record: Any, dtype: Any) -> Predictor:
    from eigenmlp.tabular.model import TabularModel  # slow to import, and an MLP does without

    if not isinstance(record, TabularModel):
        raise TypeError(
            "only eigenmlp's own MLPs and tabular estimators can be exported, not a "
            f"{type(model).__module__}.{type(model).__qualname__}. In place of a pipeline's "
            "scaler, use standardize=True."
        )
    if dtype is not None and np.dtype(dtype) != np.float32:
        raise ValueError(f"a tabular model's networks are float32, and dtype is {np.dtype(dtype)}")
    for member in record.members:
        member.state.network.check()
    network, classes = record.members[0].state.network, getattr(record.target, "classes", [])
    tasks: dict[str, Task] = {"logistic": "binary", "softmax": "multiclass"}
    names = [record.schema.columns[i].name for i in sorted(set(record.schema.used))]
    return Predictor(
        network, tasks.get(network.link, "regression"), np.asarray(classes), names, record
    )
