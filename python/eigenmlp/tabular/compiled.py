"""The compiled encoders. A build without the engine lacks them, and says so when one is called."""

from typing import TYPE_CHECKING

from eigenmlp._core import HAS_ENGINE
from eigenmlp.engine.dispatch import refuse_without_engine

__all__ = ["Encoder", "count_terms", "keys_of", "part_of"]

if TYPE_CHECKING or HAS_ENGINE:
    from eigenmlp._tabular import Encoder, count_terms, keys_of, part_of
else:
    Encoder = count_terms = keys_of = part_of = refuse_without_engine
