import sys

import pytest

import eigenmlp as em


def test_old_runtimes_can_open_it(fitted):
    proto = em.to_onnx(fitted("binary", activation="gelu")[0])
    assert proto.ir_version == 7
    assert [(opset.domain, opset.version) for opset in proto.opset_import] == [("", 13)]


def test_onnx_is_optional(fitted, monkeypatch):
    model, _ = fitted("binary")
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "model_predict_proba" in em.to_c(model)
    with pytest.raises(ImportError, match="pip install onnx"):
        em.to_onnx(model)
