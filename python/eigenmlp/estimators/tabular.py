"""TabularClassifier and TabularRegressor."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from eigenmlp.estimators.adapter import Fitted
from eigenmlp.estimators.labels import weigh_classes
from eigenmlp.estimators.parameters import TABULAR_CLASSIFIER_RULES, TABULAR_REGRESSOR_RULES
from eigenmlp.estimators.tabular_base import ATTRIBUTES, PARAMETERS, BaseTabular, one_or_all
from eigenmlp.estimators.tabular_inputs import as_columns, as_table
from eigenmlp.remarks import Remarks, warn_of
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.target import match_labels
from eigenmlp.tabular.goals import Given, Goal, Labels, read_amounts, read_labels


@dataclass(kw_only=True, repr=False, eq=False)
class TabularClassifier(ClassifierMixin, BaseTabular):  # type: ignore[misc]
    __doc__ = f"""A classifier for raw tables: numbers, categories, text, dates and gaps.
    {PARAMETERS}    class_weight : dict, "balanced" or None
        Multiplies the weight of each class's rows. "balanced" gives every class the same total.
    {ATTRIBUTES}    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    """

    class_weight: Mapping[Any, float] | str | None = None

    _rules = TABULAR_CLASSIFIER_RULES
    _classifies = True
    classes_ = Fitted(lambda model: model.target.classes)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, of shape (rows, classes)."""
        return self._outputs(self._fitted(), X)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest label of each row."""
        model = self._fitted()
        assert isinstance(model.target, Labels)
        labels: NDArray[Any] = model.target.classes[self._outputs(model, X).argmax(axis=1)]
        return labels

    def explain(self, X: Any, label: Any = None) -> pd.DataFrame:
        """What each column adds to "base_value", so that a row sums to the probability of `label`.

        By default that is the second of two classes, or of more, each row's predicted class.
        """
        return self._explain(X, label)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, with the labels in `y` read as in `fit`."""
        codes, outputs, weights = self._answers_and_outputs(X, y, sample_weight)
        return float(np.average(codes == outputs.argmax(axis=1), weights=weights))

    def _read_goal(self, y: Given, X: pd.DataFrame) -> Goal:
        return read_labels(y[0])

    def _class_factors(self, goal: Goal, weights: Floats | None) -> Floats | None:
        if (given := self.class_weight) is None:
            return None
        assert isinstance(goal.target, Labels)
        classes = goal.target.classes
        if not isinstance(given, str):  # Its keys are read as the labels are.
            if not all(isinstance(w, Real) and 0 <= float(w) < np.inf for w in given.values()):
                raise ValueError(f"class_weight must hold numbers of 0 or more; got {given}")
            places, labels = match_labels(np.fromiter(given, object), classes), classes.tolist()
            pairs = zip(places, given.items(), strict=True)
            given = {key if i < 0 else labels[i]: weight for i, (key, weight) in pairs}
        factors = weigh_classes(given, classes, goal.values, weights)
        if np.count_nonzero(factors) < 2:
            raise ValueError("class_weight needs two classes with a weight above zero")
        return np.asarray(factors / factors.max())


@dataclass(kw_only=True, repr=False, eq=False)
class TabularRegressor(RegressorMixin, BaseTabular):  # type: ignore[misc]
    __doc__ = f"""A regressor for raw tables: numbers, categories, text, dates and gaps.
    {PARAMETERS}    loss : {{"auto", "squared_error", "poisson", "absolute_error", "quantile"}}
        The first three aim at the mean, and "auto" takes "poisson" for a long tail. The others aim
        at the median, and at a quantile.
    quantile : float, default=0.5
        With that loss, the share of the targets that are to lie below their predictions.
    {ATTRIBUTES}    target_mean_, target_scale_ : float
        The networks predict (y - target_mean_) / target_scale_. Several targets give lists.
    target_decimal_ : str
        The decimal mark of a target that came as text, or "".
    """

    loss: str = "auto"
    quantile: float = 0.5

    _rules = TABULAR_REGRESSOR_RULES
    _classifies = False
    target_mean_ = Fitted(lambda model: one_or_all([p.mean for p in model.target.parts]))
    target_scale_ = Fitted(lambda model: one_or_all([p.scale for p in model.target.parts]))
    target_decimal_ = Fitted(lambda model: one_or_all([p.decimal for p in model.target.parts]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def predict(self, X: Any) -> Floats:
        """The predicted target of each row: (rows,), or (rows, targets) for several."""
        return self._outputs(self._fitted(), X)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """The low and the high end of a range for each row: (rows, 2), or (rows, targets, 2).

        Of rows like those of training, the share `coverage` have their target in their range.
        """
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise ValueError(f"coverage is a share between 0 and 1, such as 0.9; got {coverage!r}")
        remarks: Remarks = []
        model = self._fitted()
        ends = model.ranges(model.read(as_table(X), remarks), float(coverage), remarks, self.n_jobs)
        warn_of(remarks, 2)
        return ends[:, 0] if ends.shape[1] == 1 else ends

    def explain(self, X: Any, target: str | int | None = None) -> pd.DataFrame:
        """What each column adds to "base_value", so that a row sums to its prediction.

        Of several targets, `target` is one's name or position.
        """
        return self._explain(X, target)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R squared, or its mean over several targets, with `y` read as in `fit`."""
        amounts, predicted, weights = self._answers_and_outputs(X, y, sample_weight)
        return float(r2_score(amounts, predicted, sample_weight=weights))

    def _targets(self, y: Any, index: pd.Index, name: str = "y") -> Given:
        return as_columns(y, index, name)

    def _read_goal(self, y: Given, X: pd.DataFrame) -> Goal:
        return read_amounts(y, X, self.loss, float(self.quantile))
