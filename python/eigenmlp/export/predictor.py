"""The part of a fitted model that an export needs."""

from typing import Any, NamedTuple

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import MLPModel, Task
from eigenmlp.engine.network import Network


class Predictor(NamedTuple):
    network: Network  # finite, and all in one dtype
    task: Task
    classes: Array  # empty for regression
    feature_names: list[str]  # empty if the model has none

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
    """`dtype` is float32 or float64, or None for the model's own."""
    record = model.to_record() if hasattr(model, "to_record") else None
    if not isinstance(record, MLPModel):
        raise TypeError(
            "only eigenmlp's MLPClassifier and MLPRegressor can be exported, not a "
            f"{type(model).__module__}.{type(model).__qualname__}. A tabular model is kept with "
            "eigenmlp.save; in place of a pipeline's scaler, use standardize=True."
        )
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
