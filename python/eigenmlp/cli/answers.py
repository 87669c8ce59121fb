"""The columns that `predict` writes for a block of rows: predictions, ranges and reasons."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from eigenmlp.cli.csv_cells import text_cells
from eigenmlp.cli.decisions import Cut, decide
from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tabular.explanation import explain
from eigenmlp.tabular.goals import Labels
from eigenmlp.tabular.model import TabularModel
from eigenmlp.tabular.splits import Indices

Named = tuple[str, pa.Array]  # A column's name, and its cells as CSV.


class Answers:
    def __init__(
        self,
        model: TabularModel,
        cut: Cut | None,
        coverage: float | None,
        n_reasons: int | None,
        remarks: Remarks,
    ) -> None:
        self.model, self.cut, self.coverage, self.n_reasons = model, cut, coverage, n_reasons or 0
        self.classes = [str(label) for label in getattr(model.target, "classes", [])]
        if coverage is not None and self.classes:
            raise ValueError(
                "--interval is for amounts; this model's probabilities say how sure it is"
            )
        if coverage is not None and not 0 < coverage < 1:
            raise ValueError(
                f"--interval is a share between 0 and 1, such as 0.9; got {coverage:g}"
            )
        if n_reasons is not None and n_reasons < 1:
            raise ValueError(f"--explain needs 1 reason or more, got {n_reasons}")
        if n_reasons and self.classes:
            of = "the predicted class" if cut is None else repr(self.classes[cut.positive])
            remarks.append(f"Each effect is what its column adds to the probability of {of}.")
        self.numbers_per_row = (
            model.target.layer[0] + 1 + len(model.schema.columns) * bool(n_reasons)
        )

    def of(self, values: list[Values], remarks: Remarks, n_jobs: int | None) -> list[Named]:
        outputs = self.model.outputs(values, n_jobs)
        if isinstance(self.model.target, Labels):
            return list(self._of_classes(values, outputs, n_jobs))
        return list(self._of_amounts(values, outputs, remarks, n_jobs))

    def _of_classes(
        self, values: list[Values], outputs: Floats, n_jobs: int | None
    ) -> Iterator[Named]:
        decided = decide(outputs, self.cut)
        yield "prediction", text_cells(self.classes).take(decided)
        # The networks compute in float32, so more digits would be noise.
        for label, own in zip(self.classes, outputs.T.astype(np.float32), strict=True):
            yield f"probability_{label}", _numbers(own)
        chosen = decided if self.cut is None else np.full(len(decided), self.cut.positive)
        yield from self._reasons(values, outputs, chosen, "", n_jobs)

    def _of_amounts(
        self, values: list[Values], outputs: Floats, remarks: Remarks, n_jobs: int | None
    ) -> Iterator[Named]:
        names = self.model.target.names
        ends = None
        if self.coverage is not None:
            ends = self.model.ranges(values, self.coverage, remarks, n_jobs)
        for k, own in enumerate(outputs.reshape(len(outputs), -1).T):
            ending = f"_{names[k]}" if len(names) > 1 else ""
            yield f"prediction{ending}", _numbers(own)
            if ends is not None:
                yield f"lower{ending}", _numbers(ends[:, k, 0])
                yield f"upper{ending}", _numbers(ends[:, k, 1])
            yield from self._reasons(values, outputs, np.full(len(own), k), ending, n_jobs)

    def _reasons(
        self,
        values: list[Values],
        outputs: Floats,
        chosen: Indices,
        ending: str,
        n_jobs: int | None,
    ) -> Iterator[Named]:
        if not self.n_reasons:
            return
        schema = self.model.schema
        used = sorted(set(schema.used))
        names = text_cells([schema.columns[i].name for i in used])
        parts = explain(self.model, values, outputs, chosen, n_jobs)[0][:, used]
        order = np.argsort(-np.abs(parts), axis=1, kind="stable")[:, : self.n_reasons]
        for i, columns in enumerate(order.T, 1):
            yield f"reason_{i}{ending}", names.take(columns)
            effects = parts[np.arange(len(parts)), columns]
            yield f"effect_{i}{ending}", pa.array(np.char.mod("%.6g", effects))


def _numbers(values: Any) -> pa.Array:
    return pa.array(values).cast(pa.string())
