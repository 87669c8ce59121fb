"""A network as an ONNX model, in the standard operators alone."""

import json
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenmlp import __version__
from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import count_parameters
from eigenmlp.export.predictor import Predictor, read_predictor

if TYPE_CHECKING:
    import onnx

# Pinned, since a runtime refuses versions that are newer than itself.
_OPSET, _IR_VERSION = 13, 7
MAX_WEIGHT_BYTES = 2_000_000_000  # a protocol buffer holds 2 GiB
_OPERATORS = {"relu": "Relu", "logistic": "Sigmoid", "tanh": "Tanh", "exp": "Exp"}


def to_onnx(model: Any, *, dtype: Any = None) -> "onnx.ModelProto":
    """A fitted MLPClassifier or MLPRegressor as an ONNX model.

    The input "X" is (rows, n_features) in `dtype`: float32 or float64, by default the model's own.
    A classifier's outputs are "label" and "probabilities", and a regressor's is "variable", shaped
    as by `predict` and `predict_proba`.
    """
    predictor = read_predictor(model, dtype)
    size = count_parameters(predictor.widths) * predictor.dtype.itemsize
    if size > MAX_WEIGHT_BYTES:
        raise ValueError(f"the weights take {size:,} bytes; ONNX holds {MAX_WEIGHT_BYTES:,}")
    if find_spec("onnx") is None:
        raise ImportError("to_onnx needs the onnx package: pip install onnx")

    graph = _Graph(predictor)
    network, flow = predictor.network, "X"
    for layer, (coef, intercept) in enumerate(zip(network.coefs, network.intercepts, strict=True)):
        flow = graph.apply("Gemm", flow, coef, intercept)
        hidden = layer < len(network.coefs) - 1
        flow = _activate(graph, flow, network.activation if hidden else network.link)
    _add_outputs(graph, flow)
    return graph.finish()


class _Graph:
    """Nodes in the order in which they are applied. A value is known by its name."""

    def __init__(self, predictor: Predictor) -> None:
        import onnx

        self.predictor, self._onnx = predictor, onnx
        self._model = onnx.ModelProto(
            ir_version=_IR_VERSION,
            opset_import=[onnx.helper.make_opsetid("", _OPSET)],
            producer_name="eigenmlp",
            producer_version=__version__,
        )
        self._graph = self._model.graph
        self._graph.name = "mlp"
        self._graph.input.append(self._rows("X", predictor.dtype, predictor.widths[:1]))

    def apply(self, operator: str, *inputs: str | float | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"{operator.lower()}{len(self._graph.node)}"
        self._graph.node.append(
            self._onnx.helper.make_node(operator, names, [result], **attributes)
        )
        return result

    def to_integers(self, value: str) -> str:
        return self.apply("Cast", value, to=self._onnx.TensorProto.INT64)

    def output(self, name: str, value: str, dtype: Any, *row_shape: int) -> None:
        self._graph.node.append(self._onnx.helper.make_node("Identity", [value], [name]))
        self._graph.output.append(self._rows(name, np.dtype(dtype), list(row_shape)))

    def finish(self) -> "onnx.ModelProto":
        if names := self.predictor.feature_names:
            self._model.metadata_props.add(key="feature_names", value=json.dumps(names))
        if labels := [label.decode() for label in self.predictor.labels()]:
            self._model.metadata_props.add(key="classes", value=json.dumps(labels))
        return self._model

    def _constant(self, value: float | Array) -> str:
        """A number takes the network's dtype, and an array of objects holds UTF-8 bytes."""
        name = f"constant{len(self._graph.initializer)}"
        array = value if isinstance(value, np.ndarray) else np.array(value, self.predictor.dtype)
        if array.dtype == object:
            text = self._onnx.TensorProto.STRING
            self._graph.initializer.add(
                name=name, data_type=text, dims=array.shape, string_data=array.tolist()
            )
        else:
            self._graph.initializer.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def _rows(self, name: str, dtype: np.dtype[Any], row_shape: list[int]) -> "onnx.ValueInfoProto":
        element = self._onnx.helper.np_dtype_to_tensor_dtype(dtype)
        return self._onnx.helper.make_tensor_value_info(name, element, ["rows", *row_shape])


def _activate(graph: _Graph, z: str, function: str) -> str:
    apply, slope = graph.apply, graph.predictor.network.slope
    match function:
        case "identity":
            return z
        case "softmax":
            return apply("Softmax", z, axis=1)
        case "leaky_relu" if graph.predictor.dtype == np.float32:
            return apply("LeakyRelu", z, alpha=slope)
        case "leaky_relu":  # the operator's own slope is a float32
            return apply("Max" if slope <= 1 else "Min", z, apply("Mul", z, slope))
        case "silu":
            return apply("Mul", z, apply("Sigmoid", z))
        case "gelu":  # z·logistic(2·√(2/π)·(z + 0.044715·z³))
            linear = 2 * np.sqrt(2 / np.pi)
            factor = apply("Add", apply("Mul", apply("Mul", z, z), linear * 0.044715), linear)
            return apply("Mul", z, apply("Sigmoid", apply("Mul", z, factor)))
    return apply(_OPERATORS[function], z)


def _add_outputs(graph: _Graph, p: str) -> None:
    """`p` is the last layer's (rows, outputs) activations."""
    predictor, apply = graph.predictor, graph.apply
    task, dtype, n_outputs = predictor.task, predictor.dtype, predictor.widths[-1]
    second_axis = np.array([1], np.int64)
    if task == "regression":
        if n_outputs == 1:
            graph.output("variable", apply("Squeeze", p, second_axis), dtype)
        else:
            graph.output("variable", p, dtype, n_outputs)
        return

    if task == "multilabel":
        graph.output("label", graph.to_integers(apply("Greater", p, 0.5)), np.int64, n_outputs)
    else:
        if task == "binary":
            p = apply("Concat", apply("Sub", 1.0, p), p, axis=1)
        elif task == "one_class":
            p = apply("Expand", 1.0, apply("Shape", p))
        # The first maximum: of (1 - p, p), the second only where p > 0.5.
        numbers = apply("ArgMax", p, axis=1, keepdims=0)
        classes = _classes(predictor)
        graph.output("label", apply("Gather", classes, numbers), classes.dtype)
    graph.output("probabilities", p, dtype, len(predictor.classes))


def _classes(predictor: Predictor) -> Array:
    if not predictor.has_numeric_classes:
        return np.array(predictor.labels(), dtype=object)
    dtype = predictor.classes.dtype
    return predictor.classes.astype(np.float64 if dtype.itemsize > 8 else dtype.name)
