"""What eigenmlp has to say about a user's data."""

import warnings
from typing import TypeAlias

# Gathered while a call runs: a sentence or two for each kind of finding, naming columns and lines.
Remarks: TypeAlias = list[str]


class DataWarning(UserWarning):
    """A table is usable, but something in it is left out, unexpected or suspicious.

    `read_table` and the tabular estimators warn with it, for instance of a column that is not used,
    a new category or a number far from those of training. To silence it, call
    ``warnings.simplefilter("ignore", em.DataWarning)``; "error" makes it an exception.

    Examples
    --------
    >>> import warnings
    >>> import eigenmlp as em
    >>> X = {"size": [3.5, 1.2, 4.8, 2.6], "unit": ["cm", "cm", "cm", "cm"]}
    >>> with warnings.catch_warnings(action="error", category=em.DataWarning):
    ...     em.TabularRegressor().fit(X, [7, 2, 9, 5])
    Traceback (most recent call last):
    eigenmlp.remarks.DataWarning: ...'unit'...
    """


def warn_of(remarks: Remarks, stacklevel: int) -> None:
    """Warn of each once. `stacklevel` counts from the caller, as for `warnings.warn`."""
    for remark in dict.fromkeys(remarks):
        warnings.warn(remark, DataWarning, stacklevel=stacklevel + 1)
