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
from eigenmlp.estimators.docstrings import with_shared_parts
from eigenmlp.estimators.labels import weigh_classes
from eigenmlp.estimators.parameters import TABULAR_CLASSIFIER_RULES, TABULAR_REGRESSOR_RULES
from eigenmlp.estimators.tabular_base import BaseTabular, one_or_all
from eigenmlp.estimators.tabular_inputs import as_columns, as_table
from eigenmlp.remarks import Remarks, warn_of
from eigenmlp.tables.cells import Floats
from eigenmlp.tables.target import match_labels
from eigenmlp.tabular.goals import Given, Goal, Labels, read_amounts, read_labels


@with_shared_parts
@dataclass(kw_only=True, repr=False, eq=False)
class TabularClassifier(ClassifierMixin, BaseTabular):  # type: ignore[misc]
    """Predicts classes from a raw table: numbers, categories, text, dates and gaps.

    It works out how to read each column, tries several kinds of network, and averages networks of
    the best kinds. It needs no scaling, encoding or tuning.

    Parameters
    ----------
    {tabular_parameters}
    {class_weight}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    {tabular_attributes}

    Examples
    --------
    >>> import numpy as np
    >>> import eigenmlp as em
    >>> rng = np.random.default_rng(0)
    >>> X = {"plan": rng.choice(["basic", "pro"], 300), "visits": rng.integers(30, size=300)}
    >>> y = np.where(X["visits"] < np.where(X["plan"] == "pro", 5, 25), "leaves", "stays")
    >>> model = em.TabularClassifier(preset="fast", random_state=0).fit(X, y)
    >>> model.predict([{"plan": "basic", "visits": 15}, {"plan": "pro", "visits": 15}]).tolist()
    ['leaves', 'stays']
    >>> model.explain({"plan": "pro", "visits": 15}).columns.tolist()
    ['plan', 'visits', 'base_value']
    """

    class_weight: Mapping[Any, float] | str | None = None

    _rules = TABULAR_CLASSIFIER_RULES
    _classifies = True
    classes_ = Fitted(lambda model: model.target.classes)

    @with_shared_parts
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class.

        Parameters
        ----------
        {tabular_X}

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._outputs(self._fitted(), X)

    @with_shared_parts
    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row.

        Parameters
        ----------
        {tabular_X}

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.
        """
        model = self._fitted()
        assert isinstance(model.target, Labels)
        labels: NDArray[Any] = model.target.classes[self._outputs(model, X).argmax(axis=1)]
        return labels

    @with_shared_parts
    def explain(self, X: Any, label: Any = None) -> pd.DataFrame:
        """What each column adds to the probability of a class. A row sums to that probability.

        Parameters
        ----------
        {tabular_X}
        label : optional
            The class. By default the second of two classes, or of more, each row's predicted one.

        Returns
        -------
        {explanation}
        """
        return self._explain(X, label)

    @with_shared_parts
    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy: the share of the rows whose class is predicted.

        Parameters
        ----------
        {tabular_scored_data}

        Returns
        -------
        float
        """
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


@with_shared_parts
@dataclass(kw_only=True, repr=False, eq=False)
class TabularRegressor(RegressorMixin, BaseTabular):  # type: ignore[misc]
    """Predicts one or several numbers from a raw table: numbers, categories, text, dates and gaps.

    It works as `TabularClassifier` does, and also gives a range for each prediction.

    Parameters
    ----------
    {tabular_parameters}
    loss : {"auto", "squared_error", "poisson", "absolute_error", "quantile"}, default="auto"
        The first three aim at the mean, and "auto" takes "poisson" for a target of one sign with a
        long tail. The others aim at the median, and at a quantile.
    {quantile}

    Attributes
    ----------
    {tabular_attributes}
    target_mean_, target_scale_ : float
        The networks predict (y - target_mean_) / target_scale_. Several targets give lists.
    target_decimal_ : str
        The decimal mark of a target that came as text, or "". Several targets give a list.

    Examples
    --------
    >>> import numpy as np
    >>> import eigenmlp as em
    >>> rng = np.random.default_rng(0)
    >>> X = {"city": rng.choice(["Graz", "Lyon"], 300), "area": rng.uniform(25, 140, 300)}
    >>> rent = X["area"] * np.where(X["city"] == "Lyon", 16, 10) + rng.normal(0, 50, 300)
    >>> model = em.TabularRegressor(preset="fast", random_state=0).fit(X, rent)
    >>> flat = {"city": "Graz", "area": 100}
    >>> model.predict(flat).round(-2).tolist()
    [1000.0]
    >>> model.predict_interval(flat, coverage=0.9).shape
    (1, 2)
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

    @with_shared_parts
    def predict(self, X: Any) -> Floats:
        """The predicted targets of each row.

        Parameters
        ----------
        {tabular_X}

        Returns
        -------
        ndarray of shape (n_samples,), or (n_samples, n_targets) for several targets
        """
        return self._outputs(self._fitted(), X)

    @with_shared_parts
    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """A range for each row's target, from the errors on rows that training held out.

        Parameters
        ----------
        {tabular_X}
        coverage : float in (0, 1), default=0.9
            Of rows like those of training, about this share have their target in their range.

        Returns
        -------
        ndarray of shape (n_samples, 2), or (n_samples, n_targets, 2) for several targets
            The low and the high end. If too few rows were held out for this coverage, they are
            infinite, with a `DataWarning`.
        """
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise ValueError(f"coverage is a share between 0 and 1, such as 0.9; got {coverage!r}")
        remarks: Remarks = []
        model = self._fitted()
        ends = model.ranges(model.read(as_table(X), remarks), float(coverage), remarks, self.n_jobs)
        warn_of(remarks, 2)
        return ends[:, 0] if ends.shape[1] == 1 else ends

    @with_shared_parts
    def explain(self, X: Any, target: str | int | None = None) -> pd.DataFrame:
        """What each column adds to a prediction. A row sums to that prediction.

        Parameters
        ----------
        {tabular_X}
        target : str or int, optional
            The target's name or position. A model of several targets needs it.

        Returns
        -------
        {explanation}
        """
        return self._explain(X, target)

    @with_shared_parts
    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R squared, or its mean over several targets: 1 is perfect, and 0 as good as the mean.

        Parameters
        ----------
        {tabular_scored_data}

        Returns
        -------
        float
        """
        amounts, predicted, weights = self._answers_and_outputs(X, y, sample_weight)
        return float(r2_score(amounts, predicted, sample_weight=weights))

    def _targets(self, y: Any, index: pd.Index, name: str = "y") -> Given:
        return as_columns(y, index, name)

    def _read_goal(self, y: Given, X: pd.DataFrame) -> Goal:
        return read_amounts(y, X, self.loss, float(self.quantile))
