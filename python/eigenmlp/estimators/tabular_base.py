"""What TabularClassifier and TabularRegressor share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags, check_random_state

from eigenmlp.engine.model import MLPModel
from eigenmlp.estimators.adapter import Adapter, Fitted, Unavailable, present
from eigenmlp.estimators.classifier import MLPClassifier
from eigenmlp.estimators.parameters import check_parameters, hidden_widths
from eigenmlp.estimators.regressor import MLPRegressor
from eigenmlp.estimators.tabular_inputs import as_column, as_table, check_weights, is_record
from eigenmlp.remarks import Remarks, warn_of
from eigenmlp.tables.cells import Cells, Floats
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.explanation import choose_outputs, explain
from eigenmlp.tabular.fitting import Options, Validation, fit_table
from eigenmlp.tabular.gathering import ColumnChoices, read_examples, read_groups
from eigenmlp.tabular.goals import Given, Goal, Labels, read_answers
from eigenmlp.tabular.model import TabularModel, refit_error

BASE_VALUE = "base_value"


def _feature_names(model: TabularModel) -> NDArray[Any]:
    names = [column.name for column in model.schema.columns]
    return np.array(present(names if model.schema.has_names else None), dtype=object)


def one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def _importances(model: TabularModel) -> Floats:
    if model.importances is None:
        raise Unavailable(*refit_error("importances").args)
    return model.importances.copy()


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

    _classifies: ClassVar[bool]

    columns_ = Fitted(lambda model: model.schema.columns)
    feature_importances_ = Fitted(_importances)
    encoder_ = Fitted(lambda model: model.encoder)
    estimators_ = Fitted(_members)
    estimator_weights_ = Fitted(lambda model: np.array([m.weight for m in model.members]))
    estimator_kinds_ = Fitted(lambda model: np.array([m.kind for m in model.members], object))
    target_name_ = Fitted(lambda model: one_or_all(model.target.names))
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
        """Learn how to read each column, and train new networks. Oddities raise a `DataWarning`.

        Parameters
        ----------
        X : table of shape (n_samples, n_features)
            A pandas, polars, Arrow or Dask table, a dict of columns, a list of dicts or an array.
        y : column of shape (n_samples,), or a regressor's table of (n_samples, n_targets)
            Labels for a classifier, and numbers for a regressor. It must have no gaps.
        sample_weight : array of shape (n_samples,), optional
            How much each row counts. A row of weight 0 counts as absent.
        groups : column of shape (n_samples,), optional
            Rows that share a value, such as a customer's, stay on one side of every split.
        X_val, y_val : optional
            Rows in the same forms, which choose the kinds of network and each one's best epoch, and
            give the importances and ranges. Every network then trains on all of `X`.

        Returns
        -------
        self
        """
        check_parameters(self, self._rules)
        if (X_val is None) != (y_val is None):
            raise ValueError("a validation set needs both X_val and y_val")
        frame = as_table(X)
        given = self._targets(y, frame.index)
        grouping = None if groups is None else as_column(groups, frame.index, "groups")
        weights = check_weights(sample_weight, len(frame))
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            frame, weights = frame.iloc[kept], weights[kept]
            given = [cells.iloc[kept] for cells in given]
            grouping = None if grouping is None else grouping.iloc[kept]

        remarks: Remarks = []
        goal = self._read_goal(given, frame)
        if (factors := self._class_factors(goal, weights)) is not None:
            weights = factors[goal.values] * (1 if weights is None else weights)
        numbers = None if grouping is None else read_groups(grouping)
        how = ColumnChoices(self.categorical_features, self.numeric_features)
        examples = read_examples(frame, goal, remarks, how, weights, numbers)
        validation = None
        if X_val is not None:
            validation = self._read_validation(examples, X_val, y_val, factors, remarks)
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

    def _targets(self, y: Any, index: pd.Index, name: str = "y") -> Given:
        return [as_column(y, index, name)]

    def _read_goal(self, y: Given, X: pd.DataFrame) -> Goal:
        raise NotImplementedError

    def _class_factors(self, goal: Goal, weights: Floats | None) -> Floats | None:
        """What multiplies the weights of each class's rows."""
        return None

    def _read_validation(
        self, examples: Examples, X: Any, y: Any, factors: Floats | None, remarks: Remarks
    ) -> Validation:
        frame, own = as_table(X), list[str]()
        given = self._targets(y, frame.index, "y_val")
        answers = read_answers(examples.goal.target, given, frame)
        if self._classifies and (answers < 0).any():
            raise ValueError(f"{Cells.of(given[0]).locate(int(answers.argmin()))} is no class of y")
        blocks = examples.table.schema.read_blocks(lambda: [frame], type(self).__name__, own)
        ((_, values),) = blocks
        remarks += [f"In X_val: {remark}" for remark in own]
        weights = np.ones(len(answers)) if factors is None else factors[answers]
        if not weights.any():
            raise ValueError("y_val holds only classes whose class_weight is 0")
        return Validation(values, answers, weights / weights.mean())

    def _outputs(self, model: TabularModel, X: Any, depth: int = 1) -> Floats:
        """`depth` counts the calls between the user's and this one."""
        remarks: Remarks = []
        if is_record(X):
            outputs = model.outputs_of_record(X, remarks)
        else:
            outputs = model.outputs(model.read(as_table(X), remarks), self.n_jobs)
        if remarks:
            warn_of(remarks, depth + 2)
        return outputs

    def _answers_and_outputs(
        self, X: Any, y: Any, sample_weight: ArrayLike | None
    ) -> tuple[NDArray[Any], Floats, Floats | None]:
        model, frame = self._fitted(), as_table(X)
        answers = read_answers(model.target, self._targets(y, frame.index), frame)
        outputs = self._outputs(model, frame, depth=2)
        return answers, outputs, check_weights(sample_weight, len(frame))

    def _explain(self, X: Any, wanted: Any) -> pd.DataFrame:
        model, frame, remarks = self._fitted(), as_table(X), list[str]()
        values = model.read(frame, remarks)
        outputs = model.outputs(values, self.n_jobs)
        chosen = choose_outputs(model, outputs, wanted)
        parts, base = explain(model, values, outputs, chosen, self.n_jobs)
        warn_of(remarks, 3)
        names, base_name = [column.name for column in model.schema.columns], BASE_VALUE
        while base_name in names:
            base_name += "_"
        return pd.DataFrame(np.c_[parts, base], frame.index, [*names, base_name])

    @classmethod
    def _holds(cls, record: object) -> bool:
        return isinstance(record, TabularModel) and (
            isinstance(record.target, Labels) == cls._classifies
        )
