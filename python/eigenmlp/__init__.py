"""Fast training of fully connected neural networks on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from eigenmlp.estimators import MLPClassifier as MLPClassifier
    from eigenmlp.estimators import MLPRegressor as MLPRegressor

# Public name -> its module. Each loads on first use, since most need scikit-learn or pandas.
_HOMES = {
    "MLPClassifier": "estimators",
    "MLPRegressor": "estimators",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eigenmlp' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"eigenmlp.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
