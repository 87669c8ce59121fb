"""How much each encoding seems to matter, from 0 to 1.

A network spreads its attention over all inputs and overfits the useless ones, where a tree would
ignore them. So two small scout networks train first, on different rows, and an encoding is judged
by how much it moves both scouts' outputs. What they learned of noise differs, and cancels in the
product.

With few rows for its columns, no network can tell. So first, the more columns there are to a row,
the more those are turned down whose own correlation with the target is no more than chance gives.
"""

from typing import NamedTuple

import numpy as np

from eigenmlp.engine.lookups import Lookups
from eigenmlp.engine.network import Network
from eigenmlp.engine.prediction import predict
from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.encoding import Inputs
from eigenmlp.tabular.lessons import Lesson
from eigenmlp.tabular.slots import DENSE, LEVELS, Slots, shares_in_run
from eigenmlp.tabular.splits import Indices

_MIN_PROBE_ROWS, _MAX_PROBE_ROWS = 32, 500
_PROBE_DERIVATIVES = 2**20
_MAX_PROBED_OUTPUTS = 8
_ROWS_PER_COLUMN = 10  # With so many, a column that does not stand out counts half.


class Probe(NamedTuple):
    # (rows, outputs, rows of W): to first order, and as far as each row of W is usually read.
    effects: Inputs
    owners: Indices  # The encoding that each row of W belongs to.


def screen(inputs: Inputs, slots: Slots, lesson: Lesson) -> Floats:
    sample, n_owners = lesson.sample, slots.owners[-1] + 1
    dense = np.flatnonzero(slots.roles == DENSE)
    crowding = (len(dense) * _ROWS_PER_COLUMN / len(lesson.weights)) ** 2
    if crowding < 0.01:
        return np.ones(n_owners)
    values = inputs[sample][:, dense]
    signals, weights = lesson.signals[sample], lesson.weights[sample]
    # Weighted covariances, each over its own standard error, and squared.
    sums = np.einsum("ik,ij->kj", (weights[:, None] * signals).astype(np.float32), values)
    variances = np.einsum("i,ij,ij->j", weights.astype(np.float32) ** 2, values, values)
    of_inputs = (sums**2 / (np.outer(signals.var(axis=0), variances) + 1e-30)).max(axis=0)
    scores = np.zeros(n_owners)
    np.maximum.at(scores, slots.owners[dense], of_inputs)
    by_chance = 2 * np.log(max(2, of_inputs.size * len(signals.T)))  # The most that chance gives.
    clear = 1 / (1 + np.exp(np.minimum((by_chance - scores) / 2, 50)))
    clear[slots.owners[slots.roles == LEVELS]] = 0.5
    found = np.maximum(clear, 1 / (1 + crowding))
    return np.asarray(found / found.max())


def probe(slots: Slots, rows: Indices, network: Network, lookups: Lookups) -> Probe:
    """Each probed row tries every value of a column, so a rare value is not missed."""
    layout, n_outputs = lookups.layout, network.widths[-1]
    if n_outputs > _MAX_PROBED_OUTPUTS:  # Sums of the classes' scores stand for them all.
        sets = np.arange(n_outputs)[:, None] % _MAX_PROBED_OUTPUTS == np.arange(_MAX_PROBED_OUTPUTS)
        merged = np.einsum("hk,ks->hs", network.coefs[-1], sets.astype(np.float32), order="C")
        last = [*network.intercepts[:-1], np.zeros(_MAX_PROBED_OUTPUTS, np.float32)]
        network = Network([*network.coefs[:-1], merged], last, network.activation, 0.0, "identity")
    n_rows = _PROBE_DERIVATIVES // (layout.n_rows * network.widths[-1])
    values = lookups.values[rows[: int(np.clip(n_rows, _MIN_PROBE_ROWS, _MAX_PROBE_ROWS))]]
    # (rows, outputs, rows of W): by the amount of each row of W in the first layer's sums.
    slopes = predict(network, lookups._replace(values=values), "jacobian", n_jobs=1)
    spreads, owners = [slots.deviations[layout.dense]], [slots.owners[layout.dense]]
    for column, n_rows, stride in layout.runs:
        spreads.append(np.sqrt(shares_in_run(slots.shares[column], n_rows, stride)))
        owners.append(np.full(n_rows, slots.owners[column]))
    return Probe(slopes * np.concatenate(spreads, dtype=np.float32), np.concatenate(owners))


def agreed(first: Probe, second: Probe) -> Floats:
    products = np.einsum("ikr,ikr->r", first.effects, second.effects, dtype=np.float64)
    effects = np.sqrt(np.maximum(np.bincount(first.owners, products), 0))
    return np.asarray(effects / effects.max() if effects.any() else effects + 1)
