"""A network as an ONNX model of its own."""

import json
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.export.onnx_layers import Graph, add_decision, add_network, class_table
from eigenmlp.export.predictor import Predictor, read_predictor
from eigenmlp.version import __version__

if TYPE_CHECKING:
    import onnx

# Pinned, since a runtime refuses versions that are newer than itself.
_OPSET, _IR_VERSION = 13, 7


def to_onnx(model: Any, *, dtype: Any = None) -> "onnx.ModelProto":
    """A fitted MLPClassifier or MLPRegressor as an ONNX model.

    The input "X" is (rows, n_features) in `dtype`: float32 or float64, by default the model's own.
    A classifier's outputs are "label" and "probabilities", and a regressor's is "variable", shaped
    as by `predict` and `predict_proba`.
    """
    predictor = read_predictor(model, dtype)
    if find_spec("onnx") is None:
        raise ImportError("to_onnx needs the onnx package: pip install onnx")

    graph = _OwnGraph(predictor)
    results, n_outputs = add_network(graph, "X"), predictor.widths[-1]
    if predictor.task != "regression":
        classes = class_table(predictor)
        label, probabilities = add_decision(graph, results, classes)
        if predictor.task == "multilabel":
            graph.output("label", label, np.int64, n_outputs)
        else:
            graph.output("label", label, classes.dtype)
        graph.output("probabilities", probabilities, predictor.dtype, len(classes))
    elif n_outputs == 1:
        flat = graph.apply("Squeeze", results, np.array([1], np.int64))
        graph.output("variable", flat, predictor.dtype)
    else:
        graph.output("variable", results, predictor.dtype, n_outputs)
    return graph.finish()


class _OwnGraph(Graph):
    def __init__(self, predictor: Predictor) -> None:
        super().__init__(predictor)
        self._model: onnx.ModelProto = self.onnx.ModelProto(
            ir_version=_IR_VERSION,
            opset_import=[self.onnx.helper.make_opsetid("", _OPSET)],
            producer_name="eigenmlp",
            producer_version=__version__,
        )
        self._graph = self._model.graph
        self._graph.name = "mlp"
        self._graph.input.append(self._rows("X", predictor.dtype, predictor.widths[0]))

    def add_node(self, operator: str, inputs: list[str], attributes: dict[str, Any]) -> str:
        name = f"{operator.lower()}{len(self._graph.node)}"
        self._graph.node.append(self.onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def add_constant(self, value: Array) -> str:
        name = f"constant{len(self._graph.initializer)}"
        if value.dtype == object:
            text = self.onnx.TensorProto.STRING
            self._graph.initializer.add(
                name=name, data_type=text, dims=value.shape, string_data=value.tolist()
            )
        else:
            self._graph.initializer.append(self.onnx.numpy_helper.from_array(value, name))
        return name

    def output(self, name: str, value: str, dtype: Any, *row_shape: int) -> None:
        self._graph.node.append(self.onnx.helper.make_node("Identity", [value], [name]))
        self._graph.output.append(self._rows(name, dtype, *row_shape))

    def finish(self) -> "onnx.ModelProto":
        if names := self.predictor.feature_names:
            self._model.metadata_props.add(key="feature_names", value=json.dumps(names))
        if labels := [label.decode() for label in self.predictor.labels()]:
            self._model.metadata_props.add(key="classes", value=json.dumps(labels))
        return self._model

    def _rows(self, name: str, dtype: Any, *row_shape: int) -> Any:
        element = self.element_type(dtype)
        return self.onnx.helper.make_tensor_value_info(name, element, ["rows", *row_shape])
