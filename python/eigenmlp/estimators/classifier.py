"""MLPClassifier."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from eigenmlp.engine.interface import Answer, Array, Samples
from eigenmlp.engine.model import MLPModel, output_layer
from eigenmlp.estimators.base import BaseMLP, Call, Targets
from eigenmlp.estimators.docstrings import with_shared_parts
from eigenmlp.estimators.inputs import plain_array, read_numbers, read_target_array
from eigenmlp.estimators.labels import find_classes, number_labels, weigh_classes
from eigenmlp.estimators.parameters import CLASSIFIER_RULES


@with_shared_parts
@dataclass(repr=False, eq=False)
class MLPClassifier(ClassifierMixin, BaseMLP):  # type: ignore[misc]
    """A fully connected network that predicts classes from numbers: two, many, or several a row.

    It stands in for scikit-learn's class of this name. For a table with text, dates or gaps, use
    `TabularClassifier`.

    Parameters
    ----------
    {mlp_parameters}
    {class_weight}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted; for multilabel, the positions of the columns of `y`.
    out_activation_ : str
        "softmax", or "logistic" for multilabel and for two classes, which share one output.
    {mlp_attributes}

    Examples
    --------
    >>> import eigenmlp as em
    >>> X, y = [[0, 1], [1, 0], [8, 9], [9, 8]], ["low", "low", "high", "high"]
    >>> model = em.MLPClassifier((16,), standardize=True, max_iter=2000, random_state=0).fit(X, y)
    >>> model.predict([[1, 1], [9, 9]]).tolist()
    ['low', 'high']
    >>> [weights.shape for weights in model.coefs_]
    [(2, 16), (16, 1)]
    """

    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    class_weight: Mapping[Any, float] | str | None = None

    loss = "log_loss"
    _rules = CLASSIFIER_RULES

    @available_if(BaseMLP._has_partial_fit)  # type: ignore[untyped-decorator]
    @with_shared_parts
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Train for one more epoch, on these rows alone.

        It does not work with "lbfgs", `early_stopping` or class_weight="balanced".

        Parameters
        ----------
        {mlp_training_data}
        classes : array of shape (n_classes,), optional
            Every label that will come. The first call needs it.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, incremental=True, classes=classes)

    @with_shared_parts
    def predict(self, X: Any) -> Any:
        """The likeliest class of each row.

        Parameters
        ----------
        {mlp_X}

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`. Multilabel gives (n_samples, n_classes) of 0 and 1, as a sparse
            matrix if `y` was one.
        """
        model = self._fitted()
        classes, network = model.classes, model.state.network
        if classes is None:
            raise NotFittedError(f"This {type(self).__name__} has no classes_; call fit first")
        if network.link == "softmax" or not network.intercepts or model.task != "multilabel":
            # With one class the lone output can still pass a half, hence the clipping.
            return self._answer(model, X, "labels", lambda n: classes.take(n, mode="clip"))
        labels = self._answer(model, X, "outputs", lambda p: (p > 0.5).astype(np.int64))
        if not model.sparse_labels:
            return labels
        as_array = get_config().get("sparse_interface") == "sparray"
        return sparse.csr_array(labels) if as_array else sparse.csr_matrix(labels)

    @with_shared_parts
    def predict_proba(self, X: Any) -> Array:
        """The probability of each class.

        Parameters
        ----------
        {mlp_X}

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`. A row sums to 1, except for multilabel.
        """
        return self._by_class(X, "probabilities", 1)

    @with_shared_parts
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`, which stays finite where a probability rounds to 0.

        Parameters
        ----------
        {mlp_X}

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return self._by_class(X, "log_probabilities", 0)

    @with_shared_parts
    def jacobian(self, X: Any) -> Array:
        """The derivative of each column of `predict_proba` by each feature, in the units of `X`.

        Parameters
        ----------
        {mlp_X}

        Returns
        -------
        ndarray of shape (n_samples, n_classes, n_features)
        """
        return self._by_class(X, "jacobian", 0)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @classmethod
    def _holds(cls, record: object) -> bool:
        return isinstance(record, MLPModel) and record.classes is not None

    def _by_class(self, X: Any, answer: Answer, of_a_lone_class: float) -> Array:
        model = self._fitted()
        result = self._answer(model, X, answer)
        if model.classes is None or len(model.classes) > 1:
            return result
        return np.full_like(result[:, :1], of_a_lone_class)

    def _read_targets(self, y: Any, n_rows: int, call: Call) -> Targets:
        dtype, model, incremental, declared, suffix = call
        name, given = "y" + suffix, y
        y = read_target_array(given, n_rows, name)
        known = None if model is None else model.classes
        if declared is not None:
            classes = find_classes(plain_array(declared, "classes").ravel(), "classes")
        elif not incremental:
            classes = np.arange(y.shape[1]) if y.ndim == 2 else find_classes(y)
        elif known is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        else:
            classes = known

        if model is None or known is None:
            sparse_labels = sparse.issparse(given)
        elif classes is known or classes.tolist() == known.tolist():
            classes, sparse_labels = known, model.sparse_labels
        elif declared is not None:
            raise ValueError(f"classes={classes} differs from the earlier {known}")
        else:
            raise ValueError(  # programs match scikit-learn's words for this
                "warm_start can only be used where `y` has the same classes as in the previous "
                f"call to fit. Previously got {known}, `y` has {classes}"
            )

        if suffix and model and (y.ndim == 2) != (model.task == "multilabel"):
            raise ValueError(f"{name} must be multilabel if y is, and only then")
        if y.ndim == 2:
            y, layer = _read_indicators(y, len(classes), dtype, name), (len(classes), "logistic")
        else:
            y, layer = number_labels(y, classes, name), output_layer(len(classes))
        return Targets(y, *layer, 1.0, classes, sparse_labels)

    def _class_weights(self, samples: Samples, targets: Targets, call: Call) -> Array | None:
        if self.class_weight is None or targets.classes is None:
            return None
        if samples.y.ndim == 2:
            raise ValueError("class_weight does not apply to multilabel y; use sample_weight")
        if call.incremental and self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs all of y, which partial_fit never sees; "
                "pass a dict, such as one from sklearn.utils.compute_class_weight"
            )
        weights = weigh_classes(self.class_weight, targets.classes, samples.y, samples.weights)
        weights, lowest, _ = read_numbers(weights, call.dtype, "class_weight")
        if lowest < 0:
            raise ValueError(f"class_weight must not be negative; got {lowest}")
        return np.resize(weights, max(2, len(weights)))


def _read_indicators(y: Array, n_labels: int, dtype: np.dtype[Any], name: str) -> Array:
    indicators, _, _ = read_numbers(y, dtype, name)
    if np.count_nonzero(indicators) != np.count_nonzero(indicators == 1):
        raise ValueError(
            f"a two-dimensional {name} is multilabel and must hold only 0 and 1; "
            "several outputs with many classes each are not supported"
        )
    if y.shape[1] != n_labels:
        raise ValueError(f"{name} has {y.shape[1]} labels, not {n_labels}")
    return indicators
