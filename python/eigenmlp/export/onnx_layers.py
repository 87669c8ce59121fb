"""A network's arithmetic in ONNX's standard operators, for any graph that is being built."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.engine.network import Network
from eigenmlp.export.predictor import Predictor

MAX_WEIGHT_BYTES = 2_000_000_000  # a protocol buffer holds 2 GiB
_OPERATORS = {"relu": "Relu", "logistic": "Sigmoid", "tanh": "Tanh", "exp": "Exp"}


class Graph(ABC):
    """Takes nodes in the order in which they are applied. A value is known by its name."""

    def __init__(self, predictor: Predictor) -> None:
        size = sum(network.size for network in predictor.networks) * predictor.dtype.itemsize
        if size > MAX_WEIGHT_BYTES:
            raise ValueError(f"the weights take {size:,} bytes; ONNX holds {MAX_WEIGHT_BYTES:,}")
        import onnx

        self.predictor, self.onnx = predictor, onnx

    @abstractmethod
    def add_node(self, operator: str, inputs: list[str], attributes: dict[str, Any]) -> str:
        """Returns the name of its first result."""

    @abstractmethod
    def add_constant(self, value: Array) -> str:
        """Returns its name. An array of objects holds UTF-8 bytes."""

    def apply(self, operator: str, *inputs: str | float | Array, **attributes: Any) -> str:
        """A number among the inputs takes the network's dtype."""
        names = []
        for value in inputs:
            if not isinstance(value, str | np.ndarray):
                value = np.array(value, self.predictor.dtype)
            names.append(value if isinstance(value, str) else self.add_constant(value))
        return self.add_node(operator, names, attributes)

    def element_type(self, dtype: Any) -> int:
        return int(self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def cast(self, value: str, dtype: Any) -> str:
        return self.apply("Cast", value, to=self.element_type(dtype))


def add_network(graph: Graph, flow: str, network: Network | None = None) -> str:
    """From raw (rows, features) to the last layer's (rows, outputs), in the targets' own units."""
    network, apply = network or graph.predictor.network, graph.apply
    if (features := network.feature_scaling) is not None:
        flow = apply("Div", apply("Sub", flow, features.mean), features.scale)
    for layer, (coef, intercept) in enumerate(zip(network.coefs, network.intercepts, strict=True)):
        flow = apply("Gemm", flow, coef, intercept)
        hidden = layer < len(network.coefs) - 1
        flow = _activate(graph, flow, network.activation if hidden else network.link)
    if (targets := network.target_scaling) is not None:
        flow = apply("Add", apply("Mul", flow, targets.scale), targets.mean)
    return flow


def add_decision(graph: Graph, p: str, classes: Array) -> tuple[str, str]:
    """A classifier's labels and probabilities, from the result of `add_network`."""
    task, apply = graph.predictor.task, graph.apply
    if task == "multilabel":
        return graph.cast(apply("Greater", p, 0.5), np.int64), p
    if task == "binary":
        p = apply("Concat", apply("Sub", 1.0, p), p, axis=1)
    elif task == "one_class":
        p = apply("Expand", 1.0, apply("Shape", p))
    return add_label(graph, p, classes), p


def add_label(graph: Graph, probabilities: str, classes: Array) -> str:
    """That of the first maximum: of (1 - p, p), the second only where p > 0.5."""
    return graph.apply("Gather", classes, graph.apply("ArgMax", probabilities, axis=1, keepdims=0))


def class_table(predictor: Predictor) -> Array:
    """The labels in a dtype that ONNX has."""
    if not predictor.has_numeric_classes:
        return np.array(predictor.labels(), dtype=object)
    dtype = predictor.classes.dtype
    return predictor.classes.astype(np.float64 if dtype.itemsize > 8 else dtype.name)


def _activate(graph: Graph, z: str, function: str) -> str:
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
