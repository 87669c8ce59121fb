"""A network as one C99 source file, assembled from the pieces in model.c.in."""

import math
import re
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from eigenmlp import __version__
from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import count_parameters
from eigenmlp.export import c_literals
from eigenmlp.export.predictor import Predictor, read_predictor, utf8

MAX_PARAMETERS = 2**24  # about 300 MB of source
MAX_WIDTH = 2**15  # two rows of activations are on the stack
_PANEL_BYTES = 64  # two vectors of AVX
_STACK_BYTES = 2**16  # above this, rows go one at a time
# The pieces that each function is made of, in the order in which C needs them.
_NEEDS = {
    "identity": [],
    "relu": ["relu"],
    "leaky_relu": ["leaky_relu"],
    "tanh": ["exponential", "tanh"],
    **{name: ["exponential", "exp"] for name in ("exp", "softmax")},
    **{name: ["exponential", "exp", name] for name in ("logistic", "gelu", "silu")},
}


def to_c(model: Any, name: str = "model", *, dtype: Any = None) -> str:
    """A fitted MLPClassifier or MLPRegressor as C99 source that needs no library.

    Every identifier starts with `name`, as in `model_predict` and `model_predict_proba`; the
    source's first lines describe them. `dtype` is float32 or float64, by default the model's own.
    """
    predictor = read_predictor(model, dtype)
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)):
        raise ValueError(f"name must be a C identifier that starts with a letter; got {name!r}")
    widths = predictor.widths
    if count_parameters(widths) > MAX_PARAMETERS or max(widths[1:]) > MAX_WIDTH:
        raise ValueError(
            f"layers of {widths} units are too large for C source, which takes up to "
            f"{MAX_PARAMETERS:,} parameters and {MAX_WIDTH:,} units in a layer; use to_onnx"
        )
    return _Source(predictor, name).assemble()


@cache
def _pieces() -> dict[str, str]:
    text = files("eigenmlp.export").joinpath("model.c.in").read_text(encoding="utf-8")
    parts = re.split(r"^@ (.+)\n", text, flags=re.MULTILINE)
    return {title: code.strip() for title, code in zip(parts[1::2], parts[2::2], strict=True)}


class _Source:
    def __init__(self, predictor: Predictor, name: str) -> None:
        self.predictor, self.network, self.name = predictor, predictor.network, name
        self.panel = _PANEL_BYTES // predictor.dtype.itemsize
        self.panels = [-(-width // self.panel) for width in predictor.widths[1:]]
        self.activation = self.network.activation if len(self.panels) > 1 else "identity"
        self.fields = self._sizes() | _constants(predictor.dtype, self.network.slope)
        self.fields |= {"activation": self.activation, "link": self.network.link}

    def assemble(self) -> str:
        task: str = self.predictor.task
        calls: list[str] = [task if task in ("regression", "multilabel") else "labels"]
        calls += ["probabilities"] * (task != "regression")
        link: str = task
        if task in ("regression", "multilabel"):
            link = "identity" if self.network.link == "identity" else "each"
        functions = _NEEDS[self.activation] + _NEEDS[self.network.link] * (task != "one_class")
        functions += ["activate"] * (self.activation != "identity")

        # The user's text is in the tables alone, which no substitution ever reads.
        tables = self._tables()
        declarations = [self._piece(f"declare {call}") for call in calls]
        declarations.append("\n".join(f"extern {head}; /* {note} */" for head, note, _ in tables))
        blocks = [
            self._piece("interface", declarations="\n\n".join(filter(None, declarations))),
            self._piece("product"),
            *map(self._piece, dict.fromkeys(functions)),
            self._piece(f"link {link}"),
            *(f"{head} = {c_literals.initializer(items)};" for head, _, items in tables),
            *map(self._weights, range(len(self.panels))),
            self._piece("run", layers=self._named("\n".join(self._layer_calls()))),
            *(self._piece(f"define {call}") for call in calls),
            self._piece("end"),
        ]
        return "\n\n".join(blocks) + "\n"

    def _named(self, code: str) -> str:
        prefixes = {"model_": f"{self.name}_", "MODEL_": f"{self.name.upper()}_"}
        return re.sub(r"\b(model|MODEL)_", lambda found: prefixes[found[0]], code)

    def _piece(self, title: str, **fields: str) -> str:
        return Template(self._named(_pieces()[title])).substitute(self.fields, **fields)

    def _sizes(self) -> dict[str, object]:
        widths, n_classes = self.predictor.widths, len(self.predictor.classes)
        row_bytes = 2 * max(self.panels) * _PANEL_BYTES
        rows = 4 if 4 * row_bytes <= _STACK_BYTES else 1
        return {
            "version": __version__,
            "widths": "-".join(map(str, widths)),
            "n_features": widths[0],
            "n_sums": widths[-1],
            "n_results": n_classes or widths[-1],
            "results": "classes" if n_classes else "targets",
            "panel": self.panel,
            "rows": rows,
            "stride": max(self.panels) * self.panel,
            "stack": rows * row_bytes // 1024 + 2,
            "last": (len(self.panels) - 1) % 2,
        }

    def _tables(self) -> list[tuple[str, str, list[str]]]:
        """The public arrays: each one's declaration, what it holds, and its items."""
        predictor, tables = self.predictor, []

        def add(element: str, title: str, note: str, items: list[str]) -> None:
            tables.append((f"const {element} {self.name}_{title}[{len(items)}]", note, items))

        names = [utf8(name) for name in predictor.feature_names]
        for title, texts in (("label", predictor.labels()), ("feature_name", names)):
            if texts:
                add("char *const", f"{title}s", "UTF-8", [c_literals.string(t) for t in texts])
                sizes = [str(len(text)) for text in texts]
                add("size_t", f"{title}_lengths", "in bytes: text may hold NUL", sizes)
        classes, note = predictor.classes, "the labels as numbers"
        if len(classes) and classes.dtype.kind == "f":
            add("double", "classes", note, [repr(float(label)) for label in classes])
        elif len(classes) and predictor.has_numeric_classes:
            numbers = [int(label) for label in classes]
            element = "long long" if max(numbers) < 2**63 else "unsigned long long"
            add(element, "classes", note, [c_literals.whole_number(n) for n in numbers])
        return tables

    def _weights(self, layer: int) -> str:
        # (1 + fan_in, fan_out), padded with zeros -> (panels, 1 + fan_in, panel)
        matrix = np.vstack([self.network.intercepts[layer], self.network.coefs[layer]])
        padded = np.pad(matrix, [(0, 0), (0, -matrix.shape[1] % self.panel)])
        panels = padded.reshape(len(matrix), -1, self.panel).transpose(1, 0, 2)
        head = self._named(f"static const model_real model_weights{layer}[] MODEL_ALIGNED")
        return f"{head} = {c_literals.initializer([c_literals.reals(panels.reshape(-1, 4))])};"

    def _layer_calls(self) -> list[str]:
        calls, source = [], "x, MODEL_N_FEATURES"
        for layer, panels in enumerate(self.panels):
            fan_in, to = self.predictor.widths[layer], f"a[{layer % 2}]"
            calls.append(
                f"    model_layer(model_weights{layer}, {fan_in}, {panels}, rows, {source}, {to});"
            )
            if self.activation != "identity" and layer < len(self.panels) - 1:
                calls.append(f"    model_activate({to}, {panels}, rows);")
            source = f"{to}, MODEL_STRIDE"
        return calls


def _constants(dtype: np.dtype[Any], slope: float) -> dict[str, object]:
    """What depends on the precision: chiefly e^x = 2^n·e^r, where |r| <= ln(2)/2."""
    single, info = dtype == np.float32, np.finfo(dtype)

    def real(value: float) -> str:
        number: Array = np.array(value, dtype)
        return f"{number}f" if single else f"{number}"

    bias = info.maxexp - 1
    # ln(2) in two parts. The first is so short that n times it is exact.
    ln2_high, ln2_low = 0.693359375, -2.1219444005469058277e-4
    # Taylor's series for (e^r - 1 - r) / r², by Horner's rule.
    first, *others = (real(1 / math.factorial(k)) for k in range(7 if single else 13, 1, -1))
    gelu_linear = 2 * math.sqrt(2 / math.pi)
    return {
        "real": "float" if single else "double",
        "bits": f"uint{info.bits}_t",
        "mantissa_bits": info.nmant,
        "bias": bias,
        "bias_and_half": real(bias + 0.5),
        "log2_e": real(1 / math.log(2)),
        "ln2_high": real(ln2_high),
        "ln2_low": real(ln2_low),
        "series": first + "".join(f";\n  q = q * r + {term}" for term in others),
        "exp_low": real(-bias * math.log(2)),
        "exp_high": real((bias + 1) * math.log(2)),
        "gelu_linear": real(gelu_linear),
        "gelu_cubic": real(gelu_linear * 0.044715),
        "slope": real(slope),
    }
