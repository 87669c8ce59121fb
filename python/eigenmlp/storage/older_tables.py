"""Tabular models of formats 1 and 2, whose networks took ramps and one-hot inputs, as lookups.

Input u entered the first layer as (u - offset) * gain * w. The offset now goes into the intercepts,
and gain * w into a table: a running sum for ramps, and a row for each level.
"""

from typing import Any

import numpy as np

from eigenmlp.engine.lookups import Layout
from eigenmlp.engine.state import TrainState
from eigenmlp.tabular.encoding import (
    Encoder,
    Encoding,
    LevelEncoding,
    MeansEncoding,
    NumberEncoding,
)
from eigenmlp.tabular.members import Member

Fields = dict[str, Any]


def converted(old: Fields, states: list[TrainState]) -> tuple[Encoder, list[Member]]:
    """`old` has the fields of the encoder, and those of each of its encodings."""
    encodings: list[Encoding] = []
    dense: dict[int, int] = {}  # Each is by today's input: the old input,
    ramps: dict[int, slice] = {}  # the old ramps,
    levels: dict[int, tuple[slice, Any]] = {}  # and the old one-hots with their shares.
    first = width = 0
    for fields in old["encodings"]:
        column = [fields.pop("column")]
        if "knots" in fields:
            encodings.append(number := NumberEncoding(column, **fields))
            end = first + max(1, len(number.knots))
            dense[width] = first
            if number.marks_missing:
                dense[width + 1] = end
            width += number.width
            if len(number.knots):
                ramps[width - 1] = slice(first + 1, end)
            first = end + number.marks_missing
            continue
        shares, means = fields["shares"], fields["means"].astype(np.float32)
        encodings.append(LevelEncoding(column, len(shares), len(means) - 1))
        levels[width] = slice(first, first := first + len(shares)), shares
        width += 1
        if means.size:
            encodings.append(MeansEncoding(column, np.arange(len(means) - 1.0), means))
            dense |= {width + i: first + i for i in range(len(means.T))}
            first, width = first + len(means.T), width + len(means.T)
    if not old["offset"].shape == old["gain"].shape == (first,):
        raise ValueError(f"the encoder needs an offset and a gain for each of {first} inputs")

    kept = list(dense.values())
    offset, gain = np.zeros(width, np.float32), np.ones(width, np.float32)
    offset[list(dense)], gain[list(dense)] = old["offset"][kept], old["gain"][kept]
    layout = Layout.of(
        list(dense),
        [(i, 1 + own.stop - own.start, 1) for i, own in ramps.items()],
        [(i, 1 + len(shares), 1) for i, (_, shares) in levels.items()],
    )

    def member(state: TrainState) -> Member:
        network = state.network
        w = network.coefs[0] * old["gain"][:, None].astype(np.float64)
        intercepts = network.intercepts[0] - np.delete(old["offset"], kept) @ np.delete(w, kept, 0)
        tables, zeros = [network.coefs[0][kept]], np.zeros((1, len(intercepts)))
        tables += [np.cumsum(np.r_[zeros, w[own]], axis=0) for own in ramps.values()]
        # An unseen level took the shares of all, and now adds nothing.
        for own, shares in levels.values():
            tables.append(np.r_[w[own], zeros] - shares @ w[own])
            intercepts += shares @ w[own]
        network = network._replace(
            coefs=[np.concatenate(tables, dtype=np.float32), *network.coefs[1:]],
            intercepts=[intercepts.astype(np.float32), *network.intercepts[1:]],
        )
        return Member(state._replace(network=network), layout, 1 / len(states))

    return Encoder(encodings, offset, gain), [member(state) for state in states]
