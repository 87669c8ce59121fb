"""Fitted networks in forms that run without Python."""

from eigenmlp.export.c_source import to_c
from eigenmlp.export.onnx_graph import to_onnx

__all__ = ["to_c", "to_onnx"]
