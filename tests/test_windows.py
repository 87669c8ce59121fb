"""What Windows does in its own way: consoles, code pages, open files and child processes."""

import csv
import io
import os
import subprocess
import sys
import threading

import pytest

import eigenmlp as em
from eigenmlp.original.crossvalidation import RECORDED
from eigenmlp.original.program import STANDALONE
from eigenmlp.storage import atomic

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
EIGENMLP = [sys.executable, "-m", "eigenmlp"]


def in_own_console(program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    flags = subprocess.CREATE_NO_WINDOW
    return subprocess.run(command, capture_output=True, creationflags=flags, timeout=120)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A table and its model, with names and labels that no one code page holds."""
    folder = tmp_path_factory.mktemp("données 数据")
    rows = "".join(f"{i % 17},{'是' if i % 17 > 8 else 'né'}\r\n" for i in range(100))
    (folder / "表.csv").write_bytes(f"größe,目标\r\n{rows}".encode("utf-8-sig"))
    train = ["train", "表.csv", "--target", "目标", "--model", "模型", "--preset", "fast"]
    subprocess.run([*EIGENMLP, *train], cwd=folder, check=True, capture_output=True)
    return folder


def test_a_pipe_carries_any_label_both_ways(folder):
    printed = subprocess.check_output(
        [*EIGENMLP, "predict", folder / "模型", "-"], input="größe\r\n0\r\n16\r\n".encode()
    )
    assert b"\r\r" not in printed
    assert [row[0] for row in csv.reader(io.StringIO(printed.decode()))][1:] == ["né", "是"]


SCREEN_AFTER = """
import ctypes, msvcrt, os, subprocess, sys
system, text, count = ctypes.windll.kernel32, ctypes.create_unicode_buffer(10**6), ctypes.c_ulong()
before = system.GetConsoleOutputCP()
screen = os.open("CONOUT$", os.O_RDWR)
subprocess.run(sys.argv[1:], stdout=screen, check=True)
handle = ctypes.c_void_p(msvcrt.get_osfhandle(screen))
system.ReadConsoleOutputCharacterW(handle, text, len(text) - 1, 0, ctypes.byref(count))
assert system.GetConsoleOutputCP() == before
sys.stdout.buffer.write(text.value.encode())
"""


def test_a_console_shows_any_label(folder):
    for command, shown in [
        ([*EIGENMLP, "predict", folder / "模型", folder / "表.csv"], "是"),
        ([sys.executable, "-u", "-m", "eigenmlp", "demo", "--format", "original"], "率"),
        ([STANDALONE], "率"),
    ]:
        done = in_own_console(SCREEN_AFTER, *command)
        assert shown in done.stdout.decode(), done.stderr


PRESS_CTRL_C = """
import ctypes, sys, threading
from eigenmlp.cli import main
system = ctypes.windll.kernel32
system.SetConsoleCtrlHandler(None, False)  # A parent may have passed on that it is ignored.
threading.Timer(1, system.GenerateConsoleCtrlEvent, (0, 0)).start()
sys.exit(main(["demo", "--epochs", "50000000", "--alph", "0.0001"]))
"""


def test_the_consoles_ctrl_c_ends_a_run():
    done = in_own_console(PRESS_CTRL_C)
    assert (done.returncode, done.stderr.strip()) == (130, b"eigenmlp: interrupted")


def test_a_save_waits_for_a_reader_and_else_names_the_cause(tmp_path, monkeypatch):
    (path := tmp_path / "model").write_bytes(b"old")
    with path.open("rb") as reader:
        monkeypatch.setattr(atomic, "_PATIENCE_SECONDS", 0.05)
        with pytest.raises(PermissionError, match="open in a program"):
            atomic.replace_file(str(path), [b"new"])
        assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
        monkeypatch.setattr(atomic, "_PATIENCE_SECONDS", 60)
        threading.Timer(0.1, reader.close).start()
        atomic.replace_file(str(path), [b"new"])
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize("name", ["NUL", "what?.safetensors", "a*b"])
def test_a_name_that_windows_forbids_is_refused_before_training(name, files, run):
    done = run("train", files / "clean.csv", "--target", "left", "--model", name)
    assert (done.code, done.out, os.listdir()) == (2, "", [])
    assert name in done.err


@pytest.fixture
def batch(tmp_path):
    def write(body):
        (path := tmp_path / "my program.bat").write_text(f"@echo off\n{body}\n")
        return path

    return write


def test_a_program_that_ends_with_pause(batch):
    assert em.crossvalidate(binary=batch(f'type "{RECORDED / "msvc.txt"}"\npause'), timeout=60).ok


@pytest.mark.parametrize(
    ("status", "message"),
    [(0xC0000005, "crashed with code 0xc0000005"), (0xC0000135, "a DLL that it needs is missing")],
)
def test_a_crash_is_named(batch, status, message):
    with pytest.raises(ValueError, match=message):
        em.crossvalidate(binary=batch(f"exit {status - 2**32}"), timeout=60)


def test_a_stopped_programs_child_ends_too(batch, tmp_path):
    (child := tmp_path / "child.py").write_text(
        "import os, time\nheld = open(__file__)\n"
        "try: os.write(1, bytes(10**7))\nfinally: time.sleep(100)"
    )
    with pytest.raises(ValueError, match="printed more than"):
        em.crossvalidate(binary=batch(f'"{sys.executable}" "{child}"'), timeout=60)
    atomic.replace_file(str(child), [b"free"])  # which a living child would not allow
    assert child.read_bytes() == b"free"
