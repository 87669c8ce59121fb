import pytest

from eigenmlp._core import cpu_isas
from eigenmlp.engine import dispatch


@pytest.fixture(params=cpu_isas())
def isa(request, monkeypatch):
    """Runs the test on each instruction set that this processor has."""
    monkeypatch.setenv("EIGENMLP_ISA", request.param)
    dispatch.isa.cache_clear()
    dispatch.compiled.cache_clear()
    assert dispatch.compiled().__name__ == f"eigenmlp._engine_{request.param}"
    yield request.param
    dispatch.isa.cache_clear()
    dispatch.compiled.cache_clear()
