"""from_sklearn and to_sklearn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import neural_network
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import eigenmlp as em
from problems import TASKS, flat, task_data, task_model


def named(task):
    X, y = task_data(task)
    y = np.array(["ant", "bee", "cat"])[y] if task in TASKS[:2] else y
    return pd.DataFrame(X).add_prefix("x"), y


def assert_alike(one, other, X):
    if hasattr(one, "classes_"):
        assert_array_equal(one.predict(X), other.predict(X), strict=True)
        assert_allclose(one.predict_proba(X), other.predict_proba(X), atol=1e-9, strict=True)
    else:
        assert_allclose(one.predict(X), other.predict(X), rtol=1e-8, strict=True)


@pytest.mark.parametrize(
    "settings", [{}, {"solver": "lbfgs", "activation": "tanh"}, {"early_stopping": True}]
)
@pytest.mark.parametrize("task", TASKS)
def test_both_ways(task, settings, tmp_path):
    X, y = named(task)
    theirs = task_model(task, neural_network, **settings).fit(X, y)
    em.save(em.from_sklearn(theirs), tmp_path / "model")
    ours = em.load(tmp_path / "model")
    back = pickle.loads(pickle.dumps(em.to_sklearn(ours)))
    assert (type(back), back.get_params()) == (type(theirs), theirs.get_params())
    for model in (ours, back):
        assert_alike(model, theirs, X)
        for name in ("n_iter_", "t_", "loss_", "n_layers_", "n_outputs_", "n_features_in_"):
            assert getattr(model, name) == getattr(theirs, name)
        assert model.feature_names_in_.tolist() == list(X)
        model.set_params(warm_start=True).fit(X, y)
        assert np.isfinite(flat(model)).all()
        if not settings:
            assert len(model.partial_fit(X, y).loss_curve_) == 11


@pytest.mark.parametrize(
    ("library", "convert"), [(em, em.to_sklearn), (neural_network, em.from_sklearn)]
)
def test_a_subclass_that_hides_parameters(library, convert):
    class Smooth(library.MLPRegressor):
        def __init__(self):
            super().__init__(activation="tanh", max_iter=5, random_state=0)

    X, y = task_data("regression")
    model = Smooth().fit(X, y)
    assert_alike(convert(model), model, X)


def test_the_copies_share_nothing():
    theirs = task_model("binary", neural_network).fit(*task_data("binary"))
    ours = em.from_sklearn(theirs)
    back, before = em.to_sklearn(ours), flat(theirs)
    ours.coefs_[0][:] = 0
    assert_array_equal([flat(theirs), flat(back)], [before, before])


def test_sparse_labels_stay_sparse():
    X, y = task_data("multilabel")
    theirs = task_model("multilabel", neural_network).fit(X, sparse.csr_matrix(y))
    ours = em.from_sklearn(theirs)
    for model in (ours, em.to_sklearn(ours)):
        assert_array_equal(model.predict(X).toarray(), theirs.predict(X).toarray())


@pytest.mark.parametrize("hidden", [(), (9, 4)])
@pytest.mark.parametrize("task", TASKS)
def test_scaling_goes_into_the_weights(task, hidden):
    X, y = named(task)
    X, y = X * 1e3 + 1e5, y * 50 + 20 if task in TASKS[3:] else y
    ours = task_model(task, standardize=True, hidden_layer_sizes=hidden).fit(X, y)
    with pytest.warns(UserWarning, match="no standardize=True.*predicts the same"):
        assert_alike(em.to_sklearn(ours), ours, X)


def test_settings_that_only_train_are_named():
    X, y = task_data("regression")
    ours = task_model("regression", loss="huber", dropout=0.1, learning_rate="cosine").fit(X, y)
    with pytest.warns(UserWarning, match="dropout=0.1, learning_rate='cosine', loss='huber'"):
        assert_alike(em.to_sklearn(ours), ours, X)


def test_refusals():
    data = task_data("binary")
    ours, theirs = (task_model("binary", library).fit(*data) for library in (em, neural_network))
    for convert, model, error, words in [
        (em.to_sklearn, task_model("binary", activation="gelu").fit(*data), ValueError, "'gelu'"),
        (em.to_sklearn, theirs, TypeError, "takes eigenmlp's"),
        (em.to_sklearn, em.TabularClassifier(), TypeError, "TabularClassifier"),
        (em.to_sklearn, em.MLPRegressor(), NotFittedError, "not fitted"),
        (em.from_sklearn, ours, TypeError, "takes scikit-learn's"),
        (em.from_sklearn, make_pipeline(theirs), TypeError, "convert the MLP alone"),
        (em.from_sklearn, neural_network.MLPRegressor(), NotFittedError, "not fitted"),
    ]:
        with pytest.raises(error, match=words):
            convert(model)
