"""A container's memory limit, as Linux shows it in either version of control groups."""

import sys

import pytest

import eigenmlp as em
from eigenmlp import memory

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no control groups")
LIMIT = str(200 * 2**20)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": LIMIT}),
        ("0::/pods/one", {"pods/one/memory.max": "max", "pods/memory.max": LIMIT}),
        ("5:cpu:/a\n4:memory:/docker/abc\n0::/", {"memory/memory.limit_in_bytes": LIMIT}),
    ],
)
def test_a_layer_past_the_limit_is_refused(groups, files, tmp_path, monkeypatch):
    for name, content in {"groups": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path / "groups")
    monkeypatch.setattr(memory, "_GROUP_FILES", tmp_path)
    with pytest.raises(ValueError, match="at most 200 MiB is available"):
        em.MLPRegressor(hidden_layer_sizes=(3000, 3000)).fit([[0], [1]], [0, 1])
    memory.require_memory("less", 40 * 2**20)
