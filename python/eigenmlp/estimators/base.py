"""What the classifier and the regressor share: reading the data for a fit, and prediction."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from eigenmlp.engine.dispatch import compiled, count_threads
from eigenmlp.engine.interface import ACTIVATIONS, HIDDEN, LINKS, Array, Features
from eigenmlp.engine.model import Network, check_fits_in_memory, initial_weights, predict, writable
from eigenmlp.engine.stream import advance_to, drawing_from
from eigenmlp.engine.training import MAX_ROWS, Optimizer, Samples
from eigenmlp.estimators.inputs import for_training, read_features, read_weights
from eigenmlp.estimators.lbfgs import fit_lbfgs
from eigenmlp.estimators.parameters import Rule, SharedParameters, check_parameters, hidden_widths
from eigenmlp.estimators.problem import Problem
from eigenmlp.estimators.rows import RowHistory
from eigenmlp.estimators.stochastic import fit_stochastic

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
# The models being trained now, by id. A lock on the model would not pickle.
_in_training: dict[int, object] = {}


def _shapes(widths: list[int]) -> list[tuple[int, ...]]:
    """Of coefs_ + intercepts_."""
    return [*pairwise(widths), *zip(widths[1:], strict=True)]


class Call(NamedTuple):
    """How a set of samples is to be read."""

    dtype: np.dtype[Any]
    first: bool  # it defines the model
    incremental: bool  # it may lack some classes
    classes: Any = None  # as declared to partial_fit
    suffix: str = ""  # of the arguments' names


class Targets(NamedTuple):
    y: Array  # as the engine takes it
    outputs: int
    link: str
    scale: float  # a loss that a useless but sane model could have


class BaseMLP(SharedParameters, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    _rules: ClassVar[Mapping[str, Rule]]
    hidden_layer_sizes: Any
    activation: str
    loss: str

    coefs_: list[Array]
    intercepts_: list[Array]
    n_layers_: int
    n_outputs_: int
    out_activation_: str
    n_iter_: int
    t_: int
    loss_: float
    loss_curve_: list[float]
    best_loss_: float | None
    validation_scores_: list[float] | None
    validation_loss_curve_: list[float] | None
    best_validation_score_: float | None

    # What resuming needs. These are also what a model that has not trained yet sees.
    _optimizer: Optimizer | None = None
    _stream: Array | None = None
    _seed: int | None = None  # the integer random_state that the stream came from
    _row_history: RowHistory | None = None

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
        """Train on X, (n_samples, n_features), and y, (n_samples,) or (n_samples, n_outputs).

        X_val and y_val are scored after each epoch. With early_stopping=True they take the place
        of the rows that would be set aside.

        An error leaves the model as it was. Ctrl-C, or an exception in the callback, keeps the
        training done so far and is then raised.
        """
        if (X_val is None) != (y_val is None) or (X_val is None and sample_weight_val is not None):
            raise ValueError("a validation set needs both X_val and y_val")
        held_out = None if X_val is None else (X_val, y_val, sample_weight_val)
        return self._fit(X, y, sample_weight, held_out=held_out)

    def hidden_activations(self, X: Any, layer: int = -1) -> Array:
        """What one hidden layer, by default the last, puts out: (n_samples, its width)."""
        return self._answer(X, HIDDEN, self._hidden_layer(layer))

    def transform(self, X: Any) -> Array:
        """The last hidden layer's activations, as features for another model."""
        return self.hidden_activations(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        prefix = type(self).__name__.lower()
        width = len(self.intercepts_[self._hidden_layer(-1)])
        return np.array([f"{prefix}{unit}" for unit in range(width)], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _read_targets(self, y: Any, n_rows: int, call: Call) -> Targets:
        raise NotImplementedError

    def _class_weights(self, samples: Samples, incremental: bool) -> Array | None:
        return None

    def _loss_parameter(self) -> float:
        return 0.0

    def _hidden_layer(self, layer: int) -> int:
        check_is_fitted(self)
        count = len(self.coefs_) - 1
        if not (isinstance(layer, int | np.integer) and -count <= layer < count):
            raise ValueError(f"there is no hidden layer {layer!r}: the model has {count}")
        return int(layer) % count

    def _has_partial_fit(self) -> bool:
        if self.solver == "lbfgs":
            raise AttributeError("partial_fit needs the solver 'adam' or 'sgd', not 'lbfgs'")
        return True

    def _network(self) -> Network:
        """The fitted arrays, which users may have edited or replaced, checked to fit together."""
        coefs, intercepts = (
            list(map(np.asarray, self.coefs_)),
            list(map(np.asarray, self.intercepts_)),
        )
        # A model whose weights were set by hand may have no counts of its own.
        widths = [getattr(self, "n_features_in_", len(coefs[0])), *(b.size for b in intercepts)]
        outputs = getattr(self, "n_outputs_", widths[-1])
        shapes = [array.shape for array in coefs + intercepts]
        if shapes != _shapes(widths) or widths[-1] != outputs:
            raise ValueError(
                f"coefs_ and intercepts_ have the shapes {shapes}, which do not lead from "
                f"{widths[0]} features to {outputs} outputs"
            )
        if coefs[0].dtype != _FLOAT32:
            coefs[0] = coefs[0].astype(_FLOAT64, copy=False)
        return Network(
            coefs, intercepts, self.activation, self.negative_slope, self.out_activation_
        )

    def _answer(
        self,
        X: Any,
        answer: int,
        hidden_layer: int = 0,
        convert: Callable[[Array], Array] | None = None,
    ) -> Array:
        # The usual small call goes straight to the engine, which takes only what is in order.
        try:
            if (
                type(X) is np.ndarray
                and (convert is None or len(X) <= 4096)
                and ((dtype := self.coefs_[0].dtype) == X.dtype or dtype == _FLOAT64)
                and "feature_names_in_" not in self.__dict__
            ):
                result = compiled().predict(
                    X,
                    self.coefs_,
                    self.intercepts_,
                    ACTIVATIONS[self.activation],
                    self.negative_slope,
                    LINKS[self.out_activation_],
                    answer,
                    hidden_layer,
                    math.inf,
                    count_threads,
                    self.n_jobs,
                )
                return result if convert is None else convert(result)
        except (ArithmeticError, AttributeError, LookupError, TypeError):
            pass  # the long way converts what it can, and explains the rest
        check_is_fitted(self)
        used = ("activation", "negative_slope", "n_jobs")
        check_parameters(self, {name: self._rules[name] for name in used})
        X = read_features(self, X, reset=False)
        network = self._network()
        if X.shape[1] != len(network.coefs[0]):
            raise ValueError(
                f"X has {X.shape[1]} features, but coefs_ takes {len(network.coefs[0])}"
            )
        return predict(network, X, answer, self.n_jobs, hidden_layer, convert)

    def _fit_rows(
        self, X: Any, y: Any, sample_weight: Any, training_rows: Array, validation_rows: Array
    ) -> Self:
        """Fit on some rows of X and validate on others, copying neither."""
        return self._fit(X, y, sample_weight, rows=(training_rows, validation_rows))

    def _fit(self, X: Any, y: Any, sample_weight: Any, **how: Any) -> Self:
        token = object()
        try:
            if _in_training.setdefault(id(self), token) is not token:
                raise RuntimeError("this model is being trained already; train a clone instead")
            before = self.__dict__.copy()
            try:
                interruption = self._train(X, y, sample_weight, **how)
            except BaseException:
                self.__dict__ = before
                raise
        finally:
            if _in_training.get(id(self)) is token:
                del _in_training[id(self)]
        if interruption is not None:
            raise interruption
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
        rows: tuple[Array, Array] | None = None,
    ) -> BaseException | None:
        """Returns what interrupted training, if anything did."""
        check_parameters(self, self._rules)
        first = not (hasattr(self, "coefs_") and (incremental or self.warm_start))
        if first:
            self._forget()
        features = read_features(self, X, reset=first)
        single = (features if first else np.asarray(self.coefs_[0])).dtype == _FLOAT32
        dtype = _FLOAT32 if single and self.solver != "lbfgs" else _FLOAT64

        call = Call(dtype, first, incremental, classes)
        samples, targets = self._read_samples(features, X, y, sample_weight, call)
        widths = [features.shape[1], *hidden_widths(self.hidden_layer_sizes), targets.outputs]
        validation = None
        if first:
            network = self._start(widths, targets.link, dtype, single)
        else:
            network = self._resume(widths, targets.link, dtype, copy=not incremental)
        if held_out is not None:
            X_val = read_features(self, held_out[0], reset=False, name="X_val")
            call = Call(dtype, first=False, incremental=True, suffix="_val")
            validation, _ = self._read_samples(X_val, *held_out, call)
        if (class_weights := self._class_weights(samples, incremental)) is not None:
            samples = samples._replace(class_weights=class_weights)
            validation = validation and validation._replace(class_weights=class_weights)

        problem = Problem(network, samples, validation, rows, widths, targets.scale, incremental)
        started = self._stream
        interruption = (fit_lbfgs if self.solver == "lbfgs" else fit_stochastic)(self, problem)
        if (
            first
            and self._seed is None
            and self._stream is not None
            and self._stream is not started
        ):
            advance_to(check_random_state(self.random_state), self._stream, if_at=started)
        return interruption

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

    def _forget(self) -> None:
        private = ("_optimizer", "_stream", "_seed", "_row_history", "_sparse_labels")
        for name in [name for name in self.__dict__ if name in _FITTED or name in private]:
            del self.__dict__[name]

    def _start(self, widths: list[int], link: str, dtype: np.dtype[Any], single: bool) -> Network:
        check_fits_in_memory(widths, dtype, copies=32 if self.solver == "lbfgs" else 8)
        with self._new_stream() as stream:
            drawn = initial_weights(widths, self.activation, _FLOAT32 if single else dtype, stream)
        self.coefs_, self.intercepts_ = (writable(arrays, dtype, copy=False) for arrays in drawn)
        self.n_layers_, self.n_outputs_, self.out_activation_ = len(widths), widths[-1], link
        self.t_ = 0
        return self._network_to_train()

    def _network_to_train(self) -> Network:
        coefs, intercepts = list(self.coefs_), list(self.intercepts_)  # a callback may edit ours
        return Network(
            coefs, intercepts, self.activation, self.negative_slope, self.out_activation_
        )

    @contextmanager
    def _new_stream(self) -> Iterator[Array]:
        self._seed = seed = self._integer_seed()
        with drawing_from(
            check_random_state(self.random_state) if seed is None else seed
        ) as stream:
            self._stream = stream
            yield stream

    def _integer_seed(self) -> int | None:
        return int(self.random_state) if isinstance(self.random_state, int | np.integer) else None

    def _resume(self, widths: list[int], link: str, dtype: np.dtype[Any], copy: bool) -> Network:
        """The network to train further, in arrays that the engine may write to."""
        shapes = [array.shape for array in map(np.asarray, self.coefs_ + self.intercepts_)]
        if shapes != _shapes(widths) or link != self.out_activation_:
            have = [self.n_features_in_, *map(len, self._network().intercepts)]
            raise ValueError(
                f"this model has layers of {have} units and the output {self.out_activation_!r}, "
                f"but the parameters and y ask for {widths} and {link!r}; fit it without warm_start"
            )
        # A callback sees each epoch's weights, so the old ones must be safe from a later failure.
        copy = copy or self.callback is not None
        self.coefs_ = writable(self.coefs_, dtype, copy)
        self.intercepts_ = writable(self.intercepts_, dtype, copy)
        if self._stream is None or self._integer_seed() not in (None, self._seed):
            with self._new_stream():
                pass
        return self._network_to_train()


_FITTED = {name for name in BaseMLP.__annotations__ if name.endswith("_")}
