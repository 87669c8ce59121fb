"""The MLPs as steps that skl2onnx can convert. Its objects have no type annotations."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.estimators.classifier import MLPClassifier
from eigenmlp.estimators.regressor import MLPRegressor
from eigenmlp.export.onnx_layers import Graph, add_decision, add_network, class_table
from eigenmlp.export.predictor import Predictor, read_predictor

_CLASSIFIER_OPTIONS = {
    "zipmap": [True, False, "columns"],
    "output_class_labels": [False, True],
    "nocl": [False, True],
}
# The operators with which skl2onnx hands results to the user.
_ENDINGS = {"SklearnZipMap", "SklearnZipMapColumns", "SklearnCast", "SklearnIdentity"}


def register_skl2onnx() -> None:
    """Let skl2onnx convert MLPClassifier and MLPRegressor, alone or as a Pipeline's last step.

    Call it once, before converting. It needs the package skl2onnx.

    Examples
    --------
    >>> import numpy as np
    >>> import skl2onnx
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> import eigenmlp as em
    >>> X, y = np.array([[10.0], [30.0]]), [0, 2]
    >>> mlp = em.MLPRegressor(solver="lbfgs", random_state=0)
    >>> pipeline = make_pipeline(StandardScaler(), mlp).fit(X, y)
    >>> em.register_skl2onnx()
    >>> [output.name for output in skl2onnx.to_onnx(pipeline, X).graph.output]
    ['variable']
    """
    if find_spec("skl2onnx") is None:
        raise ImportError("register_skl2onnx needs the skl2onnx package: pip install skl2onnx")
    from skl2onnx import update_registered_converter

    for kind, options in ((MLPClassifier, _CLASSIFIER_OPTIONS), (MLPRegressor, None)):
        alias = f"Eigenmlp{kind.__name__}"
        update_registered_converter(kind, alias, _declare_outputs, _convert, options=options)


class _SharedGraph(Graph):
    """skl2onnx's graph of the whole pipeline."""

    def __init__(self, predictor: Predictor, scope: Any, container: Any) -> None:
        super().__init__(predictor)
        self._scope, self._container = scope, container

    def add_node(self, operator: str, inputs: list[str], attributes: dict[str, Any]) -> str:
        result: str = self._scope.get_unique_variable_name(operator.lower())
        self._container.add_node(operator, inputs, result, **attributes)
        return result

    def add_constant(self, value: Array) -> str:
        name: str = self._scope.get_unique_variable_name("constant")
        content = (
            value.tolist() if value.dtype == object else self.onnx.numpy_helper.from_array(value)
        )
        self._container.add_initializer(name, self.element_type(value.dtype), value.shape, content)
        return name


def _declare_outputs(operator: Any) -> None:
    from skl2onnx.common import data_types as types

    readers = set(_readers(operator))
    if readers - _ENDINGS:
        raise ValueError(
            f"{type(operator.raw_operator).__name__} converts only as the last step of a pipeline, "
            "where it predicts; its transform, which feeds a later step here, is not exported"
        )
    predictor = _read(operator)
    shapes = [variable.type.shape for variable in operator.inputs]
    if any(len(shape) != 2 for shape in shapes):
        raise ValueError(f"an MLP's input must be declared as (rows, features); got {shapes}")
    given, needed = [shape[1] for shape in shapes], predictor.widths[0]
    if None not in given and sum(given) != needed:
        raise ValueError(f"the MLP takes {needed} features, but its input has {sum(given)}")

    # ZipMap takes no doubles.
    single = predictor.dtype == np.float32 or "SklearnZipMap" in readers
    real = types.FloatTensorType if single else types.DoubleTensorType
    rows, width = shapes[0][0], len(predictor.classes) or predictor.widths[-1]
    operator.outputs[-1].type = real([rows, width])
    if predictor.task != "regression":
        label = types.Int64TensorType if predictor.has_numeric_classes else types.StringTensorType
        operator.outputs[0].type = label(
            [rows, width] if predictor.task == "multilabel" else [rows]
        )


def _convert(scope: Any, operator: Any, container: Any) -> None:
    predictor = _read(operator)
    graph = _SharedGraph(predictor, scope, container)
    # A DataFrame arrives as one input for each column.
    columns = [graph.cast(variable.full_name, predictor.dtype) for variable in operator.inputs]
    features = graph.apply("Concat", *columns, axis=1) if len(columns) > 1 else columns[0]
    results = [add_network(graph, features)]
    if predictor.task != "regression":
        results = list(add_decision(graph, results[0], _integers_or_text(predictor)))
        container.add_node("Identity", results[0], operator.outputs[0].full_name)
    reals = operator.outputs[-1]
    element = reals.type.to_onnx_type().tensor_type.elem_type
    container.add_node("Cast", results[-1], reals.full_name, to=element)


def _read(operator: Any) -> Predictor:
    """As skl2onnx's own converters do, it computes in float32 unless an input is double."""
    from skl2onnx.common.data_types import DoubleTensorType

    model = operator.raw_operator
    double = any(isinstance(variable.type, DoubleTensorType) for variable in operator.inputs)
    predictor = read_predictor(model, np.float64 if double else np.float32)
    if predictor.task != "regression" and operator.scope_inst.get_options(model, {}).get("nocl"):
        return predictor._replace(classes=np.arange(len(predictor.classes)))
    return predictor


def _readers(operator: Any) -> Iterator[str]:
    """The kinds of all operators that depend on this one."""
    outputs = {variable.full_name for variable in operator.outputs}
    for other in operator.scope_inst.operators.values():
        if any(variable.full_name in outputs for variable in other.inputs):
            yield other.type
            yield from _readers(other)


def _integers_or_text(predictor: Predictor) -> Array:
    """The two kinds of label that skl2onnx knows."""
    classes = class_table(predictor)
    if not predictor.has_numeric_classes:
        return classes
    with np.errstate(invalid="ignore"):
        integers = classes.astype(np.int64)
    if integers.tolist() != classes.tolist():
        raise ValueError(f"skl2onnx needs labels that are text or fit in int64; got {classes}")
    return integers
