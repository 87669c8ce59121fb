"""The tables that `train` is given: reading them, and saying what became of each column."""

import argparse
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from eigenmlp.cli.evaluate import read_truth
from eigenmlp.cli.table_files import reading_options, rows_with_target
from eigenmlp.cli.terminal import printable, say, say_all
from eigenmlp.remarks import Remarks
from eigenmlp.tables import read_table, target
from eigenmlp.tables.cells import find_columns
from eigenmlp.tables.columns import Values
from eigenmlp.tables.schema import settle
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.gathering import (
    ColumnChoices,
    count_copies,
    groups_by_id,
    read_examples,
    read_groups,
)
from eigenmlp.tabular.goals import read_amounts, read_labels
from eigenmlp.tabular.holdout import MIN_ROWS, Timeline

_MAX_LISTED_CLASSES = 10


class Training(NamedTuple):
    examples: Examples
    group_name: str | None
    timeline: Timeline | None
    parameters: dict[str, Any]  # Of an estimator that reads the table alike.


def read_training(args: argparse.Namespace) -> Training:
    aim = _read_aim(args)
    task = "regression" if aim else args.task
    table = read_table(args.table, **reading_options(args))
    names = list(table.columns)

    def named(*given: str | None) -> list[str]:
        return [names[i] for i in find_columns([n for n in given if n is not None], names)]

    (target_name,) = named(args.target)
    options = ("ignore", "categorical", "numeric")
    ignored, categorical, numeric = (named(*getattr(args, option)) for option in options)
    group, time = named(args.group), named(args.time)
    if target_name in {*ignored, *categorical, *numeric, *group, *time}:
        raise ValueError(
            f"{target_name!r} is the target, so no other option can name it; "
            "--task says how to read it"
        )
    y = table[target_name]
    classify = task == "classification" if task else target.is_classification(y)
    table, y = _rows_to_learn(table, y, classify)
    if len(y) < MIN_ROWS:
        raise ValueError(f"training needs at least {MIN_ROWS} rows, and there are {len(y)}")
    groups = read_groups(table[group[0]]) if group else None
    timeline = _read_timeline(table, time[0]) if time else None
    # New groups have no use for the old ones' names.
    left_out = dict.fromkeys(group, "--group") | dict.fromkeys(ignored, "--ignore")
    beside = table[[target_name, *left_out]]
    table = table.drop(columns=beside.columns)
    if table.columns.empty:
        raise ValueError(f"{args.table} has no column to learn from besides {target_name!r}")

    remarks: Remarks = []
    categorical, numeric = (sorted({*given} - {*left_out}) for given in (categorical, numeric))
    goal = read_labels(y) if classify else read_amounts([y], table, **aim)
    for name in ignored if groups is None else ():  # An id still tells which rows belong together.
        if (groups := groups_by_id(beside[name], goal, remarks)) is not None:
            group = [name]
            break
    how = ColumnChoices(categorical, numeric, beside)
    examples = read_examples(table, goal, remarks, how, groups=groups)
    del table, beside, how
    pa.default_memory_pool().release_unused()

    lines = [(column.name, column.describe()) for column in examples.table.schema.columns]
    lines += [(name, f"left out: {option}") for name, option in left_out.items()]
    lines += [(target_name, f"target: {_describe_target(y, classify)}")]
    width = max(len(printable(name)) for name, _ in lines)
    say(f"Read {len(y):,} rows from {args.table}.")
    say("\n".join(f"  {printable(name):{width}}  {text}" for name, text in lines))
    say_all(remarks)
    parameters = {
        "preset": args.preset,
        "categorical_features": categorical or None,
        "numeric_features": numeric or None,
        "random_state": args.seed,
        **aim,
    }
    return Training(examples, group[0] if group else None, timeline, parameters)


def read_test(
    args: argparse.Namespace, examples: Examples
) -> tuple[list[Values], NDArray[Any], list[Any] | None]:
    """The values and the targets of --test, and all classes. A fault is found before training."""
    table, remarks = read_table(args.test, **reading_options(args)), list[str]()
    schema, known = examples.table.schema, examples.goal.target
    try:
        X, truth, classes = read_truth(schema, known, table, known.names[0], remarks)
        ((_, values),) = schema.read_blocks(lambda: [X], "the model", remarks)
    except ValueError as error:
        raise ValueError(f"in {args.test}: {error}") from None
    if n_copies := count_copies(examples, values):
        remarks.append(f"{n_copies:,} rows are copies of training rows, which flatters the score.")
    say_all([f"In {args.test}: {remark}" for remark in remarks])
    return values, truth, classes


def _read_aim(args: argparse.Namespace) -> dict[str, Any]:
    """The regressor's parameters that --loss and --quantile set."""
    if args.loss is None and args.quantile is None:
        return {}
    if args.task == "classification":
        raise ValueError("--loss and --quantile are for amounts, and not for --task classification")
    if args.quantile is None:
        return {"loss": args.loss}
    if args.loss not in (None, "quantile"):
        raise ValueError(f"--quantile does not go with --loss {args.loss}")
    if not 0 < args.quantile < 1:
        raise ValueError(
            f"--quantile is a share between 0 and 1, such as 0.9; got {args.quantile:g}"
        )
    return {"loss": "quantile", "quantile": args.quantile}


def _read_timeline(table: pd.DataFrame, name: str) -> Timeline:
    try:
        (times,) = settle(table[[name]], [], numeric=[name], beside=table.drop(columns=name)).values
    except ValueError as error:
        raise ValueError(f"--time needs a column of dates or numbers: {error}") from None
    return Timeline(name, times)


def _rows_to_learn(
    table: pd.DataFrame, y: "pd.Series[Any]", classify: bool
) -> "tuple[pd.DataFrame, pd.Series[Any]]":
    """The rows that have a target. Labels that are whole numbers become integers."""
    if classify:
        labels, codes = target.read_labels(y)
        keep = rows_with_target(y, codes < 0)
        y = pd.Series(target.plain_labels(labels)[codes], y.index, name=y.name)
    else:
        keep = rows_with_target(y, np.isnan(target.read_amounts(y, table)[0]))
    return (table, y) if keep.all() else (table[keep], y[keep])


def _describe_target(y: "pd.Series[Any]", classify: bool) -> str:
    if not classify:
        return "regression (for classes, give --task classification)"
    counts = y.value_counts()
    shown = [f"{printable(str(label))} ({n:,})" for label, n in counts.items()]
    shown[_MAX_LISTED_CLASSES:] = ["..."] if len(shown) > _MAX_LISTED_CLASSES else []
    text = f"classification, {len(counts)} classes: {', '.join(shown)}"
    numbered = y.dtype.kind == "i" and len(counts) > 2
    return f"{text}; for amounts, give --task regression" if numbered else text
