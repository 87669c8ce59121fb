"""The step that puts Eigen's headers in third_party/, run on small local archives."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CMAKE = shutil.which("cmake")
pytestmark = pytest.mark.skipif(CMAKE is None, reason="needs cmake")


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "third party"
    folder.mkdir()
    for script in (Path(__file__).parents[2] / "third_party/eigen").glob("*.cmake"):
        shutil.copy(script, folder)
    return folder


def headers(folder, version):
    macros = folder / "Eigen/src/Core/util/Macros.h"
    macros.parent.mkdir(parents=True)
    parts = zip(("WORLD", "MAJOR", "MINOR"), version.split("."), strict=True)
    macros.write_text("".join(f"#define EIGEN_{name}_VERSION {n}\n" for name, n in parts))
    (folder / "Eigen/Core").touch()
    return folder


def archive(home, version="3.3.9"):
    source = headers(home.parent / "eigen", version)
    path = Path(shutil.make_archive(source, "gztar", source.parent, source.name))
    return {"URL": path.as_uri(), "SHA256": hashlib.sha256(path.read_bytes()).hexdigest()}


def vendor(home, **options):
    """Runs with only `home` on PATH and a local URL, so that nothing is fetched."""
    options = {"URL": (home / "absent").as_uri(), **options}
    defines = [f"-DEIGENMLP_EIGEN_{name}={value}" for name, value in options.items()]
    done = subprocess.run(
        [CMAKE, *defines, "-P", home / "vendor.cmake"],
        env={"PATH": str(home)},
        capture_output=True,
        text=True,
    )
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def test_fills_once_over_what_an_interrupted_fill_left(home):
    headers(home / "staging/include", "1.0.0")
    (home / "include").mkdir()
    assert vendor(home, **archive(home))[0] == 0
    assert (home / "include/Eigen/Core").exists()
    assert not (home / "staging").exists()
    assert vendor(home)[0] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_failing_micromamba_gives_way_to_the_archive(home):
    (home / "micromamba").write_text("#!/bin/sh\necho no channel; exit 1\n")
    (home / "micromamba").chmod(0o755)
    assert "no channel" in vendor(home)[1]
    assert "came from: archive" in vendor(home, **archive(home))[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (lambda home: {}, "not on PATH"),
        (lambda home: archive(home) | {"SHA256": "0" * 64}, "its SHA-256 is"),
        (lambda home: archive(home, "3.3.8"), "in it is 3.3.8"),
    ],
)
def test_no_source_leaves_nothing_and_shows_the_option(home, options, cause):
    status, message = vendor(home, **options(home))
    assert status != 0
    assert cause in message
    assert "cmake.define.EIGENMLP_EIGEN_DIR" in message
    assert not (home / "include").exists()


@pytest.mark.parametrize(("version", "accepted"), [("3.3.9", 1), ("3.4.0", 1), ("3.3.7", 0)])
def test_a_packagers_own_eigen(home, version, accepted):
    status, message = vendor(home, DIR=headers(home.parent / "own", version))
    assert (status == 0) == accepted
    assert version in message
    assert not (home / "include").exists()
