"""`eigenmlp evaluate`: how well a model predicts a table that holds the answers."""

import argparse
import json
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from eigenmlp.cli import scores
from eigenmlp.cli.decisions import Cut, add_cut_arguments, read_cut
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.table_files import (
    add_table_arguments,
    load_model,
    reading_options,
    rows_with_target,
)
from eigenmlp.cli.terminal import say_all, show
from eigenmlp.remarks import Remarks

if TYPE_CHECKING:
    import pandas as pd

    from eigenmlp.tabular.model import TabularModel

_MAX_UNKNOWN_LABELS = 100


def register(subparsers: Subparsers) -> None:
    summary = "score a model on a table that holds the target"
    parser = subparsers.add_parser("evaluate", help=summary, description=summary)
    parser.add_argument("model", help="a model file from `eigenmlp train`")
    add_table_arguments(parser)
    parser.add_argument(
        "--target", metavar="COLUMN", help="the column of answers (default: the one in training)"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    add_cut_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from eigenmlp.tables import read_table

    model = load_model(args.model)
    remarks: Remarks = []
    cut = read_cut(args, model, remarks)
    table = read_table(args.table, **reading_options(args))
    result = score_table(model, table, args.target or model.target.name, remarks, cut)
    say_all(remarks)
    classify = "classes" in result
    if args.json:
        if args.threshold is not None:
            result["threshold"] = args.threshold
        show(json.dumps({"task": "classification" if classify else "regression", **result}))
    else:
        show(f"{result['rows']:,} rows: {scores.headline(result)}")
        if classify:
            show(f"\n{scores.class_table(result)}")
    return 0


def score_table(
    model: "TabularModel",
    table: "pd.DataFrame",
    target_name: str,
    remarks: Remarks,
    cut: Cut | None = None,
) -> dict[str, Any]:
    """The scores on those rows of `table` that have a target. The table is left as it is."""
    from eigenmlp.tables.cells import find_columns
    from eigenmlp.tables.target import read_amounts
    from eigenmlp.tabular.goals import Labels

    features = [column.name for column in model.schema.columns]
    (position,) = find_columns([target_name], list(map(str, table.columns)), features)
    y, X = table.iloc[:, position], table.drop(columns=table.columns[position])
    if isinstance(model.target, Labels):
        truth, classes = _read_classes(y, model.target.classes, remarks)
        keep = rows_with_target(y, truth < 0, remarks.append)
        probabilities = model.predict(X[keep], remarks)
        return scores.classification_scores(truth[keep], probabilities, classes, cut)
    amounts, _ = read_amounts(y, X, model.target.decimal)
    keep = rows_with_target(y, np.isnan(amounts), remarks.append)
    return scores.regression_scores(amounts[keep], model.predict(X[keep], remarks))


def _read_classes(
    y: "pd.Series[Any]", known: NDArray[Any], remarks: Remarks
) -> tuple[NDArray[np.intp], list[Any]]:
    """Each row's position or -1, and the classes: the model's, and then any that it never saw."""
    from eigenmlp.tables.cells import listed
    from eigenmlp.tables.target import match_labels, read_labels

    labels, codes = read_labels(y, known)
    positions = match_labels(labels, known)
    if unknown := [str(label) for label in labels[positions < 0]]:
        problem = f"{y.name!r} holds labels that the model never saw: {listed(unknown)}"
        if len(unknown) == len(labels) or len(unknown) > _MAX_UNKNOWN_LABELS:
            raise ValueError(f"{problem}. Its classes are {listed(list(map(str, known)))}")
        remarks.append(f"{problem}. They count as wrong.")
        positions[positions < 0] = len(known) + np.arange(len(unknown))
    return np.append(positions, -1)[codes], known.tolist() + unknown
