"""A fitted model as one C99 source file."""

import re
from typing import Any, Literal

from eigenmlp.export.c_network import NetworkSource
from eigenmlp.export.predictor import read_predictor

MAX_PARAMETERS = 2**24  # about 300 MB of source
MAX_WIDTH = 2**15  # two rows of activations are on the stack


def to_c(
    model: Any, name: str = "model", *, dtype: Any = None, weights: Literal["int8"] | None = None
) -> str:
    """A fitted model as one source file for C99 or C++11, to predict without Python.

    An MLP's source needs no library, and a tabular model's only the standard one.

    Parameters
    ----------
    model : MLPClassifier, MLPRegressor, TabularClassifier or TabularRegressor
        Of up to 16,777,216 parameters, and 32,768 units in a layer.
    name : str, default="model"
        What the identifiers start with, as in `model_predict` and `model_predict_proba`.
    dtype : {"float32", "float64"}, optional
        What an MLP computes in; by default its own type. A tabular model keeps its float32.
    weights : "int8", optional
        Round each weight of an MLP to one byte. The arithmetic stays in `dtype`.

    Returns
    -------
    str
        The source. Its first lines say how to call it.

    Examples
    --------
    >>> import eigenmlp as em
    >>> model = em.MLPClassifier(solver="lbfgs", random_state=0).fit([[0], [1]], ["off", "on"])
    >>> source = em.to_c(model, name="lamp", dtype="float32")  # to be written to lamp.c
    >>> "lamp_predict_proba(" in source
    True
    """
    predictor = read_predictor(model, dtype)
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)):
        raise ValueError(f"name must be a C identifier that starts with a letter; got {name!r}")
    if not (weights is None or (isinstance(weights, str) and weights == "int8")):
        raise ValueError(f"weights must be 'int8' or None; got {weights!r}")
    networks = predictor.networks
    size = sum(network.size for network in networks)
    widths = max((network.widths for network in networks), key=lambda widths: max(widths[1:]))
    if size > MAX_PARAMETERS or max(widths[1:]) > MAX_WIDTH:
        raise ValueError(
            f"{size:,} parameters in layers of {widths} units are too large for C source, which "
            f"takes up to {MAX_PARAMETERS:,} parameters and {MAX_WIDTH:,} units in a layer; use "
            "to_onnx"
        )
    if predictor.table is None:
        return NetworkSource(predictor, name, int8=weights is not None).assemble()
    if weights is not None:
        raise ValueError("weights='int8' is for an MLP; a tabular model keeps its float32")
    from eigenmlp.export.c_table import TableSource  # slow to import, and an MLP does without

    return TableSource(predictor, name).assemble()
