"""The step that picks Visual Studio's clang-cl, run on a stand-in for Visual Studio."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CMAKE = shutil.which("cmake")
SCRIPT = Path(__file__).parents[2] / "cmake/prefer_clang_cl.cmake"
pytestmark = [
    pytest.mark.skipif(CMAKE is None, reason="needs cmake"),
    pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script"),
]

# It knows one installation, of release 17, and answers only if asked for one with Clang.
VSWHERE = r"""#!/bin/bash
case "$*" in *"-version [17.0,18.0) -requires "*Llvm.ClangToolset*)
  printf 'C:\\Visual Stüdio\\2022\r\n'
esac
"""


@pytest.fixture
def choice(tmp_path):
    """The toolset, the installation and the compiler that the script leaves set."""

    def choice(generator, environment, **settings):
        lines = [f'set(CMAKE_{name} "{value}")' for name, value in settings.items()]
        lines += [
            f'set(CMAKE_GENERATOR "{generator}")',
            f'include("{SCRIPT}")',
            'message("${CMAKE_GENERATOR_TOOLSET}|${CMAKE_GENERATOR_INSTANCE}|${CMAKE_CXX_COMPILER}")',
        ]
        (script := tmp_path / "ask.cmake").write_text("\n".join(lines))
        done = subprocess.run(
            [CMAKE, "-P", script], env=environment, capture_output=True, text=True, check=True
        )
        return done.stderr.strip().split("|")

    return choice


@pytest.fixture
def installer(tmp_path):
    vswhere = tmp_path / "Program Files (x86)/Microsoft Visual Studio/Installer/vswhere.exe"
    vswhere.parent.mkdir(parents=True)
    vswhere.write_text(VSWHERE, encoding="utf-8")
    vswhere.chmod(0o755)
    return {"ProgramFiles(x86)": str(tmp_path / "Program Files (x86)")}


@pytest.fixture
def prompt(tmp_path):
    compiler = tmp_path / "V C/Tools/Llvm/x64/bin/clang-cl.exe"
    compiler.parent.mkdir(parents=True)
    compiler.touch()
    return {"VCINSTALLDIR": f"{tmp_path}\\V C\\", "VSCMD_ARG_TGT_ARCH": "x64"}


def test_takes_the_installation_that_has_clang(choice, installer):
    assert choice("Visual Studio 17 2022", installer) == ["ClangCL", "C:/Visual Stüdio/2022", ""]


def test_takes_clang_in_a_developer_prompt(choice, prompt, tmp_path):
    assert choice("Ninja", prompt) == ["", "", f"{tmp_path}/V C/Tools/Llvm/x64/bin/clang-cl.exe"]


def test_leaves_msvc_where_there_is_no_clang(choice, installer, prompt):
    assert choice("Visual Studio 16 2019", installer) == ["", "", ""]
    assert choice("Visual Studio 17 2022", {}) == ["", "", ""]
    assert choice("Ninja", prompt | {"VSCMD_ARG_TGT_ARCH": "arm64"}) == ["", "", ""]


def test_leaves_the_users_choice(choice, installer, prompt):
    assert choice("Visual Studio 17 2022", installer, GENERATOR_TOOLSET="v143") == ["v143", "", ""]
    assert choice("Ninja", prompt, CXX_COMPILER="g++") == ["", "", "g++"]
    assert choice("Ninja", prompt | {"CXX": "g++"}) == ["", "", ""]
