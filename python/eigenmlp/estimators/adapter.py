"""An estimator whose fitted state is one record, which a fit replaces in one assignment.

Whoever reads the record once has the old model or the new one, whatever other threads do.
"""

from collections.abc import Callable, Mapping
from threading import get_ident
from typing import Any, ClassVar, Generic, Self, TypeVar

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from eigenmlp.estimators.parameters import Rule, check_parameters

Record = TypeVar("Record")
Value = TypeVar("Value")

# By estimator and thread: the unfinished model that a callback sees, and nobody else.
_previews: dict[tuple[int, int], Any] = {}


class Adapter(BaseEstimator, Generic[Record]):  # type: ignore[misc]
    _rules: ClassVar[Mapping[str, Rule]]
    _record: Record | None = None

    @classmethod
    def from_record(cls, record: Any, **parameters: Any) -> Self:
        """Make a fitted estimator without training.

        Parameters
        ----------
        record : MLPModel or TabularModel
            From `to_record` of an estimator of this class.
        **parameters
            As for the constructor. Pass the `get_params()` of the record's estimator: an MLP
            predicts with its own `activation` and `negative_slope`, not with the record's.

        Returns
        -------
        An estimator of this class
        """
        estimator = cls(**parameters)
        check_parameters(estimator, cls._rules)
        if not cls._holds(record):
            raise ValueError(f"the model is not that of a {cls.__name__}")
        estimator._record = record
        return estimator

    def to_record(self) -> Record:
        """The fitted model as plain data, for storage and export.

        Returns
        -------
        record
            What `from_record` takes. It is no copy, and its fields may change in any release.
        """
        return self._fitted()

    @classmethod
    def _holds(cls, record: object) -> bool:
        raise NotImplementedError

    def _seen(self) -> Record | None:
        if _previews:
            return _previews.get((id(self), get_ident()), self._record)
        return self._record

    def _fitted(self) -> Record:
        # Sparing the call matters to the prediction of one row.
        if (record := self._seen() if _previews else self._record) is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return record

    def _edit(self, record: Record) -> None:
        if (key := (id(self), get_ident())) in _previews:
            _previews[key] = record
        else:
            self._record = record

    def _preview(self, record: Record, look: Callable[[Self], object]) -> object:
        """Call `look` with this estimator, which for this thread holds `record` meanwhile."""
        key = id(self), get_ident()
        try:
            _previews[key] = record
            return look(self)
        finally:
            _previews.pop(key, None)

    def __sklearn_is_fitted__(self) -> bool:
        return self._seen() is not None

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if (record := self._seen()) is not None:
            state["_record"] = record
        return state


class Unavailable(AttributeError):
    """Says why a fitted model lacks an attribute."""


class Fitted(Generic[Value]):
    """A fitted attribute, read from the record. It is absent where `read` raises AttributeError."""

    def __init__(
        self, read: Callable[[Any], Value], write: Callable[[Any, Any], Any] | None = None
    ) -> None:
        self._read, self._write = read, write

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, estimator: Adapter[Any] | None, owner: type) -> Value:
        if estimator is None:
            return self  # type: ignore[return-value]
        try:
            return self._read(present(estimator._seen()))
        except Unavailable:
            raise
        except AttributeError:
            message = f"{owner.__name__!r} object has no attribute {self._name!r}"
            raise AttributeError(message) from None

    def __set__(self, estimator: Adapter[Any], value: Value | None) -> None:
        if self._write is None:
            raise AttributeError(f"{self._name} comes from fit, and cannot be set")
        estimator._edit(self._write(estimator._seen() or estimator._blank(), value))

    def __delete__(self, estimator: Adapter[Any]) -> None:
        self.__set__(estimator, None)


def present(value: Value | None) -> Value:
    if value is None:
        raise AttributeError
    return value
