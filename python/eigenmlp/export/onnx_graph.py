"""A fitted model as an ONNX model."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenmlp.export.onnx_layers import add_decision, add_network, class_table
from eigenmlp.export.onnx_model import OwnGraph
from eigenmlp.export.predictor import read_predictor

if TYPE_CHECKING:
    import onnx

_OPSETS = {"": 13}


def to_onnx(model: Any, *, dtype: Any = None) -> "onnx.ModelProto":
    """A fitted model as an ONNX model, to predict without Python. It needs the package onnx.

    Parameters
    ----------
    model : MLPClassifier, MLPRegressor, TabularClassifier or TabularRegressor
        A tabular model that reads the words of a column is refused; `to_c` takes it.
    dtype : {"float32", "float64"}, optional
        What an MLP takes and computes in; by default its own type. A tabular model keeps its
        float32.

    Returns
    -------
    onnx.ModelProto
        For `onnx.save`. An MLP's input "X" is (n_samples, n_features). A tabular model has an input
        of shape (n_samples,) for each column that it reads, named for it. A classifier's outputs
        are "label" and "probabilities", and a regressor's is "variable", shaped as by `predict` and
        `predict_proba`.

    Examples
    --------
    >>> import eigenmlp as em
    >>> model = em.MLPClassifier(solver="lbfgs", random_state=0).fit([[0], [1]], ["no", "yes"])
    >>> graph = em.to_onnx(model, dtype="float32").graph
    >>> [value.name for value in graph.input], [value.name for value in graph.output]
    (['X'], ['label', 'probabilities'])
    """
    predictor = read_predictor(model, dtype)
    if find_spec("onnx") is None:
        raise ImportError("to_onnx needs the onnx package: pip install onnx")

    if predictor.table is not None:
        from eigenmlp.export.onnx_table import table_to_onnx  # slow to import

        return table_to_onnx(predictor)

    graph, (n_features, *_, n_outputs) = OwnGraph(predictor, "mlp", _OPSETS), predictor.widths
    results = add_network(graph, graph.input("X", predictor.dtype, n_features))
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
