import os
import platform
import subprocess
import sys

import pytest

import eigenmlp as em
from eigenmlp import _core, engine
from eigenmlp.cli import demo, main
from eigenmlp.original.crossvalidation import RECORDED
from eigenmlp.original.program import STANDALONE

EIGENMLP = [sys.executable, "-m", "eigenmlp"]
IS_EXACT = platform.machine() in ("x86_64", "AMD64") and _core.EIGEN_VERSION == "3.3.9"


@pytest.mark.parametrize("libc", ["msvc", "glibc"])
@pytest.mark.parametrize("program", [[STANDALONE], [*EIGENMLP, "demo", "--format", "original"]])
def test_prints_what_the_original_printed(program, libc, tmp_path):
    ascii_terminal = {**os.environ, "PYTHONIOENCODING": "ascii"}
    printed = subprocess.check_output([*program, "--libc", libc], env=ascii_terminal)
    if IS_EXACT:
        assert printed == (RECORDED / f"{libc}.txt").read_bytes()
    (tmp_path / "run.txt").write_bytes(printed)
    assert em.crossvalidate(output=tmp_path / "run.txt").ok


def test_the_stand_alone_program_refuses_an_unknown_libc():
    done = subprocess.run([STANDALONE, "--libc=musl"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "got 'musl'" in done.stderr


def test_demo_shows_both_accuracies_and_plots(tmp_path, capsys):
    assert main(["demo", "--plot", str(tmp_path / "demo.png")]) == 0
    shown = capsys.readouterr().out
    assert all(part in shown for part in ("0.6392", "0.05942", "95% (95 of 100", "80.6%"))
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_info_and_version(capsys):
    assert main(["info"]) == 0
    facts = dict(line.split(":") for line in capsys.readouterr().out.splitlines())
    assert facts["instruction set"].strip() == engine.isa()
    assert facts["Eigen"].strip() == _core.EIGEN_VERSION
    assert int(facts["threads"]) == engine.default_threads()
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"eigenmlp {em.__version__}\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("demo --epochs 0", "epochs must be an integer of at least 1"),
        ("demo --alph 9", "diverged"),
        ("demo --plot demo.docx", "extension must be one of"),
        ("demo --plot absent/demo.png", "absent: no such folder"),
        ("crossvalidate --output absent.txt", "absent.txt: No such file"),
        ("crossvalidate --hidden 6", "need a binary"),
        ("crossvalidate --tolerance nan", "tolerance"),
    ],
)
def test_a_mistake_is_one_line(command, message, capsys):
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert len(printed.err.splitlines()) == 1
    assert message in printed.err


def test_matplotlib_is_optional(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["demo"]) == 0
    assert main(["demo", "--plot", "demo.png"]) == 2
    assert "pip install matplotlib" in capsys.readouterr().err


def test_ctrl_c(monkeypatch, capsys):
    def interrupt(args):
        raise KeyboardInterrupt

    monkeypatch.setattr(demo, "run", interrupt)
    assert main(["demo"]) == 130
    assert capsys.readouterr().err == "eigenmlp: interrupted\n"


@pytest.mark.parametrize("arguments", [["info"], ["demo", "--format=original"]])
def test_a_closed_pipe_is_quiet(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*EIGENMLP, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_demo_loads_nothing_heavier_than_numpy():
    code = "import sys, eigenmlp.cli; eigenmlp.cli.main(['demo']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in loaded
    assert not loaded & {"sklearn", "scipy", "pandas", "pyarrow", "matplotlib"}
