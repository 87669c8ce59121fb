"""MLPRegressor."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if

from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import MLPModel
from eigenmlp.engine.network import FLOAT64
from eigenmlp.estimators.base import BaseMLP, Call, Targets
from eigenmlp.estimators.docstrings import with_shared_parts
from eigenmlp.estimators.inputs import read_numbers, read_target_array
from eigenmlp.estimators.parameters import REGRESSOR_RULES


@with_shared_parts
@dataclass(repr=False, eq=False)
class MLPRegressor(RegressorMixin, BaseMLP):  # type: ignore[misc]
    """A fully connected network that predicts one or several numbers from numbers.

    It stands in for scikit-learn's class of this name. For a table with text, dates or gaps, use
    `TabularRegressor`. The first parameter is `loss`, so give `hidden_layer_sizes` by name.

    Parameters
    ----------
    loss : str, default="squared_error"
        "squared_error" aims at the mean, and so does "poisson", for targets of 0 or more.
        "absolute_error" aims at the median, "huber" between the two, and "quantile" at a quantile.
    {mlp_parameters}
    {quantile}
    delta : float, default=1.0
        The error at which "huber" turns from squared to linear; with `standardize`, in deviations.

    Attributes
    ----------
    out_activation_ : str
        "identity", or "exp" with loss="poisson".
    target_mean_, target_scale_ : ndarray of shape (n_outputs,)
        Only with `standardize`: the layers predict (y - target_mean_) / target_scale_.
    {mlp_attributes}

    Examples
    --------
    >>> import numpy as np
    >>> import eigenmlp as em
    >>> X = np.random.default_rng(0).uniform(0, 100, (500, 2))
    >>> y = X[:, 0] * X[:, 1]
    >>> model = em.MLPRegressor(standardize=True, max_iter=1000, random_state=0)
    >>> model.fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.95
    True
    >>> model.predict(X[:3]).shape, model.jacobian(X[:3]).shape
    ((3,), (3, 1, 2))
    """

    loss: str = "squared_error"
    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    quantile: float = 0.5
    delta: float = 1.0

    _rules = REGRESSOR_RULES

    @available_if(BaseMLP._has_partial_fit)  # type: ignore[untyped-decorator]
    @with_shared_parts
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one more epoch, on these rows alone.

        It does not work with "lbfgs" or `early_stopping`.

        Parameters
        ----------
        {mlp_training_data}

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, incremental=True)

    @with_shared_parts
    def predict(self, X: Any) -> Array:
        """The predicted targets of each row.

        Parameters
        ----------
        {mlp_X}

        Returns
        -------
        ndarray of shape (n_samples,), or (n_samples, n_outputs) for several targets
        """
        outputs = self._answer(self._fitted(), X, "outputs")
        return outputs.ravel() if outputs.shape[1] == 1 else outputs

    @with_shared_parts
    def jacobian(self, X: Any) -> Array:
        """The derivative of each prediction by each feature, in the units of `y` and `X`.

        Parameters
        ----------
        {mlp_X}

        Returns
        -------
        ndarray of shape (n_samples, n_outputs, n_features)
        """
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
