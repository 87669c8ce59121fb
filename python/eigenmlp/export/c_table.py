"""A whole tabular model as C source, assembled from the pieces in table.c.in and model.c.in."""

from importlib.resources import files
from itertools import pairwise

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.export import c_literals
from eigenmlp.export.c_names import field_names
from eigenmlp.export.c_writer import NEEDS, Writer
from eigenmlp.export.predictor import Predictor, utf8
from eigenmlp.export.table_inputs import check_spellings_kept, list_inputs, list_spellings
from eigenmlp.export.unicode_tables import unicode_tables
from eigenmlp.tables.gaps import MISSING
from eigenmlp.tables.texts import MAX_CHARACTERS, Text
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.encoding import (
    Encoding,
    GridEncoding,
    LevelEncoding,
    MeansEncoding,
    NumberEncoding,
)
from eigenmlp.tabular.members import Member

_LINKS = {"identity": "identity", "exp": "each", "logistic": "binary", "softmax": "multiclass"}


class TableSource(Writer):
    templates = ("model.c.in", "table.c.in")

    def __init__(self, predictor: Predictor, name: str) -> None:
        super().__init__(predictor, name)
        assert predictor.table is not None
        check_spellings_kept(predictor.table.schema)
        self.model, self.inputs = predictor.table, list_inputs(predictor.table.schema)
        self.field_names = field_names([own.name for own in self.inputs])
        widest = max(max(network.widths[1:]) for network in predictor.networks)
        self.fields |= {
            "rows": 1,
            "stride": self.padded(widest),
            "n_members": len(self.model.members),
            "n_features": len(self.inputs),
            "n_values": len(self.model.schema.used),
            "n_inputs": len(self.model.encoder.gain),
            "max_characters": MAX_CHARACTERS,
        }

    def assemble(self) -> str:
        model, link = self.model, self.predictor.network.link
        is_regression = isinstance(model.target, Amounts)
        calls = ["regression"] if is_regression else ["labels", "probabilities"]
        kinds = {column.kind for column in model.schema.used_columns}
        headers = ["encodings.h", *["terms.h"] * ("text" in kinds)]
        functions = ["spellings"] * bool(kinds & {"category", "boolean"})
        functions += ["text"] * ("text" in kinds)
        deep = [network for network in self.predictor.networks if len(network.coefs) > 1]
        functions += ["look up", *["float layer"] * bool(deep)]
        functions += [piece for network in deep for piece in NEEDS[network.activation]]
        functions += [*NEEDS[link], f"link {_LINKS[link]}"]

        self.add_tables()
        self._add_fields()
        self.add_array("offsets", model.encoder.offset)
        self.add_array("gains", model.encoder.gain)
        if isinstance(model.target, Amounts):
            self.add_array("targets", np.stack(model.target.fields, axis=1).ravel())
        if "text" in kinds:
            self._add_unicode()
        reading = [*self._read_values(), *self._encode()]
        members = [line for pair in enumerate(model.members) for line in self._add_member(*pair)]
        declarations = [*(self.piece(f"declare {call}") for call in calls), "\n".join(self.public)]
        blocks = [
            self.piece("interface", row=self._row(), declarations="\n\n".join(declarations)),
            self.piece("basics"),
            *(
                self.named(files("eigenmlp.tabular").joinpath(h).read_text("utf-8"))
                for h in headers
            ),
            self.piece("types"),
            *self.data,
            *map(self.piece, dict.fromkeys(functions)),
            self.piece("finish amounts" if is_regression else "finish probabilities"),
            self.piece("run", reading=self._body(reading), members=self._body(members)),
            *(self.piece(f"define {call}") for call in calls),
            self.piece("end"),
        ]
        return "\n\n".join(block.strip() for block in blocks) + "\n"

    def _body(self, lines: list[str]) -> str:
        return self.named("\n".join(f"  {line}" for line in lines))

    def _row(self) -> str:
        return "\n".join(
            f"  {'const char *' if own.is_string else 'double '}{field}; /* {own.about} */"
            for own, field in zip(self.inputs, self.field_names, strict=True)
        )

    def _add_fields(self) -> None:
        offsets = [f"offsetof({self.name}_row, {field})" for field in self.field_names]
        self.add_table("size_t", "feature_offsets", "of each one's field in a row", offsets)
        kinds = [str(int(own.is_string)) for own in self.inputs]
        self.add_table("int", "feature_is_string", "or else it is a double", kinds)

    def _add_structures(self, kind: str, title: str, items: list[str]) -> None:
        """The items name arrays and constants, and hold none of the user's text."""
        code = f"static const {kind} model_{title}[] = {c_literals.initializer(items)};"
        self.data.append(self.named(code))

    def _array(self, title: str, values: Array, dtype: str) -> str:
        """C has no empty arrays."""
        return self.add_array(title, np.ravel(values).astype(dtype)) if np.size(values) else "NULL"

    def _add_unicode(self) -> None:
        for title, values in unicode_tables().items():
            self.add_array(title, values)
        marks = [c_literals.string(mark.encode()) for mark in sorted(MISSING)]
        self._add_structures("char *const", "gap_marks", marks)

    def _add_spellings(self, title: str, table: dict[str, float]) -> str:
        """Sorted as C compares them. Those with a NUL are left out: it ends a string of C."""
        pairs = sorted((utf8(text), value) for text, value in table.items() if "\0" not in text)
        items = [
            f"{{{self.add_text(f'{title}_{i}', text)}, {c_literals.real(value)}}}"
            for i, (text, value) in enumerate(pairs)
        ]
        if not items:
            return "NULL, 0"
        head = self.named(f"static const model_spelling model_{title}[]")
        self.data.append(f"{head} = {c_literals.initializer(items)};")
        return f"model_{title}, {len(items)}"

    def _read_values(self) -> list[str]:
        schema, lines = self.model.schema, []
        for i, column in enumerate(schema.used_columns):
            if column.kind in ("category", "boolean"):
                exact, lowered, other = list_spellings(column)
                tables = (
                    self._add_spellings(f"exact{i}", exact),
                    self._add_spellings(f"lowered{i}", lowered),
                )
                arguments = f"{self._cell(i, 'const char *const')}, {', '.join(tables)}"
                lines.append(f"values[{i}] = model_code({arguments}, {c_literals.real(other)});")
            elif column.kind != "text":
                lines.append(f"values[{i}] = {self._cell(i, 'const double')};")
        return lines

    def _cell(self, reading: int, kind: str) -> str:
        position = self.model.schema.used[reading]
        feature = next(i for i, own in enumerate(self.inputs) if own.position == position)
        return f"MODEL_CELL({kind}, {feature})"

    def _encode(self) -> list[str]:
        encoder, lines = self.model.encoder, []
        for kind in dict.fromkeys(encoding.kind for encoding in encoder.encodings):
            own = {i: e for i, e in enumerate(encoder.encodings) if e.kind == kind}
            items = [f"{{{', '.join(map(str, self._fields(*pair)))}}}" for pair in own.items()]
            self._add_structures(f"model_{kind}_encoding", f"{kind}_encodings", items)
            firsts = np.array(encoder.firsts)[list(own)]
            if kind != "text":
                self._array(f"{kind}_firsts", firsts, "uint64")
                arrays = f"model_{kind}_encodings, model_{kind}_firsts"
                lines.append(f"MODEL_ENCODE_ALL(model_encode_{kind}, {arrays})")
                continue
            for i, (first, text) in enumerate(zip(firsts, own.values(), strict=True)):
                format = self.model.schema.used_columns[text.columns[0]].format
                assert isinstance(format, Text)
                cell = self._cell(text.columns[0], "const char *const")
                given = f"model_text_encodings + {i}, {cell}, {format.hides_codes:d}"
                lines.append(f"if (!model_read_text({given}, inputs + {first})) return 0;")
        return lines

    def _fields(self, i: int, e: Encoding) -> list[object]:
        """Those of its structure in encodings.h or terms.h."""
        column = e.columns[0]
        match e:
            case NumberEncoding():
                knots = self._array(f"knots{i}", e.knots.astype(np.float32), "float64")
                scale = map(c_literals.real, (e.center, e.spread))
                return [column, e.part_number, int(e.marks_missing), *scale, len(e.knots), knots]
            case LevelEncoding():
                return [column, e.n_own, e.unseen]
            case MeansEncoding():
                columns = self._array(f"columns{i}", np.array(e.columns), "uint64")
                keys, means = (
                    self._array(f"keys{i}", e.keys, "float64"),
                    self._array(f"means{i}", e.means, "float32"),
                )
                return [len(e.columns), columns, len(e.keys), e.width, keys, means]
            case GridEncoding():
                borders = [self._array(f"borders{i}_{k}", e.borders[k], "float64") for k in (0, 1)]
                pairs = e.columns, map(len, e.borders), borders
                means = self._array(f"means{i}", e.means, "float32")
                return [*("{{{}, {}}}".format(*pair) for pair in pairs), e.width, means]
        return [
            *(column, int(e.with_pieces), len(e.hashes), e.width - 1),
            self._array(f"hashes{i}", e.hashes, "uint32"),
            self._array(f"rarity{i}", e.rarity, "float32"),
            self._array(f"scores{i}", e.weights, "float32"),
        ]

    def _add_member(self, m: int, member: Member) -> list[str]:
        """Returns the statements that add its outputs to the total."""
        (network, *_), layout, weight, _ = member
        table, width = np.vstack([network.intercepts[0], network.coefs[0]]), network.widths[1]
        table = np.pad(table, [(0, 0), (0, self.padded(width) - width)])
        arguments = [
            *(self._array(f"table{m}", table, "float32"), self.padded(width)),
            *(self._array(f"dense{m}", layout.dense, "int32"), len(layout.dense)),
            *(self._array(f"runs{m}", layout.runs, "int32"), len(layout.runs)),
        ]
        lines, last = [f"model_look_up({', '.join(map(str, arguments))}, inputs, a[0]);"], 0
        for layer, (fan_in, fan_out) in enumerate(pairwise(network.widths[1:]), 1):
            title, x, last = f"weights{m}_{layer}", f"a[{last}]", layer % 2
            weights = self.add_weights(title, network.coefs[layer], network.intercepts[layer])
            if network.activation != "identity":
                lines.append(f"MODEL_ACTIVATE(model_{network.activation}, {x}, {fan_in})")
            lines.append(
                f"model_layer({weights}, {fan_in}, {fan_out}, 1, {x}, 0, 0, {fan_in}, a[{last}]);"
            )
        return [*lines, f"model_add_member(a[{last}], {c_literals.real(weight)}, total);"]
