"""Fast training of fully connected neural networks on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenmlp.version import __version__ as __version__

if TYPE_CHECKING:
    from eigenmlp.estimators.classifier import MLPClassifier as MLPClassifier
    from eigenmlp.estimators.conversion import from_sklearn as from_sklearn
    from eigenmlp.estimators.conversion import to_sklearn as to_sklearn
    from eigenmlp.estimators.persistence import load as load
    from eigenmlp.estimators.persistence import save as save
    from eigenmlp.estimators.pipelines import register_skl2onnx as register_skl2onnx
    from eigenmlp.estimators.regressor import MLPRegressor as MLPRegressor
    from eigenmlp.estimators.tabular import TabularClassifier as TabularClassifier
    from eigenmlp.estimators.tabular import TabularRegressor as TabularRegressor
    from eigenmlp.export import to_c as to_c
    from eigenmlp.export import to_onnx as to_onnx
    from eigenmlp.original import NN as NN
    from eigenmlp.original import CRand as CRand
    from eigenmlp.original import accuracy_report as accuracy_report
    from eigenmlp.original import crossvalidate as crossvalidate
    from eigenmlp.original import make_dataset as make_dataset
    from eigenmlp.plot.curves import plot_curves as plot_curves
    from eigenmlp.plot.explanations import plot_explanation as plot_explanation
    from eigenmlp.remarks import DataWarning as DataWarning
    from eigenmlp.tables import read_table as read_table

# Public name -> its module. Each loads on first use, since most need scikit-learn or pandas.
_HOMES = {
    "MLPClassifier": "estimators.classifier",
    "MLPRegressor": "estimators.regressor",
    "from_sklearn": "estimators.conversion",
    "to_sklearn": "estimators.conversion",
    "register_skl2onnx": "estimators.pipelines",
    "load": "estimators.persistence",
    "save": "estimators.persistence",
    "TabularClassifier": "estimators.tabular",
    "TabularRegressor": "estimators.tabular",
    "to_c": "export",
    "to_onnx": "export",
    "NN": "original",
    "CRand": "original",
    "accuracy_report": "original",
    "crossvalidate": "original",
    "make_dataset": "original",
    "plot_curves": "plot.curves",
    "plot_explanation": "plot.explanations",
    "DataWarning": "remarks",
    "read_table": "tables",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eigenmlp' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"eigenmlp.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
