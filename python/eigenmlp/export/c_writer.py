"""What every C export is written with: the pieces of code, and constant arrays."""

import math
import re
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.export import c_literals, quantize
from eigenmlp.export.predictor import Predictor, utf8
from eigenmlp.version import __version__

_PANEL_BYTES = 64  # two vectors of AVX
_POINTER_BYTES = 8  # at most, and likewise size_t
_C_TYPES = {"float32": "float", "float64": "double", "uint64": "size_t"}
# The pieces that each function is made of, in the order in which C needs them.
NEEDS = {
    "identity": [],
    "relu": ["relu"],
    "leaky_relu": ["leaky_relu"],
    "tanh": ["exponential", "tanh"],
    **{name: ["exponential", "exp"] for name in ("exp", "softmax")},
    **{name: ["exponential", "exp", name] for name in ("logistic", "gelu", "silu")},
}


@cache
def _pieces(template: str) -> dict[str, str]:
    text = files("eigenmlp.export").joinpath(template).read_text(encoding="utf-8")
    parts = re.split(r"^@ (.+)\n", text, flags=re.MULTILINE)
    return {title: code.strip() for title, code in zip(parts[1::2], parts[2::2], strict=True)}


class Writer:
    """The user's text goes into the data and the fields alone, which no substitution ever reads."""

    templates: tuple[str, ...] = ("model.c.in",)  # A later one's piece replaces an earlier one's.

    def __init__(self, predictor: Predictor, name: str) -> None:
        self.predictor, self.name = predictor, name
        self.panel = _PANEL_BYTES // predictor.dtype.itemsize
        n_classes = len(predictor.classes)
        self.fields = _constants(predictor.dtype, predictor.network.slope) | {
            "version": __version__,
            "panel": self.panel,
            "link": predictor.network.link,
            "n_sums": predictor.widths[-1],
            "n_results": n_classes or predictor.widths[-1],
            "results": "classes" if n_classes else "targets",
        }
        self.data: list[str] = []  # the definitions of all constant arrays
        self.data_bytes = 0
        self.public: list[str] = []  # the declarations of those that the user may read

    def padded(self, width: int) -> int:
        return math.ceil(width / self.panel) * self.panel

    def named(self, code: str) -> str:
        prefixes = {"model_": f"{self.name}_", "MODEL_": f"{self.name.upper()}_"}
        return re.sub(r"\b(model|MODEL)_", lambda found: prefixes[found[0]], code)

    def piece(self, title: str, **fields: object) -> str:
        pieces = {key: code for name in self.templates for key, code in _pieces(name).items()}
        return Template(self.named(pieces[title])).substitute(self.fields, **fields)

    def add_table(self, element: str, title: str, note: str, items: list[str]) -> None:
        head = f"const {element} {self.name}_{title}[{len(items)}]"
        self.public.append(f"extern {head}; /* {note} */")
        self.data.append(f"{head} = {c_literals.initializer(items)};")
        self.data_bytes += _POINTER_BYTES * len(items)

    def add_text(self, title: str, text: bytes) -> str:
        """An expression for a pointer to the text."""
        self.data_bytes += len(text) + 1
        if len(text) <= c_literals.LONGEST_STRING:
            return c_literals.string(text)
        self.data.append(f"static const char {self.name}_{title}[] = {c_literals.string(text)};")
        return f"{self.name}_{title}"

    def add_tables(self) -> None:
        predictor, add = self.predictor, self.add_table
        names = [utf8(name) for name in predictor.feature_names]
        for title, texts in (("label", predictor.labels()), ("feature_name", names)):
            if texts:
                pointers = [self.add_text(f"{title}{i}", text) for i, text in enumerate(texts)]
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

    def add_array(self, title: str, values: Array, grouped_units: int = 0) -> str:
        """Returns its name. An array that is read a group of units at a time gets slack."""
        size = f"[{len(values)}]"
        if grouped_units:
            size = f"[{len(values)} + MODEL_SLACK({grouped_units})] MODEL_ALIGNED"
        element = _C_TYPES.get(values.dtype.name, f"{values.dtype.name}_t")
        head = self.named(f"static const {element} model_{title}{size}")
        self.data.append(f"{head} = {c_literals.numbers(values)};")
        self.data_bytes += values.nbytes
        return f"model_{title}"

    def add_weights(self, title: str, coef: Array, intercept: Array) -> str:
        """As `model_layer` reads them."""
        fan_out = len(intercept)
        panels = np.hsplit(np.vstack([intercept, coef]), range(self.panel, fan_out, self.panel))
        return self.add_array(title, np.concatenate(panels, axis=None), fan_out)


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
