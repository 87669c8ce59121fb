"""Reasons, ranges, losses and several targets on the command line, and with older model files."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em
from eigenmlp.cli import predict

SMALL = {"preset": "fast", "n_estimators": 2, "random_state": 0, "n_jobs": 1}
NAMES = ["=1+1", 'a, "b"', "$x$"]
IN_CSV = np.array(["'=1+1", 'a, "b"', "$x$"])


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 3)).round(3), columns=NAMES)
    return X.assign(y=X @ [3, 2, 0] + rng.normal(size=400))


@pytest.fixture
def path(table, write):
    return write(table.to_csv(index=False))


@pytest.fixture
def saved(table, tmp_path):
    def saved(kind, y):
        model = kind(**SMALL).fit(table[NAMES], y)
        em.save(model, tmp_path / "m")
        return model

    return saved


def read(result):
    assert result.code == 0, result.err
    return pd.read_csv(io.StringIO(result.out))


def test_reasons_and_ranges_are_those_of_python(table, path, saved, run, monkeypatch):
    model = saved(em.TabularRegressor, table.y)
    monkeypatch.setattr(predict, "_BLOCK_OUTPUTS", 500)
    found = read(run("predict", "m", path, "--explain", 2, "--interval", 0.8))
    assert ",".join(found) == "prediction,lower,upper,reason_1,effect_1,reason_2,effect_2"
    ends = model.predict_interval(table, 0.8)
    np.testing.assert_allclose(found[["lower", "upper"]], ends, atol=1e-4)
    parts = model.explain(table)[NAMES].to_numpy()
    order = np.argsort(-np.abs(parts))[:, :2]
    np.testing.assert_array_equal(found[["reason_1", "reason_2"]], IN_CSV[order])
    effects = np.take_along_axis(parts, order, 1)
    np.testing.assert_allclose(found[["effect_1", "effect_2"]], effects, atol=1e-4)
    assert list(read(run("predict", "m", path, "--explain", 99)))[-1] == "effect_3"
    assert run("predict", "m", path, "--interval", 0.9999).err.count("too few rows") == 1


@pytest.mark.parametrize(
    ("cuts", "options", "label"),
    [([-2], [], "=a"), ([-2], ["--positive", "b,c"], "b,c"), ([-2, 2], [], None)],
)
def test_effects_are_on_the_class_that_is_named(cuts, options, label, table, path, saved, run):
    model = saved(em.TabularClassifier, np.array(["=a", "b,c", "d"])[np.digitize(table.y, cuts)])
    result = run("predict", "m", path, "--explain", 3, *options)
    assert f"probability of {repr(label) if label else 'the predicted class'}" in result.err
    found, parts = read(result), model.explain(table, label)[NAMES]
    assert {"'=a", "b,c"} <= set(found.prediction)
    np.testing.assert_allclose(
        found.filter(like="effect").sum(axis=1), parts.sum(axis=1), atol=1e-4
    )


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("left", ["--interval", 0.9], "--interval is for amounts"),
        ("income", ["--interval", 90], "between 0 and 1"),
        ("income", ["--interval", "nan"], "between 0 and 1"),
        ("income", ["--explain", 0], "1 reason or more"),
    ],
)
def test_a_bad_option_is_refused(target, options, message, files, path, run):
    result = run("predict", files / f"v3-{target}.safetensors", path, *options)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_several_targets_are_predicted_and_scored(table, saved, run, write):
    table = table.assign(**{"z, net": 100 - table.y})
    model = saved(em.TabularRegressor, table[["y", "z, net"]])
    path = write(table.assign(y=table.y.mask(table.index < 10)).to_csv(index=False))
    found = read(run("predict", "m", path, "--explain", 1, "--interval", 0.9))
    kinds = ["prediction", "lower", "upper", "reason_1", "effect_1"]
    assert list(found) == [f"{kind}_{name}" for name in ("y", "z, net") for kind in kinds]
    np.testing.assert_allclose(found.filter(like="prediction"), model.predict(table), atol=1e-4)
    scores = json.loads(run("evaluate", "m", path, "--json").out)["targets"]
    assert [own["rows"] for own in scores.values()] == [390, 400]
    error = np.abs(model.predict(table)[:, 1] - table["z, net"]).mean()
    assert scores["z, net"]["mae"] == pytest.approx(error)
    assert re.fullmatch(r"y, 390 rows: .*\nz, net, 400 rows: .*\n", run("evaluate", "m", path).out)
    assert "--target is for a model of one" in run("evaluate", "m", path, "--target", "y").err


def test_train_lists_the_columns_that_help(path, train):
    out = train(path, "--preset", "fast", target="y").out
    listed = re.findall(r"^  (.*?) +([\d.]+)%$", out.partition("Most important")[2], re.M)
    assert [name for name, _ in listed] == NAMES[:2]
    shares = 100 * em.load("m.safetensors").feature_importances_[:2]
    np.testing.assert_allclose([float(share) for _, share in listed], shares, atol=0.051)


def test_train_aims_at_a_quantile(table, path, train):
    out = train(path, "--preset", "fast", "--quantile", 0.8, target="y").out
    assert "always the 0.8 quantile" in out
    assert "at or below their prediction; the aim is 80%" in out
    model = em.load("m.safetensors")
    assert (model.loss, model.quantile) == ("quantile", 0.8)
    assert (table.y < model.predict(table)).mean() == pytest.approx(0.8, abs=0.07)


def test_a_loss_makes_small_counts_amounts(table, write, train):
    path = write(table.assign(y=np.digitize(table.y, [-2, 0, 2])).to_csv(index=False))
    assert "RMSE" in train(path, "--preset", "fast", "--loss", "poisson", target="y").out
    assert em.load("m.safetensors").loss == "poisson"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--quantile", 90], "between 0 and 1"),
        (["--quantile", 0.9, "--loss", "poisson"], "does not go with --loss poisson"),
        (["--loss", "poisson", "--task", "classification"], "are for amounts"),
        (["--loss", "poisson"], "no target below 0"),
    ],
)
def test_train_refuses_a_bad_aim(options, message, path, train):
    result = train(path, *options, target="y")
    assert result.code == 2
    assert message in result.err


@pytest.mark.filterwarnings("ignore::eigenmlp.DataWarning")
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("target", ["left", "income"])
def test_an_older_file_says_what_needs_a_refit(target, version, files, run, write):
    file = files / f"v{version}-{target}.safetensors"
    model = em.load(file)
    more = {"shop": "Shop 1", "opens": "6:30", "discount": "1,5 %", "member": True, "id": 1}
    X = pd.read_csv(files / "clean.csv")[:5].assign(**more)
    path = write(X.to_csv(index=False))
    assert len(read(run("predict", file, path))) == 5
    with pytest.raises(AttributeError, match=r"nothing for importances\. Fit it again"):
        _ = model.feature_importances_
    features = [("explanations", model.explain, "--explain=1")]
    if target == "income":
        features.append(("intervals", model.predict_interval, "--interval=0.9"))
    for feature, method, option in features:
        message = f"nothing for {feature}. Fit it again"
        with pytest.raises(ValueError, match=message):
            method(X)
        result = run("predict", file, path, option)
        assert (result.code, result.out) == (2, "")
        assert message in result.err
