"""What the engine does for the networks of a tabular model, which are float32 and take lookups.

A Shapley value is what a player adds to the output when it joins the others, averaged over all
orders of joining. It is estimated from walks. A walk leads from a start row to the row that is
explained, a step at a time, and each step gives some players the values of that row. The way back
takes them away in the same order, so it stands for the reversed one. A step's players get the rise
in the output; where there are several, the backward pass shares it among them.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.interface import Array
from eigenmlp.engine.lookups import Layout, Lookups
from eigenmlp.engine.network import Network
from eigenmlp.engine.threads import count_threads


class Walks(NamedTuple):
    starts: Array  # (walks, columns of the values)
    orders: Array  # int32, (walks, players)
    n_steps: int  # of even size
    owners: Array  # int32, (pairs, 2): a column of the values, and a player that shares in it


def shapley(
    network: Network, X: Lookups, walks: Walks, outputs: Array, limits: Array, n_jobs: int | None
) -> Array:
    """(rows, players + 1): each player's value, and then the mean output at the starts.

    Row i is explained for the output outputs[i]. `limits`, (outputs, 2), clip each output.
    """
    chosen, bounds = outputs.astype(np.int32), limits.astype(np.float32)
    try:
        return compiled().shapley(network, X, walks, chosen, bounds, count_threads, n_jobs)
    except OverflowError:
        raise ValueError("a network's output overflows near a row that is explained") from None


def row_mean(
    members: Sequence[tuple[Network, Layout, float]], width: int
) -> Callable[[Array], Array]:
    """A function from the (1, width) values of a row to the weighted sum of "probabilities"."""
    row = np.zeros((1, width), np.float32)
    ready = [(network, Lookups(row, None, layout), weight) for network, layout, weight in members]
    return compiled().row_mean(ready, row)
