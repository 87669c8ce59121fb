"""Labels and feature names stay text, whatever they hold."""

import json

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em

TEXTS = [
    "",
    '"; int main(void) { return 1; } //',
    "'",
    "back\\slash\\",
    "*/ #error /*",
    "??/ ??= ???-",
    "line\nbreak\r\n\t",
    "naïve 猫 🐈 \u202e",
    "nul\0inside",
    "\x011",
    "%s $real ${name} {0} \\1 model_predict MODEL_ROWS",
    "long'\"\\?é" * 600,
]


@pytest.fixture(scope="module")
def model_and_rows():
    X = np.eye(len(TEXTS))
    names = [*TEXTS[1:], "final nul\0"]
    model = em.MLPClassifier((), solver="lbfgs", random_state=0)
    return model.fit(pd.DataFrame(X, columns=names), TEXTS), X, names


def test_in_c(in_c, model_and_rows, compiler):
    model, X, names = model_and_rows
    compiled = in_c(model, compiler=compiler)
    assert compiled.predict(X).tolist() == TEXTS
    assert compiled.texts("feature_name", len(names)) == names


def test_in_onnx(in_onnx, model_and_rows):
    model, X, names = model_and_rows
    runtime = in_onnx(model)
    assert runtime.predict(X).tolist() == TEXTS
    metadata = runtime.session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["feature_names"]) == names
    assert json.loads(metadata["classes"]) == sorted(TEXTS)
