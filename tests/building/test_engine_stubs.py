"""The engine's stubs take their signatures from CompiledEngine, so both must match the modules."""

import ast
import inspect
from importlib import import_module
from pathlib import Path
from typing import get_origin

import pytest

from eigenmlp import _core
from eigenmlp.engine.interface import CompiledEngine

pytestmark = pytest.mark.parametrize("isa", _core.cpu_isas())

# How pybind11 spells the types that it converts. It passes any other argument on as it is.
SPELLINGS = {int: "SupportsInt", float: "SupportsFloat", bool: "bool", list: "list"}


def public(thing):
    return {name for name in vars(thing) if not name.startswith("_")}


def stub_values(module):
    """Each name that a stub assigns or imports with *, and the expression that it stands for."""
    stub = Path(_core.__file__).with_name(module.removeprefix("eigenmlp.") + ".pyi")
    values = {}
    for node in ast.parse(stub.read_text()).body:
        if isinstance(node, ast.Assign):
            values[node.targets[0].id] = ast.unparse(node.value)
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            values |= stub_values(node.module)
    return values


def test_the_stub_names_what_the_module_has(isa):
    module = import_module(f"eigenmlp._engine_{isa}")
    assert public(module) == public(CompiledEngine)
    assert stub_values(module.__name__) == {name: f"_engine.{name}" for name in public(module)}


@pytest.mark.parametrize("name", sorted(public(CompiledEngine)))
def test_the_declared_signature_is_the_compiled_one(isa, name):
    docstring = getattr(import_module(f"eigenmlp._engine_{isa}"), name).__doc__
    compiled = ast.parse(f"def {docstring.splitlines()[0]}: ...").body[0]
    declared = inspect.signature(getattr(CompiledEngine, name))
    _, *parameters = declared.parameters.values()
    for parameter, argument in zip(parameters, compiled.args.args, strict=True):
        spelling = SPELLINGS.get(get_origin(parameter.annotation) or parameter.annotation)
        found = ast.unparse(argument.annotation)
        assert spelling in found if spelling else found in ("object", "numpy.ndarray"), parameter
    assert (declared.return_annotation is None) == (ast.unparse(compiled.returns) == "None")
