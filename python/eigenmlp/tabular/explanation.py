"""Why a model predicts what it does: what each column adds to a row, and to all predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenmlp.engine.ensembles import Walks, shapley
from eigenmlp.engine.interface import Samples
from eigenmlp.engine.lookups import Lookups
from eigenmlp.engine.prediction import predict
from eigenmlp.tables.cells import Floats, listed
from eigenmlp.tables.columns import Values
from eigenmlp.tables.target import match_labels
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.encoding import Inputs
from eigenmlp.tabular.members import Member
from eigenmlp.tabular.model import TabularModel, refit_error
from eigenmlp.tabular.splits import Indices
from eigenmlp.tabular.tasks import Tasks

_TYPICAL_ROWS = 96
_DRAWS = 32  # Of candidates for each typical row.
_POOL_ROWS = 2000
_OUTPUT_WEIGHT = 4.0  # Of matching the mean prediction, beside matching all hidden units.
_MAX_SINGLE_STEPS, _SHARED_STEPS = 12, 6  # With more columns than the first, several share a step.
_ALL_STEPS = 8 * _TYPICAL_ROWS  # Of the walks to one row. A shared step counts twice.
_ALL_MOVES, _FEWEST_WALKS = 4000, 16  # Of columns, in those walks.
_JUDGED_WALKS, _JUDGED_SHARE, _JUDGED_ROWS = 32, 0.3, (4000, 20_000)  # For the importances.
_BY_CHANCE = 2.5  # Standard errors.


def explain(
    model: TabularModel,
    values: list[Values],
    outputs: Floats,
    chosen: Indices,
    n_jobs: int | None = None,
) -> tuple[Floats, Floats]:
    """What each of the schema's columns adds to a base: (rows, columns), and (rows,).

    Together they make the model's `outputs`, of which row i has the class or target chosen[i].
    """
    if model.typical is None:
        raise refit_error("explanations")
    players, target = _Players(model), model.target
    n_walks = min(_ALL_STEPS // players.step_cost, max(_ALL_MOVES // players.count, _FEWEST_WALKS))
    walks = players.walks(model.typical[:n_walks], [member.weight for member in model.members])
    found, rows = np.zeros((len(chosen), players.count + 1)), slice(0)
    for inputs in model.input_blocks(values):
        rows = slice(rows.stop, rows.stop + len(inputs))
        for member, own in zip(model.members, walks, strict=True):
            found[rows] += member.weight * _values(model, member, inputs, own, chosen[rows], n_jobs)
    if isinstance(target, Amounts):
        found *= np.array([part.scale for part in target.parts])[chosen, None]
        found[:, -1] += np.array([part.mean for part in target.parts])[chosen]

    # Rounding, and a limit that the members' mean meets otherwise than each of them, leave a rest.
    rest = outputs.reshape(len(chosen), -1)[np.arange(len(chosen)), chosen] - found.sum(axis=1)
    parts, sizes = found[:, :-1], np.abs(found[:, :-1])
    sizes[~sizes.any(axis=1)] = 1
    parts += sizes * (rest / sizes.sum(axis=1))[:, None]
    return players.in_table(parts), found[:, -1]


def choose_outputs(model: TabularModel, outputs: Floats, wanted: Any) -> Indices:
    """For each row, the position of the class or the target that the user wants explained.

    By default that is the only target, the second of two classes, or else the predicted class.
    """
    target = model.target
    if isinstance(target, Amounts):
        names = target.names
        if wanted is None and len(names) == 1:
            wanted = 0
        is_position = isinstance(wanted, int | np.integer) and 0 <= wanted < len(names)
        position = (
            names.index(str(wanted)) if str(wanted) in names else wanted if is_position else -1
        )
    elif wanted is None:
        return outputs.argmax(axis=1) if len(target.classes) > 2 else np.ones(len(outputs), np.intp)
    else:
        names = list(map(str, target.classes))
        (position,) = match_labels(np.fromiter([wanted], object), target.classes)
    if position < 0:
        parameter = "target" if isinstance(target, Amounts) else "label"
        raise ValueError(f"{parameter} must be one of {listed(names)}, got {wanted!r}")
    return np.full(len(outputs), position, np.intp)


def rank_columns(model: TabularModel) -> list[tuple[int, str, float]]:
    """The position, name and importance of each used column, the most important first."""
    if (importances := model.importances) is None:
        raise refit_error("importances")
    used = sorted(set(model.schema.used), key=lambda i: (-importances[i], i))
    return [(i, model.schema.columns[i].name, float(importances[i])) for i in used]


def choose_typical(
    model: TabularModel, inputs: Inputs, weights: Floats, rng: np.random.Generator
) -> Inputs:
    """Rows to start the walks from, so chosen that any first few stand for the whole table.

    Each is the one of some random rows that brings the mean prediction of those chosen, and the
    means of a network's hidden units, nearest to the table's.
    """
    drawn = rng.choice(len(weights), _POOL_ROWS, p=weights / weights.sum())
    rows, drawn = np.unique(drawn, return_inverse=True)
    pool, (state, layout, *_) = inputs[rows], model.members[0]
    hidden = predict(state.network, Lookups(pool, None, layout), "hidden", 1)
    outputs = model.outputs_of_inputs(pool, 1).reshape(len(pool), -1)
    parts = []
    for part, weight in (hidden, 1.0), (outputs, _OUTPUT_WEIGHT):
        part = part - part[drawn].mean(axis=0)
        part /= np.abs(part).max() or 1
        parts.append(weight * part / (np.sqrt(np.square(part).sum() / len(part)) or 1))
    traits = np.hstack(parts, dtype=np.float32)
    total, chosen = np.zeros_like(traits[0]), []
    for candidates in rng.choice(drawn, (_TYPICAL_ROWS, _DRAWS)):
        chosen.append(candidates[np.square(total + traits[candidates]).sum(axis=1).argmin()])
        total += traits[chosen[-1]]
    return pool[chosen]


def measure_importances(
    model: TabularModel,
    samples: Samples,
    held: list[Indices],
    tasks: Tasks,
    rng: np.random.Generator,
) -> Floats:
    """For each of the schema's columns, how much of the error is taken away by what it adds.

    Member i is judged on the rows held[i]. So a column that a network has only memorised does no
    good there. That gets 0, as does one whose help may be chance. The sum is 1, or else 0.
    """
    assert model.typical is not None
    assert samples.weights is not None
    players, target, weights = _Players(model), model.target, samples.weights
    walks = players.walks(model.typical[:_JUDGED_WALKS], [1 / len(held)] * len(held))
    n_rows = int(np.clip(_JUDGED_SHARE * len(weights), *_JUDGED_ROWS)) // len(held) + 1
    held = [rng.permutation(rows)[:n_rows] for rows in held]

    def growth(i: int) -> Floats:
        rows, y = held[i], samples.y[held[i]]
        is_amount, everyone = isinstance(target, Amounts), np.arange(len(rows))
        chosen = (i + everyone) % target.layer[0] if is_amount else y
        found = _values(model, model.members[i], samples.X[rows], walks[i], chosen, 1)
        errors = found.sum(axis=1) - (y[everyone, chosen] if is_amount else 1)
        parts = found[:, :-1]
        costs = target.costs if isinstance(target, Amounts) else np.square
        # Half of a part does most of its good, and little of the harm of its noise.
        grown = costs(errors[:, None] - parts) - costs(errors[:, None] - parts / 2)
        grown *= weights[rows, None]
        return np.array([grown.sum(axis=0), len(rows) * grown.var(axis=0)])

    total, variance = np.sum(tasks.map(growth, [i for i, own in enumerate(held) if len(own)]), 0)
    found = np.sqrt(np.maximum(np.maximum(total, 0) ** 2 - _BY_CHANCE**2 * variance, 0))
    return players.in_table(found / (found.sum() or 1))


def _values(
    model: TabularModel,
    member: Member,
    inputs: Inputs,
    walks: Walks,
    chosen: Indices,
    n_jobs: int | None,
) -> Floats:
    """One member's Shapley values and base, in the networks' units."""
    network, target = member.state.network, model.target
    limits = target.limits if isinstance(target, Amounts) else np.tile([0, 1], (target.layer[0], 1))
    is_binary = network.link == "logistic"  # The one output is the second class's probability.
    X, outputs = Lookups(inputs, None, member.layout), chosen * (not is_binary)
    found = shapley(network, X, walks, outputs, limits, n_jobs).astype(np.float64)
    if is_binary:
        found[chosen == 0] *= -1
        found[chosen == 0, -1] += 1
    return found


class _Players:
    """The columns that a model reads, each once, in the model's own order."""

    def __init__(self, model: TabularModel) -> None:
        used, encoder = model.schema.used, model.encoder
        numbers = {position: i for i, position in enumerate(dict.fromkeys(used))}
        self.positions, self.count = list(numbers), len(numbers)
        self.n_columns = len(model.schema.columns)
        self.n_steps = self.count if self.count <= _MAX_SINGLE_STEPS else _SHARED_STEPS
        self.step_cost = self.n_steps * (1 if self.n_steps == self.count else 2)
        pairs = [
            (first + i, numbers[used[column]])
            for first, encoding in zip(encoder.firsts, encoder.encodings, strict=True)
            for i in range(encoding.width)
            for column in encoding.columns
        ]
        self.owners = np.array(pairs, np.int32)

    def walks(self, starts: Inputs, weights: list[float]) -> list[Walks]:
        """The members predict much the same, so each takes only its share of the starts."""
        counts = np.maximum(np.diff(np.round(np.cumsum([0, *weights]) * len(starts))), 1)
        ends = np.cumsum(counts).astype(int)
        orders = (
            np.random.RandomState(0).rand(ends[-1], self.count).argsort(axis=1).astype(np.int32)
        )
        shares = np.split(np.arange(ends[-1]), ends[:-1])
        return [
            Walks(starts[own % len(starts)], orders[own], self.n_steps, self.owners)
            for own in shares
        ]

    def in_table(self, values: NDArray[Any]) -> Floats:
        """From (..., players) to (..., the schema's columns)."""
        placed = np.zeros((*values.shape[:-1], self.n_columns))
        placed[..., self.positions] = values
        return placed
