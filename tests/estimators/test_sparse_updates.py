"""`sparse_updates=True`. tests/engine/test_twin.py checks its arithmetic."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import eigenmlp as em
from eigenmlp.engine import used_columns
from problems import flat, task_data, task_model


def hashed(seed, n_rows=600, dtype=np.float32):
    """Ten of 300 words in each row, among 5,000 columns. Each seed has some words of its own."""
    random = np.random.default_rng(seed)
    words = random.integers(300, size=(n_rows, 10)) + 50 * seed
    places = np.arange(n_rows).repeat(10), words.ravel() * 37 % 5000
    X = sparse.csr_array((np.ones(words.size, dtype), places), (n_rows, 5000))
    return X, (words % 2).sum(axis=1) > 5


@pytest.mark.parametrize("standardize", [False, True])
def test_it_spares_the_columns_that_no_row_has(standardize):
    X, y = task_data("multiclass")
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 1))], "csr")
    model = task_model("multiclass", sparse_updates=True, standardize=standardize)
    first, second, usual = (
        clone(model).set_params(**changes).fit(wide, y).coefs_[0]
        for changes in ({"max_iter": 1}, {"max_iter": 2}, {"max_iter": 2, "sparse_updates": False})
    )
    np.testing.assert_array_equal(first[-1], second[-1])
    assert (first[:-1] != second[:-1]).any(axis=1).all()
    assert (usual[-1] != second[-1]).all()
    np.testing.assert_allclose(usual[:-1], second[:-1], rtol=1e-6)


def test_dense_rows_train_as_usual():
    models = (task_model("binary", sparse_updates=flag) for flag in (False, True))
    np.testing.assert_array_equal(*(flat(model.fit(*task_data("binary"))) for model in models))


def test_it_learns_alike_on_any_number_of_threads():
    X, y = hashed(0, 6000)
    model = em.MLPClassifier(200, sparse_updates=True, max_iter=4, random_state=0)
    one, three = (clone(model).set_params(n_jobs=n).fit(X[:5000], y[:5000]) for n in (1, 3))
    np.testing.assert_array_equal(flat(one), flat(three))
    assert one.score(X[5000:], y[5000:]) > 0.85


@pytest.mark.parametrize(
    "settings", [{}, {"solver": "sgd"}, {"early_stopping": True}, {"weight_decay": 0.1}], ids=str
)
@pytest.mark.parametrize("validates", [False, True])
def test_leaving_empty_columns_out_changes_nothing(settings, validates, monkeypatch):
    def history():
        seen = []
        model = em.MLPClassifier(20, sparse_updates=True, warm_start=True, max_iter=3, **settings)
        model.set_params(random_state=0, callback=lambda now: seen.append(flat(now)))
        held = dict(zip(("X_val", "y_val"), hashed(5), strict=True)) if validates else {}
        for seed in (0, 1, 0):
            optimizer = model.fit(*hashed(seed), **held).to_record().state.optimizer
            seen += [flat(model), *optimizer.moments, optimizer.latest, model.loss_curve_]
        return seen

    narrowed = history()
    monkeypatch.setattr(used_columns, "_is_sound", lambda X: False)
    np.testing.assert_equal(narrowed, history())


def test_a_bad_value_is_named_by_its_own_column():
    X, y = hashed(0)
    X.data[X.indptr[7]] = np.nan
    with pytest.raises(ValueError, match=rf"NaN.*row 7, column {X.indices[X.indptr[7]]}"):
        em.MLPClassifier(5, sparse_updates=True).fit(X, y)


@pytest.mark.parametrize("index", [-1, 5000])
def test_an_index_outside_the_matrix_is_refused(index):
    X, y = hashed(0)
    X.indices[3] = index
    with pytest.raises(ValueError, match="malformed"):
        em.MLPClassifier(5, sparse_updates=True).fit(X, y)
