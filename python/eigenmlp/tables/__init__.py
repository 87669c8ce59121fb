"""Files and frames to typed columns: file -> cells -> schema and values. It knows no networks."""

from eigenmlp.tables.reading import read_table

__all__ = ["read_table"]
