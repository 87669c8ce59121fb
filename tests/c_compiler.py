"""Compiling exported C, with no warning allowed."""

import os
import shutil
import subprocess
import sys

import pytest

STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
IS_WINDOWS = sys.platform == "win32"
SHARED = ["-shared"] if IS_WINDOWS else ["-shared", "-fPIC"]
SANITIZED = [] if IS_WINDOWS else ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def build(source, output, *arguments, compiler=None):
    """With the system's C compiler, unless another is named. Skips the test if it is missing."""
    compiler = compiler or os.environ.get("CC", "cc")
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    language = ["-x", "c++", "-std=c++11"] if compiler.endswith("++") else ["-std=c99"]
    subprocess.run([compiler, *language, *STRICT, source, *arguments, "-o", output], check=True)
    return output
