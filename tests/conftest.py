import signal
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest

from eigenmlp._core import cpu_isas
from eigenmlp.cli import main
from eigenmlp.engine import dispatch

Result = namedtuple("Result", "code out err")


@pytest.fixture(autouse=True)
def seeded():
    """A model with no `random_state` draws from NumPy's own, so every test starts that alike."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, and some tests send it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=cpu_isas())
def isa(request, monkeypatch):
    """Runs the test on each instruction set that this processor has."""
    monkeypatch.setenv("EIGENMLP_ISA", request.param)
    dispatch.isa.cache_clear()
    dispatch.compiled.cache_clear()
    assert dispatch.compiled().__name__ == f"eigenmlp._engine_{request.param}"
    yield request.param
    dispatch.isa.cache_clear()
    dispatch.compiled.cache_clear()


@pytest.fixture(scope="session")
def files():
    """One made-up table of members, saved in several ways. The target is `left`."""
    return Path(__file__).parent / "tabular" / "files"


@pytest.fixture(scope="session")
def clean(files):
    return (files / "clean.csv").read_text(encoding="utf-8")


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *args: Result(main(list(map(str, args))), *capsys.readouterr())


@pytest.fixture
def train(run):
    def train(table, *options, target="left"):
        return run("train", table, "--target", target, "--model", "m.safetensors", *options)

    return train
