"""What comes back is what was saved, and trains on as if it had never left."""

import json
import subprocess
import sys
from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from safetensors import safe_open
from scipy import sparse
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier as ForeignClassifier
from sklearn.pipeline import make_pipeline

import eigenmlp as em
from eigenmlp.storage.values import ValueDecoder, ValueEncoder

SETTINGS = [
    {},
    {"solver": "sgd", "learning_rate": "adaptive", "n_iter_no_change": 1, "tol": 1.0},
    {"solver": "sgd", "learning_rate": "invscaling", "n_iter_no_change": np.inf},
    {"dropout": 0.2, "learning_rate": "cosine", "weight_decay": np.float32(0.1)},
    {"hidden_layer_sizes": np.array([3, 2]), "random_state": np.int64(3), "max_time": np.inf},
    {"hidden_layer_sizes": (), "random_state": None},
    {"random_state": np.random.RandomState(1)},
    {"standardize": True},
]


def small(kind=em.MLPClassifier, **parameters):
    defaults = {"hidden_layer_sizes": (5,), "max_iter": 4, "batch_size": 16, "random_state": 0}
    return kind(**defaults | parameters)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("parameters", SETTINGS)
def test_partial_fit_resumes_bit_for_bit(stored, assert_same, rows, parameters, dtype):
    X, y = rows[0].astype(dtype), rows[1]
    kept = small(**parameters).partial_fit(X, y, classes=["ant", "bee", "cat", "dog"])
    loaded = stored(kept)
    for _ in range(5):
        kept.partial_fit(X, y)
        loaded = stored(loaded.partial_fit(X, y))
        assert_same(loaded, kept)


@pytest.mark.parametrize("warm_from_the_start", [False, True])
@pytest.mark.parametrize(
    "parameters", [*SETTINGS, {"early_stopping": True, "batch_size": 8}, {"solver": "lbfgs"}]
)
def test_a_warm_start_resumes_bit_for_bit(
    stored, assert_same, rows, parameters, warm_from_the_start
):
    X, labels = rows
    for kind, y in ((em.MLPClassifier, labels), (em.MLPRegressor, X[:, :2])):
        kept = small(kind, warm_start=warm_from_the_start, **parameters).fit(X, y)
        loaded = stored(kept)
        assert_same(loaded, kept)
        for model in (kept, loaded):
            model.set_params(warm_start=True).fit(X, y)
        assert_same(loaded, kept)


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["only"]),
        np.array([False, True]),
        np.array([-(2**63), 2**63 - 1]),
        np.array([1, 2**64 - 1], np.uint64),
        np.array([1, 2, 3], np.float32),
        np.array([b"\xff", b"a"]),
        np.array(["", 'a"\\\n', "n\0l", "猫🐈", "\udc80", "0" * 64], "U70"),
        np.array(["x", "y"], object),
        np.array(["2024-02-29", "1900-01-01"], "M8[s]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_and_names(stored, assert_same, rows, labels):
    X = pd.DataFrame(rows[0], columns=["naïve", "nul\0", '"', ""])
    model = small().fit(X, np.resize(labels, len(X)))
    loaded = stored(model)
    assert_same(loaded, model)
    assert_same(loaded.predict(X), model.predict(X))


def test_sparse_multilabel_targets_stay_sparse(stored, rows):
    X, _ = rows
    model = small().fit(X, sparse.csr_matrix(X > 0))
    assert (stored(model).predict(X).toarray() == model.predict(X).toarray()).all()


@pytest.mark.parametrize("weights", [{0: 2, 1: 0.5}, {np.int64(1): np.float32(3)}, {True: 2.0}])
def test_class_weight_keeps_its_keys(stored, assert_same, rows, weights):
    X, _ = rows
    model = small(class_weight=weights).fit(X, (X[:, 0] > 0).astype(int))
    assert_same(stored(model), model)


@pytest.mark.parametrize("generator", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
def test_a_random_state_continues(stored, rows, generator):
    random = np.random.RandomState(getattr(np.random, generator)(5))
    model = small(random_state=random).fit(*rows)
    random.normal()  # leaves a second normal waiting
    assert (stored(model).random_state.normal(size=9) == random.normal(size=9)).all()


def test_other_collections_become_lists_and_dicts(stored, rows, table):
    model = small(hidden_layer_sizes=range(3, 1, -1), class_weight=Counter(ant=2)).fit(*rows)
    loaded = stored(model)
    assert (loaded.hidden_layer_sizes, loaded.class_weight) == ([3, 2], {"ant": 2})
    model = em.TabularClassifier(
        n_estimators=1, max_iter=1, categorical_features=table.columns[4:5]
    )
    assert stored(model.fit(table, rows[1])).categorical_features == ["town"]


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda a: a[::-1].copy()[::-1],
        lambda a: a.repeat(2, axis=-1)[..., ::2],
        lambda a: a.astype(">f8"),
        np.ndarray.tolist,
    ],
)
def test_replaced_weights_come_back_the_same(stored, assert_same, rows, layout):
    model = small().fit(*rows)
    weights = model.coefs_, model.intercepts_
    model.coefs_, model.intercepts_ = ([layout(a) for a in arrays] for arrays in weights)
    loaded = stored(model)
    assert_same((loaded.coefs_, loaded.intercepts_), weights)
    assert all(coef.flags.carray for coef in loaded.coefs_)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_a_callback_can_save_but_is_not_saved(path, assert_same, rows, solver):
    model = small(solver=solver, callback=lambda model: em.save(model, path)).fit(*rows)
    loaded = em.load(path)
    assert (loaded.callback, callable(model.callback)) == (None, True)
    assert_same(loaded.coefs_, model.coefs_)


def test_tabular_models(stored, assert_same, rows, table):
    X, labels = rows
    for kind, y in ((em.TabularClassifier, labels), (em.TabularRegressor, X[:, 0])):
        model = kind(n_estimators=2, max_iter=2, random_state=0).fit(table, y)
        loaded = stored(model)
        assert_same(loaded, model)
        assert_same(loaded.predict(table), model.predict(table))


def test_the_best_of_a_search_with_routing(stored, rows):
    X, y = rows
    with config_context(enable_metadata_routing=True):
        for model in (small(), em.TabularClassifier(n_estimators=1)):
            model.set_fit_request(sample_weight=False)
            best = GridSearchCV(model, {"max_iter": [2]}, cv=2).fit(X, y).best_estimator_
            assert (stored(best).predict_proba(X) == best.predict_proba(X)).all()


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
DTYPES = st.sampled_from(
    ["?", "i1", "u2", "i8", "u8", "f2", "f4", "f8", "U3", "S2", "M8[D]", "m8[s]"]
)
SHAPES = npst.array_shapes(min_dims=0, min_side=0, max_side=3)
VALUES = st.recursive(
    SCALARS
    | DTYPES.map(np.dtype).flatmap(npst.from_dtype)
    | npst.arrays(DTYPES, SHAPES).map(np.transpose)
    | st.lists(SCALARS).map(lambda items: np.array(items, object))
    | st.lists(st.text()).map(lambda items: np.array(items, "T"))
    | st.lists(st.floats()),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(value=VALUES)
def test_any_value(assert_same, value):
    encoder = ValueEncoder()
    text = json.dumps(encoder.encode(value, "value"), allow_nan=False)
    assert_same(ValueDecoder(encoder.tensors).decode(json.loads(text)), value)


def test_it_is_an_ordinary_safetensors_file(path, assert_same, rows):
    model = small().fit(*rows)
    em.save(model, path)
    with safe_open(path, "numpy") as file:
        assert file.metadata()["format_version"] == "3"
        assert_same(file.get_tensor("coefs_.1"), model.coefs_[1])


def test_one_model_gives_one_file(path, stored, rows, table):
    for model, X in ((small(), rows[0]), (em.TabularClassifier(max_iter=1), table)):
        loaded = stored(model.fit(X, rows[1]))
        first = path.read_bytes()
        em.save(loaded, str(path))
        assert path.read_bytes() == first


def test_a_network_needs_no_tabular_code(path, rows):
    em.save(small().fit(*rows), path)
    script = (
        "import sys, eigenmlp as em; em.save(em.load(sys.argv[1]), sys.argv[1]);"
        "assert not {'eigenmlp.tables', 'eigenmlp._tabular'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_what_could_not_be_loaded_is_not_saved(path, rows):
    def fitted(**changes):
        model = small().fit(*rows)
        for name, value in changes.items():
            setattr(model, name, value)
        return model

    model = fitted()
    path.write_bytes(b"earlier")
    for refused, error, words in [
        (make_pipeline(model), TypeError, r"not a sklearn\.pipeline\.Pipeline"),
        (ForeignClassifier(), TypeError, r"not a sklearn\.neural_network"),
        (type("MLPClassifier", (em.MLPClassifier,), {})(), TypeError, "eigenmlp's own"),
        (em.MLPRegressor(), NotFittedError, "not fitted"),
        (em.TabularRegressor(), NotFittedError, "not fitted"),
        (fitted(alpha=-1), ValueError, "'alpha' parameter"),
        (fitted(coefs_=model.coefs_[::-1]), ValueError, "do not lead from"),
        (fitted(coefs_=[c * np.nan for c in model.coefs_]), ValueError, "NaN or infinity"),
        (fitted(class_weight={date.min: 1}), TypeError, "class_weight.*cannot hold a date"),
        (fitted(classes_=np.zeros(3, "U30000000")), ValueError, "limit of 268,435,456 bytes"),
    ]:
        with pytest.raises(error, match=words):
            em.save(refused, path)
    with pytest.raises(TypeError, match="a model and then a path"):
        em.save(path, model)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"earlier"]
