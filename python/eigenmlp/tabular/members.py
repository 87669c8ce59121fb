"""The networks of an ensemble, and their mean."""

from typing import NamedTuple

import numpy as np

from eigenmlp.engine.lookups import Layout, Lookups
from eigenmlp.engine.prediction import predict
from eigenmlp.engine.state import TrainState
from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.encoding import Inputs


class Member(NamedTuple):
    state: TrainState
    layout: Layout  # Of its first layer, on the encoder's inputs.
    weight: float  # In the ensemble's mean.
    kind: str = ""

    def outputs(self, inputs: Inputs, n_jobs: int | None) -> Floats:
        """(rows, classes or targets), in the network's own units."""
        X = Lookups(inputs, None, self.layout)
        return predict(self.state.network, X, "probabilities", n_jobs).astype(np.float64)


def mean_outputs(members: list[Member], inputs: Inputs, n_jobs: int | None) -> Floats:
    return np.asarray(sum(member.weight * member.outputs(inputs, n_jobs) for member in members))


def check_members(members: list[Member], n_inputs: int, layer: tuple[int, str]) -> None:
    """Raise ValueError unless they take so many inputs, and end in this width and link."""
    weights = np.array([member.weight for member in members])
    if not ((weights > 0).all() and abs(weights.sum() - 1) < 1e-6):
        raise ValueError("the networks' weights do not add up to 1")
    for (network, *_), layout, *_ in members:
        read = np.r_[layout.dense, layout.runs[:, 0]]
        if network.widths[0] != layout.n_rows or layout.words or (read >= n_inputs).any():
            raise ValueError(f"a network does not take the encoder's {n_inputs} inputs")
        if (network.widths[-1], network.link) != layer:
            raise ValueError("a network's outputs do not fit the model's target")
        if network.dtype != np.float32 or network.feature_scaling or network.target_scaling:
            raise ValueError("a network of a tabular model is float32, and scales nothing")
