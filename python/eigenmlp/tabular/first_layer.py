"""An untrained network of one kind: what its first layer reads, how fast, and from what weights."""

from itertools import pairwise

import numpy as np

from eigenmlp.engine.lookups import Layout, Lookups
from eigenmlp.engine.network import FLOAT32, Network, check_fits_in_memory
from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.encoding import Inputs
from eigenmlp.tabular.kinds import Kind
from eigenmlp.tabular.slots import DENSE, LEVELS, RAMPS, Slots, shares_in_run

_MAX_RAMPED = 48  # Numbers. The less relevant are read by their value alone.
_LEAST_RAMPED = 0.02  # Relevance.
_LEAST_GAIN, _USUAL_COLUMNS = 0.1, 100  # With more columns, the least gain falls in proportion.
_USUAL_RAMPS = 16
_KNOT_POWER = 0.6
_LEAST_VARIANCE = 0.25  # Of the sums, over that of one weight.
_BIAS_SPREAD = 0.2
_LAST_LAYER_SPREAD = 0.3


def start_network(
    kind: Kind,
    slots: Slots,
    relevance: Floats,
    output: tuple[Inputs, str],
    inputs: Inputs,
    rng: np.random.Generator,
) -> tuple[Network, Lookups]:
    """`relevance` is up to 1 for each encoding. `output` has the intercepts and the link."""
    least = _LEAST_GAIN * min(1, _USUAL_COLUMNS / len(relevance))
    focus = np.maximum(relevance**kind.focus, least)
    focus = (focus / np.mean(focus**2) ** 0.25)[slots.owners]
    layout = _layout(kind, slots, relevance[slots.owners])
    widths = [*kind.hidden, len(output[0])]
    check_fits_in_memory([layout.n_rows, *widths], FLOAT32, 8)

    gains, means = [kind.dense * focus[layout.dense]], [np.zeros(len(layout.dense))]
    shares = []
    for column, n_rows, stride in layout.runs:
        shares.append(shares_in_run(slots.shares[column], n_rows, stride))
        if slots.roles[column] == RAMPS:
            # Many ramps move together, so each moves less. Row 0 has no ramp before it.
            gain = kind.ramps * np.sqrt(_USUAL_RAMPS / max(n_rows, 8))
            gains.append(gain * focus[column] * (np.arange(n_rows) > 0))
            means.append(np.cumsum(shares[-1][::-1])[::-1])
        else:
            gains.append(np.full(n_rows, kind.levels * focus[column]))
            means.append(shares[-1])
    gain, mean = (np.concatenate(parts).astype(np.float32) for parts in (gains, means))

    coefs = [_first_weights(slots, layout, shares, gain, mean, widths[0], rng)]
    coefs += [
        rng.standard_normal(s, np.float32) / np.float32(s[0] ** 0.5) for s in pairwise(widths)
    ]
    coefs[-1] *= _LAST_LAYER_SPREAD
    intercepts = [_BIAS_SPREAD * rng.standard_normal(width, np.float32) for width in kind.hidden]
    network = Network(coefs, [*intercepts, output[0]], kind.activation, 0.0, output[1])
    return network, Lookups(inputs, None, layout, gain, mean)


def _layout(kind: Kind, slots: Slots, relevance: Floats) -> Layout:
    ramped = np.flatnonzero((slots.roles == RAMPS) & (relevance >= _LEAST_RAMPED))
    most = _MAX_RAMPED if kind.ramps else 0
    ramped = np.sort(ramped[np.argsort(-relevance[ramped], kind="stable")[:most]])
    ramps = []
    for i in ramped.tolist():  # A number that matters more has more of its knots.
        n_steps = len(slots.shares[i]) - 1
        stride = max(1, round(n_steps / (kind.knots * relevance[i] ** _KNOT_POWER)))
        ramps.append((i, -(-n_steps // stride) + 1, stride))
    levels = [(i, len(slots.shares[i]), 1) for i, role in enumerate(slots.roles) if role == LEVELS]
    return Layout.of(np.flatnonzero(slots.roles == DENSE), ramps, levels)


def _first_weights(
    slots: Slots,
    layout: Layout,
    shares: list[Floats],
    gains: Inputs,
    means: Inputs,
    width: int,
    rng: np.random.Generator,
) -> Inputs:
    """Random weights in proportion to the gains, as tables. The sums have a variance of about 1."""
    table = rng.standard_normal((len(gains), width), np.float32) * gains[:, None]
    first = len(layout.dense)
    variance = float(np.square(gains[:first] * slots.deviations[layout.dense]).sum())
    for (column, n_rows, _), share in zip(layout.runs, shares, strict=True):
        own = slice(first, first := first + n_rows)
        center = np.einsum("i,ij->j", means[own], table[own])
        if slots.roles[column] == RAMPS:
            np.cumsum(table[own], axis=0, out=table[own])
        table[own] -= center
        if slots.roles[column] == LEVELS:  # One that may never be trained starts as an average one.
            table[own][share == 0] = 0
        variance += np.einsum("i,ij,ij->", share, table[own], table[own]) / width
    # Where one row has nearly all the weight, the variance says nothing of the others' sums.
    table /= np.sqrt(max(variance, _LEAST_VARIANCE * np.square(table).mean())) or 1
    return table
