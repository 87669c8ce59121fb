"""The record of a fitted MLP, which the estimators, storage and export share."""

from typing import Literal, NamedTuple

from eigenmlp.engine.interface import Array
from eigenmlp.engine.network import Network
from eigenmlp.engine.state import TrainState

Task = Literal["regression", "one_class", "binary", "multiclass", "multilabel"]


def output_layer(n_classes: int) -> tuple[int, str]:
    """The width and the link of the layer that tells this many classes apart."""
    return (n_classes, "softmax") if n_classes > 2 else (1, "logistic")


class MLPModel(NamedTuple):
    state: TrainState
    classes: Array | None = None  # sorted labels, or 0, 1, ... for multilabel; none for regression
    feature_names: Array | None = None
    sparse_labels: bool = False  # whether multilabel targets came as a sparse matrix

    @property
    def task(self) -> Task:
        network = self.state.network
        if self.classes is None:
            return "regression"
        if network.link == "softmax":
            return "multiclass"
        if len(network.intercepts[-1]) > 1:
            return "multilabel"
        return "binary" if len(self.classes) == 2 else "one_class"

    def with_network(self, network: Network) -> "MLPModel":
        return self._replace(state=self.state._replace(network=network))

    def check(self) -> None:
        """Raise ValueError unless the labels and names fit the network, whose shapes are sound."""
        (n_features, *_, outputs), link = self.state.network.widths, self.state.network.link
        names = self.feature_names
        if names is not None and not (
            names.shape == (n_features,) and all(isinstance(name, str) for name in names)
        ):
            raise ValueError(f"feature_names_in_ does not have {n_features} names")
        if self.classes is None:
            allowed, purpose = [(outputs, "identity"), (outputs, "exp")], "a regression"
        elif self.classes.ndim == 1:
            count = len(self.classes)
            allowed = [(count, "logistic"), (count, "softmax"), output_layer(count)] * (count > 0)
            purpose = f"{count} classes"
        else:
            raise ValueError("classes_ is not a list of labels")
        if (outputs, link) not in allowed:
            raise ValueError(f"{outputs} {link!r} outputs do not fit {purpose}")
