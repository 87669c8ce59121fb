"""What eigenmlp has to say about a user's data."""

import warnings
from typing import TypeAlias

# Gathered while a call runs: a sentence or two for each kind of finding, naming columns and lines.
Remarks: TypeAlias = list[str]


class DataWarning(UserWarning):
    """A table is usable, but something in it is left out, unexpected or suspicious."""


def warn_of(remarks: Remarks, stacklevel: int) -> None:
    """Warn of each once. `stacklevel` counts from the caller, as for `warnings.warn`."""
    for remark in dict.fromkeys(remarks):
        warnings.warn(remark, DataWarning, stacklevel=stacklevel + 1)
