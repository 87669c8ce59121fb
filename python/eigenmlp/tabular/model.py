"""The record of a fitted tabular model, and its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenmlp.engine.lookups import Layout, Lookups
from eigenmlp.engine.prediction import predict
from eigenmlp.engine.state import TrainState
from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tables.schema import OpenBlocks, Schema
from eigenmlp.tabular.encoding import Encoder, Inputs
from eigenmlp.tabular.goals import Amounts, Labels
from eigenmlp.tabular.text_encoding import TextEncoding


class Member(NamedTuple):
    state: TrainState
    layout: Layout  # Of its first layer, on the encoder's inputs.
    weight: float  # In the ensemble's mean.
    kind: str = ""


@dataclass(frozen=True)
class TabularModel:
    schema: Schema
    target: Labels | Amounts
    encoder: Encoder
    members: list[Member]

    @property
    def estimator_name(self) -> str:
        return "TabularClassifier" if isinstance(self.target, Labels) else "TabularRegressor"

    def predict_blocks(
        self, open_blocks: OpenBlocks, remarks: Remarks
    ) -> Iterator[tuple[pd.DataFrame, Floats]]:
        """Each block of rows of one table, with its `outputs`. See `Schema.read_blocks`."""
        for frame, values in self.schema.read_blocks(open_blocks, self.estimator_name, remarks):
            yield frame, self.outputs(values)

    def predict(self, frame: pd.DataFrame, remarks: Remarks) -> Floats:
        ((_, outputs),) = self.predict_blocks(lambda: [frame], remarks)
        return outputs

    def outputs(self, values: list[Values]) -> Floats:
        """The members' weighted mean: (rows, classes) probabilities, or (rows,) amounts."""
        step = self.encoder.block_rows
        starts = range(0, len(values[0]), step)
        blocks = (self.encoder.transform(values, slice(i, i + step)) for i in starts)
        return np.concatenate([self.outputs_of_inputs(inputs) for inputs in blocks])

    def outputs_of_inputs(self, inputs: Inputs, n_jobs: int | None = None) -> Floats:
        total = np.zeros(1)
        for state, layout, weight, _ in self.members:
            outputs = predict(state.network, Lookups(inputs, None, layout), "probabilities", n_jobs)
            total = total + weight * outputs.astype(np.float64)
        return self.target.decode(total)

    def check(self) -> None:
        """Raise ValueError unless the parts, each sound in itself, fit together."""
        n_inputs, n_used = len(self.encoder.gain), len(self.schema.used)
        if not self.members:
            raise ValueError("the model has no networks")
        if {i for encoding in self.encoder.encodings for i in encoding.columns} != {*range(n_used)}:
            raise ValueError(f"the encoder does not read the model's {n_used} columns")
        for encoding in self.encoder.encodings:
            for column in (self.schema.used_columns[i] for i in encoding.columns):
                if (column.kind == "text") != isinstance(encoding, TextEncoding):
                    raise ValueError(f"the encoder does not fit the kind of column {column.name!r}")
        weights = np.array([member.weight for member in self.members])
        if not ((weights > 0).all() and abs(weights.sum() - 1) < 1e-6):
            raise ValueError("the networks' weights do not add up to 1")
        for (network, *_), layout, *_ in self.members:
            read = np.r_[layout.dense, layout.runs[:, 0]]
            if network.widths[0] != layout.n_rows or layout.words or (read >= n_inputs).any():
                raise ValueError(f"a network does not take the encoder's {n_inputs} inputs")
            if (network.widths[-1], network.link) != self.target.layer:
                raise ValueError("a network's outputs do not fit the model's target")
