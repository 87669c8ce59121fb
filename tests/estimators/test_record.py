"""A fit publishes its model in one step, so another thread has the old one or the new one."""

import copy
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import eigenmlp as em
from problems import flat, task_data, task_model


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize("warm_start", [False, True])
def test_only_the_callback_sees_an_unfinished_model(solver, warm_start, tmp_path):
    X, y = task_data("regression")
    model = task_model("regression", solver=solver, warm_start=warm_start, random_state=None)
    old, elsewhere, inside = model.fit(X, y).predict(X), [], []

    def look():
        em.save(model, tmp_path / "model")
        return [model.predict(X), em.load(tmp_path / "model").predict(X)]

    def callback(given):
        assert given is model
        with ThreadPoolExecutor(1) as pool:
            elsewhere.extend(pool.submit(look).result())
        inside.append([*look(), copy.deepcopy(model).set_params(callback=None).predict(X)])

    model.set_params(callback=callback).fit(X, y)
    assert_array_equal(elsewhere, [old] * 10)
    assert_array_equal(inside[-1], [model.predict(X)] * 3)
    assert (inside[0][0] != inside[-1][0]).all()


def test_training_leaves_earlier_weights_and_copies_alone():
    data = task_data("regression")
    model = task_model("regression").partial_fit(*data)
    twin, weights, before = copy.copy(model), model.coefs_[0], pickle.dumps(model)
    for _ in range(3):
        model.partial_fit(*data)
    assert_array_equal(weights, pickle.loads(before).coefs_[0])
    assert len(twin.loss_curve_) == 1
    twin.partial_fit(data[0], -data[1])
    assert (len(twin.loss_curve_), len(model.loss_curve_)) == (2, 4)
    assert twin.loss_curve_[1] != model.loss_curve_[1]


@pytest.mark.parametrize("tabular", [False, True])
def test_predicting_and_saving_during_refits(tabular, tmp_path):
    X, y = task_data("multiclass")
    X = pd.DataFrame(X).add_prefix("x")
    targets = [np.array(["a", "b", "c"])[y], np.where(y == 0, "yes", "no")]
    model = task_model("multiclass", standardize=True)
    if tabular:
        model = em.TabularClassifier(n_estimators=1, max_iter=2, random_state=0)
    whole = {tuple(model.fit(X, labels).predict(X)) for labels in targets}
    done, seen = threading.Event(), set()

    def use():
        while not done.is_set():
            seen.add(tuple(model.predict(X)))
            em.save(model, tmp_path / "model")
            seen.add(tuple(em.load(tmp_path / "model").predict(X)))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(1) as pool:
            user = pool.submit(use)
            try:
                for round_number in range(20 if tabular else 150):
                    model.fit(X, targets[round_number % 2])
            finally:
                done.set()
            user.result()
    finally:
        sys.setswitchinterval(interval)
    assert seen
    assert seen <= whole


def test_a_model_made_by_hand_trains_and_saves(tmp_path):
    X, y = task_data("binary")
    fitted, model = task_model("binary").fit(X, y), task_model("binary")
    assert not hasattr(model, "coefs_")
    for name in ("n_features_in_", "n_layers_", "classes_", "out_activation_", "intercepts_"):
        setattr(model, name, getattr(fitted, name))
    model.coefs_ = [coef.tolist() for coef in fitted.coefs_]
    em.save(model, tmp_path / "model")
    assert_array_equal(em.load(tmp_path / "model").predict(X), fitted.predict(X))
    assert 0 < abs(flat(model.partial_fit(X, y)) - flat(fitted)).max() < 0.01


def test_attributes_can_be_deleted():
    X, y = task_data("binary")
    model = task_model("binary").fit(pd.DataFrame(X).add_prefix("x"), y)
    del model.feature_names_in_
    assert_array_equal(model.predict(X), task_model("binary").fit(X, y).predict(X))
    model.coefs_ = None
    with pytest.raises(NotFittedError):
        model.predict(X)
