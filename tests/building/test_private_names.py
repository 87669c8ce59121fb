"""No package uses another's private names. The layers themselves are held by import-linter."""

import ast
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "python" / "eigenmlp"
OF_NAMED_TUPLES = {"_replace", "_asdict", "_fields"}


def private_names(tree):
    """Those that the code defines, and those that it reads from another object or module."""
    defined, used = set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                defined.add(name)
            case ast.Attribute(_, name, ast.Store()):
                defined.add(name)
            case ast.Attribute(_, name):
                used.add(name)
            case ast.ImportFrom(module, names) if module.startswith("eigenmlp."):
                used.update(alias.name for alias in names)
    used = {name for name in used if name.startswith("_") and not name.endswith("__")}
    return defined, used - OF_NAMED_TUPLES


def test_the_search_finds_one():
    code = "from eigenmlp.engine.rows import _stratified\nmodel._record.state._replace()"
    assert private_names(ast.parse(code)) == (set(), {"_stratified", "_record"})


def test_each_private_name_is_defined_in_the_package_that_uses_it():
    defined, used = defaultdict(set), defaultdict(set)
    for file in SOURCE.rglob("*.py"):
        package = file.relative_to(SOURCE).parts[0]
        its_own, read = private_names(ast.parse(file.read_text("utf-8")))
        defined[package] |= its_own
        used[package] |= read
    assert {package: names for package in used if (names := used[package] - defined[package])} == {}
