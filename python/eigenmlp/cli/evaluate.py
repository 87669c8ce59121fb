"""`eigenmlp evaluate`: how well a model predicts a table that holds the answers."""

import argparse
import json
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenmlp.cli import scores
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.table_files import (
    add_table_arguments,
    load_model,
    reading_options,
    rows_with_target,
    say,
    say_all,
    show,
)

if TYPE_CHECKING:
    import pandas as pd


def register(subparsers: Subparsers) -> None:
    summary = "score a model on a table that holds the target"
    parser = subparsers.add_parser("evaluate", help=summary, description=summary)
    parser.add_argument("model", help="a model file from `eigenmlp train`")
    add_table_arguments(parser)
    parser.add_argument(
        "--target", metavar="COLUMN", help="the column of answers (default: the one in training)"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from eigenmlp.tables import read_table
    from eigenmlp.tables.cells import find_columns
    from eigenmlp.tabular.goals import Labels

    model = load_model(args.model)
    table = read_table(args.table, **reading_options(args))
    features = [column.name for column in model.schema.columns]
    (position,) = find_columns([args.target or model.target.name], list(table.columns), features)
    y = table.pop(table.columns[position])
    classify = isinstance(model.target, Labels)
    result = (_score_classifier if classify else _score_regressor)(model, table, y)
    if args.json:
        print(json.dumps({"task": "classification" if classify else "regression", **result}))
    else:
        show(f"{result['rows']:,} rows: {scores.headline(result)}")
        if classify:
            show(f"\n{scores.class_table(result)}")
    return 0


def _score_classifier(model: Any, table: "pd.DataFrame", y: "pd.Series[Any]") -> dict[str, Any]:
    from eigenmlp.tables.cells import listed
    from eigenmlp.tables.target import match_labels, read_labels

    labels, codes = read_labels(y, model.target.classes)
    keep = rows_with_target(y, codes < 0)
    classes = model.target.classes.tolist()
    positions = match_labels(labels, model.target.classes)
    if unknown := [str(label) for label in labels[positions < 0]]:
        problem = f"{y.name!r} holds labels that the model never saw: {listed(unknown)}"
        if len(unknown) == len(labels) or len(unknown) > 100:
            raise ValueError(f"{problem}. Its classes are {listed(list(map(str, classes)))}")
        say(f"{problem}. They count as wrong.")
        positions[positions < 0] = len(classes) + np.arange(len(unknown))
    probabilities = _predict(model, table[keep])
    return scores.classification_scores(positions[codes[keep]], probabilities, classes + unknown)


def _score_regressor(model: Any, table: "pd.DataFrame", y: "pd.Series[Any]") -> dict[str, Any]:
    from eigenmlp.tables.target import read_amounts

    amounts, _ = read_amounts(y, table, model.target.decimal)
    keep = rows_with_target(y, np.isnan(amounts))
    return scores.regression_scores(amounts[keep], _predict(model, table[keep]))


def _predict(model: Any, table: "pd.DataFrame") -> Any:
    remarks: list[str] = []
    outputs = model.predict(table, remarks)
    say_all(remarks)
    return outputs
