"""`eigenmlp train`: a table in, a model file out."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenmlp.cli import scores
from eigenmlp.cli.subcommand import Subparsers
from eigenmlp.cli.table_files import (
    add_table_arguments,
    reading_options,
    rows_with_target,
    say,
    show,
)
from eigenmlp.plot import check_plot_path, save_training_plot

if TYPE_CHECKING:
    import pandas as pd

    from eigenmlp.tables.schema import TypedTable
    from eigenmlp.tabular.goals import Goal
    from eigenmlp.tabular.holdout import HeldOut

_MAX_LISTED_CLASSES = 10


def register(subparsers: Subparsers) -> None:
    summary = "train a model to predict one column of a table from the others"
    parser = subparsers.add_parser("train", help=summary, description=summary)
    add_table_arguments(parser)
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    parser.add_argument("--model", required=True, metavar="FILE", help="where to save the model")
    parser.add_argument(
        "--task",
        choices=["classification", "regression"],
        help="default: classification for text, two values or up to 10 whole numbers",
    )
    for option, effect in (("--ignore", "leave out"), ("--categorical", "read as categories")):
        parser.add_argument(
            option, action="append", default=[], metavar="COLUMN", help=f"{effect}; may be repeated"
        )
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument(
        "--plot", metavar="FILE", help="draw the loss curves and the held-out predictions"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.seed < 2**32:
        raise ValueError(f"--seed must be from 0 to {2**32 - 1}, got {args.seed}")
    _check_outputs(args)
    if args.plot:
        check_plot_path(args.plot)

    from eigenmlp.storage import Stored, write_model
    from eigenmlp.tabular.fitting import Options
    from eigenmlp.tabular.holdout import fit_and_test

    table, goal, categorical = _read(args)
    model, held = fit_and_test(table, goal, Options(args.seed, progress_bar=True))
    classes = getattr(model.target, "classes", None)
    if args.plot:
        truth, predicted = held.truth, held.outputs
        if classes is not None:
            truth, predicted = classes[truth], classes[predicted.argmax(axis=1)]
        histories = [member.history for member in model.members]
        save_training_plot(args.plot, histories, truth, predicted, classes)
    parameters = {"categorical_features": categorical or None, "random_state": args.seed}
    write_model(args.model, Stored(model.estimator_name, parameters, model))
    n_rows = len(held.truth) + len(held.training_truth)
    n_learned = n_rows if held.refitted else len(held.training_truth)
    say(f"Saved {args.model}, trained on {n_learned:,} of {n_rows:,} rows.")
    show(_report(held, None if classes is None else classes.tolist()))
    return 0


def _read(args: argparse.Namespace) -> "tuple[TypedTable, Goal, list[str]]":
    """Read the table, and say what became of each column. Also gives those named as categories."""
    from eigenmlp.tables import read_table, target
    from eigenmlp.tables.cells import find_columns
    from eigenmlp.tables.schema import settle
    from eigenmlp.tabular.goals import read_goal
    from eigenmlp.tabular.holdout import MIN_ROWS

    table = read_table(args.table, **reading_options(args))
    names = list(table.columns)
    target_name, *ignored = (names[i] for i in find_columns([args.target, *args.ignore], names))
    categorical = {names[i] for i in find_columns(args.categorical, names)}
    if target_name in {*ignored, *categorical}:
        raise ValueError(
            f"{target_name!r} is the target, so --ignore and --categorical cannot name it; "
            "--task says how to read it"
        )
    y = table[target_name]
    classify = args.task == "classification" if args.task else target.is_classification(y)
    table, y = _rows_to_learn(table, y, classify)
    table = table.drop(columns=[target_name, *ignored])
    if table.columns.empty:
        raise ValueError(f"{args.table} has no column to learn from besides {target_name!r}")
    if len(y) < MIN_ROWS:
        raise ValueError(f"training needs at least {MIN_ROWS} rows, and there are {len(y)}")
    as_categories = sorted(categorical - set(ignored))
    goal, typed = read_goal(y, table, classify), settle(table, [], as_categories)

    lines = [(column.name, column.describe()) for column in typed.schema.columns]
    lines += [(name, "left out: --ignore") for name in ignored]
    lines += [(target_name, f"target: {_describe_target(y, classify)}")]
    width = max(len(scores.printable(name)) for name, _ in lines)
    say(f"Read {len(y):,} rows from {args.table}.")
    say("\n".join(f"  {scores.printable(name):{width}}  {text}" for name, text in lines))
    return typed, goal, as_categories


def _check_outputs(args: argparse.Namespace) -> None:
    """Refuse before training what could not be written, or would overwrite another of the files."""
    taken = {"the table": Path(args.table)}
    for option, name in (("--model", args.model), ("--plot", args.plot)):
        if name is None:
            continue
        path = Path(name)
        if path.is_dir():
            raise ValueError(f"{option} {name} is a folder; name a file")
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise ValueError(
                f"cannot write {name}: the folder {path.parent} is missing or read-only"
            )
        for role, other in taken.items():
            exist = path.exists() and other.exists()
            if path.samefile(other) if exist else path.resolve() == other.resolve():
                raise ValueError(f"{option} {name} would overwrite {role}")
        taken["the model"] = path


def _rows_to_learn(
    table: "pd.DataFrame", y: "pd.Series[Any]", classify: bool
) -> "tuple[pd.DataFrame, pd.Series[Any]]":
    """The rows that have a target. Labels that are whole numbers become integers."""
    import pandas as pd

    from eigenmlp.tables import target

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
    shown = [f"{scores.printable(str(label))} ({n:,})" for label, n in counts.items()]
    shown[_MAX_LISTED_CLASSES:] = ["..."] if len(shown) > _MAX_LISTED_CLASSES else []
    text = f"classification, {len(counts)} classes: {', '.join(shown)}"
    numbered = y.dtype.kind == "i" and len(counts) > 2
    return f"{text}; for amounts, give --task regression" if numbered else text


def _report(held: "HeldOut", classes: list[Any] | None) -> str:
    if classes is None:
        guess, mean = "the mean", np.full(len(held.truth), held.training_truth.mean())
        ours, trivial = (scores.regression_scores(held.truth, p) for p in (held.outputs, mean))
    else:
        shares = np.bincount(held.training_truth) / len(held.training_truth)
        guess = scores.printable(str(classes[shares.argmax()]))
        ours, trivial = (
            scores.classification_scores(held.truth, probabilities, classes)
            for probabilities in (held.outputs, np.broadcast_to(shares, held.outputs.shape))
        )
    labels = f"Held-out score, {len(held.truth):,} rows:", f"Baseline, always {guess}:"
    width = max(map(len, labels))
    return "\n".join(
        f"{label:{width}} {scores.headline(result)}"
        for label, result in zip(labels, (ours, trivial), strict=True)
    )
