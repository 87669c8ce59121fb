"""Shapley values and the mean for one row, on every instruction set, against the NumPy twin."""

import math
from itertools import combinations, permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import twin
from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.ensembles import Walks, row_mean, shapley
from eigenmlp.engine.interface import ACTIVATIONS
from eigenmlp.engine.lookups import Bags, Layout, Lookups
from eigenmlp.engine.network import Scaling
from engine import ensemble_twin
from problems import HEADS, in_float64, random_network

pytestmark = pytest.mark.usefixtures("isa")
WIDTH = 14  # Of the values. No layout reads the last column.


def random_values(random, n_rows):
    """Amounts; positions on, between and beyond the knots; and levels."""
    values = random.normal(size=(n_rows, WIDTH))
    values[:, 6:10] = random.integers(-4, 44, (n_rows, 4)) / 4
    values[:, 10:13] = random.choice([-1, 0, 1, 2, 3, np.nan], (n_rows, 3))
    return values.astype(np.float32)


def random_member(random, seed, hidden=None):
    link, _, outputs = HEADS[seed % len(HEADS)]
    ramps = [(column, random.integers(2, 9), random.integers(1, 3)) for column in range(6, 10)]
    levels = [(column, 3, 1) for column in range(10, 13)]
    layout = Layout.of(range(random.integers(7)), ramps, levels)
    hidden = hidden or random.choice([1, 7, 16, 17, 65], seed % 3).tolist()
    widths = [layout.n_rows, *hidden, outputs]
    return random_network(random, widths, ACTIVATIONS[seed % 7], link, np.float32), layout


def random_case(seed, shares_steps, n_rows=3, hidden=None):
    """The arguments of `shapley`. Some columns have two owners, and some players no column."""
    random = np.random.default_rng(seed)
    network, layout = random_member(random, seed, hidden)
    n_players = int(random.choice([2, 5, 19] if shares_steps else [1, 2, 5, 12]))
    n_walks, n_outputs = random.choice([1, 3, 21]), network.widths[-1]
    columns = np.r_[:WIDTH, random.integers(WIDTH, size=3)]
    walks = Walks(
        random_values(random, n_walks),
        random.random((n_walks, n_players)).argsort(axis=1).astype(np.int32),
        int(random.integers(1, n_players)) if shares_steps else n_players,
        np.c_[columns, random.integers(n_players, size=len(columns))].astype(np.int32),
    )
    limits = np.c_[random.choice([-np.inf, 0.1], n_outputs), random.choice([0.9, 50], n_outputs)]
    X = Lookups(random_values(random, n_rows), None, layout)
    return network, X, walks, random.integers(n_outputs, size=n_rows), limits


@pytest.mark.parametrize("shares_steps", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_walks(seed, shares_steps):
    network, *others = random_case(seed, shares_steps)
    expected = ensemble_twin.shapley(in_float64(network), *others)
    assert_allclose(shapley(network, *others, 1), expected, atol=2e-5, rtol=2e-5)


def test_walks_in_every_order_give_the_exact_values():
    random = np.random.default_rng(0)
    network, layout = random_member(random, 4, [17, 9])
    (row, start), owner = random_values(random, 2), np.arange(WIDTH) % 4

    def output(players):
        mixed = Lookups(np.where(np.isin(owner, players), row, start)[None], None, layout)
        return twin.forward(in_float64(network), twin.expand(mixed))[2].item()

    exact = [
        sum(
            (output([*others, player]) - output(others)) / (4 * math.comb(3, size))
            for size in range(4)
            for others in combinations({0, 1, 2, 3} - {player}, size)
        )
        for player in range(4)
    ]
    orders = np.int32(list(permutations(range(4))))
    walks = Walks(np.tile(start, (24, 1)), orders, 4, np.c_[:WIDTH, owner].astype(np.int32))
    X, limits = Lookups(row[None], None, layout), np.array([[-np.inf, np.inf]])
    found = shapley(network, X, walks, np.zeros(1), limits, 1)
    assert_allclose(found, [[*exact, output([])]], atol=1e-5)


@pytest.mark.parametrize("shares_steps", [False, True])
def test_threads_and_other_rows_change_no_bit(shares_steps):
    network, X, walks, outputs, limits = random_case(1, shares_steps, 600, [200, 40])
    one, three = (shapley(network, X, walks, outputs, limits, n_jobs) for n_jobs in (1, 3))
    assert_array_equal(one, three)
    last = X._replace(values=X.values[-1:])
    assert_array_equal(shapley(network, last, walks, outputs[-1:], limits, 1), one[-1:])


def test_an_overflow_is_named():
    network, X, walks, outputs, limits = random_case(6, False)
    network.intercepts[-1][:] = 200
    with pytest.raises(ValueError, match="overflows"):
        shapley(network, X, walks, outputs, np.full_like(limits, np.inf), 1)


def test_walks_that_point_outside_are_refused():
    network, X, walks, outputs, limits = random_case(0, True)
    sound = {"network": network, "X": X, "walks": walks, "outputs": outputs, "limits": limits}
    n_players, n_outputs = walks.orders.shape[1], network.widths[-1]
    assert shapley(**sound, n_jobs=1).shape == (3, n_players + 1)
    bags = Bags(np.zeros(4, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))
    of_walks = [
        {"starts": walks.starts[:, 1:].copy()},
        {"starts": walks.starts.astype(float)},
        {"starts": None},
        {"orders": walks.orders + 1},
        {"orders": walks.orders - 1},
        {"orders": walks.orders[0]},
        {"orders": walks.orders[:0], "starts": walks.starts[:0]},
        {"n_steps": 0},
        {"n_steps": n_players + 1},
        *({"owners": np.int32([pair])} for pair in [(WIDTH, 0), (0, n_players), (-1, 0), (0,)]),
    ]
    for change in [
        *({"walks": walks._replace(**change)} for change in of_walks),
        {"outputs": outputs[1:]},
        {"outputs": np.full(3, n_outputs)},
        {"outputs": np.full(3, -1)},
        {"limits": limits[1:]},
        {"network": in_float64(network)},
        {"network": network._replace(target_scaling=Scaling(*np.ones((2, n_outputs))))},
        {"X": np.ones(X.shape, np.float32)},
        {"X": X._replace(values=X.values[:, :9].copy())},
        {"X": Lookups(X.values, bags, Layout.of([], [], [], X.shape[1]))},
    ]:
        with pytest.raises(TypeError):
            shapley(**sound | change, n_jobs=1)


@pytest.mark.parametrize("seed", [seed for seed in range(20) if seed % 10 != 3])  # No multilabel.
def test_the_mean_for_one_row_after_another(seed):
    random = np.random.default_rng(seed)
    members = [(*random_member(random, seed + 10 * i), w) for i, w in enumerate([0.5, 0.3, 0.2])]
    values, expected = random_values(random, 5), 0
    for network, layout, weight in members:
        p = twin.forward(in_float64(network), twin.expand(Lookups(values, None, layout)))[2]
        expected += weight * (np.c_[1 - p, p] if network.link == "logistic" else p)
    mean = row_mean(members, WIDTH)
    assert_allclose(np.vstack([mean(row[None]) for row in values]), expected, 2e-5, 2e-5)


def test_a_mean_of_what_does_not_fit_is_refused():
    random = np.random.default_rng(0)
    three, many = ((*random_member(random, seed), 0.5) for seed in (0, 1))
    mean, row = row_mean([three, three], WIDTH), random_values(random, 1)
    assert mean(row).sum() == pytest.approx(1)
    elsewhere = [(three[0], Lookups(row.copy(), None, three[1]), 1.0)]
    no_row = [(three[0], Lookups(row[:0], None, three[1]), 1.0)]
    for call in [
        lambda: row_mean([], WIDTH),
        lambda: row_mean([three, many], WIDTH),
        lambda: row_mean([three], 9),
        lambda: compiled().row_mean(elsewhere, row),
        lambda: compiled().row_mean(no_row, row),
        lambda: compiled().row_mean([(three[0], Lookups(row, None, three[1]), 1.0)], row[:, :2]),
        lambda: mean(row[:, 1:]),
        lambda: mean(row.astype(float)),
        lambda: mean(None),
    ]:
        with pytest.raises(TypeError):
            call()
