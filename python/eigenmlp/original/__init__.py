"""The blog post's network, exact to the last digit, and its check against the original program."""

from eigenmlp.original.crossvalidation import CrossValidation, crossvalidate
from eigenmlp.original.data import CRand, make_dataset
from eigenmlp.original.nn import NN
from eigenmlp.original.report import AccuracyReport, accuracy_report

__all__ = [
    "NN",
    "AccuracyReport",
    "CRand",
    "CrossValidation",
    "accuracy_report",
    "crossvalidate",
    "make_dataset",
]
