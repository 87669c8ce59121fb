"""`eigenmlp evaluate`: how well a model predicts a table that holds the answers."""

import argparse
import json
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from eigenmlp.cli import scores
from eigenmlp.cli.decisions import add_cut_arguments, read_cut
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.table_files import (
    add_table_arguments,
    load_model,
    reading_options,
    rows_with_target,
)
from eigenmlp.cli.terminal import printable, say_all, show
from eigenmlp.remarks import Remarks

if TYPE_CHECKING:
    import pandas as pd

    from eigenmlp.tables.schema import Schema
    from eigenmlp.tabular.amounts import Amounts
    from eigenmlp.tabular.goals import Labels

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
    results, names = {}, model.target.names
    if args.target and len(names) > 1:
        raise ValueError(f"--target is for a model of one target, and this one has {len(names)}")
    for k, name in enumerate(names):
        X, truth, classes = read_truth(
            model.schema, model.target, table, args.target or name, remarks, k
        )
        outputs = model.outputs(model.read(X, remarks))
        if classes is None:
            results[name] = scores.regression_scores(truth, outputs.reshape(len(X), -1)[:, k])
        else:
            results[name] = scores.classification_scores(truth, outputs, classes, cut)
    say_all(remarks)
    if args.json:
        result = results[name] if len(names) == 1 else {"targets": results}
        if args.threshold is not None:
            result["threshold"] = args.threshold
        show(json.dumps({"task": "regression" if classes is None else "classification", **result}))
        return 0
    for name, result in results.items():
        title = f"{printable(name)}, " if len(names) > 1 else ""
        show(f"{title}{result['rows']:,} rows: {scores.headline(result)}")
    if classes is not None:
        show(f"\n{scores.class_table(result)}")
    return 0


def read_truth(
    schema: "Schema",
    target: "Labels | Amounts",
    table: "pd.DataFrame",
    target_name: str,
    remarks: Remarks,
    part: int = 0,
) -> "tuple[pd.DataFrame, NDArray[Any], list[Any] | None]":
    """The rows that have a target, without it; their amounts or class numbers; and any classes.

    `part` is the position of this target among several.
    """
    from eigenmlp.tables.cells import find_columns
    from eigenmlp.tables.target import read_amounts
    from eigenmlp.tabular.goals import Labels

    features = [column.name for column in schema.columns]
    (position,) = find_columns([target_name], list(map(str, table.columns)), features)
    y, X = table.iloc[:, position], table.drop(columns=table.columns[position])
    truth: NDArray[Any]
    if isinstance(target, Labels):
        truth, classes = _read_classes(y, target.classes, remarks)
    else:
        (truth, _), classes = read_amounts(y, X, target.parts[part].decimal), None
    keep = rows_with_target(y, np.isnan(truth) if classes is None else truth < 0, remarks.append)
    return X[keep], truth[keep], classes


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
