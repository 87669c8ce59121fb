"""What the commands may write, and what they refuse before they start."""

import os
import sys

import numpy as np
import pytest
import safetensors.numpy

from eigenmlp.cli import predict
from eigenmlp.cli.outputs import check_outputs


def test_predict_to_a_file_replaces_only_an_earlier_answer(clean, model, run, write, monkeypatch):
    monkeypatch.setattr(predict, "_HELD_CHARACTERS", 100)
    table, output = write(clean.replace("Lyon", "Łódź")), write("earlier", "out.csv")
    assert run("predict", model, write("a,b\n1,2\n", "bad.csv"), "--output", output).code == 2
    assert output.read_text() == "earlier"
    assert run("predict", model, table, "--keep", "city", "--output", output)[:2] == (0, "")
    assert output.read_bytes() == run("predict", model, table, "--keep", "city").out.encode()
    for taken, role in ((model, "the model"), (table, "the table")):
        assert f"would overwrite {role}" in run("predict", model, table, "--output", taken).err


def test_only_a_model_file_is_replaced(files, model, write):
    newer = model.read_bytes().replace(b'"format_version":"', b'"format_version":"9', 1)
    newer = (int.from_bytes(newer[:8], "little") + 1).to_bytes(8, "little") + newer[8:]
    for content in (
        model.read_bytes()[:-9],
        (files / "v1-left.safetensors").read_bytes(),
        newer,
        b"",
    ):
        check_outputs(str(write(content)), None, ["-"])
    for content in ("a,b\n1,2\n", safetensors.numpy.save({"weights": np.ones(2)})):
        with pytest.raises(ValueError, match="not a model file"):
            check_outputs(str(write(content)), None, ["-"])


def test_outputs_are_checked_through_links(write, tmp_path):
    table = write("a,b\n", "t.png")
    (tmp_path / "link.png").hardlink_to(table)
    with pytest.raises(ValueError, match="would overwrite the table"):
        check_outputs(str(tmp_path / "m"), str(tmp_path / "link.png"), ["-", str(table)])


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's own folders")
@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("new/", "is a folder"),
        (".", "is a folder"),
        (os.devnull, "not a regular file"),
        ("/proc/m", "no file can be made in /proc"),
        ("m" * 300, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_what_saving_would_refuse_is_refused_first(path, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for outputs in ((path, None), ("m", path)):
        with pytest.raises((ValueError, OSError), match=message):
            check_outputs(*outputs, [])
    assert not list(tmp_path.iterdir())


def test_a_read_only_model_is_refused_first(write, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # The superuser may write to any file.
    with pytest.raises(PermissionError):
        check_outputs(str(write("", "m")), None, [])
