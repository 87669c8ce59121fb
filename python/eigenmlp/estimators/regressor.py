"""MLPRegressor."""

from dataclasses import KW_ONLY, dataclass
from inspect import cleandoc
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if

from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import MLPModel
from eigenmlp.engine.network import FLOAT64
from eigenmlp.estimators.base import BaseMLP, Call, Targets
from eigenmlp.estimators.inputs import read_numbers, read_target_array
from eigenmlp.estimators.parameters import REGRESSOR_RULES, SharedParameters


@dataclass(repr=False, eq=False)
class MLPRegressor(RegressorMixin, BaseMLP):  # type: ignore[misc]
    __doc__ = f"""A multi-layer perceptron for one or several numeric targets.

It stands in for scikit-learn's class of this name, and has its methods and fitted attributes.

{cleandoc(SharedParameters.__doc__ or "")}
loss : {{"squared_error", "poisson", "absolute_error", "huber", "quantile"}}
quantile : float in (0, 1), default=0.5
    The quantile that loss="quantile" predicts.
delta : float, default=1
    The size of error at which loss="huber" turns from squared to linear.
"""

    loss: str = "squared_error"
    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    quantile: float = 0.5
    delta: float = 1.0

    _rules = REGRESSOR_RULES

    @available_if(BaseMLP._has_partial_fit)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one epoch on these rows."""
        return self._fit(X, y, sample_weight, incremental=True)

    def predict(self, X: Any) -> Array:
        """(n_samples,) for one target, else (n_samples, n_outputs)."""
        outputs = self._answer(self._fitted(), X, "outputs")
        return outputs.ravel() if outputs.shape[1] == 1 else outputs

    def jacobian(self, X: Any) -> Array:
        """Each prediction's derivative by each feature: (n_samples, n_outputs, n_features)."""
        return self._answer(self._fitted(), X, "jacobian")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @classmethod
    def _holds(cls, record: object) -> bool:
        return isinstance(record, MLPModel) and record.classes is None

    def _suits_float32(self, y: Any, n_rows: int) -> bool:
        """Whether it keeps four digits of how each target varies, as it does not of a timestamp."""
        values = self._read_targets(y, n_rows, Call(FLOAT64, None, False)).y
        low, high = values.min(axis=0), values.max(axis=0)
        return bool(np.all((low == high) | (high - low > 1e-3 * np.abs(high))))

    def _loss_parameter(self) -> float:
        return self.quantile if self.loss == "quantile" else self.delta

    def _read_targets(self, y: Any, n_rows: int, call: Call) -> Targets:
        name = "y" + call.suffix
        y = read_target_array(y, n_rows, name).reshape(n_rows, -1)
        values, low, high = read_numbers(y, call.dtype, name)
        if self.loss == "poisson" and low < 0:
            raise ValueError(f"loss='poisson' needs counts of 0 or more, but {name} holds {low}")
        outputs = values.shape[1]
        if call.model and outputs != (known := np.shape(call.model.state.network.coefs[-1])[-1]):
            raise ValueError(f"{name} has {outputs} targets, but the model has {known}")
        link = "exp" if self.loss == "poisson" else "identity"
        return Targets(values, outputs, link, max(-low, high))
