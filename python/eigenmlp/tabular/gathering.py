"""From a frame and its goal to Examples, with remarks on what would flatter or spoil a fit."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eigenmlp.remarks import Remarks
from eigenmlp.tables.cells import Cells, Floats, listed
from eigenmlp.tables.columns import Column, Values
from eigenmlp.tables.id_names import is_named_as_id
from eigenmlp.tables.schema import TypedTable, positions_of, settle
from eigenmlp.tabular import repeats, suspects
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.goals import Goal
from eigenmlp.tabular.splits import Indices

_FIXED_TARGET = "The target never changes within a value of {!r}, as with an id. "
_KEPT_TOGETHER = "Its rows stay together, so scores are for values that the model has not seen."
_ACROSS_GROUPS = "Its rows lie in several of the given groups, so scores count on remembering them."


class ColumnChoices(NamedTuple):
    """How the user wants a frame read: the arguments of `settle`."""

    categorical: Any = None
    numeric: Any = None
    beside: pd.DataFrame | None = None


def read_examples(
    frame: pd.DataFrame,
    goal: Goal,
    remarks: Remarks,
    how: ColumnChoices,
    weights: Floats | None = None,
    groups: Indices | None = None,
) -> Examples:
    """`weights` are above zero. `groups`, if given, takes the place of any id that is found."""
    said: Remarks = []
    examples = _gather(settle(frame, said, *how), goal, said, weights, groups)
    if (found := examples.id) and is_named_as_id((column := examples.columns[found.column]).name):
        names = [str(name) for name in frame.columns]
        position = examples.table.schema.used[found.column]
        values = examples.table.values[found.column]
        is_numbered = column.kind == "number" and not (values % 1 > 0).any()
        if is_numbered and position not in positions_of(how.numeric, names, "numeric_features"):
            # Such numbers are names, and their order means nothing.
            categorical = [position, *positions_of(how.categorical, names, "categorical_features")]
            return read_examples(
                frame, goal, remarks, how._replace(categorical=categorical), weights, groups
            )
    remarks += said
    return examples


def groups_by_id(ids: "pd.Series[Any]", goal: Goal, remarks: Remarks) -> Indices | None:
    """Groups from an unused column, if it is an id whose target never changes."""
    try:
        table = settle(ids.to_frame(), [], categorical=[0])
    except (TypeError, ValueError):  # It may be unused because it cannot be read.
        return None
    everyone = np.arange(len(ids))
    sample = np.random.default_rng(0).permutation(everyone)
    found = repeats.find_id(*_as_judged(table), goal.values, sample)
    if not (found and found.fixes_target):
        return None
    remarks.append(_FIXED_TARGET.format(str(ids.name)) + _KEPT_TOGETHER)
    return repeats.groups_of_id(table.schema.columns[0], table.values[0], everyone)


def count_copies(examples: Examples, values: list[Values]) -> int:
    """How many rows of another table are copies of an example, not counting repeats by chance."""
    keys = repeats.fingerprints(examples.table.values)[examples.rows]
    by_chance = keys[1:][(np.diff(keys) == 0) & (np.diff(examples.copies) != 0)]
    if len(by_chance) > len(keys) / 10:
        return 0
    return int(np.isin(repeats.fingerprints(values), np.setdiff1d(keys, by_chance)).sum())


def _gather(
    table: TypedTable, goal: Goal, remarks: Remarks, weights: Floats | None, groups: Indices | None
) -> Examples:
    y, keys = goal.values, repeats.fingerprints(table.values)
    rows = np.argsort(keys)
    if not np.diff(keys[rows]).all():  # The slower sort, which puts like rows in order of y.
        rows = np.lexsort((y, keys))
    columns, values = _as_judged(table)
    copies = repeats.find_copies(columns, values, y, keys, rows)
    is_alone = len(columns) == 1
    columns = [column for column in columns if column.kind != "text"]  # Which comes last.
    values = values[: len(columns)]
    targets = goal.answers.reshape(len(y), -1).T
    for cells, own in (
        zip(goal.cells, targets, strict=True) if isinstance(goal.target, Amounts) else ()
    ):
        gross = suspects.find_gross(columns, values, own)
        remarks += [_describe_gross(cells, gross)] if len(gross) else []
        rows = rows[~np.isin(rows, gross)]

    originals = rows[np.unique(copies[rows], return_index=True)[1]]
    sample = np.random.default_rng(0).permutation(originals)
    telling = (suspects.find_giveaways(columns, values, own, sample) for own in targets)
    giveaways = [] if is_alone else sorted({column for own in telling for column in own})
    found = None if is_alone else repeats.find_id(columns, values, y, sample)
    if found and found.column in giveaways and columns[found.column].kind != "category":
        found = None  # The target follows its order, as it follows no id's.
    if groups is not None:
        groups = _with_copies_together(groups, copies, remarks)
    if found and found.fixes_target:
        column = columns[found.column]
        ids = repeats.groups_of_id(column, table.values[found.column], copies)
        giveaways = [position for position in giveaways if position != found.column]
        if groups is None:
            groups = ids
            remarks.append(_FIXED_TARGET.format(column.name) + _KEPT_TOGETHER)
        else:  # The user's groups say what is new.
            found = found._replace(fixes_target=False)
            if (_of_one_member(groups, ids) != groups).any():
                remarks.append(_FIXED_TARGET.format(column.name) + _ACROSS_GROUPS)
    if giveaways:
        remarks.append(
            f"The target can be read off {listed([columns[i].name for i in giveaways], 5)} alone. "
            "If that is not known at the time of predicting, leave it out, or the score is false."
        )
    groups = copies if groups is None else groups
    weights = np.ones(len(y)) if weights is None else weights
    return Examples(table, goal, found, rows, weights[rows], copies[rows], groups[rows])


def _as_judged(table: TypedTable) -> tuple[list[Column], list[Values]]:
    """The used columns, without a category's second reading and with its rare values as one."""
    columns, values = [], []
    for position, column, own in zip(
        table.schema.used, table.schema.used_columns, table.values, strict=True
    ):
        if column.kind == table.schema.columns[position].kind:
            columns.append(column)
            has_rare = column.kind == "category" and own.max() > len(column.levels)
            values.append(np.minimum(own, len(column.levels)) if has_rare else own)
    return columns, values


def _with_copies_together(groups: Indices, copies: Indices, remarks: Remarks) -> Indices:
    joined = _of_one_member(groups, copies)
    if n_moved := np.count_nonzero(joined != groups):
        remarks.append(f"{n_moved:,} rows are copies of a row in another group, and count with it.")
    return joined


def _of_one_member(groups: Indices, sets: Indices) -> Indices:
    """For each row, the group of one row of its set, drawn by lot."""
    drawn = np.random.default_rng(0).permutation(len(sets))
    group_of = np.empty(sets.max() + 1, np.intp)
    group_of[sets[drawn]] = groups[drawn]
    return group_of[sets]


def read_groups(given: "pd.Series[Any]") -> Indices:
    """A number for each row's group."""
    codes, names = pd.factorize(given, sort=False)
    if (codes < 0).any():
        raise ValueError(f"{Cells.of(given).locate(int(codes.argmin()))} is no group; give one")
    if len(names) < 2:
        raise ValueError(f"{given.name!r} has one group, and a split needs two")
    return codes


def _describe_gross(y: "pd.Series[Any]", rows: Indices) -> str:
    more = f" (the first of {len(rows):,})" if len(rows) > 1 else ""
    return (
        f"{Cells.of(y).locate(int(rows[0]))}{more} is far beyond every other target, so its row is "
        "neither learned nor scored. If it is a mistake, correct it; if not, predict the target's "
        "logarithm."
    )
