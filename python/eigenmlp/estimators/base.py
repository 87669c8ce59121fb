"""What the classifier and the regressor share: scikit-learn's methods over the engine's record."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from eigenmlp.engine.call import Data, Outcome
from eigenmlp.engine.features import for_training
from eigenmlp.engine.fitting import fit
from eigenmlp.engine.interface import Answer, Array, Features, Samples
from eigenmlp.engine.model import MLPModel
from eigenmlp.engine.network import FLOAT32, FLOAT64, Network
from eigenmlp.engine.prediction import Convert, predict, try_predict
from eigenmlp.engine.rows import MAX_ROWS
from eigenmlp.engine.scaling import standardizing
from eigenmlp.engine.state import RandomSource, TrainState
from eigenmlp.engine.stream import advance_to
from eigenmlp.estimators import reporting
from eigenmlp.estimators.adapter import Adapter
from eigenmlp.estimators.attributes import UNSET_SCALING, MLPAttributes
from eigenmlp.estimators.docstrings import with_shared_parts
from eigenmlp.estimators.inputs import read_features, read_weights
from eigenmlp.estimators.parameters import SharedParameters, check_parameters, hidden_widths
from eigenmlp.estimators.settings import count_held_rows, settings_of

# The models being trained now, by id. A lock on the model would not pickle.
_in_training: dict[int, object] = {}


class Call(NamedTuple):
    """How a set of samples is to be read."""

    dtype: np.dtype[Any]
    model: MLPModel | None  # that they must suit; None if they define it
    incremental: bool  # they may lack some classes
    classes: Any = None  # as declared to partial_fit
    suffix: str = ""  # of the arguments' names


class Targets(NamedTuple):
    y: Array  # as the engine takes it
    outputs: int
    link: str
    largest: float = 1.0
    classes: Array | None = None
    sparse_labels: bool = False


class BaseMLP(MLPAttributes, SharedParameters, TransformerMixin, Adapter[MLPModel]):  # type: ignore[misc]
    hidden_layer_sizes: Any
    activation: str
    loss: str

    @with_shared_parts
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train from new weights, or under `warm_start` from the last ones.

        Float32 features train faster, in float32, and all others in float64.

        An error leaves the model as it was. Ctrl-C, or an exception in the callback, keeps the
        training done so far and is then raised.

        Parameters
        ----------
        {mlp_training_data}
        X_val, y_val, sample_weight_val : optional
            Validation rows in the same forms, which are scored after each epoch. Under early
            stopping they take the place of the rows that would be set aside. Not for "lbfgs".

        Returns
        -------
        self
        """
        if (X_val is None) != (y_val is None) or (X_val is None and sample_weight_val is not None):
            raise ValueError("a validation set needs both X_val and y_val")
        held_out = None if X_val is None else (X_val, y_val, sample_weight_val)
        return self._fit(X, y, sample_weight, held_out=held_out)

    @with_shared_parts
    def hidden_activations(self, X: Any, layer: int = -1) -> Array:
        """What one hidden layer puts out.

        Parameters
        ----------
        {mlp_X}
        layer : int, default=-1
            The hidden layer's position: 0 is the first, and -1 the last.

        Returns
        -------
        ndarray of shape (n_samples, the layer's units)
        """
        model = self._fitted()
        return self._answer(model, X, "hidden", None, _hidden_layer(model, layer))

    @with_shared_parts
    def transform(self, X: Any) -> Array:
        """What the last hidden layer puts out, as features for another model.

        Parameters
        ----------
        {mlp_X}

        Returns
        -------
        ndarray of shape (n_samples, the layer's units)
        """
        return self.hidden_activations(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Names for the columns of `transform`, such as "mlpclassifier0".

        Parameters
        ----------
        input_features : optional
            Ignored. A pipeline passes it.

        Returns
        -------
        ndarray of str, of shape (the last hidden layer's units,)
        """
        model, prefix = self._fitted(), type(self).__name__.lower()
        width = len(model.state.network.intercepts[_hidden_layer(model, -1)])
        return np.array([f"{prefix}{unit}" for unit in range(width)], dtype=object)

    def to_record(self) -> MLPModel:
        """The fitted model as plain data, for storage and export. Edited weights are checked.

        Returns
        -------
        MLPModel
            It shares the estimator's arrays. Its fields may change in any release.
        """
        return self._checked(self._fitted())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _read_targets(self, y: Any, n_rows: int, call: Call) -> Targets:
        raise NotImplementedError

    def _class_weights(self, samples: Samples, targets: Targets, call: Call) -> Array | None:
        return None

    def _suits_float32(self, y: Any, n_rows: int) -> bool:
        return True

    def _loss_parameter(self) -> float:
        return 0.0

    def _has_partial_fit(self) -> bool:
        if self.solver == "lbfgs":
            raise AttributeError("partial_fit needs the solver 'adam' or 'sgd', not 'lbfgs'")
        return True

    def _blank(self) -> MLPModel:
        """The record into which a user sets weights by hand."""
        features = UNSET_SCALING if self.standardize else None
        targets = None if self.loss == "log_loss" else features
        network = Network([], [], self.activation, self.negative_slope, "", features, targets)
        return MLPModel(TrainState(network))

    def _network(self, model: MLPModel) -> Network:
        """As in scikit-learn, a change of the activation takes effect at once."""
        network = model.state.network
        if network.activation == self.activation and network.slope == self.negative_slope:
            return network
        return network._replace(activation=self.activation, slope=self.negative_slope)

    def _checked(self, model: MLPModel) -> MLPModel:
        """With whatever users have edited or replaced in order, and checked to fit together."""
        if not model.state.network.coefs:
            raise NotFittedError(f"This {type(self).__name__} has no coefs_; call fit first")
        used = ("activation", "negative_slope", "n_jobs")
        check_parameters(self, {name: self._rules[name] for name in used})
        model = model.with_network(self._network(model).converted())
        model.check()
        return model

    def _answer(
        self,
        model: MLPModel,
        X: Any,
        answer: Answer,
        convert: Convert | None = None,
        hidden_layer: int = 0,
    ) -> Array:
        network = model.state.network
        if (
            model.feature_names is None
            and network.activation == self.activation
            and network.slope == self.negative_slope
        ):
            result = try_predict(network, X, answer, self.n_jobs, hidden_layer, convert)
            if result is not None:
                return result
        model = self._checked(model)
        X, _ = read_features(self, X, model)
        return predict(model.state.network, X, answer, self.n_jobs, hidden_layer, convert)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **how: Any) -> Self:
        token = object()
        try:
            if _in_training.setdefault(id(self), token) is not token:
                raise RuntimeError("this model is being trained already; train a clone instead")
            self._record, outcome = self._train(X, y, sample_weight, **how)
        finally:
            if _in_training.get(id(self)) is token:
                del _in_training[id(self)]
        if outcome.interruption is not None:
            raise outcome.interruption
        return self

    def _train(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        *,
        incremental: bool = False,
        classes: Any = None,
        held_out: tuple[Any, Any, Any] | None = None,
    ) -> tuple[MLPModel, Outcome]:
        """The new record, and how its fit ended. The estimator is not changed."""
        check_parameters(self, self._rules)
        old = self._record
        if not (old and old.state.network.coefs and (incremental or self.warm_start)):
            old = None
        features, names = read_features(self, X, old)
        single = (features.dtype if old is None else old.state.network.dtype) == FLOAT32
        if single and old is None and self.standardize:
            single = self._suits_float32(y, features.shape[0])
        precision = FLOAT32 if single else FLOAT64
        call = Call(FLOAT64 if self.solver == "lbfgs" else precision, old, incremental, classes)
        samples, targets = self._read_samples(features, X, y, sample_weight, call)
        class_weights = self._class_weights(samples, targets, call)
        if class_weights is not None:
            samples = samples._replace(class_weights=class_weights)

        widths = [features.shape[1], *hidden_widths(self.hidden_layer_sizes), targets.outputs]
        random = self._random_source()
        if old is None:
            state = self._start(widths, targets.link, precision, random, samples)
        else:
            state = self._resume(old, widths, targets.link, call.dtype).drawing_on(random)
        labels = targets.classes, names, targets.sparse_labels
        validation = None
        if held_out is not None:
            model = MLPModel(state, *labels)
            X_val, _ = read_features(self, held_out[0], model, "X_val")
            call = Call(call.dtype, model, incremental=True, suffix="_val")
            validation, _ = self._read_samples(X_val, *held_out, call)
            validation = validation._replace(class_weights=class_weights)

        n_held = count_held_rows(self, samples, validation, targets.classes, incremental)
        settings = settings_of(
            self, self.loss, self._loss_parameter(), samples, n_held, incremental
        )
        data = Data(samples, validation, n_held, targets.largest)

        def call_back(now: TrainState) -> object:
            return self.callback and self._preview(MLPModel(now, *labels), self.callback)

        if self.verbose or self.progress_bar or self.callback is not None:
            with reporting.hooks(self, settings, state, validation or n_held, call_back) as hooks:
                outcome = fit(state, data, settings, hooks)
        else:
            outcome = fit(state, data, settings)
        reporting.report_end(self, outcome, samples, settings)
        if old is None and not isinstance(random, int) and outcome.state.stream is not None:
            advance_to(random, outcome.state.stream, if_at=state.stream)
        return MLPModel(outcome.state, *labels), outcome

    def _read_samples(
        self, features: Features, X: Any, y: Any, weights: Any, call: Call
    ) -> tuple[Samples, Targets]:
        n_rows = features.shape[0]
        if n_rows > MAX_ROWS:
            raise ValueError(f"one call trains on at most {MAX_ROWS:,} rows; use partial_fit")
        targets = self._read_targets(y, n_rows, call)
        weights = read_weights(weights, n_rows, call.dtype, "sample_weight" + call.suffix)
        features = for_training(features, on_disk=isinstance(X, np.memmap))
        return Samples(features, targets.y, weights), targets

    def _random_source(self) -> RandomSource:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        random: np.random.RandomState = check_random_state(self.random_state)
        return random

    def _start(
        self,
        widths: list[int],
        link: str,
        dtype: np.dtype[Any],
        random: RandomSource,
        samples: Samples,
    ) -> TrainState:
        state = TrainState.start(
            widths,
            link,
            dtype,
            random,
            solver=self.solver,
            activation=self.activation,
            slope=self.negative_slope,
        )
        if self.standardize:
            return state._replace(network=standardizing(state.network, samples))
        return state

    def _resume(
        self, model: MLPModel, widths: list[int], link: str, dtype: np.dtype[Any]
    ) -> TrainState:
        network = self._network(model).converted(dtype)
        if network.widths != widths or network.link != link:
            raise ValueError(
                f"this model has layers of {network.widths} units and the output {network.link!r}, "
                f"but the parameters and y ask for {widths} and {link!r}; fit it without warm_start"
            )
        if bool(self.standardize) != (network.feature_scaling is not None):
            raise ValueError(
                f"this model's weights were fitted with standardize={not self.standardize}, "
                "and mean nothing otherwise; fit it without warm_start"
            )
        return TrainState(network, *model.state[1:])


def _hidden_layer(model: MLPModel, layer: int) -> int:
    count = max(0, len(model.state.network.coefs) - 1)
    if not (isinstance(layer, int | np.integer) and -count <= layer < count):
        raise ValueError(f"there is no hidden layer {layer!r}: the model has {count}")
    return int(layer) % count
