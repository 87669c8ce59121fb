"""What a tabular model cannot be exported as, and the way out."""

from dataclasses import replace
from subprocess import CalledProcessError

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import eigenmlp as em
from table_runtimes import CTable, OnnxTable, assert_same_answers

pytestmark = pytest.mark.filterwarnings("ignore::eigenmlp.DataWarning")

SMALL = {"n_estimators": 2, "hidden_layer_sizes": (8,), "max_iter": 5, "random_state": 0}


@pytest.fixture(scope="module")
def model(files):
    return em.load(files / "v2-left.safetensors")


def test_each_way_out_when_onnx_refuses_words(tmp_path):
    jobs = [
        f"{a} {b}"
        for a in ("senior", "junior", "chief", "acting")
        for b in ("cook", "clerk", "nurse")
    ]
    X = pd.DataFrame(
        {"job": [f"{job} {town}" for job in jobs for town in ("Oslo", "Bern", "Rome")] * 6}
    )
    y = X["job"].str.len()
    model = em.TabularRegressor(**SMALL).fit(X, y)
    with pytest.raises(ValueError, match=r"words of text.*'job'.*to C.*categorical_features"):
        em.to_onnx(model)
    assert_same_answers(CTable(model, tmp_path, flags=["-O0"]), model, X)
    model = clone(model).set_params(categorical_features=["job"]).fit(X, y)
    assert_same_answers(OnnxTable(model), model, X)


def test_onnx_refuses_a_column_with_no_name():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["", "b"])
    with pytest.raises(ValueError, match="needs a name"):
        em.to_onnx(em.TabularRegressor(**SMALL).fit(X, X["b"]))


def test_int8_is_refused(model):
    with pytest.raises(ValueError, match="int8' is for an MLP"):
        em.to_c(model, weights="int8")


def test_fast_math_is_refused(model, compile_c, capfd):
    with pytest.raises(CalledProcessError):
        compile_c(em.to_c(model), "-c", "-ffast-math")
    assert "this model needs NaN" in capfd.readouterr().err


@pytest.mark.parametrize("export", [em.to_c, em.to_onnx])
class TestBoth:
    def test_only_float32(self, export, model):
        assert export(model, dtype="float32") == export(model)
        with pytest.raises(ValueError, match="are float32, and dtype is float64"):
            export(model, dtype="float64")

    def test_an_unfitted_model(self, export):
        with pytest.raises(NotFittedError):
            export(em.TabularRegressor())

    def test_an_earlier_format_warns_of_the_spellings_it_lacks(self, export, model):
        with pytest.warns(em.DataWarning, match="spelled the categories of 'city'.*'shop'") as seen:
            export(model)
        assert [warning.filename for warning in seen] == [__file__]

    def test_rare_categories_that_an_earlier_format_kept_only_checksums_of(self, export, model):
        record = model.to_record()
        columns = [
            replace(c, format=replace(c.format, rare=bytes(4))) if c.name == "shop" else c
            for c in record.schema.columns
        ]
        with pytest.raises(ValueError, match=r"rare values of 'shop'.*Fit it again"):
            export(replace(record, schema=replace(record.schema, columns=columns)))
