"""Pipelines that hold an MLP, converted by skl2onnx."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier, VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import eigenmlp as em
from eigenmlp.engine.interface import ACTIVATIONS

# skl2onnx 1.20 does not import beside scikit-learn 1.10.
skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
types = pytest.importorskip("skl2onnx.common.data_types")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
DTYPES = [np.float32, np.float64]
SMALL = {"hidden_layer_sizes": (5,), "max_iter": 5, "random_state": 0}


@pytest.fixture(autouse=True)
def registered():
    em.register_skl2onnx()


@pytest.fixture
def check(open_onnx):
    def compare(proto, model, X, feed=None, tolerance=2e-5):
        *labels, reals = open_onnx(proto).run(None, feed or {"X": X})
        if not is_classifier(model):
            expected = model.predict(X).reshape(len(X), -1)
        else:
            expected = model.predict_proba(X)
            assert labels[0].tolist() == model.predict(X).tolist()
            if isinstance(reals, list):
                reals = np.array([[row[label] for label in model.classes_] for row in reals])
        assert reals.shape == expected.shape
        np.testing.assert_allclose(reals, expected, rtol=tolerance, atol=tolerance)

    return compare


def after_a_scaler(model, X):
    raw = 3 * X + 1
    return make_pipeline(StandardScaler().fit(raw), model), raw


def columns_of(frame):
    return {name: frame[[name]].to_numpy() for name in frame}


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_task(check, fitted, task, dtype):
    pipeline, X = after_a_scaler(*fitted(task, dtype))
    check(skl2onnx.to_onnx(pipeline, X[:1]), pipeline, X)
    declared = types.FloatTensorType if dtype is np.float32 else types.DoubleTensorType
    plain = skl2onnx.convert_sklearn(
        pipeline,
        initial_types=[("X", declared([None, X.shape[1]]))],
        options={"zipmap": False} if is_classifier(pipeline) else None,
    )
    check(plain, pipeline, X, tolerance=2e-5 if dtype is np.float32 else 1e-12)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_in_old_and_new_opsets(check, fitted, activation, dtype):
    pipeline, X = after_a_scaler(*fitted("multiclass", activation=activation))
    X = X.astype(dtype)
    for opset in (13, None):
        check(skl2onnx.to_onnx(pipeline, X[:1], target_opset=opset), pipeline, X)


@pytest.mark.parametrize("kind", [em.MLPClassifier, em.MLPRegressor])
def test_after_a_column_transformer(check, kind):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.normal(50, 9, 30).astype("f4"), "group": np.arange(30) % 3})
    encoder = make_column_transformer((StandardScaler(), ["size"]), (OneHotEncoder(), ["group"]))
    pipeline = make_pipeline(encoder, kind(**SMALL)).fit(frame, frame["group"])
    check(skl2onnx.to_onnx(pipeline, frame[:1]), pipeline, frame, columns_of(frame))


def test_alone_on_columns_of_several_types(check):
    frame = pd.DataFrame({"count": np.arange(9), "share": np.linspace(0, 1, 9) ** 2})
    model = em.MLPRegressor(**SMALL).fit(frame, frame["share"])
    declared = [
        ("count", types.Int64TensorType([None, 1])),
        ("share", types.DoubleTensorType([None, 1])),
    ]
    proto = skl2onnx.convert_sklearn(model, initial_types=declared)
    check(proto, model, frame, columns_of(frame), tolerance=1e-12)


@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize(
    "labels", [[False, True], [-(2**40), 2**40], [-1.0, 2.0], ["naïve", "猫"]], ids=str
)
def test_labels_keep_their_values(check, labels, zipmap):
    X = np.eye(2, dtype=np.float32)
    model = em.MLPClassifier((), solver="lbfgs", random_state=0).fit(X, labels)
    check(skl2onnx.to_onnx(model, X, options={"zipmap": zipmap}), model, X)


def test_the_classifiers_other_options(open_onnx, fitted):
    model, X = fitted("binary", np.float32)

    def run(**options):
        return open_onnx(skl2onnx.to_onnx(model, X[:1], options=options)).run(None, {"X": X})

    assert model.classes_[run(nocl=True)[0]].tolist() == model.predict(X).tolist()
    assert run(zipmap=False, output_class_labels=True)[2].tolist() == ["no", "yes"]
    columns = np.transpose(run(zipmap="columns")[1:])
    np.testing.assert_allclose(columns, model.predict_proba(X), atol=1e-5)


def test_renamed_outputs(check, fitted):
    pipeline, X = after_a_scaler(*fitted("two_outputs", np.float32))
    proto = skl2onnx.to_onnx(pipeline, X[:1], final_types=[("y", types.FloatTensorType([None, 2]))])
    assert [output.name for output in proto.graph.output] == ["y"]
    check(proto, pipeline, X)


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(make_pipeline(StandardScaler(), em.MLPClassifier(**SMALL)), {}, cv=2),
        VotingRegressor([("a", em.MLPRegressor(**SMALL)), ("b", em.MLPRegressor(**SMALL))]),
        VotingClassifier(
            [("a", em.MLPClassifier(**SMALL)), ("b", LogisticRegression())],
            voting="soft",
            flatten_transform=False,
        ),
        StackingClassifier([("a", em.MLPClassifier(**SMALL))], cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_inside_other_estimators(check, model):
    X = np.random.default_rng(0).normal(size=(30, 3)).astype(np.float32)
    check(skl2onnx.to_onnx(model.fit(X, X.argmax(axis=1)), X[:1]), model, X)


@pytest.mark.parametrize("kind", [em.MLPClassifier, em.MLPRegressor])
def test_an_mlp_that_transforms_is_refused(kind):
    X, y = np.eye(4, dtype=np.float32), [0, 1, 0, 1]
    for model in (
        make_pipeline(kind(**SMALL), Ridge()),
        make_pipeline(make_pipeline(StandardScaler(), kind(**SMALL)), StandardScaler()),
        make_pipeline(kind(**SMALL), kind(**SMALL)),
        make_union(kind(**SMALL), StandardScaler()),
        make_column_transformer((kind(**SMALL), [0, 1]), remainder="passthrough"),
    ):
        with pytest.raises(ValueError, match=f"{kind.__name__} converts only as the last step"):
            skl2onnx.to_onnx(model.fit(X, y), X)


def test_other_refusals(fitted):
    model, X = fitted("binary")
    with pytest.raises(ValueError, match="takes 19 features, but its input has 3"):
        skl2onnx.to_onnx(model, X[:, :3])
    with pytest.raises(ValueError, match=r"declared as \(rows, features\)"):
        skl2onnx.convert_sklearn(model, initial_types=[("X", types.FloatTensorType([19]))])
    model = em.MLPClassifier(**SMALL).fit(X[:2], [0, 1e30])
    with pytest.raises(ValueError, match="text or fit in int64"):
        skl2onnx.to_onnx(model, X, options={"zipmap": False})


def test_skl2onnx_is_optional(monkeypatch):
    monkeypatch.setitem(sys.modules, "skl2onnx", None)
    with pytest.raises(ImportError, match="pip install skl2onnx"):
        em.register_skl2onnx()
