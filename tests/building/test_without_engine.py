"""A build that has only NN, as MSVC makes it."""

import numpy as np
import pytest

import eigenmlp as em
from eigenmlp._core import HAS_ENGINE

pytestmark = pytest.mark.skipif(HAS_ENGINE, reason="needs a build with EIGENMLP_ENGINE=OFF")
ADVICE = "C++ Clang tools for Windows"


def test_every_public_name_imports_and_nn_is_checked(run):
    assert all(callable(getattr(em, name)) for name in em.__all__)
    assert "95% (95 of 100" in run("demo").out
    checked = run("crossvalidate")
    assert checked.code == 0
    assert "the engine is not in this build" in checked.out
    assert ADVICE in run("info").out


@pytest.mark.parametrize(
    "name", ["MLPClassifier", "MLPRegressor", "TabularClassifier", "TabularRegressor"]
)
def test_a_fit_says_what_to_install(name):
    with pytest.raises(ImportError) as refusal:
        getattr(em, name)().fit(np.random.default_rng(0).random((40, 2)), np.arange(40) % 2)
    assert ADVICE in str(refusal.value)


def test_the_commands_say_what_to_install(files, run, train, write):
    model = files / "v3-left.safetensors"
    names = em.load(model).feature_names_in_
    table = write(",".join(names) + ",left\n" + "," * len(names) + "yes\n")
    results = [run(command, model, table) for command in ("predict", "evaluate")]
    for result in (*results, train(files / "clean.csv")):
        assert (result.code, result.out) == (2, "")
        assert ADVICE in result.err
    assert list(table.parent.iterdir()) == [table]
