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
    (folder / "Eigen/src/Core/util").mkdir(parents=True)
    (folder / "Eigen/Core").touch()
    file, numbers = "src/Core/util/Macros.h", version.split(".")
    if numbers[0] != "3":
        file, numbers = "Version", ["3", *numbers]
    parts = zip(("WORLD", "MAJOR", "MINOR", "PATCH"), numbers, strict=False)
    lines = "".join(f"#define EIGEN_{name}_VERSION {n}\n" for name, n in parts)
    (folder / "Eigen" / file).write_text(lines)
    return folder


def archive(home, name="eigen", format="gztar"):
    """Options for an archive of made-up headers, with the hash of those headers."""
    source = headers(home.parent / name, "3.3.9")
    listing = "".join(
        f"{hashlib.sha256((source / file).read_bytes()).hexdigest()}  {file}\n"
        for file in ("Eigen/Core", "Eigen/src/Core/util/Macros.h")
    )
    (source / "Eigen/CMakeLists.txt").write_text(name)
    path = Path(shutil.make_archive(source, format, source.parent, source.name))
    return {"URLS": path.as_uri(), "SHA256": hashlib.sha256(listing.encode()).hexdigest()}


def altered(home):
    options = archive(home, "altered")
    (home.parent / "altered/Eigen/Core").write_text("// one more line")
    shutil.make_archive(home.parent / "altered", "gztar", home.parent, "altered")
    return options


def web_page(home):
    (home.parent / "page").write_text("<html>Please sign in</html>")
    return {"URLS": (home.parent / "page").as_uri()}


def absent(home):
    return {"URLS": (home / "absent").as_uri()}


def vendor(home, **options):
    """Runs with only `home` on PATH and a local URL, so that nothing is fetched."""
    options = absent(home) | options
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
    assert "came from: file:" in vendor(home, **archive(home))[1]


@pytest.mark.parametrize("first", [absent, altered, web_page])
def test_the_mirror_answers_for_a_bad_source_however_it_packs(home, first):
    mirror = archive(home, "mirror", "zip")["URLS"]
    urls = f"{first(home)['URLS']};{mirror}"
    assert f"came from: {mirror}" in vendor(home, **archive(home) | {"URLS": urls})[1]
    assert (home / "include/Eigen/Core").read_text() == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [(absent, "not on PATH"), (altered, "headers' SHA-256 is"), (web_page, "not an archive")],
)
def test_no_source_leaves_nothing_and_shows_the_option(home, options, cause):
    status, message = vendor(home, **options(home))
    assert status != 0
    assert cause in message
    assert "cmake.define.EIGENMLP_EIGEN_DIR" in message
    assert not (home / "include").exists()


@pytest.mark.parametrize(
    ("version", "accepted"), [("3.3.9", 1), ("3.4.0", 1), ("5.0.1", 1), ("3.3.7", 0), ("6.0.0", 0)]
)
def test_a_packagers_own_eigen(home, version, accepted):
    status, message = vendor(home, DIR=headers(home.parent / "own", version))
    assert (status == 0) == accepted
    assert version in message
    assert not (home / "include").exists()
