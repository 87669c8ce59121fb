"""TabularClassifier and TabularRegressor."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from eigenmlp.estimators import MLPClassifier, MLPRegressor
from eigenmlp.tabular import ensemble, relevance, target
from eigenmlp.tabular.cells import LINE, Cells, Floats, as_frame, find_columns, listed, name_key
from eigenmlp.tabular.columns import Column, Unseen, Values, infer_columns, read_columns
from eigenmlp.tabular.encoding import Inputs, Rows, fit_encoder
from eigenmlp.tabular.spelling import SpellingJudge

_PREDICT_INPUTS = 2**22  # Encoded at a time when predicting.
_MAX_SIGNALS = 8

_PARAMETERS = """
    Parameters
    ----------
    n_estimators : int, optional
        The number of networks to average. By default it falls as the table grows.
    hidden_layer_sizes : tuple of int, optional
        The layers of each network.
    max_iter : int, optional
        The most epochs for each network. By default it falls as the table grows.
    categorical_features : list of str or int, optional
        Columns, by name or position, to read as categories whatever they hold.
    n_jobs : int, optional
        How many networks train at once; all cores by default. It does not change the result.
    random_state : int, RandomState or None
        An integer makes the fit repeatable.
    progress_bar : bool, default=False
        Show progress, if standard error is a terminal.

    Attributes
    ----------
    columns_ : list of Column
        Each column's `name` and `kind`, and the `reason` if the kind is "unused".
    encoder_ : Encoder
        Turns the used columns into the networks' inputs.
    estimators_ : list of MLPClassifier or MLPRegressor
        The networks.
    target_name_ : str
        The name of `y`, or "y".
    n_features_in_, feature_names_in_
        As in scikit-learn.
"""


class TypedTable(NamedTuple):
    columns: list[Column]
    values: list[Values]  # Of the used columns, in the encoder's order.
    has_names: bool


class Goal(NamedTuple):
    values: NDArray[Any]  # Positions among the classes, or amounts.
    attributes: dict[str, Any]


class TabularModel(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    _network: type[ensemble.Network]
    target_name_: str

    def __init__(
        self,
        *,
        n_estimators: int | None = None,
        hidden_layer_sizes: Sequence[int] | None = None,
        max_iter: int | None = None,
        categorical_features: Sequence[str | int] | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        progress_bar: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.hidden_layer_sizes = hidden_layer_sizes
        self.max_iter = max_iter
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress_bar = progress_bar

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from a DataFrame or array `X` of shape (rows, columns) and a target `y` (rows,)."""
        frame = as_frame(X)
        series = target.as_series(y, frame.index)
        weights = _check_weights(sample_weight, len(frame))
        goal = self._read_target(series, frame)
        return self._learn(self._read(frame), goal, weights, slice(None))

    def _read(self, frame: pd.DataFrame) -> TypedTable:
        names = [str(name) for name in frame.columns]
        find_columns(names, names)  # Refuses a repeated name.
        columns, values = infer_columns(frame, names, self._categorical_positions(names))
        used = _used(columns)
        if not used:
            reasons = "; ".join(f"{column.name!r}: {column.reason}" for column in columns[:10])
            raise ValueError(f"no column can be learned from ({reasons})")
        return TypedTable(columns, [values[i] for i in used], _has_names(frame))

    def _learn(self, table: TypedTable, goal: Goal, weights: Floats | None, rows: Rows) -> Self:
        """Fit to `rows` alone."""
        for name in ("n_estimators", "max_iter"):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=1)
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise ValueError(f"n_jobs must be None or an integer other than 0, got {self.n_jobs!r}")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        y, signals, scaling = self._prepare_target(goal.values[rows])
        used = [table.columns[i] for i in _used(table.columns)]
        encoder, inputs = fit_encoder(used, [v[rows] for v in table.values], signals, rng)
        weights = None if weights is None else weights[rows]

        def train(
            n_networks: int, n_folds: int, settings: dict[str, Any]
        ) -> list[ensemble.Network]:
            seeds = rng.integers(2**31, size=n_networks).tolist()
            networks = [self._network(random_state=seed, **settings) for seed in seeds]
            return ensemble.train_members(
                networks, n_folds, inputs, y, weights, rng, self.n_jobs, self.progress_bar
            )

        settings = ensemble.member_settings(len(y), self.max_iter)
        if self.hidden_layer_sizes is not None:
            settings["hidden_layer_sizes"] = self.hidden_layer_sizes
        widths = [encoding.width for encoding in encoder.encodings]
        if 1 < len(widths) <= relevance.MAX_COLUMNS:
            scouts = train(2, 2, ensemble.scout_settings(len(y), settings["max_iter"]))
            gains = relevance.column_gains(scouts, inputs, widths, rng)
            inputs *= gains
            encoder = replace(encoder, gain=encoder.gain * gains)
        n_members = self.n_estimators or ensemble.n_members(len(y))
        members = train(n_members, max(5, n_members), settings)

        # Only now, so that a fit that fails leaves the earlier model whole.
        self.__dict__.update(goal.attributes | scaling)
        self.columns_, self.encoder_, self.estimators_ = table.columns, encoder, members
        self.n_features_in_ = len(table.columns)
        self.__dict__.pop("feature_names_in_", None)
        if table.has_names:
            self.feature_names_in_ = np.array([c.name for c in table.columns], dtype=object)
        return self

    @property
    def n_iter_(self) -> int:
        """The most epochs that a member trained for."""
        return max(int(member.n_iter_) for member in self.estimators_)

    def _read_target(self, y: "pd.Series[Any]", X: pd.DataFrame) -> Goal:
        raise NotImplementedError

    def _prepare_target(self, y: NDArray[Any]) -> tuple[NDArray[Any], Floats, dict[str, Any]]:
        """The networks' target, the encoder's signals, and the fitted attributes that undo them."""
        raise NotImplementedError

    def _member_output(self, member: Any, inputs: Inputs) -> Floats:
        raise NotImplementedError

    def _categorical_positions(self, names: list[str]) -> set[int]:
        features = [] if self.categorical_features is None else self.categorical_features
        if isinstance(features, str):
            features = [features]
        positions = set(find_columns([f for f in features if isinstance(f, str)], names))
        for feature in features:
            if not isinstance(feature, str):
                if isinstance(feature, bool | np.bool_) or feature not in range(len(names)):
                    raise ValueError(
                        "categorical_features must hold column names or positions below "
                        f"{len(names)}, got {feature!r}"
                    )
                positions.add(int(feature))
        return positions

    def predict_blocks(
        self, blocks: Iterable[Any], unseen: dict[str, Unseen] | None = None
    ) -> Iterator[Floats]:
        """For each block of rows of one table, the class probabilities or predicted values.

        Every block must spell its numbers and dates as the earlier ones did. `unseen` collects,
        by column, the categories that the model did not learn.
        """
        check_is_fitted(self)
        used = _used(self.columns_)
        columns = [self.columns_[i] for i in used]
        judge = None
        for block in blocks:
            frame = as_frame(block)
            judge = judge or SpellingJudge(frame.attrs)
            every = [series for _, series in frame.items()]
            cells = [Cells.of(every[i]) for i in self._positions(frame, used)]
            values = read_columns(columns, cells, judge)
            if unseen is not None:
                for column, given, read in zip(columns, cells, values, strict=True):
                    unseen.setdefault(column.name, Unseen()).add(column, given, read)
            yield self._mean_output(values)

    def _mean_output(self, values: list[Values]) -> Floats:
        step = max(1, _PREDICT_INPUTS // len(self.encoder_.gain))
        outputs = []
        for start in range(0, len(values[0]), step):
            inputs = self.encoder_.transform([v[start : start + step] for v in values])
            total = sum(self._member_output(member, inputs) for member in self.estimators_)
            outputs.append(total / len(self.estimators_))
        return np.concatenate(outputs)

    def _positions(self, frame: pd.DataFrame, used: list[int]) -> list[int]:
        """Where the used columns are: by name if both tables have names, or else by position."""
        names = [column.name for column in self.columns_]
        given = [str(name) for name in frame.columns]
        named = hasattr(self, "feature_names_in_") and _has_names(frame)
        if named or sorted(given) == sorted(names):
            return find_columns([names[i] for i in used], given, known=names)
        if frame.index.name == LINE and any(re.match(r"[-+]?\.?\d", name) for name in given):
            raise ValueError(
                f"the file's header, {listed(given, 4)}, looks like a row of data. "
                "Add a first line that names the columns"
            )
        if len(given) != len(names):
            raise ValueError(
                f"X has {len(given)} features, but {type(self).__name__} is expecting "
                f"{len(names)} features as input"
            )
        return used


class TabularClassifier(ClassifierMixin, TabularModel):  # type: ignore[misc]
    __doc__ = f"""A classifier for raw tables: numbers, categories, booleans, dates and gaps.
    {_PARAMETERS}    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    """

    _network = MLPClassifier
    classes_: NDArray[Any]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, of shape (rows, classes)."""
        return next(self.predict_blocks([X]))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest label of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, with the labels in `y` read as in `fit`."""
        predicted = self.predict_proba(X).argmax(axis=1)
        series = target.as_series(y, pd.RangeIndex(len(predicted)))
        labels, codes = target.read_labels(series, self.classes_)
        target.require_all(series, codes < 0)
        right = target.match_labels(labels, self.classes_)[codes] == predicted
        return float(np.average(right, weights=_check_weights(sample_weight, len(right))))

    def _read_target(self, y: "pd.Series[Any]", X: pd.DataFrame) -> Goal:
        classes, codes = target.read_labels(y)
        target.require_all(y, codes < 0)
        target.check_classes(str(y.name), classes, len(codes))
        return Goal(codes, {"target_name_": str(y.name), "classes_": classes})

    def _prepare_target(self, y: NDArray[Any]) -> tuple[NDArray[Any], Floats, dict[str, Any]]:
        largest = np.argsort(-np.bincount(y), kind="stable")[:-1]
        belongs = y[:, None] == largest[:_MAX_SIGNALS]
        return y, belongs / belongs.std(axis=0), {}

    def _member_output(self, member: Any, inputs: Inputs) -> Floats:
        probabilities: Floats = member.predict_proba(inputs).astype(np.float64)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities


class TabularRegressor(RegressorMixin, TabularModel):  # type: ignore[misc]
    __doc__ = f"""A regressor for raw tables: numbers, categories, booleans, dates and gaps.
    {_PARAMETERS}    target_mean_, target_scale_ : float
        The networks predict (y - target_mean_) / target_scale_.
    target_decimal_ : str
        The decimal mark of a target that came as text, or "".
    """

    _network = MLPRegressor
    target_mean_: float
    target_scale_: float
    target_decimal_: str

    def predict(self, X: Any) -> Floats:
        """The predicted target of each row."""
        return next(self.predict_blocks([X]))

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R squared, with the numbers in `y` read as in `fit`."""
        predicted = self.predict(X)
        series = target.as_series(y, pd.RangeIndex(len(predicted)))
        amounts, _ = target.read_amounts(series, as_frame(X), self.target_decimal_)
        target.require_all(series, np.isnan(amounts))
        return float(r2_score(amounts, predicted, sample_weight=sample_weight))

    def _read_target(self, y: "pd.Series[Any]", X: pd.DataFrame) -> Goal:
        amounts, decimal = target.read_amounts(y, X)
        target.require_all(y, np.isnan(amounts))
        if len(amounts) < 2:
            raise ValueError("a model needs at least 2 rows, and there is 1 sample")
        return Goal(amounts, {"target_name_": str(y.name), "target_decimal_": decimal})

    def _prepare_target(self, y: NDArray[Any]) -> tuple[NDArray[Any], Floats, dict[str, Any]]:
        size = float(np.abs(y).max()) or 1  # Squares of very small values would underflow.
        mean, scale = float(y.mean()), size * float((y / size).std())
        scaled = (y - mean) / (scale or 1)
        fitted = {"target_mean_": mean, "target_scale_": scale}
        return scaled.astype(np.float32), scaled[:, None], fitted

    def _member_output(self, member: Any, inputs: Inputs) -> Floats:
        scaled: Floats = member.predict(inputs).astype(np.float64)
        return self.target_mean_ + self.target_scale_ * scaled


def _has_names(frame: pd.DataFrame) -> bool:
    return any(isinstance(name, str) for name in frame.columns)


def _used(columns: list[Column]) -> list[int]:
    """The positions of the columns that a model reads, by name, so that their order is moot."""
    used = [i for i, column in enumerate(columns) if column.kind != "unused"]
    return sorted(used, key=lambda i: (name_key(columns[i].name), columns[i].name))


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
