"""Models of every kind, and the two runtimes behind one interface."""

import ctypes
import itertools
import warnings

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.exceptions import ConvergenceWarning

import c_compiler
import eigenmlp as em
from eigenmlp.engine.network import Scaling
from eigenmlp.export.predictor import read_predictor
from table_runtimes import CTable, OnnxTable

TASKS = [
    "one_class",
    "binary",
    "multiclass",
    "many_classes",
    "two_labels",
    "multilabel",
    "regression",
    "two_outputs",
    "poisson",
    "poisson_outputs",
]


@pytest.fixture(params=TASKS)
def task(request):
    return request.param


@pytest.fixture(params=[None, "clang", "c++", "clang++"])
def compiler(request):
    """None is the system's C compiler."""
    return request.param


@pytest.fixture(scope="session")
def fitted():
    def fit(task, dtype=np.float64, n_features=19, **parameters):
        """A model and its rows, which are not a whole number of blocks."""
        X = np.random.default_rng(0).normal(size=(43, n_features)).astype(dtype)
        y = {
            "one_class": np.full(len(X), "only"),
            "binary": np.where(X[:, 0] > 0, "yes", "no"),
            "multiclass": X[:, :3].argmax(axis=1) * 10 - 5,
            "many_classes": np.arange(len(X)) % 21,
            "two_labels": X[:, :2] > 0,
            "multilabel": X > 0,
            "regression": X[:, 0],
            "two_outputs": X[:, :2],
            "poisson": np.abs(X[:, 0]),
            "poisson_outputs": np.abs(X),
        }[task]
        parameters = {"hidden_layer_sizes": (83, 7), "negative_slope": 0.3} | parameters
        if task.startswith("poisson"):
            parameters["loss"] = "poisson"
        kind = em.MLPRegressor if y.dtype.kind == "f" else em.MLPClassifier
        model = kind(max_iter=15, learning_rate_init=0.01, random_state=0, **parameters)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(X, y), X

    return fit


@pytest.fixture
def scaled(fitted):
    def build(task, dtype, n_features, features=True, targets=True):
        """A model with extreme scaling, raw rows, and the true results."""
        model, X = fitted(task, dtype, n_features=n_features, activation="tanh")
        predictor, rng = read_predictor(model, None), np.random.default_rng(1)

        def scaling(count, mean_in_spreads):
            scale = 10 ** rng.uniform(-6, 6, count)
            return Scaling(
                *np.array([rng.normal(size=count) * mean_in_spreads * scale, scale], dtype)
            )

        network, raw = predictor.network, X
        if features:
            # Folded into the weights, such means would leave two digits of a float32.
            mean, scale = both = scaling(n_features, 1e5)
            network, raw = network._replace(feature_scaling=both), X * scale + mean
            X = (raw - mean) / scale
        expected = getattr(model, "predict_proba", model.predict)(X)
        unit = 1
        if targets:
            mean, unit = both = scaling(model.n_outputs_, 2)
            network, expected = network._replace(target_scaling=both), expected * unit + mean
        model = type(model).from_record(model.to_record().with_network(network), activation="tanh")
        return model, raw, expected, unit

    return build


def open_session(proto):
    onnx.checker.check_model(proto, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        proto.SerializeToString(), settings, providers=["CPUExecutionProvider"]
    )


@pytest.fixture
def open_onnx():
    return open_session


class Onnx:
    def __init__(self, model, **options):
        self.session = open_session(em.to_onnx(model, **options))

    def predict(self, X):
        return self.session.run(None, {"X": X})[0]

    def predict_proba(self, X):
        return self.session.run(["probabilities"], {"X": X})[0]


class Compiled:
    """Calls the compiled source, and shapes its results as Python's."""

    def __init__(self, model, library):
        self.model, self.library = model, ctypes.CDLL(str(library))
        self.failures = None

    def call(self, function, X, dtype, *row_shape):
        X = np.ascontiguousarray(X)
        out = np.full((len(X) + 1, *row_shape), 77, dtype)
        function.restype = ctypes.c_size_t
        function.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p
        self.failures = function(X.ctypes.data, len(X), out.ctypes.data)
        assert (out[-1] == 77).all(), "it wrote past the last row"
        return out[:-1]

    def texts(self, title, count):
        pointers = (ctypes.c_void_p * count).in_dll(self.library, f"model_{title}s")
        lengths = (ctypes.c_size_t * count).in_dll(self.library, f"model_{title}_lengths")
        ended = [ctypes.string_at(p, n + 1) for p, n in zip(pointers, lengths, strict=True)]
        assert all(text.endswith(b"\0") for text in ended)
        return [text[:-1].decode() for text in ended]

    def predict(self, X):
        model, function = self.model, self.library.model_predict
        row_shape = [model.n_outputs_] * (model.n_outputs_ > 1)
        if isinstance(model, em.MLPRegressor):
            return self.call(function, X, X.dtype, *row_shape)
        if row_shape and model.out_activation_ == "logistic":
            return self.call(function, X, np.intc, *row_shape)
        places, count = self.call(function, X, np.intc), len(model.classes_)
        if model.classes_.dtype.kind not in "biuf":
            return np.array(self.texts("label", count), dtype=object)[places]
        element = {"f": ctypes.c_double, "u": ctypes.c_ulonglong}.get(
            model.classes_.dtype.kind, ctypes.c_longlong
        )
        return np.array((element * count).in_dll(self.library, "model_classes"))[places]

    def predict_proba(self, X):
        return self.call(self.library.model_predict_proba, X, X.dtype, len(self.model.classes_))


@pytest.fixture
def compile_c(tmp_path):
    numbers = itertools.count()

    def run(source, *arguments, compiler=None):
        """The path of what was built."""
        path = tmp_path / f"source{next(numbers)}.c"
        path.write_text(source, encoding="ascii")
        return c_compiler.build(path, path.with_suffix(".out"), *arguments, compiler=compiler)

    return run


@pytest.fixture
def in_c(compile_c):
    def build(model, flags=("-O1",), compiler=None, **options):
        source = em.to_c(model, **options)
        return Compiled(model, compile_c(source, *c_compiler.SHARED, *flags, compiler=compiler))

    return build


@pytest.fixture
def in_onnx():
    return Onnx


@pytest.fixture(params=["in_c", "in_onnx"])
def exported(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["c", "onnx"])
def exported_table(request, tmp_path):
    if request.param == "onnx":
        return OnnxTable
    return lambda model: CTable(model, tmp_path, flags=["-O0"])


@pytest.fixture(scope="session")
def assert_agrees():
    def check(runtime, model, X):
        tolerance = 2e-5 if X.dtype == np.float32 else 1e-12
        if isinstance(model, em.MLPRegressor):
            ours, theirs = model.predict(X), runtime.predict(X)
        else:
            ours, theirs = model.predict_proba(X), runtime.predict_proba(X)
            assert runtime.predict(X).tolist() == model.predict(X).tolist()
        assert (theirs.shape, theirs.dtype) == (ours.shape, X.dtype)
        np.testing.assert_allclose(theirs, ours, rtol=tolerance, atol=tolerance)

    return check
