import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EIGEN = ROOT / "third_party/eigen/include"


@pytest.mark.skipif(not (shutil.which("c++") and EIGEN.exists()), reason="needs c++ and Eigen")
def test_training_allocates_nothing(tmp_path):
    sources = [Path(__file__).with_name("allocations.cpp")]
    sources += [ROOT / "cpp/original" / name for name in ("nn.cpp", "crand.cpp")]
    flags = ["-std=c++17", "-DEIGEN_RUNTIME_NO_MALLOC", "-I", ROOT / "cpp", "-isystem", EIGEN]
    subprocess.run(["c++", *flags, *sources, "-o", tmp_path / "allocations"], check=True)
    assert subprocess.run([tmp_path / "allocations"]).returncode == 0
