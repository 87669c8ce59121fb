"""Seeded properties of the one place that splits rows."""

from itertools import islice

import numpy as np
import pytest

from eigenmlp.tabular.splits import split_by_time, split_rows


def random_rows(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(30, 300)
    groups = rng.integers(rng.choice([3, 20, 10 * n_rows]), size=n_rows) * 3
    return rng, groups, rng.integers(4, size=n_rows) if seed % 2 else rng.normal(size=n_rows)


@pytest.mark.parametrize("seed", range(30))
def test_no_group_is_on_both_sides_and_a_round_holds_every_row_once(seed):
    rng, groups, y = random_rows(seed)
    n_folds = min(5, len(set(groups)))
    splits = list(islice(split_rows(groups, y, 5, rng, 1000), n_folds))
    for training, held in splits:
        assert not set(groups[training]) & set(groups[held])
        assert sorted([*training, *held]) == list(range(len(y)))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(len(y)))


def test_every_class_is_trained_on_and_shared_out():
    y = np.repeat([0, 1, 2], [90, 10, 3])
    groups = np.r_[np.arange(100), 100, 100, 100]
    for _, held in islice(split_rows(groups, y, 5, np.random.default_rng(0), 1000), 10):
        assert np.bincount(y[held]).tolist() == [18, 2]


@pytest.mark.parametrize("seed", range(30))
def test_a_split_by_time_trains_on_the_past_of_other_groups(seed):
    rng, groups, _ = random_rows(seed)
    times = np.where(rng.random(len(groups)) < 0.1, np.nan, rng.integers(12, size=len(groups)))
    training, held = split_by_time(times, groups, 1000, rng)
    assert times[training].max() < times[held].min()
    assert not set(groups[training]) & set(groups[held])
