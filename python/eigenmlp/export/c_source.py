"""A network as one C99 source file, assembled from the pieces in model.c.in."""

import math
import re
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any, Literal

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.export import c_literals, quantize
from eigenmlp.export.predictor import Predictor, read_predictor, utf8
from eigenmlp.version import __version__

MAX_PARAMETERS = 2**24  # about 300 MB of source
MAX_WIDTH = 2**15  # two rows of activations are on the stack
_PANEL_BYTES = 64  # two vectors of AVX
_STACK_BYTES = 2**16  # above this, rows go one at a time
_PORTION = 64  # features that are standardised at a time
# Allowances at -Os, which tests/export/test_c_footprint.py holds against three compilers.
_FRAME_BYTES = 1100
_CODE_BYTES = {  # for each piece that has much, and for a layer's calls
    "run": 900,
    "float layer": 1400,
    "int8 layer": 400,
    "float layer on standard features": 500,
    "exponential": 1400,
    "link multiclass": 400,
    "each layer": 350,
}
_POINTER_BYTES = 8  # at most, and likewise size_t
_C_TYPES = {"int8": "int8_t", "uint8": "uint8_t", "float32": "float", "float64": "double"}
# The pieces that each function is made of, in the order in which C needs them.
_NEEDS = {
    "identity": [],
    "relu": ["relu"],
    "leaky_relu": ["leaky_relu"],
    "tanh": ["exponential", "tanh"],
    **{name: ["exponential", "exp"] for name in ("exp", "softmax")},
    **{name: ["exponential", "exp", name] for name in ("logistic", "gelu", "silu")},
}


def to_c(
    model: Any, name: str = "model", *, dtype: Any = None, weights: Literal["int8"] | None = None
) -> str:
    """A fitted MLPClassifier or MLPRegressor as source for C99 or C++11 that needs no library.

    Every identifier starts with `name`, as in `model_predict` and `model_predict_proba`; the
    source's first lines describe them. `dtype` is float32 or float64, by default the model's own.
    `weights="int8"` rounds each weight to one byte; the arithmetic is still in `dtype`.
    """
    predictor = read_predictor(model, dtype)
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)):
        raise ValueError(f"name must be a C identifier that starts with a letter; got {name!r}")
    if not (weights is None or (isinstance(weights, str) and weights == "int8")):
        raise ValueError(f"weights must be 'int8' or None; got {weights!r}")
    widths = predictor.widths
    if predictor.network.size > MAX_PARAMETERS or max(widths[1:]) > MAX_WIDTH:
        raise ValueError(
            f"layers of {widths} units are too large for C source, which takes up to "
            f"{MAX_PARAMETERS:,} parameters and {MAX_WIDTH:,} units in a layer; use to_onnx"
        )
    return _Source(predictor, name, int8=weights is not None).assemble()


@cache
def _pieces() -> dict[str, str]:
    text = files("eigenmlp.export").joinpath("model.c.in").read_text(encoding="utf-8")
    parts = re.split(r"^@ (.+)\n", text, flags=re.MULTILINE)
    return {title: code.strip() for title, code in zip(parts[1::2], parts[2::2], strict=True)}


class _Source:
    def __init__(self, predictor: Predictor, name: str, int8: bool) -> None:
        self.predictor, self.network, self.name = predictor, predictor.network, name
        self.int8, self.depth = int8, len(self.network.coefs)
        self.panel = _PANEL_BYTES // predictor.dtype.itemsize
        self.activation = self.network.activation if self.depth > 1 else "identity"
        self.standardizes = self.network.feature_scaling is not None
        self.fields = self._sizes() | _constants(predictor.dtype, self.network.slope)
        self.fields |= {"activation": self.activation, "link": self.network.link}
        self.fields["feature"] = (
            self._named("model_standard(x, k)") if self.standardizes else "x[k]"
        )
        self.data: list[str] = []  # the definitions of all constant arrays
        self.data_bytes = 0
        self.public: list[str] = []  # the declarations of those that the user may read

    def assemble(self) -> str:
        task: str = self.predictor.task
        calls: list[str] = [task if task in ("regression", "multilabel") else "labels"]
        calls += ["probabilities"] * (task != "regression")
        link: str = task
        if task in ("regression", "multilabel"):
            link = "identity" if self.network.link == "identity" else "each"
        functions = ["standard feature"] * self.standardizes
        functions += ["int8 layer" if self.int8 else "float layer"]
        functions += ["float layer on standard features"] * (self.standardizes and not self.int8)
        functions += _NEEDS[self.activation] + _NEEDS[self.network.link] * (task != "one_class")
        functions += ["activate"] * (self.activation != "identity") + [f"link {link}"]
        unscale = ""
        if self.network.target_scaling is not None:
            functions.append("raw targets")
            unscale = "\n      model_unscale(z);"

        # The user's text is in the data alone, which no substitution ever reads.
        self._add_tables()
        self._add_scalings()
        layers = "\n".join(f"    {line}" for i in range(self.depth) for line in self._add_layer(i))
        declarations = [self._piece(f"declare {call}") for call in calls]
        declarations.append("\n".join(self.public))
        code = ["run", *set(functions), *["each layer"] * self.depth]
        flash = self.data_bytes + sum(_CODE_BYTES.get(title, 0) for title in code)
        blocks = [
            self._piece(
                "interface",
                declarations="\n\n".join(filter(None, declarations)),
                flash=f"{flash:,}",
                data=f"{self.data_bytes:,}",
            ),
            self._piece("basics"),
            *self.data,
            *map(self._piece, dict.fromkeys(functions)),
            self._piece("run", layers=self._named(layers), unscale=self._named(unscale)),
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
        stride = math.ceil(max(widths[1:]) / self.panel) * self.panel
        row_values = 2 * stride + _PORTION * (self.standardizes and not self.int8)
        row_bytes = row_values * self.predictor.dtype.itemsize
        rows = 4 if 4 * row_bytes <= _STACK_BYTES and not self.int8 else 1
        return {
            "version": __version__,
            "widths": "-".join(map(str, widths)),
            "n_features": widths[0],
            "n_sums": widths[-1],
            "n_results": n_classes or widths[-1],
            "results": "classes" if n_classes else "targets",
            "panel": self.panel,
            "rows": rows,
            "stride": stride,
            "portion": _PORTION,
            "stack": f"{rows * row_bytes + _FRAME_BYTES:,}",
            "last": (self.depth - 1) % 2,
        }

    def _add_table(self, element: str, title: str, note: str, items: list[str]) -> None:
        head = f"const {element} {self.name}_{title}[{len(items)}]"
        self.public.append(f"extern {head}; /* {note} */")
        self.data.append(f"{head} = {c_literals.initializer(items)};")
        self.data_bytes += _POINTER_BYTES * len(items)

    def _add_text(self, title: str, text: bytes) -> str:
        """An expression for a pointer to the text."""
        self.data_bytes += len(text) + 1
        if len(text) <= c_literals.LONGEST_STRING:
            return c_literals.string(text)
        self.data.append(f"static const char {self.name}_{title}[] = {c_literals.string(text)};")
        return f"{self.name}_{title}"

    def _add_tables(self) -> None:
        predictor, add = self.predictor, self._add_table
        names = [utf8(name) for name in predictor.feature_names]
        for title, texts in (("label", predictor.labels()), ("feature_name", names)):
            if texts:
                pointers = [self._add_text(f"{title}{i}", text) for i, text in enumerate(texts)]
                add("char *const", f"{title}s", "UTF-8", pointers)
                sizes = [str(len(text)) for text in texts]
                add("size_t", f"{title}_lengths", "in bytes: text may hold NUL", sizes)
        classes, note = predictor.classes, "the labels as numbers"
        if len(classes) and classes.dtype.kind == "f":
            add("double", "classes", note, [repr(float(label)) for label in classes])
        elif len(classes) and predictor.has_numeric_classes:
            numbers = [int(label) for label in classes]
            element = "long long" if max(numbers) < 2**63 else "unsigned long long"
            add(element, "classes", note, [c_literals.whole_number(n) for n in numbers])

    def _add_array(self, title: str, values: Array, grouped_units: int = 0) -> str:
        """Returns its name. An array that is read a group of units at a time gets slack."""
        size = f"[{len(values)}]"
        if grouped_units:
            size = f"[{len(values)} + MODEL_SLACK({grouped_units})] MODEL_ALIGNED"
        head = self._named(f"static const {_C_TYPES[values.dtype.name]} model_{title}{size}")
        self.data.append(f"{head} = {c_literals.numbers(values)};")
        self.data_bytes += values.nbytes
        return f"model_{title}"

    def _add_scalings(self) -> None:
        network = self.network
        for of, scaling in ("feature", network.feature_scaling), ("target", network.target_scaling):
            if scaling is not None:
                self._add_array(f"{of}_means", scaling.mean)
                self._add_array(f"{of}_scales", scaling.scale)

    def _add_layer(self, layer: int) -> list[str]:
        """Returns the statements that compute it."""
        coef, intercept = self.network.coefs[layer], self.network.intercepts[layer]
        (fan_in, fan_out), is_first = coef.shape, layer == 0
        x, x_step = ("x", fan_in) if is_first else (f"a[{(layer - 1) % 2}]", "MODEL_STRIDE")
        z, function = f"a[{layer % 2}]", "model_layer"
        arguments: list[object]
        if self.int8:
            rounded = quantize.to_int8(coef, inputs_first=is_first)
            arguments = [
                self._add_array(f"weights{layer}", rounded.weights.ravel(), fan_out),
                self._add_array(f"input_steps{layer}", rounded.input_codes),
                self._add_array(f"unit_steps{layer}", rounded.unit_steps),
                self._add_array(f"biases{layer}", intercept),
            ]
            arguments += [fan_in, fan_out, int(is_first), x]
        else:
            panels = np.hsplit(np.vstack([intercept, coef]), range(self.panel, fan_out, self.panel))
            weights = self._add_array(f"weights{layer}", np.concatenate(panels, axis=None), fan_out)
            if is_first and self.standardizes:
                function, arguments = "model_first_layer", [weights, fan_out, "rows", x]
            else:
                arguments = [weights, fan_in, fan_out, "rows", x, x_step, 0, fan_in]
        lines = [f"{function}({', '.join(map(str, arguments))}, {z});"]
        if self.activation != "identity" and layer < self.depth - 1:
            lines.append(f"model_activate({z}, {fan_out}, rows);")
        return lines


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
        "nan": f"{(2 ** (info.nexp + 1) - 1) << (info.nmant - 1):#x}u",
        "step_offset": (bias + quantize.LOWEST_EXPONENT) << quantize.MANTISSA_BITS,
        "step_shift": info.nmant - quantize.MANTISSA_BITS,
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
