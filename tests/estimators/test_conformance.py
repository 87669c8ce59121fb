"""scikit-learn's own checks and tests, run from the installed package on our classes."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import sklearn
from sklearn.utils.estimator_checks import parametrize_with_checks

import eigenmlp as em

SWAP_AND_RUN = """
import sys, pytest, eigenmlp, sklearn.neural_network as module
module.MLPClassifier, module.MLPRegressor = eigenmlp.MLPClassifier, eigenmlp.MLPRegressor
sys.exit(pytest.main(sys.argv[1:]))
"""
USE_PRIVATE_NAMES = {
    "test_fit",
    "test_gradient",
    "test_learning_rate_warmstart",
    "test_adaptive_learning_rate",
    "test_n_iter_no_change",
    "test_n_iter_no_change_inf",
}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([em.MLPClassifier(), em.MLPRegressor()])
def test_estimator_check(estimator, check):
    check(estimator)


def test_scikit_learns_mlp_tests(tmp_path):
    package = Path(sklearn.__file__).parent
    file = package / "neural_network" / "tests" / "test_mlp.py"
    public = set(re.findall(r"^def (test_\w+)", file.read_text(), re.MULTILINE)) - USE_PRIVATE_NAMES
    options = [
        "-rp",
        "-q",
        "-p",
        "no:cacheprovider",
        f"--rootdir={package}",
        f"--confcutdir={package}",
    ]
    command = [
        sys.executable,
        "-c",
        SWAP_AND_RUN,
        *options,
        *(f"{file}::{name}" for name in sorted(public)),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:]
    assert set(re.findall(r"^PASSED \S*::(test_\w+)", run.stdout, re.MULTILINE)) == public
    assert len(public) >= 37
