"""A tabular model whose parts do not fit each other is neither saved nor loaded."""

import dataclasses

import numpy as np
import pytest

import eigenmlp as em
from eigenmlp.storage import Stored, write_model
from eigenmlp.storage.container import write_container
from eigenmlp.storage.records import RecordEncoder


@pytest.fixture(scope="module")
def record():
    rng = np.random.default_rng(0)
    X = {"size": rng.normal(size=1200), "shop": [f"Shop {i}" for i in rng.integers(200, size=1200)]}
    model = em.TabularRegressor(preset="fast", n_estimators=2, hidden_layer_sizes=(2,), max_iter=1)
    return model.set_params(random_state=0).fit(X, X["size"] + rng.normal(size=1200)).to_record()


def changed(node, place, change):
    """A copy with change(part) at the place. No record on the way checks itself."""
    if not place:
        return change(node) if callable(change) else change
    step, *rest = place
    if isinstance(node, list):
        return [changed(v, rest, change) if i == int(step) else v for i, v in enumerate(node)]
    part = changed(getattr(node, step), rest, change)
    if not dataclasses.is_dataclass(node):
        return node._replace(**{step: part})
    copy = dataclasses.replace(node)
    object.__setattr__(copy, step, part)
    return copy


def write_unchecked(path, record):
    encoder = RecordEncoder()
    description = encoder.encode(Stored("TabularRegressor", {}, record), "")
    write_container(str(path), description, encoder.tensors)


def with_nan(array):
    return np.where(array == array.max(), np.nan, array)


SPELLINGS = "schema columns 1 format spellings"


def test_long_bytes_are_a_tensor(record, path, assert_same):
    write_unchecked(path, record)
    assert b'"schema.columns.1.format.spellings":{"dtype":"U8"' in path.read_bytes()
    assert_same(em.load(path).to_record(), record)


@pytest.mark.parametrize(
    ("place", "change", "words"),
    [
        ("typical", lambda a: a[:, 1:], "typical rows"),
        ("typical", lambda a: a[:0], "typical rows"),
        ("typical", lambda a: a[0], "typical rows"),
        ("typical", lambda a: a.astype(float), "typical rows"),
        ("typical", with_nan, "typical is not"),
        ("typical", lambda a: a + np.inf, "typical rows"),
        ("intervals predictions", lambda a: -a, "intervals do not fit"),
        ("intervals weights", lambda a: a * np.inf, "intervals do not fit"),
        ("target parts 0 scale", np.inf, "no usable scale"),
        ("target parts 0 low", np.inf, "no usable scale"),
        ("typical", "rows", "typical is not"),
        ("importances", lambda a: a[1:], "one importance for each column"),
        ("importances", lambda a: a.astype(str), "importances is not"),
        ("importances", with_nan, "importances is not"),
        ("intervals", 0.9, "intervals is not"),
        ("intervals errors", lambda a: a[:, 1:], "intervals do not fit"),
        ("intervals errors", with_nan, "errors is not"),
        ("intervals predictions", lambda a: a[0], "intervals do not fit"),
        ("intervals predictions", with_nan, "predictions is not"),
        ("intervals weights", lambda a: 0 * a, "intervals do not fit"),
        ("intervals members", lambda members: members[1:], "weights do not add up"),
        ("intervals members 0 state network link", "identity", "outputs do not fit"),
        ("intervals encoder encodings 0 columns", [1], "intervals do not fit"),
        ("encoder gain", with_nan, "gain is not"),
        ("target parts", lambda parts: 2 * parts, "outputs do not fit"),
        ("target parts", ["y"], "parts is not"),
        ("target parts 0 scale", "1", "scale is not"),
        ("target loss", "poisson", "outputs do not fit"),
        (SPELLINGS, "[]", "spellings is not"),
        *((SPELLINGS, text, "not a list of texts") for text in (b"[", b"\xff", b"{}", b"[1]")),
    ],
)
def test_a_part_that_no_fit_leaves(record, path, place, change, words):
    damaged = changed(record, place.split(), change)
    with pytest.raises(ValueError, match=words):
        write_model(path, Stored("TabularRegressor", {}, damaged))
    write_unchecked(path, damaged)
    with pytest.raises(ValueError, match=f"does not hold a valid model: .*{words}"):
        em.load(path)


@pytest.mark.parametrize(("field", "value"), [("parts", []), ("loss", "hinge"), ("quantile", 1.0)])
def test_a_target_that_no_fit_leaves(record, path, field, value):
    write_unchecked(path, changed(record, ["target", field], value))
    with pytest.raises(ValueError, match=r"valid model: .*(target|loss|quantile)"):
        em.load(path)
