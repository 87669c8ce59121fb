"""Any array that NumPy or SciPy can make gives the result of a clean copy, or a clear error."""

import gc
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from problems import flat, task_data, task_model

X, Y = task_data("multiclass", 60, 11)
WHOLE = np.round(abs(X) * 3)


def read_only(a):
    a = a.copy()
    a.flags.writeable = False
    return a


def misaligned(a):
    moved = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    moved[...] = a
    return moved


def in_records(a):
    records = np.zeros(a.shape, [("flag", "u1"), ("value", a.dtype)])
    records["value"] = a
    return records["value"]


LAYOUTS = [
    np.asfortranarray,
    lambda a: np.repeat(a, 2, axis=0)[::2],
    lambda a: np.repeat(a, 3, axis=-1)[..., ::3],
    lambda a: np.flip(np.flip(a).copy()),
    lambda a: a[::-1].copy()[::-1],
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: a.astype(object),
    np.ma.masked_array,
    np.ndarray.tolist,
    read_only,
    misaligned,
    in_records,
]


def results(X, y=Y, weights=None, task="multiclass"):
    model = task_model(task, batch_size=16).fit(X, y, weights).partial_fit(X, y, weights)
    answers = model.predict(X), model.transform(X)
    return np.concatenate([flat(model), *map(np.ravel, answers)])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("task", ["multiclass", "multilabel", "regression", "multioutput"])
def test_layouts(task, layout):
    data = *task_data(task, 60, 11), np.linspace(1, 2, 60)
    assert_array_equal(results(*map(layout, data), task), results(*data, task))


def test_broadcast_views_and_matrices():
    for view in (np.broadcast_to(X[0], X.shape), np.broadcast_to(X[:, :1], X.shape)):
        assert_array_equal(results(view), results(view.copy()))
    with warnings.catch_warnings(action="ignore"):
        assert_array_equal(results(np.asmatrix(X)), results(X))
    assert_array_equal(results(X, weights=2), results(X, weights=np.full(60, 2)))


@pytest.mark.parametrize("code", [*np.typecodes["AllInteger"], "?", "e", "g", ">i4", ">f4", "U8"])
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, misaligned])
def test_dtypes(code, layout):
    given = layout(WHOLE.astype(code))
    assert_array_equal(results(given), results(given.astype(float)))


@pytest.mark.parametrize("code", ["u1", "i4", "f2", "f8", ">i8"])
def test_label_dtypes(code):
    assert_array_equal(results(X, Y.astype(code)), results(X))


@pytest.mark.parametrize("code", ["U", "S", "O", "T"])
def test_text_labels(code):
    names = np.array(["a", "b b", "c"])
    model = task_model("multiclass").fit(X, names[Y].astype(code))
    expected = names[task_model("multiclass").fit(X, Y).predict(X)]
    assert_array_equal(model.predict(X).astype(str), expected)


def split_in_duplicates(a):
    m = sparse.csr_array(a[:, ::-1])
    halves = np.repeat(m.data / 2, 2), np.repeat(a.shape[1] - 1 - m.indices, 2), 2 * m.indptr
    return sparse.csr_array(halves, shape=a.shape)


def with_long_indices(a):
    m = sparse.csr_array(a)
    m.indices, m.indptr = np.repeat(m.indices.astype(np.int64), 2)[::2], m.indptr.astype(np.int64)
    return m


@pytest.mark.parametrize("code", ["f8", "f4", "i2", "g"])
@pytest.mark.parametrize(
    "form",
    [
        *(
            getattr(sparse, f"{name}_{kind}")
            for name in ("csr", "csc", "coo", "bsr", "lil", "dok", "dia")
            for kind in ("array", "matrix")
        ),
        split_in_duplicates,
        with_long_indices,
    ],
)
def test_sparse_formats(form, code):
    dense = (2 * WHOLE * (WHOLE > 2)).astype(code)
    dense[3] = 0
    assert_allclose(results(form(dense)), results(dense), atol=1e-5 if code == "f4" else 1e-12)


def test_a_named_frame_predicts_like_its_numbers():
    frame = pd.DataFrame(WHOLE).astype({0: bool, 1: "float32", 2: "uint8"}).add_prefix("x")
    assert_array_equal(results(frame), results(frame.to_numpy(float)))


def test_frames_of_mixed_and_nullable_columns():
    frame = pd.DataFrame(WHOLE).astype({0: "Int64", 1: "float32", 2: "uint8", 3: "Float64"})
    assert_array_equal(results(frame, pd.Series(Y, dtype="category")), results(WHOLE))
    frame.iloc[5, 0] = pd.NA
    with pytest.raises(ValueError, match="NaN in row 5, column 0"):
        results(frame)


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_y_as_a_column(task):
    with pytest.warns(DataConversionWarning):
        assert_array_equal(results(X, Y[:, None], task=task), results(X, Y, task=task))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ((X[0], Y), "2D array"),
        ((X[:0], Y[:0]), "0 sample"),
        ((X[:, :0], Y), "0 feature"),
        ((X[None], Y), "dim 3"),
        ((X + 0j, Y), "Complex"),
        ((np.full(X.shape, "text"), Y), "text"),
        ((np.ma.masked_greater(X, 1), Y), "masked"),
        ((X, Y[1:]), r"shape \(60,\)"),
        ((X, None), "y is None"),
        ((X, X[:, 0]), "continuous"),
        ((X, np.where(Y, Y, np.nan)), "NaN"),
        ((X, np.array(["a", None] * 30)), "None among text"),
        ((X, np.c_[Y, Y]), "only 0 and 1"),
        ((X, Y, np.ones(3)), "sample_weight must have shape"),
        ((X, Y, np.full(60, np.inf)), "sample_weight contains infinity"),
    ],
)
def test_unusable_input(data, words):
    with pytest.raises(ValueError, match=words):
        task_model("multiclass").fit(*data)


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, sparse.csr_array, lambda a: a.astype(">f8")]
)
@pytest.mark.parametrize(
    ("value", "words"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e300, "too large for float32,")]
)
def test_a_bad_value_is_located(value, words, form):
    model = task_model("multiclass").fit(X.astype(np.float32), Y)
    bad = X.copy()
    bad[41, 10] = value
    for call in (model.predict, model.predict_proba, lambda X: model.partial_fit(X, Y)):
        with pytest.raises(ValueError, match=f"X contains .*{words} in row 41, column 10"):
            call(form(bad))
    with pytest.raises(ValueError, match=f"X_val contains .*{words} in row 41"):
        model.fit(X.astype(np.float32), Y, X_val=form(bad), y_val=Y)


def test_overflow_inside_the_network_is_an_error():
    model = task_model("poisson").fit(X, Y)
    with pytest.raises(ValueError, match="overflows"):
        model.predict(X * 1e6)


def test_long_inputs_are_predicted_in_blocks_alike():
    long = np.tile(WHOLE, (900, 1))
    model = task_model("multiclass").fit(WHOLE, Y)
    assert_array_equal(model.predict(long), np.tile(model.predict(WHOLE), 900))
    assert_array_equal(model.predict(sparse.csr_array(long)), model.predict(long))
    assert_array_equal(model.predict_proba(long.astype("f2")), model.predict_proba(long))
    long[-1, 2] = np.nan
    with pytest.raises(ValueError, match=f"row {len(long) - 1}, column 2"):
        model.predict(long)


def test_kept_weights_outlive_the_model():
    model = task_model("multiclass").fit(X, Y)
    kept, values = model.coefs_[0], model.coefs_[0].copy()
    model.set_params(hidden_layer_sizes=300).fit(X, Y)
    del model
    gc.collect()
    assert_array_equal(kept, values)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_fitted_arrays_are_the_live_model(layout):
    edited, replaced = (task_model("regression").fit(X, Y) for _ in range(2))
    before = edited.predict(X)
    edited.coefs_[-1] *= 2
    edited.intercepts_[-1] *= 2
    replaced.coefs_ = [layout(coef.copy()) for coef in edited.coefs_]
    replaced.intercepts_ = [layout(intercept.copy()) for intercept in edited.intercepts_]
    assert_array_equal(edited.predict(X), 2 * before)
    assert_array_equal(replaced.predict(X), 2 * before)
    assert_array_equal(flat(replaced.partial_fit(X, Y)), flat(edited.partial_fit(X, Y)))


def test_weights_that_do_not_chain():
    model = task_model("regression").fit(X, Y)
    model.coefs_[1] = np.ones((4, 1))
    for call in (model.predict, lambda X: model.partial_fit(X, Y)):
        with pytest.raises(ValueError, match="shapes"):
            call(X)
