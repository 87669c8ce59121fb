"""A graph that becomes an ONNX model of its own."""

import json
from typing import TYPE_CHECKING, Any

from eigenmlp.engine.interface import Array
from eigenmlp.export.onnx_layers import Graph
from eigenmlp.export.predictor import Predictor
from eigenmlp.version import __version__

if TYPE_CHECKING:
    import onnx


class OwnGraph(Graph):
    def __init__(self, predictor: Predictor, name: str, opsets: dict[str, int]) -> None:
        """The `opsets`, by domain, are pinned: a runtime refuses any newer than itself."""
        super().__init__(predictor)
        imports = [self.onnx.helper.make_opsetid(*opset) for opset in opsets.items()]
        self._model: onnx.ModelProto = self.onnx.ModelProto(
            ir_version=self.onnx.helper.find_min_ir_version_for(imports),
            opset_import=imports,
            producer_name="eigenmlp",
            producer_version=__version__,
        )
        self._graph = self._model.graph
        self._graph.name = name
        self._opsets = opsets
        self._inputs: set[str] = set()

    def input(self, name: str, dtype: Any, *row_shape: int, about: str = "") -> str:
        """All inputs come first, since every other name gives way to theirs."""
        self._inputs.add(name)
        self._graph.input.append(self._rows(name, dtype, *row_shape))
        self._graph.input[-1].doc_string = about
        return name

    def add_node(self, operator: str, inputs: list[str], attributes: dict[str, Any]) -> str:
        domain, name = attributes.get("domain", ""), f"{operator.lower()}{len(self._graph.node)}"
        n_results = self.onnx.defs.get_schema(operator, self._opsets[domain], domain).min_output
        names = [self._free(f"{name}_{i}" if i else name) for i in range(n_results)]
        self._graph.node.append(self.onnx.helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def add_constant(self, value: Array) -> str:
        name = self._free(f"constant{len(self._graph.initializer)}")
        if value.dtype == object:
            text = self.onnx.TensorProto.STRING
            self._graph.initializer.add(
                name=name, data_type=text, dims=value.shape, string_data=value.ravel().tolist()
            )
        else:
            self._graph.initializer.append(self.onnx.numpy_helper.from_array(value, name))
        return name

    def output(self, name: str, value: str, dtype: Any, *row_shape: int) -> None:
        name = self._free(name)
        self._graph.node.append(self.onnx.helper.make_node("Identity", [value], [name]))
        self._graph.output.append(self._rows(name, dtype, *row_shape))

    def finish(self) -> "onnx.ModelProto":
        if names := self.predictor.feature_names:
            self._model.metadata_props.add(key="feature_names", value=json.dumps(names))
        if labels := [label.decode() for label in self.predictor.labels()]:
            self._model.metadata_props.add(key="classes", value=json.dumps(labels))
        return self._model

    def _free(self, name: str) -> str:
        while name in self._inputs:
            name += "_"
        return name

    def _rows(self, name: str, dtype: Any, *row_shape: int) -> Any:
        element = self.element_type(dtype)
        return self.onnx.helper.make_tensor_value_info(name, element, ["rows", *row_shape])
