"""The record of a fitted tabular model, and its predictions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenmlp.engine.ensembles import row_mean
from eigenmlp.engine.threads import count_threads
from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tables.one_record import RecordReader
from eigenmlp.tables.schema import OpenBlocks, Schema
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.encoding import Encoder, Inputs
from eigenmlp.tabular.goals import Labels
from eigenmlp.tabular.intervals import Intervals
from eigenmlp.tabular.members import Member, check_members, mean_outputs
from eigenmlp.workers import map_on_threads


def refit_error(feature: str) -> ValueError:
    return ValueError(
        f"this model was saved by an earlier eigenmlp, which kept nothing for {feature}. Fit it "
        "again to get explanations, importances and intervals; it predicts as it is"
    )


@dataclass(frozen=True)
class TabularModel:
    """Files of formats 1 and 2 lack the last three fields."""

    schema: Schema
    target: Labels | Amounts
    encoder: Encoder
    members: list[Member]
    typical: Inputs | None = None  # The inputs of the rows that explanations compare with.
    importances: Floats | None = None  # For each of the schema's columns.
    intervals: Intervals | None = None

    @property
    def estimator_name(self) -> str:
        return "TabularClassifier" if isinstance(self.target, Labels) else "TabularRegressor"

    def read_blocks(
        self, open_blocks: OpenBlocks, remarks: Remarks
    ) -> Iterator[tuple[pd.DataFrame, list[Values]]]:
        return self.schema.read_blocks(open_blocks, self.estimator_name, remarks)

    def read(self, frame: pd.DataFrame, remarks: Remarks) -> list[Values]:
        ((_, values),) = self.read_blocks(lambda: [frame], remarks)
        return values

    def outputs(self, values: list[Values], n_jobs: int | None = None) -> Floats:
        """The members' weighted mean: (rows, classes) probabilities, or amounts."""
        step = self.encoder.block_rows
        if len(values[0]) <= step:
            return self.outputs_of_inputs(self.encoder.transform(values), n_jobs)

        def of_block(first: int) -> Floats:
            inputs = self.encoder.transform(values, slice(first, first + step))
            return self.outputs_of_inputs(inputs, 1)

        firsts = range(0, len(values[0]), step)
        blocks = map_on_threads(of_block, firsts, count_threads(n_jobs), len(firsts))
        return np.concatenate(list(blocks))

    def input_blocks(self, values: list[Values]) -> Iterator[Inputs]:
        step = self.encoder.block_rows
        for first in range(0, len(values[0]), step):
            yield self.encoder.transform(values, slice(first, first + step))

    def outputs_of_inputs(self, inputs: Inputs, n_jobs: int | None = None) -> Floats:
        return self.target.decode(mean_outputs(self.members, inputs, n_jobs))

    @cached_property
    def outputs_of_record(self) -> Callable[[Mapping[Any, Any], Remarks], Floats]:
        """A function from one record to the `outputs` of a table of only that row."""
        read = RecordReader(self.schema, self.estimator_name).read
        encode = self.encoder.compiled(len(self.schema.used)).encode_row
        networks = [(state.network, layout, weight) for state, layout, weight, _ in self.members]
        mean, decode = row_mean(networks, len(self.encoder.gain)), self.target.decode

        def outputs(record: Mapping[Any, Any], remarks: Remarks) -> Floats:
            inputs = encode(read(record, remarks))
            try:
                return decode(mean(inputs))
            except ArithmeticError:  # The long way says what went wrong.
                return self.outputs_of_inputs(inputs)

        return outputs

    def ranges(
        self, values: list[Values], coverage: float, remarks: Remarks, n_jobs: int | None = None
    ) -> Floats:
        """(rows, targets, 2): the ends of intervals that hold this share of the true amounts."""
        assert isinstance(self.target, Amounts)
        if self.intervals is None:
            raise refit_error("intervals")
        predicted, spreads = [], []
        for inputs in self.input_blocks(values):
            predicted.append(self.outputs_of_inputs(inputs, n_jobs).reshape(len(inputs), -1))
            spreads.append(self.intervals.spreads(inputs, predicted[-1], n_jobs))
        ends = self.intervals.around(
            np.vstack(predicted), np.vstack(spreads), self.target, coverage
        )
        if np.isinf(ends).any():
            remarks.append(
                f"The fit held out too few rows ({len(self.intervals.errors.T):,}) to bound "
                f"{100 * coverage:g}% of the errors. Ask for less coverage, or fit with more rows."
            )
        return ends

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def check(self) -> None:
        """Raise ValueError unless the parts, each sound in itself, fit together."""
        n_inputs, columns = len(self.encoder.gain), self.schema.used_columns
        if not self.members:
            raise ValueError("the model has no networks")
        if {i for e in self.encoder.encodings for i in e.columns} != {*range(len(columns))}:
            raise ValueError(f"the encoder does not read the model's {len(columns)} columns")
        for encoding in self.encoder.encodings:
            takes_codes = encoding.kind == "means" and len(encoding.columns) > 1
            for column in (columns[i] for i in encoding.columns):
                is_misread = (column.kind == "text") != (encoding.kind == "text")
                if is_misread or (takes_codes and column.kind != "category"):
                    raise ValueError(f"the encoder does not fit the kind of column {column.name!r}")
        check_members(self.members, n_inputs, self.target.layer)
        typical, importances = self.typical, self.importances
        if typical is not None and not (
            typical.dtype == np.float32
            and typical.size
            and typical.shape[1:] == (n_inputs,)
            and np.isfinite(typical).all()
        ):
            raise ValueError(f"the model's typical rows are not the encoder's {n_inputs} inputs")
        if importances is not None and importances.shape != (len(self.schema.columns),):
            raise ValueError("the model needs one importance for each column")
        if self.intervals is not None:
            self.intervals.check_for(n_inputs, self.target.layer[0])
