"""Progress shows in a real Jupyter kernel."""

import sys

import pytest

CELL = """
import numpy as np, eigenmlp as em, eigenmlp.progress
eigenmlp.progress._QUIET_SECONDS = 0
X = np.random.default_rng(0).normal(size=(300, 3))
em.MLPRegressor(progress_bar=True, max_iter=7, learning_rate="cosine").fit(X, X[:, 0])
em.TabularRegressor(progress_bar=True, max_iter=9, n_estimators=3).fit(X, X.sum(axis=1))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the kernel is reached through files")
def test_both_kinds_of_model_show_a_bar(tmp_path):
    from jupyter_client import KernelManager

    kernel, shown = KernelManager(transport="ipc", ip=str(tmp_path / "kernel")), []
    kernel.start_kernel()
    client = kernel.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        reply = client.execute_interactive(CELL, timeout=120, output_hook=shown.append)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok"
    text = "".join(message["content"].get("text", "") for message in shown)
    assert "0/7 " in text
    assert "network/s" in text
    assert "Warning" not in text
