import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from eigenmlp.original.crossvalidation import RECORDED

ROOT = Path(__file__).parents[2]
EIGEN = ROOT / "third_party/eigen/include"


@pytest.mark.skipif(not (shutil.which("c++") and EIGEN.exists()), reason="needs c++ and Eigen")
def test_the_posts_three_arguments_train_and_an_edit_shows(tmp_path):
    sources = [Path(__file__).with_name("post_usage.cpp")]
    sources += [ROOT / "cpp/original" / name for name in ("nn.cpp", "crand.cpp")]
    flags = ["-std=c++17", "-I", ROOT / "cpp", "-isystem", EIGEN]
    subprocess.run(["c++", *flags, *sources, "-o", tmp_path / "usage"], check=True)
    first, last, norm, doubled = map(float, subprocess.check_output([tmp_path / "usage"]).split())
    assert last < first / 2
    assert doubled == pytest.approx(2 * norm, rel=1e-4)
    if platform.libc_ver()[0] == "glibc":
        recorded = (RECORDED / "glibc.txt").read_bytes().split()
        assert (first, last) == pytest.approx((float(recorded[0]), float(recorded[199])), rel=1e-4)
