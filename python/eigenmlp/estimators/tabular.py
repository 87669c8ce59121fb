"""TabularClassifier and TabularRegressor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array, check_random_state, column_or_1d

from eigenmlp.engine.model import MLPModel
from eigenmlp.estimators.adapter import Adapter, Fitted, present
from eigenmlp.estimators.classifier import MLPClassifier
from eigenmlp.estimators.parameters import TABULAR_RULES, check_parameters, hidden_widths
from eigenmlp.estimators.regressor import MLPRegressor
from eigenmlp.remarks import Remarks, warn_of
from eigenmlp.tables.cells import Cells, Floats, as_frame, as_series
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.fitting import Options, Validation, fit_table
from eigenmlp.tabular.gathering import ColumnChoices, read_examples, read_groups
from eigenmlp.tabular.goals import Labels, read_answers, read_goal
from eigenmlp.tabular.model import TabularModel

_PARAMETERS = """
    Parameters
    ----------
    preset : {"default", "fast", "best"}
        How much time to spend on accuracy.
    n_estimators : int, optional
        The number of networks in the model. By default the preset and the table decide.
    hidden_layer_sizes : tuple of int, optional
        The layers of each network. By default each kind of network has its own.
    max_iter : int, optional
        The most epochs for each network. By default it falls as the table grows.
    categorical_features : list of str or int, optional
        Columns, by name or position, to read as categories whatever they hold.
    numeric_features : list of str or int, optional
        Columns to read as numbers or dates, even where they seem only to count the rows.
    n_jobs : int, optional
        How many networks train at once; all cores by default. It does not change the result.
    random_state : int, RandomState or None
        An integer makes the fit repeatable.
    progress_bar : bool, default=False
        Show progress, on a terminal or in a notebook.

    Attributes
    ----------
    columns_ : list of Column
        Each column's `name` and `kind`, and the `reason` if the kind is "unused".
    encoder_ : Encoder
        Turns the used columns into the networks' inputs.
    estimators_ : list of MLPClassifier or MLPRegressor
        The networks, to inspect. Their first layers are tables that a row looks up.
    estimator_weights_, estimator_kinds_ : ndarray
        What each network counts for in the mean, and the name of its kind.
    target_name_ : str
        The name of `y`, or "y".
    n_features_in_, feature_names_in_
        As in scikit-learn.
"""


def _feature_names(model: TabularModel) -> NDArray[Any]:
    names = [column.name for column in model.schema.columns]
    return np.array(present(names if model.schema.has_names else None), dtype=object)


def _members(model: TabularModel) -> list[MLPClassifier | MLPRegressor]:
    classes = np.arange(len(model.target.classes)) if isinstance(model.target, Labels) else None
    return [
        (MLPRegressor if classes is None else MLPClassifier).from_record(
            MLPModel(state, classes),
            hidden_layer_sizes=tuple(state.network.widths[1:-1]),
            activation=state.network.activation,
            random_state=state.seed,
        )
        for state, *_ in model.members
    ]


@dataclass(kw_only=True, repr=False, eq=False)
class BaseTabular(Adapter[TabularModel]):
    """What the classifier and the regressor share."""

    preset: str = "default"
    n_estimators: int | None = None
    hidden_layer_sizes: Sequence[int] | None = None
    max_iter: int | None = None
    categorical_features: Sequence[str | int] | None = None
    numeric_features: Sequence[str | int] | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    progress_bar: bool = False

    _rules = TABULAR_RULES
    _classifies: ClassVar[bool]

    columns_ = Fitted(lambda model: model.schema.columns)
    encoder_ = Fitted(lambda model: model.encoder)
    estimators_ = Fitted(_members)
    estimator_weights_ = Fitted(lambda model: np.array([m.weight for m in model.members]))
    estimator_kinds_ = Fitted(lambda model: np.array([m.kind for m in model.members], object))
    target_name_ = Fitted(lambda model: model.target.name)
    n_features_in_ = Fitted(lambda model: len(model.schema.columns))
    feature_names_in_ = Fitted(_feature_names)
    n_iter_ = Fitted(lambda model: max(m.state.history.iterations for m in model.members))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Self:
        """Learn from a table `X` of shape (rows, columns) and a target `y` (rows,).

        A row of weight 0 counts as absent. The rows that share a value of `groups`, (rows,), stay
        on one side of every split. `X_val` and `y_val` choose the kinds of network and each one's
        best epoch, so that all train on all of `X`. What is odd about the table is a `DataWarning`.
        """
        check_parameters(self, self._rules)
        if (X_val is None) != (y_val is None):
            raise ValueError("a validation set needs both X_val and y_val")
        frame = _as_frame(X)
        series = _as_series(y, frame.index)
        grouping = None if groups is None else _as_series(groups, frame.index, "groups")
        weights = _check_weights(sample_weight, len(frame))
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            frame, series, weights = frame.iloc[kept], series.iloc[kept], weights[kept]
            grouping = None if grouping is None else grouping.iloc[kept]

        remarks: Remarks = []
        goal = read_goal(series, frame, self._classifies)
        numbers = None if grouping is None else read_groups(grouping)
        how = ColumnChoices(self.categorical_features, self.numeric_features)
        examples = read_examples(frame, goal, remarks, how, weights, numbers)
        validation = (
            None if X_val is None else self._read_validation(examples, X_val, y_val, remarks)
        )
        warn_of(remarks, 2)
        sizes = self.hidden_layer_sizes
        options = Options(
            random=check_random_state(self.random_state),
            preset=self.preset,
            n_members=self.n_estimators,
            hidden=None if sizes is None else hidden_widths(sizes),
            epochs=self.max_iter,
            n_jobs=self.n_jobs,
            progress_bar=self.progress_bar,
        )
        self._record = fit_table(examples, options, validation)
        return self

    def _read_validation(self, examples: Examples, X: Any, y: Any, remarks: Remarks) -> Validation:
        frame, own = _as_frame(X), list[str]()
        series = _as_series(y, frame.index, "y_val")
        answers = read_answers(examples.goal.target, series, frame)
        if self._classifies and (answers < 0).any():
            raise ValueError(f"{Cells.of(series).locate(int(answers.argmin()))} is no class of y")
        blocks = examples.table.schema.read_blocks(lambda: [frame], type(self).__name__, own)
        ((_, values),) = blocks
        remarks += [f"In X_val: {remark}" for remark in own]
        return Validation(values, answers)

    @classmethod
    def _holds(cls, record: object) -> bool:
        return isinstance(record, TabularModel) and (
            isinstance(record.target, Labels) == cls._classifies
        )


class TabularClassifier(ClassifierMixin, BaseTabular):  # type: ignore[misc]
    __doc__ = f"""A classifier for raw tables: numbers, categories, text, dates and gaps.
    {_PARAMETERS}    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    """

    _classifies = True
    classes_ = Fitted(lambda model: model.target.classes)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, of shape (rows, classes)."""
        return _outputs(self._fitted(), X)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest label of each row."""
        model = self._fitted()
        assert isinstance(model.target, Labels)
        labels: NDArray[Any] = model.target.classes[_outputs(model, X).argmax(axis=1)]
        return labels

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, with the labels in `y` read as in `fit`."""
        codes, outputs, weights = _answers_and_outputs(self._fitted(), X, y, sample_weight)
        return float(np.average(codes == outputs.argmax(axis=1), weights=weights))


class TabularRegressor(RegressorMixin, BaseTabular):  # type: ignore[misc]
    __doc__ = f"""A regressor for raw tables: numbers, categories, text, dates and gaps.
    {_PARAMETERS}    target_mean_, target_scale_ : float
        The networks predict (y - target_mean_) / target_scale_.
    target_decimal_ : str
        The decimal mark of a target that came as text, or "".
    """

    _classifies = False
    target_mean_ = Fitted(lambda model: model.target.mean)
    target_scale_ = Fitted(lambda model: model.target.scale)
    target_decimal_ = Fitted(lambda model: model.target.decimal)

    def predict(self, X: Any) -> Floats:
        """The predicted target of each row."""
        return _outputs(self._fitted(), X)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R squared, with the numbers in `y` read as in `fit`."""
        amounts, predicted, weights = _answers_and_outputs(self._fitted(), X, y, sample_weight)
        return float(r2_score(amounts, predicted, sample_weight=weights))


def _outputs(model: TabularModel, X: Any, depth: int = 1) -> Floats:
    """`depth` counts the calls between the user's and this one."""
    remarks: Remarks = []
    outputs = model.predict(_as_frame(X), remarks)
    warn_of(remarks, depth + 2)
    return outputs


def _answers_and_outputs(
    model: TabularModel, X: Any, y: Any, sample_weight: ArrayLike | None
) -> tuple[NDArray[Any], Floats, Floats | None]:
    frame = _as_frame(X)
    answers = read_answers(model.target, _as_series(y, frame.index), frame)
    return answers, _outputs(model, frame, depth=2), _check_weights(sample_weight, len(frame))


def _as_frame(X: Any) -> pd.DataFrame:
    if sparse.issparse(X):
        raise TypeError(
            "sparse input is not supported here; MLPClassifier and MLPRegressor take it"
        )
    return as_frame(X, lambda rows: check_array(rows, dtype=None, ensure_all_finite=False))


def _as_series(y: Any, index: pd.Index, name: str = "y") -> "pd.Series[Any]":
    """`y` as a named Series. An array takes `index`, so that messages can name its rows."""
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    if (column := as_series(y)) is not None:
        y = column
    else:
        y = column_or_1d(y if isinstance(y, list) else np.asarray(y), warn=True)
        y = pd.Series(y, index if len(index) == len(y) else None, y.dtype)
    if len(y) != len(index):
        raise ValueError(f"X has {len(index)} rows but {name} has {len(y)}")
    named: pd.Series[Any] = y.rename(name) if y.name is None else y
    return named


def _check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), got {weights.shape}")
    if (weights < 0).any() or np.count_nonzero(weights) < min(2, n_rows):
        raise ValueError("sample_weight needs two weights above zero, and none below")
    return weights
