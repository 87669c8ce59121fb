import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenmlp as em
from eigenmlp.cli import main
from eigenmlp.original.comparison import compare
from eigenmlp.original.crossvalidation import RECORDED, TOLERANCE, check_output
from eigenmlp.original.experiment import Experiment
from eigenmlp.original.printout import parse_run

TEXT = {libc: (RECORDED / f"{libc}.txt").read_text("utf-8") for libc in ("msvc", "glibc")}
PROMPT = "请按任意键继续. . . "
needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the programs are shell scripts")


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    def crossvalidate_bytes(data):
        path = tmp_path_factory.getbasetemp() / "captured.txt"
        path.write_bytes(data)
        return em.crossvalidate(output=path)

    return crossvalidate_bytes


@pytest.fixture
def script(tmp_path):
    def write(body):
        path = tmp_path / "my program"
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return write


def test_nn_and_the_engine_follow_the_recordings():
    result = em.crossvalidate()
    assert result
    assert len({(c.source, c.libc, c.subject) for c in result.comparisons}) == 8
    for c in result.comparisons:
        assert max(c.max_loss_difference, c.max_prediction_difference) < 1e-4
        assert c.accuracy == {"msvc": 0.95, "glibc": 0.98}[c.libc]


def test_the_report_says_what_each_comparison_shows():
    report = str(em.crossvalidate())
    assert "stand-alone program, built from NN's own code: a check of the installation" in report
    assert "losses exact to all six digits: all 2,000" in report
    assert "not judged" not in report


@pytest.mark.parametrize("libc", TEXT)
def test_any_one_number_changed_by_one_percent_fails(libc):
    run, problem = parse_run(TEXT[libc].encode(), "recording"), Experiment().problem(libc)
    for field, first_bad, base in (("losses", "epoch", 1), ("predictions", "sample", 0)):
        for index in range(len(getattr(run, field))):
            values = getattr(run, field).copy()
            values[index] *= 1.01 if index % 2 else 0.99
            changed = dataclasses.replace(run, **{field: values})
            comparison = compare(changed, run, problem, TOLERANCE)
            assert getattr(comparison, f"first_bad_{first_bad}") == index + base


@pytest.mark.parametrize(
    ("libc", "old", "new", "message"),
    [
        ("msvc", "0.636377", "0.642741", "first epoch out of tolerance: 2"),
        ("msvc", "0.639204", "-nan(ind)", "first epoch out of tolerance: 1"),
        ("msvc", "1.04281", "1.05324", "first sample whose line differs: 0"),
        ("msvc", "is True", "is False", "first sample whose line differs: 0"),
        ("msvc", "for         1", "for         0", "first sample whose line differs: 0"),
        ("glibc", "0.98\n", "0.97\n", "accuracy is 0.98, not 0.97"),
    ],
)
def test_a_mismatch_is_named_and_exits_with_1(libc, old, new, message, tmp_path, capsys):
    (tmp_path / "run.txt").write_text(TEXT[libc].replace(old, new, 1), "utf-8")
    assert main(["crossvalidate", "--output", str(tmp_path / "run.txt")]) == 1
    assert capsys.readouterr().out.count(message) == 1


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-8-sig", "utf-16", "ascii"])
def test_output_from_windows(check, encoding):
    text = TEXT["glibc"].replace("e-05", "e-005").replace("\n", "\r\n") + PROMPT
    result = check(text.encode(encoding, "replace"))
    assert result.ok
    assert result.comparisons[0].libc == "glibc"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("hello\n", "line 1 is 'hello'"),
        (TEXT["msvc"][:900], "it ends after line"),
        (TEXT["msvc"] * 2, "expected the end, but line 2103"),
        (TEXT["msvc"].partition("\n")[2], "1999 epochs, expected 2000.*--epochs 1999"),
        (TEXT["msvc"].replace("for         1", "for         0"), "neither msvc's nor glibc's"),
        ("1\n" * 2**20, "more than"),
    ],
    ids=range(7),
)
def test_other_text_is_refused(check, text, message):
    with pytest.raises(ValueError, match=message):
        check(text.encode())


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 23805), st.integers(0, 40), st.binary(max_size=6) | st.just(b"9"))
def test_damage_gives_a_verdict_or_a_clear_error(start, length, inserted):
    clean = TEXT["msvc"].encode()
    damaged = clean[:start] + inserted + clean[start + length :]
    try:
        passed = check_output(damaged, "captured.txt", Experiment()).ok
    except ValueError as error:
        assert "captured.txt" in str(error)  # noqa: PT017
        return
    if passed:
        before, after = parse_run(clean, ""), parse_run(damaged, "")
        np.testing.assert_allclose(after.losses, before.losses, rtol=2e-4)
        np.testing.assert_allclose(after.predictions, before.predictions, atol=2e-4)


def test_a_build_with_other_constants(tmp_path, capsysbinary):
    options = [
        "--samples=31",
        "--features=3",
        "--hidden=7",
        "--epochs=50",
        "--alph=.05",
        "--seed=9",
    ]
    main(["demo", "--format=original", "--libc=glibc", *options])
    (tmp_path / "run.txt").write_bytes(capsysbinary.readouterr().out)
    command = ["crossvalidate", f"--output={tmp_path / 'run.txt'}", *options]
    assert main(command) == 0
    for wrong, hint in [
        (["--hidden=6"], b"those of --hidden 7;"),
        (["--alph=.1"], b"those of --alph 0.05;"),
        (["--hidden=6", "--alph=.1"], b"used --hidden 6 and --alph 0.1"),
    ]:
        assert main([*command, *wrong]) == 1
        assert hint in capsysbinary.readouterr().out


@needs_sh
def test_a_binary_in_this_folder_that_waits_for_a_key(script, monkeypatch):
    path = script(f"cat '{RECORDED}/glibc.txt'; echo 'Press any key'; read key; exit 0")
    monkeypatch.chdir(path.parent)
    assert em.crossvalidate(binary=path.name).ok


@needs_sh
@pytest.mark.parametrize(
    ("body", "timeout", "message"),
    [
        ("sleep 100", 0.1, "did not finish within 0.1 s"),
        ("exec >&- 2>&-; sleep 100", 0.1, "did not finish"),
        ("sleep 100 &", 0.1, "did not finish"),
        ("ulimit -c 0; kill -SEGV $$", 10, "crashed with signal 11"),
        ("echo no library >&2; exit 3", 10, "exit status 3, after printing 'no library'"),
        ("echo hello", 10, "line 1 is 'hello'"),
    ],
)
def test_a_binary_that_misbehaves(script, body, timeout, message):
    with pytest.raises(ValueError, match=message):
        em.crossvalidate(binary=script(body), timeout=timeout)


def test_a_binary_that_cannot_run(tmp_path):
    for path in (tmp_path / "absent", tmp_path, RECORDED / "msvc.txt"):
        with pytest.raises(ValueError, match="cannot run"):
            em.crossvalidate(binary=path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
@pytest.mark.parametrize("body", ["yes 0.5", "yes >&2", "cat /dev/zero", None])
def test_endless_output_and_huge_sizes_under_a_memory_cap(script, body):
    if "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer reserves more address space than the cap")
    arguments = (
        ["crossvalidate", "--binary", script(body)] if body else ["demo", "--hidden=1000000"]
    )
    capped = 'ulimit -v 1000000; OPENBLAS_NUM_THREADS=1 exec "$@"'
    command = ["sh", "-c", capped, "sh", sys.executable, "-m", "eigenmlp", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    (message,) = done.stderr.splitlines()
    assert ("printed more than" if body else "MiB of memory") in message
