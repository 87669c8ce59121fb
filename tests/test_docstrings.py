"""`help()` describes every public name as it is, and its examples run."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em
from eigenmlp.original import AccuracyReport, CrossValidation
from eigenmlp.original.comparison import Comparison
from eigenmlp.tables.columns import Column

PUBLIC = {name: getattr(em, name) for name in em.__all__}
RESULTS = {kind.__name__: kind for kind in (AccuracyReport, Column, Comparison, CrossValidation)}
CLASSES = {name: kind for name, kind in (PUBLIC | RESULTS).items() if inspect.isclass(kind)}
NEEDS = {
    "plot_curves": "matplotlib",
    "plot_explanation": "matplotlib",
    "register_skl2onnx": "skl2onnx",
    "to_onnx": "onnx",
}


def own_members(kind):
    """The public members of a class, without those that scikit-learn or Python defines."""
    found = {}
    for name in dir(kind):
        home = next(base for base in kind.__mro__ if name in vars(base))
        is_generated = re.fullmatch(r"set_\w+_request", name)  # by scikit-learn, into our classes
        if home.__module__.startswith("eigenmlp.") and not (name[0] == "_" or is_generated):
            found[name] = getattr(kind, name)
    return found


METHODS = {
    f"{name}.{member}": value
    for name, kind in CLASSES.items()
    for member, value in own_members(kind).items()
    if inspect.isfunction(value) or inspect.ismethod(value)
    if kind is not Column  # its methods serve the model
}
CALLS = {name: value for name, value in PUBLIC.items() if value is not em.DataWarning} | METHODS


def section(documented, title):
    """The text under a heading of its own docstring, or ""."""
    parts = re.split(r"(?m)^(\w+)\n-{3,}\n", inspect.cleandoc(documented.__doc__ or ""))
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")


def entries(documented, title):
    """The type of each name that a section lists with a description below it."""
    found = re.findall(r"(?m)^([\w*, ]+?)(?: : (.+))?\n    \S", section(documented, title))
    return {name.lstrip("*"): kind for names, kind in found for name in names.split(", ")}


@pytest.fixture
def needed_package(name):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name], exc_type=ImportError)
    if NEEDS.get(name) != "matplotlib":
        yield
        return
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", PUBLIC | RESULTS)
@pytest.mark.usefixtures("needed_package")
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_example_runs_and_leaves_no_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = section((PUBLIC | RESULTS)[name], "Examples")
    test = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    assert any(example.want for example in test.examples), "no example shows a result"
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, out=report.append).failed, "".join(report)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", CALLS | CLASSES)
def test_a_docstring_starts_with_a_sentence_and_is_filled_in(name):
    text = (CALLS | CLASSES)[name].__doc__ or ""
    assert text.partition("\n")[0].endswith(".")
    assert not re.findall(r"(?m)^ *\{\w+\}$", text)


@pytest.mark.parametrize("name", CALLS)
def test_the_parameters_and_their_defaults_are_those_of_the_signature(name):
    described = entries(CALLS[name], "Parameters")
    parameters = dict(inspect.signature(CALLS[name]).parameters)
    parameters.pop("self", None)
    assert described.keys() == parameters.keys()
    for key, kind in described.items():
        default = None if kind.endswith("optional") else inspect.Parameter.empty
        if "default=" in kind:
            default = ast.literal_eval(kind.partition("default=")[2])
        assert default == parameters[key].default, key


@pytest.mark.parametrize("name", [name for name in CALLS if name not in CLASSES])
def test_a_result_is_described(name):
    returns = inspect.signature(CALLS[name]).return_annotation is not None
    assert bool(section(CALLS[name], "Returns")) == returns


@pytest.mark.parametrize("name", [name for name in CLASSES if hasattr(CLASSES[name], "fit")])
def test_the_fitted_attributes_are_those_described(name):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    settings = {"standardize": True, "learning_rate": "cosine"} if "MLP" in name else {}
    model = CLASSES[name](max_iter=2, **settings).fit(X, (X.a > X.b).astype(int))
    fitted = {key for key in own_members(type(model)) if key[-1] == "_" and hasattr(model, key)}
    assert entries(type(model), "Attributes").keys() == fitted


@pytest.mark.parametrize("name", ["NN", "CRand", *RESULTS])
def test_other_attributes_are_described(name):
    kind = CLASSES[name]
    members = own_members(kind)
    names = {key for key, value in members.items() if not callable(value)}
    names |= {field.name for field in fields(kind)} if name in RESULTS else set()
    self_described = {k for k, v in members.items() if isinstance(v, property) and v.__doc__}
    assert names - self_described <= entries(kind, "Attributes").keys()


def test_every_name_loads_with_docstrings_stripped():
    program = "from eigenmlp import *; print(MLPClassifier.predict.__doc__)"
    run = subprocess.run([sys.executable, "-OO", "-c", program], capture_output=True, text=True)
    assert run.stdout.strip() == "None", run.stderr
