"""The record of a fitted tabular model, and its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenmlp.engine.prediction import predict
from eigenmlp.engine.state import TrainState
from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.columns import Values
from eigenmlp.tables.schema import OpenBlocks, Schema
from eigenmlp.tabular.encoding import Encoder, Inputs
from eigenmlp.tabular.goals import Amounts, Labels

_PREDICT_INPUTS = 2**22  # Encoded at a time when predicting.


@dataclass(frozen=True)
class TabularModel:
    schema: Schema
    target: Labels | Amounts
    encoder: Encoder
    members: list[TrainState]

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
        """The members' mean: (rows, classes) probabilities, or (rows,) amounts."""
        step = max(1, _PREDICT_INPUTS // len(self.encoder.gain))
        starts = range(0, len(values[0]), step)
        blocks = (self.encoder.transform([v[i : i + step] for v in values]) for i in starts)
        return np.concatenate([self.outputs_of_inputs(inputs) for inputs in blocks])

    def outputs_of_inputs(self, inputs: Inputs) -> Floats:
        answers = (predict(member.network, inputs, "probabilities") for member in self.members)
        return np.asarray(sum(map(self.target.decode, answers)) / len(self.members))

    def check(self) -> None:
        """Raise ValueError unless the parts, each sound in itself, fit together."""
        n_inputs, n_used = len(self.encoder.gain), len(self.schema.used)
        if not self.members:
            raise ValueError("the model has no networks")
        if {encoding.column for encoding in self.encoder.encodings} != set(range(n_used)):
            raise ValueError(f"the encoder does not read the model's {n_used} columns")
        for network in (member.network for member in self.members):
            if network.widths[0] != n_inputs:
                raise ValueError(f"a network does not take the encoder's {n_inputs} inputs")
            if (network.widths[-1], network.link) != self.target.layer:
                raise ValueError("a network's outputs do not fit the model's target")
