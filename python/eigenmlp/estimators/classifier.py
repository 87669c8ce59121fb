"""MLPClassifier."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from inspect import cleandoc
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from eigenmlp.engine.interface import LABELS, OUTPUTS, PROBABILITIES, Array
from eigenmlp.engine.training import Samples
from eigenmlp.estimators.base import BaseMLP, Call, Targets
from eigenmlp.estimators.inputs import plain_array, read_numbers, read_target_array
from eigenmlp.estimators.labels import find_classes, number_labels, weigh_classes
from eigenmlp.estimators.parameters import CLASSIFIER_RULES, SharedParameters


@dataclass(repr=False, eq=False)
class MLPClassifier(ClassifierMixin, BaseMLP):  # type: ignore[misc]
    __doc__ = f"""A multi-layer perceptron for binary, multiclass and multilabel targets.

It stands in for scikit-learn's class of this name, and has its methods and fitted attributes.

{cleandoc(SharedParameters.__doc__ or "")}
class_weight : dict, "balanced" or None
    A weight for each class, which multiplies `sample_weight`.
"""

    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    class_weight: Mapping[Any, float] | str | None = None

    loss = "log_loss"
    _rules = CLASSIFIER_RULES
    _sparse_labels = False  # whether a multilabel y came as a sparse matrix

    @available_if(BaseMLP._has_partial_fit)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Train for one epoch on these rows. The first call needs all `classes` to come."""
        return self._fit(X, y, sample_weight, incremental=True, classes=classes)

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row; for multilabel, (n_samples, n_labels) of 0 and 1."""
        if not self._is_multilabel():
            # With one class the lone output can still pass a half, hence the clipping.
            return self._answer(X, LABELS, 0, lambda n: self.classes_.take(n, mode="clip"))
        labels = self._answer(X, OUTPUTS, 0, lambda p: (p > 0.5).astype(np.int64))
        if not self._sparse_labels:
            return labels
        as_array = get_config().get("sparse_interface") == "sparray"
        return sparse.csr_array(labels) if as_array else sparse.csr_matrix(labels)

    def predict_proba(self, X: Any) -> Array:
        """(n_samples, n_classes), in the order of `classes_`."""
        probabilities = self._answer(X, PROBABILITIES)
        return probabilities if len(self.classes_) > 1 else np.ones_like(probabilities[:, :1])

    def predict_log_proba(self, X: Any) -> Array:
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return np.log(probabilities, out=probabilities)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _is_multilabel(self) -> bool:
        return getattr(self, "n_outputs_", 0) > 1 and self.out_activation_ == "logistic"

    def _read_targets(self, y: Any, n_rows: int, call: Call) -> Targets:
        dtype, first, incremental, declared, suffix = call
        name, given = "y" + suffix, y
        y = read_target_array(given, n_rows, name)
        if declared is not None:
            classes = find_classes(plain_array(declared, "classes").ravel(), "classes")
        elif incremental and first:
            raise ValueError("classes must be passed on the first call to partial_fit")
        elif incremental:
            classes = self.classes_
        else:
            classes = np.arange(y.shape[1]) if y.ndim == 2 else find_classes(y)

        if first or not hasattr(self, "classes_"):
            self.classes_: Array = classes
            self._sparse_labels = sparse.issparse(given)
        elif classes is not self.classes_ and classes.tolist() != self.classes_.tolist():
            if declared is not None:
                raise ValueError(f"classes={classes} differs from the earlier {self.classes_}")
            raise ValueError(  # programs match scikit-learn's words for this
                "warm_start can only be used where `y` has the same classes as in the previous "
                f"call to fit. Previously got {self.classes_}, `y` has {classes}"
            )

        if suffix and (y.ndim == 2) != self._is_multilabel():
            raise ValueError(f"{name} must be multilabel if y is, and only then")
        if y.ndim == 2:
            return Targets(
                self._read_indicators(y, dtype, name), len(classes), "logistic", len(classes)
            )
        numbers = number_labels(y, classes, name)
        if len(classes) > 2:
            return Targets(numbers, len(classes), "softmax", math.log(len(classes)))
        return Targets(numbers, 1, "logistic", 1.0)

    def _read_indicators(self, y: Array, dtype: np.dtype[Any], name: str) -> Array:
        indicators, _, _ = read_numbers(y, dtype, name)
        if np.count_nonzero(indicators) != np.count_nonzero(indicators == 1):
            raise ValueError(
                f"a two-dimensional {name} is multilabel and must hold only 0 and 1; "
                "several outputs with many classes each are not supported"
            )
        if y.shape[1] != len(self.classes_):
            raise ValueError(f"{name} has {y.shape[1]} labels, not {len(self.classes_)}")
        return indicators

    def _class_weights(self, samples: Samples, incremental: bool) -> Array | None:
        if self.class_weight is None:
            return None
        if self._is_multilabel():
            raise ValueError("class_weight does not apply to multilabel y; use sample_weight")
        if incremental and self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs all of y, which partial_fit never sees; "
                "pass a dict, such as one from sklearn.utils.compute_class_weight"
            )
        weights = weigh_classes(self.class_weight, self.classes_, samples.y, samples.weights)
        weights, lowest, _ = read_numbers(weights, self.coefs_[0].dtype, "class_weight")
        if lowest < 0:
            raise ValueError(f"class_weight must not be negative; got {lowest}")
        return np.resize(weights, max(2, len(weights)))
