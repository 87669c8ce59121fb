"""The tuned engine: arrays in, arrays out. Samples are rows here."""

from eigenmlp.engine.descent import descend
from eigenmlp.engine.dispatch import default_threads, isa

__all__ = ["default_threads", "descend", "isa"]
