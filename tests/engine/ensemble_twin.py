"""The walks of engine/ensembles.py in slow, obvious float64 NumPy."""

import numpy as np

import twin
from eigenmlp.engine.lookups import Lookups


def shapley(network, X, walks, outputs, limits):
    n_players = walks.orders.shape[1]
    steps = np.arange(1, walks.n_steps) * n_players // walks.n_steps
    owns = np.zeros((n_players, X.values.shape[1]))
    np.add.at(owns, (walks.owners[:, 1], walks.owners[:, 0]), 1)
    runs = X.layout.runs
    shares = (owns / owns.sum(axis=0))[:, np.r_[X.layout.dense, runs[:, 0].repeat(runs[:, 1])]]
    starts = twin.expand(Lookups(walks.starts, None, X.layout))
    found = np.zeros((len(outputs), n_players + 1))
    for row, k, out in zip(twin.expand(X), outputs, found, strict=True):
        for start, order in zip(starts, walks.orders, strict=True):
            changes, done = shares * (row - start), np.zeros_like(row)
            for players in np.split(order, steps):
                step = changes[players].sum(axis=0)
                ends = np.array([start + done, start + done + step, row - done - step, row - done])
                heights, slopes = _heights_and_slopes(network, ends, k)
                rise = heights.clip(*limits[k]) @ [-0.5, 0.5, -0.5, 0.5]
                guesses = changes[players] @ slopes.mean(axis=0)
                sizes = abs(guesses) if len(players) > 1 else np.ones(1)
                out[players] += guesses + sizes / (sizes.sum() or 1) * (rise - guesses.sum())
                done += step
            out[-1] += twin.forward(network, [start])[2][0, k].clip(*limits[k])
    return found / len(starts)


def _heights_and_slopes(network, points, k):
    """Output k at each point, and its derivatives by the inputs."""
    _, derivatives, p = twin.forward(network, points)
    own, unit = p[:, [k]], np.eye(p.shape[1])[k] * np.ones_like(p)
    by_link = {"exp": own * unit, "logistic": own * (1 - own) * unit, "softmax": own * (unit - p)}
    delta = by_link.get(network.link, unit)
    for coef, derivative in zip(network.coefs[:0:-1], derivatives[::-1], strict=True):
        delta = delta @ coef.T * derivative
    return p[:, k], delta @ network.coefs[0].T
