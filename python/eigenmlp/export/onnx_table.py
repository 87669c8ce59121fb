"""A whole tabular model in ONNX's standard operators. tabular/encodings.h has the formulas."""

import math
from typing import TYPE_CHECKING

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.export.onnx_layers import add_label, add_network, class_table
from eigenmlp.export.onnx_model import OwnGraph
from eigenmlp.export.predictor import Predictor, utf8
from eigenmlp.export.table_inputs import (
    Spellings,
    check_spellings_kept,
    list_inputs,
    list_spellings,
)
from eigenmlp.tables.cells import listed
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.encoding import (
    Encoding,
    GridEncoding,
    LevelEncoding,
    MeansEncoding,
    NumberEncoding,
)
from eigenmlp.tabular.members import Member
from eigenmlp.tabular.model import TabularModel

if TYPE_CHECKING:
    import onnx

_ML = "ai.onnx.ml"
_OPSETS = {"": 20, _ML: 2}  # 20 is the first that can split a string.
_DAY = 86_400.0
_MIXER = np.uint64(0x9E3779B97F4A7C15).view(np.int64)
_SECOND_AXIS = np.array([1], np.int64)


def table_to_onnx(predictor: Predictor) -> "onnx.ModelProto":
    model = predictor.table
    assert model is not None
    _refuse_text(model)
    check_spellings_kept(model.schema)
    graph = _TableGraph(predictor, "table", _OPSETS)
    inputs = list_inputs(model.schema)
    names = {
        own.position: graph.input(
            utf8(own.name).decode(), object if own.is_string else np.float64, about=own.about
        )
        for own in inputs
    }
    values = []
    for position, column in zip(model.schema.used, model.schema.used_columns, strict=True):
        is_string = column.kind in ("category", "boolean")
        value = (
            graph.codes(names[position], list_spellings(column)) if is_string else names[position]
        )
        values.append(graph.apply("Unsqueeze", value, _SECOND_AXIS))
    encoder, apply = model.encoder, graph.apply
    raw = [part for encoding in encoder.encodings for part in graph.encode(encoding, values)]
    scaled = apply("Mul", apply("Sub", apply("Concat", *raw, axis=1), encoder.offset), encoder.gain)
    mean = graph.cast(apply("Sum", *(graph.share(m, scaled) for m in model.members)), np.float64)

    if isinstance(model.target, Amounts):
        center, scale, low, high = model.target.fields
        amounts = apply(
            "Min", apply("Max", apply("Add", apply("Mul", mean, scale), center), low), high
        )
        if len(scale) == 1:
            graph.output("variable", apply("Squeeze", amounts, _SECOND_AXIS), np.float64)
        else:
            graph.output("variable", amounts, np.float64, len(scale))
        return graph.finish()
    if predictor.task == "binary":
        mean = apply("Clip", mean, _double(0), _double(1))
        mean = apply("Concat", apply("Sub", _double(1), mean), mean, axis=1)
    classes = class_table(predictor)
    graph.output("label", add_label(graph, mean, classes), classes.dtype)
    graph.output("probabilities", mean, np.float64, len(classes))
    return graph.finish()


def _refuse_text(model: TabularModel) -> None:
    if names := [column.name for column in model.schema.used_columns if column.kind == "text"]:
        raise ValueError(
            f"ONNX cannot read the words of text, as this model does in {listed(names)}. Export it "
            "to C, or train again with those columns as plain categories (categorical_features; "
            "--categorical) or without them (--ignore)"
        )
    if any(not model.schema.columns[position].name for position in model.schema.used):
        raise ValueError("an input of ONNX needs a name, and one of the model's columns has none")


def _double(value: float) -> Array:
    return np.array(value, np.float64)


class _TableGraph(OwnGraph):
    """A column's values are doubles of shape (rows, 1), and the inputs made of them are floats."""

    def codes(self, cells: str, spellings: Spellings) -> str:
        """From strings, (rows,), to doubles of that shape."""
        apply, other = self.apply, spellings.other
        n_words = 1 + max(text.count(" ") for text in ("", *spellings.exact, *spellings.lowered))
        # One cell is added, and dropped at the end, since onnxruntime cannot lower an empty batch.
        cells = apply("Concat", cells, np.array([b""], object), axis=0)
        trimmed = self._spaced_words(cells, n_words)
        lower = apply("StringNormalizer", trimmed, case_change_action="LOWER", locale="C")

        def look_up(texts: str, table: dict[str, float], default: float) -> str:
            keys, values = [utf8(text and f"{text} ") for text in table], list(table.values())
            options = {"keys_strings": keys, "values_floats": values, "default_float": default}
            return apply("LabelEncoder", texts, domain=_ML, **options)

        codes = look_up(lower, spellings.lowered or {"": other}, other)
        if spellings.exact:
            exact = look_up(trimmed, spellings.exact, -1.0)
            codes = apply("Where", apply("Equal", exact, -1.0), codes, exact)
        return self.cast(apply("Slice", codes, *np.array([[0], [-1]], np.int64)), np.float64)

    def _spaced_words(self, cells: str, n_words: int) -> str:
        """With one space after each word. Past so many words, a cell may keep its own spaces."""
        apply, width = self.apply, 1 << (n_words - 1).bit_length()
        nothing, space = np.array(b"", object), np.array(b" ", object)
        shape = apply("Concat", apply("Shape", cells), np.array([width], np.int64), axis=0)
        pieces = apply("StringSplit", cells, maxsplit=width - 1), apply("Expand", nothing, shape)
        words = apply("Gather", apply("Concat", *pieces, axis=1), np.arange(width), axis=1)
        spaces = apply("Where", apply("Equal", words, nothing), nothing, space)
        words = apply("StringConcat", words, spaces)
        while width := width // 2:  # Neighbours are joined in pairs.
            pairs = (apply("Gather", words, 2 * np.arange(width) + i, axis=1) for i in (0, 1))
            words = apply("StringConcat", *pairs)
        return apply("Squeeze", words, _SECOND_AXIS)

    def encode(self, encoding: Encoding, values: list[str]) -> list[str]:
        """Its raw inputs, in one or more pieces of shape (rows, some)."""
        own = [values[i] for i in encoding.columns]
        match encoding:
            case NumberEncoding():
                return self._number(encoding, own[0])
            case LevelEncoding():
                code = self.cast(own[0], np.float32)
                is_unseen = self.apply("Equal", code, encoding.unseen)
                return [self.apply("Where", is_unseen, -1, self.apply("Min", code, encoding.n_own))]
            case MeansEncoding():
                return [self._rows_of(encoding.means, self._place(encoding, own))]
            case GridEncoding():
                row, column = map(self._cell, encoding.borders, own)
                width = np.array(len(encoding.borders[1]) + 1, np.int64)
                cells = self.apply("Add", self.apply("Mul", row, width), column)
                return [self._rows_of(encoding.means, cells)]
        raise TypeError(f"ONNX has no {encoding.kind} encoding")

    def share(self, member: Member, inputs: str) -> str:
        """Its weighted outputs. Row k of a run gets the amount max(0, 1 - |position - k|)."""
        apply, (state, layout, weight, _) = self.apply, member
        amounts = [apply("Gather", inputs, layout.dense, axis=1)] if len(layout.dense) else []
        if len(layout.runs):
            columns, counts, strides = layout.runs.T
            positions = apply("Gather", inputs, np.ascontiguousarray(columns), axis=1)
            positions = apply("Div", positions, strides.astype(np.float32))
            run_of_row = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
            rows = np.concatenate([np.arange(count, dtype=np.float32) for count in counts])
            gaps = apply("Abs", apply("Sub", apply("Gather", positions, run_of_row, axis=1), rows))
            amounts.append(apply("Relu", apply("Sub", 1, gaps)))
        outputs = add_network(self, apply("Concat", *amounts, axis=1), state.network)
        return apply("Mul", outputs, weight)

    def _number(self, encoding: NumberEncoding, x: str) -> list[str]:
        apply = self.apply
        x = apply("Sub", self._part(encoding.part, x), _double(encoding.center))
        x = self.cast(apply("Div", x, _double(encoding.spread)), np.float32)
        is_missing = apply("IsNaN", x)
        x = apply("Clip", apply("Where", is_missing, 0, x), -1e6, 1e6)
        third = apply("Div", x, 3)
        found = [apply("Div", x, apply("Sqrt", apply("Add", apply("Mul", third, third), 1)))]
        if encoding.marks_missing:
            found.append(self.cast(is_missing, np.float32))
        if len(knots := encoding.knots.astype(np.float32)):
            ramps = apply("Clip", apply("Div", apply("Sub", x, knots[:-1]), np.diff(knots)), 0, 1)
            found.append(apply("ReduceSum", ramps, _SECOND_AXIS))
        return found

    def _part(self, part: str, seconds: str) -> str:
        def whole(x: str, period: float) -> str:
            return self.apply("Floor", self.apply("Div", x, _double(period)))

        def remainder(x: str, period: float) -> str:
            return self.apply("Sub", x, self.apply("Mul", whole(x, period), _double(period)))

        match part:
            case "day of year":
                return remainder(whole(seconds, _DAY), 365.2425)
            case "weekday":
                return remainder(self.apply("Add", whole(seconds, _DAY), _double(3)), 7)
            case "time of day":
                return remainder(seconds, _DAY)
        return seconds

    def _place(self, encoding: MeansEncoding, values: list[str]) -> str:
        """Of each row's key among the encoding's."""
        apply, n_keys = self.apply, len(encoding.keys)
        if len(values) == 1:
            key, keys = self.cast(values[0], np.float32), {"keys_floats": encoding.keys.tolist()}
        else:
            key = apply("Mul", self.cast(values[0], np.int64), np.array(_MIXER))
            for codes in values[1:]:
                key = apply("Mul", apply("Add", key, self.cast(codes, np.int64)), np.array(_MIXER))
            bits = self.cast(key, np.uint64), np.array(11, np.uint64)
            key = self.cast(apply("BitShift", *bits, direction="RIGHT"), np.int64)
            keys = {"keys_int64s": encoding.keys.astype(np.int64).tolist()}
        options = {**keys, "values_int64s": list(range(n_keys)), "default_int64": n_keys}
        return apply("LabelEncoder", key, domain=_ML, **options)

    def _cell(self, borders: Array, x: str) -> str:
        """How many borders lie below, which is all for NaN."""
        x = self.apply("Where", self.apply("IsNaN", x), _double(math.inf), x)
        is_above = self.apply("Greater", x, np.r_[borders, math.inf])
        return self.apply("ReduceSum", self.cast(is_above, np.int64), _SECOND_AXIS)

    def _rows_of(self, table: Array, places: str) -> str:
        return self.apply("Gather", table, self.apply("Squeeze", places, _SECOND_AXIS))
