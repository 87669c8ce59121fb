"""What `train`, `predict` and `evaluate` share: reading a table, and loading a model."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from eigenmlp.cli.terminal import say

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

    from eigenmlp.tabular.model import TabularModel


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", help="a CSV, TSV, Parquet or Excel file, or - for standard input")
    group = parser.add_argument_group("reading the table")
    group.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, . or , where numbers like 1,234 leave it open",
    )
    group.add_argument(
        "--date-order",
        choices=["dmy", "mdy", "ymd"],
        help="the order of day, month and year, where dates like 01/02/2024 leave it open",
    )
    group.add_argument("--encoding", default="utf-8", help="of the text (default: %(default)s)")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook with several tables")


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("decimal", "date_order", "encoding", "sheet")}


def load_model(path: str) -> "TabularModel":
    from eigenmlp.storage import read_model
    from eigenmlp.tabular.model import TabularModel

    stored = read_model(path, lambda stored: stored)
    if not isinstance(stored.model, TabularModel):
        raise ValueError(
            f"{path} holds an {stored.estimator}, which does not read tables. This command "
            "needs a model from `eigenmlp train`, a TabularClassifier or a TabularRegressor"
        )
    return stored.model


def rows_with_target(
    y: "pd.Series[Any]", missing: "NDArray[np.bool_]", report: Callable[[str], None] = say
) -> "NDArray[np.bool_]":
    """The rows to keep, after reporting which ones are left out."""
    if missing.all():
        raise ValueError(f"the target column {y.name!r} is empty")
    if missing.any():
        first = f"{y.index.name or 'row'} {y.index[int(missing.argmax())]}"
        report(f"Left out {missing.sum():,} of {len(y):,} rows with no {y.name!r}, from {first}.")
    return ~missing
