"""One network as C source, assembled from the pieces in model.c.in."""

from eigenmlp.export import quantize
from eigenmlp.export.c_writer import NEEDS, Writer
from eigenmlp.export.predictor import Predictor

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


class NetworkSource(Writer):
    def __init__(self, predictor: Predictor, name: str, int8: bool) -> None:
        super().__init__(predictor, name)
        self.network = predictor.network
        self.int8, self.depth = int8, len(self.network.coefs)
        self.activation = self.network.activation if self.depth > 1 else "identity"
        self.standardizes = self.network.feature_scaling is not None
        self.fields |= self._sizes() | {"activation": self.activation}
        self.fields["feature"] = self.named("model_standard(x, k)") if self.standardizes else "x[k]"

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
        functions += NEEDS[self.activation] + NEEDS[self.network.link] * (task != "one_class")
        functions += ["activate"] * (self.activation != "identity") + [f"link {link}"]
        unscale = ""
        if self.network.target_scaling is not None:
            functions.append("raw targets")
            unscale = "\n      model_unscale(z);"

        self.add_tables()
        self._add_scalings()
        layers = "\n".join(f"    {line}" for i in range(self.depth) for line in self._add_layer(i))
        declarations = [self.piece(f"declare {call}") for call in calls]
        declarations.append("\n".join(self.public))
        code = ["run", *set(functions), *["each layer"] * self.depth]
        flash = self.data_bytes + sum(_CODE_BYTES.get(title, 0) for title in code)
        blocks = [
            self.piece(
                "interface",
                declarations="\n\n".join(filter(None, declarations)),
                flash=f"{flash:,}",
                data=f"{self.data_bytes:,}",
            ),
            self.piece("basics"),
            *self.data,
            *map(self.piece, dict.fromkeys(functions)),
            self.piece("run", layers=self.named(layers), unscale=self.named(unscale)),
            *(self.piece(f"define {call}") for call in calls),
            self.piece("end"),
        ]
        return "\n\n".join(blocks) + "\n"

    def _sizes(self) -> dict[str, object]:
        widths = self.predictor.widths
        stride = self.padded(max(widths[1:]))
        row_values = 2 * stride + _PORTION * (self.standardizes and not self.int8)
        row_bytes = row_values * self.predictor.dtype.itemsize
        rows = 4 if 4 * row_bytes <= _STACK_BYTES and not self.int8 else 1
        return {
            "widths": "-".join(map(str, widths)),
            "n_features": widths[0],
            "rows": rows,
            "stride": stride,
            "portion": _PORTION,
            "stack": f"{rows * row_bytes + _FRAME_BYTES:,}",
            "last": (self.depth - 1) % 2,
        }

    def _add_scalings(self) -> None:
        network = self.network
        for of, scaling in ("feature", network.feature_scaling), ("target", network.target_scaling):
            if scaling is not None:
                self.add_array(f"{of}_means", scaling.mean)
                self.add_array(f"{of}_scales", scaling.scale)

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
                self.add_array(f"weights{layer}", rounded.weights.ravel(), fan_out),
                self.add_array(f"input_steps{layer}", rounded.input_codes),
                self.add_array(f"unit_steps{layer}", rounded.unit_steps),
                self.add_array(f"biases{layer}", intercept),
            ]
            arguments += [fan_in, fan_out, int(is_first), x]
        else:
            weights = self.add_weights(f"weights{layer}", coef, intercept)
            if is_first and self.standardizes:
                function, arguments = "model_first_layer", [weights, fan_out, "rows", x]
            else:
                arguments = [weights, fan_in, fan_out, "rows", x, x_step, 0, fan_in]
        lines = [f"{function}({', '.join(map(str, arguments))}, {z});"]
        if self.activation != "identity" and layer < self.depth - 1:
            lines.append(f"model_activate({z}, {fan_out}, rows);")
        return lines
