import ast
import platform
from pathlib import Path

import numpy as np
import pytest

import eigenmlp
from eigenmlp import _core


def test_the_stub_names_what_the_module_has():
    def declared(scope):
        names = (getattr(node, "name", None) or node.target.id for node in members(scope))
        return {name for name in names if not name.startswith("_")}

    def members(scope):
        kinds = ast.FunctionDef | ast.ClassDef | ast.AnnAssign
        return [node for node in scope.body if isinstance(node, kinds)]

    def present(thing):
        return {name for name in dir(thing) if not name.startswith("_")}

    stub = ast.parse(Path(eigenmlp.__file__).with_name("_core.pyi").read_text())
    assert declared(stub) == present(_core)
    for node in stub.body:
        if isinstance(node, ast.ClassDef):
            assert declared(node) == present(getattr(_core, node.name))


@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="cpuinfo"
)
def test_cpu_isas_agree_with_the_kernel():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {
        "baseline": set(),
        "avx2": {"avx2", "fma"},
        "avx512": {"avx512f", "avx512dq", "avx512vl", "avx512bw"},
    }
    assert _core.cpu_isas() == [isa for isa in needs if needs[isa] <= flags]


def test_the_binding_guards_memory():
    rng, ones = _core.CRand("glibc", 1), np.ones((2, 3), np.float32)
    for call, message in [
        (lambda: _core.NN(ones, ones.T, 0.1, 5, rng), "columns"),
        (lambda: _core.NN(ones, ones, 0.1, -5, rng), "positive"),
        (lambda: _core.NN(ones, ones, 0.1, 5, rng).set("W1_T", ones), "shape"),
        (lambda: _core.predict(ones, ones, 0.1, ones), "chain"),
        (lambda: _core.format_run(ones[0], ones[0], ones[:, 0]), "length"),
        (lambda: setattr(rng, "state", ([0] * 31, 31)), "outside"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
