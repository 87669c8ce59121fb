"""An exported tabular model in onnxruntime or as compiled C, fed from a DataFrame."""

import ctypes
import os

import numpy as np
import onnx
import onnxruntime
import pandas as pd

import c_compiler
import eigenmlp as em


def strings(column):
    return np.array(["" if pd.isna(cell) else str(cell) for cell in column], object)


def doubles(column):
    if column.dtype.kind == "M":
        column = column.dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    return pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)


class OnnxTable:
    def __init__(self, model):
        proto = em.to_onnx(model)
        onnx.checker.check_model(proto, full_check=True)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(
            proto.SerializeToString(), settings, providers=["CPUExecutionProvider"]
        )

    def feed(self, X):
        return {
            given.name: (strings if given.type == "tensor(string)" else doubles)(X[given.name])
            for given in self.session.get_inputs()
        }

    def predict(self, X):
        return self.session.run(None, self.feed(X))[0]

    def predict_proba(self, X):
        return self.session.run(None, self.feed(X))[1]


class CTable:
    def __init__(self, model, folder, compiler=None, flags=("-O2",)):
        source, library = folder / "table.c", folder / f"{len(os.listdir(folder))}.so"
        source.write_text(em.to_c(model), encoding="ascii")
        c_compiler.build(source, library, *flags, *c_compiler.SHARED, "-lm", compiler=compiler)
        self.library, self.classes = ctypes.CDLL(str(library)), getattr(model, "classes_", None)
        self.n_outputs = np.size(model.target_name_ if self.classes is None else self.classes)
        n_features = sum(column.kind != "unused" for column in model.columns_)
        self.names = self.texts("feature_name", n_features)
        are_strings = self.table(ctypes.c_int, "feature_is_string", n_features)
        self.kinds = [ctypes.c_char_p if flag else ctypes.c_double for flag in are_strings]

    def table(self, kind, name, count):
        return list((kind * count).in_dll(self.library, f"model_{name}"))

    def texts(self, name, count):
        pointers = self.table(ctypes.c_void_p, f"{name}s", count)
        lengths = self.table(ctypes.c_size_t, f"{name}_lengths", count)
        return [ctypes.string_at(*pair).decode() for pair in zip(pointers, lengths, strict=True)]

    def rows(self, X):
        fields = [(f"f{i}", kind) for i, kind in enumerate(self.kinds)]
        row = type("Row", (ctypes.Structure,), {"_fields_": fields})
        columns = [
            doubles(X[name]) if kind is ctypes.c_double else map(str.encode, strings(X[name]))
            for name, kind in zip(self.names, self.kinds, strict=True)
        ]
        return (row * len(X))(*zip(*columns, strict=True))

    def call(self, function, rows, out):
        pointer = ctypes.c_void_p(out.ctypes.data)
        assert getattr(self.library, function)(rows, ctypes.c_size_t(len(rows)), pointer) == 0
        return out

    def predict_proba(self, X):
        return self.call("model_predict_proba", self.rows(X), np.empty((len(X), self.n_outputs)))

    def predict(self, X):
        if self.classes is not None:
            places = self.call("model_predict", self.rows(X), np.empty(len(X), np.intc))
            return np.array(self.texts("label", self.n_outputs), object)[places]
        values = self.call("model_predict", self.rows(X), np.empty((len(X), self.n_outputs)))
        return values[:, 0] if self.n_outputs == 1 else values


def assert_same_answers(runtime, model, X, typed=None):
    """Python reads `X`, and the export reads `typed` if that is another table."""
    method = "predict_proba" if hasattr(model, "classes_") else "predict"
    ours, theirs = (
        getattr(model, method)(X),
        getattr(runtime, method)(X if typed is None else typed),
    )
    assert np.ptp(ours, axis=0).min() > 1e-3, "the model gives all rows one answer"
    np.testing.assert_allclose(theirs, ours, rtol=1e-4, atol=1e-4, strict=True)
