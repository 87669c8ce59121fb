"""Raw tables in, a good model out: file -> cells -> typed columns -> inputs -> networks."""

from eigenmlp.tabular.columns import Column
from eigenmlp.tabular.encoding import CategoryEncoding, Encoder, NumberEncoding
from eigenmlp.tabular.estimators import TabularClassifier, TabularRegressor
from eigenmlp.tabular.reading import read_table

# What a saved model holds besides plain values and networks. Their fields are part of the format.
STORED_TYPES = (Column, Encoder, NumberEncoding, CategoryEncoding)

__all__ = ["STORED_TYPES", "TabularClassifier", "TabularRegressor", "read_table"]
