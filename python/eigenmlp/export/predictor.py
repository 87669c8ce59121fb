"""The part of a fitted estimator that an export needs."""

from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import Network
from eigenmlp.estimators import MLPClassifier, MLPRegressor
from eigenmlp.estimators.parameters import RULES, check_parameters

Task = Literal["regression", "one_class", "binary", "multiclass", "multilabel"]


class Predictor(NamedTuple):
    network: Network  # finite, and all in one dtype
    task: Task
    classes: Array  # empty for regression
    feature_names: list[str]  # empty if the model has none

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.network.coefs[0].dtype

    @property
    def widths(self) -> list[int]:
        return [len(self.network.coefs[0]), *map(len, self.network.intercepts)]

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
    if not isinstance(model, MLPClassifier | MLPRegressor):
        raise TypeError(
            "only eigenmlp's MLPClassifier and MLPRegressor can be exported, not a "
            f"{type(model).__module__}.{type(model).__qualname__}: an export holds one network "
            "and no preprocessing. A tabular model is kept with eigenmlp.save."
        )
    check_is_fitted(model)
    check_parameters(model, {name: RULES[name] for name in ("activation", "negative_slope")})
    network = model._network()
    dtype = network.coefs[0].dtype if dtype is None else np.dtype(dtype)
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64; got {dtype}")
    with np.errstate(over="ignore"):
        coefs, intercepts = ([np.asarray(a, dtype) for a in arrays] for arrays in network[:2])
        slope = np.asarray(network.slope, dtype)
    if not all(np.isfinite(values).all() for values in (*coefs, *intercepts, slope)):
        raise ValueError(f"the model's weights hold NaN, infinity or a value too large for {dtype}")
    return Predictor(
        network._replace(coefs=coefs, intercepts=intercepts, slope=float(slope)),
        _task(model),
        np.asarray(getattr(model, "classes_", ())),
        list(getattr(model, "feature_names_in_", ())),
    )


def _task(model: MLPClassifier | MLPRegressor) -> Task:
    if isinstance(model, MLPRegressor):
        return "regression"
    if model._is_multilabel():
        return "multilabel"
    if model.out_activation_ == "softmax":
        return "multiclass"
    return "binary" if len(model.classes_) == 2 else "one_class"
