"""Fitting a model together with honest tests of it."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.fitting import Options, fit_table
from eigenmlp.tabular.model import TabularModel
from eigenmlp.tabular.repeats import groups_of_id
from eigenmlp.tabular.splits import Split, split_by_time, split_rows

MIN_ROWS = 10
_MAX_HELD_ROWS = 5000
_SPARE_SHARE = 0.05  # Holding out no more than this is not worth a second fit.
_MAX_SIDE_ROWS = 100_000  # To train on for a test that the user did not ask for.
_QUICK_SIDE_ROWS = 20_000  # In a larger table, such a test takes "fast" in place of "default".
_MIN_SIDE_ROWS = 50  # Of a table that gets such tests.
_MAX_SIDE_DATES = 3
_TIME_BLOCKS = 20

Kind = Literal["rows", "groups", "latest", "file"]


class Test(NamedTuple):
    """A question, and the rows that answer it."""

    of: Kind
    name: str  # Of the column that gives the groups or the times.
    split: Split  # Of the examples.


class Result(NamedTuple):
    """Targets are positions among the classes, or amounts."""

    of: Kind
    name: str
    truth: NDArray[Any]
    outputs: Floats  # Probabilities or amounts.
    training_truth: NDArray[Any]


class Timeline(NamedTuple):
    name: str
    times: Floats  # For each row of the table.


def plan_tests(
    examples: Examples, group_name: str | None, timeline: Timeline | None, seed: int
) -> list[Test]:
    """The main test first. Unless the user chose that, also what an id or a date suggests."""
    rng, y, columns = np.random.default_rng(seed), examples.y, examples.columns

    def by_groups(groups: NDArray[np.intp]) -> Split:
        # As amounts, so that a group is held even if it has all the rows of a class.
        return next(split_rows(groups, y.astype(np.float64), 5, rng, _MAX_HELD_ROWS))

    def by_time(times: Floats) -> Split | None:
        return split_by_time(times[examples.rows], examples.groups, _MAX_HELD_ROWS, rng)

    if timeline is not None:
        if (split := by_time(timeline.times)) is None:
            raise ValueError(
                f"{timeline.name!r} does not part the rows into earlier and later ones"
            )
        return [Test("latest", timeline.name, split)]
    if len(np.unique(examples.groups)) < 2:
        raise ValueError("every row is a copy of one, which leaves none to test on")
    if group_name is not None:
        return [Test("groups", group_name, by_groups(examples.groups))]

    found, values = examples.id, examples.table.values
    if found and found.fixes_target:
        tests = [Test("groups", columns[found.column].name, by_groups(examples.groups))]
    else:
        tests = [Test("rows", "", next(split_rows(examples.groups, y, 5, rng, _MAX_HELD_ROWS)))]
    if len(y) < _MIN_SIDE_ROWS:
        return tests
    if found and not found.fixes_target:
        column = columns[found.column]
        ids = groups_of_id(column, values[found.column][examples.rows], examples.copies)
        tests.append(Test("groups", column.name, _capped(by_groups(ids), rng)))
    dates = [i for i, column in enumerate(columns) if column.kind == "date"]
    dates = [i for i in dates if np.isnan(values[i]).mean() < 0.5]
    # Of a birthday, a date of joining and the date of the row, the last is among the latest.
    for i in sorted(dates, key=lambda i: -float(np.nanmedian(values[i])))[:_MAX_SIDE_DATES]:
        if split := by_time(values[i]):
            tests.append(Test("latest", columns[i].name, _capped(split, rng)))
    return tests


def in_blocks_of_time(examples: Examples, timeline: Timeline) -> Examples:
    """Neighbours in time are alike, so stretches of time are the groups, where it has no others."""
    if not np.array_equal(examples.groups, examples.copies):
        return examples
    _, first, copy_of = np.unique(examples.copies, return_index=True, return_inverse=True)
    times = timeline.times[examples.rows[first]][copy_of]
    blocks = np.searchsorted(np.sort(times), times) * _TIME_BLOCKS // len(times)
    return examples._replace(groups=blocks) if len(np.unique(blocks)) >= 5 else examples


def fit_and_test(
    examples: Examples, tests: list[Test], options: Options
) -> tuple[TabularModel, int, list[Result]]:
    """Run each test on a fit of its own. Gives the model to keep, and how many rows it learned."""
    results, kept = [], None
    is_large = len(examples.rows) > _QUICK_SIDE_ROWS and options.preset == "default"
    for test in tests:
        training, held = (examples.take(rows) for rows in test.split)
        is_quick = is_large and test is not tests[0]
        spare = len(examples.rows) - len(training.rows) <= _SPARE_SHARE * len(examples.rows)
        keeps = kept is None and spare and test.of != "latest"
        preset = "fast" if is_quick else options.preset
        model = fit_table(training, options._replace(preset=preset, only_predicts=not keeps))
        results.append(Result(test.of, test.name, held.y, model.outputs(held.values()), training.y))
        if keeps:
            kept = model, len(training.rows)
    model, n_learned = kept or (fit_table(examples, options), len(examples.rows))
    return model, n_learned, results


def _capped(split: Split, rng: np.random.Generator) -> Split:
    training, held = split
    return np.sort(rng.permutation(training)[:_MAX_SIDE_ROWS]), held
