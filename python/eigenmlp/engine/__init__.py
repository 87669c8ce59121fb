"""The tuned engine: records and arrays in, records and arrays out. Samples are rows here."""

from eigenmlp.engine.descent import descend
from eigenmlp.engine.dispatch import isa
from eigenmlp.engine.threads import default_threads

__all__ = ["default_threads", "descend", "isa"]
