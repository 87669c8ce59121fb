"""`eigenmlp export`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import eigenmlp as em
from made_up_tables import houses


@pytest.fixture(scope="module")
def table_model():
    X = houses(100, seed=0)
    y = X.pop("price")
    return em.TabularRegressor(
        n_estimators=2, hidden_layer_sizes=(8,), max_iter=3, random_state=0
    ).fit(X, y)


@pytest.fixture(params=["table", "mlp"])
def model(request, table_model, fitted, run):
    """It is saved as m.safetensors."""
    is_table = request.param == "table"
    em.save(table_model if is_table else fitted("multiclass", np.float32)[0], "m.safetensors")
    return em.load("m.safetensors")


@pytest.mark.parametrize("file", ["out.onnx", "OUT.ONNX", "out.c", "out.h"])
def test_the_ending_chooses_what_is_written(run, model, file):
    is_onnx = file.lower().endswith("onnx")
    expected = em.to_onnx(model).SerializeToString() if is_onnx else em.to_c(model).encode()
    Path(file).write_text("an earlier export")
    code, out, err = run("export", "m.safetensors", file)
    assert (code, out + err) == (0, f"Wrote {file}, {len(expected):,} bytes.\n")
    assert Path(file).read_bytes() == expected


def test_name(run, model):
    assert run("export", "m.safetensors", "out.c", "--name", "churn").code == 0
    assert Path("out.c").read_text() == em.to_c(model, "churn")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["m.safetensors", "out.txt"], "end it in .onnx, .c or .h"),
        (["m.safetensors", "out"], "end it in .onnx, .c or .h"),
        (["m.safetensors", "out.onnx", "--name", "churn"], "--name is for C"),
        (["m.safetensors", "out.c", "--name", "my-model"], "C identifier"),
        (["m.safetensors", "out.c", "--name", ""], "C identifier"),
        (["m.safetensors", "out.onnx"], "ONNX cannot read the words"),
        (["m.safetensors", "absent/out.c"], "absent"),
        (["m.safetensors", "folder.c"], "is a folder"),
        (["model.c", "./model.c"], "would overwrite the model"),
        (["absent.safetensors", "out.c"], "absent.safetensors"),
        (["table.csv", "out.c"], "table.csv"),
    ],
)
def test_a_refusal_changes_no_file(run, files, arguments, message):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}

    for name in ("m.safetensors", "model.c"):
        shutil.copy(files / "v3-left.safetensors", name)
    shutil.copy(files / "clean.csv", "table.csv")
    Path("folder.c").mkdir()
    before = contents()
    code, _, err = run("export", *arguments)
    assert code != 0
    assert message in err
    assert contents() == before
