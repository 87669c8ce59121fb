"""`eigenmlp evaluate`, and the scores that it prints."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import eigenmlp as em
from eigenmlp.cli import scores
from eigenmlp.cli.decisions import Cut, usual_cut
from eigenmlp.tabular.goals import Labels


def test_evaluate_names_unknown_words_for_yes_and_no(write, train, run):
    train(write("paid,left\n" + "yes,a\nno,b\n" * 5))
    result = run("evaluate", "m.safetensors", write("paid,left\nja,a\n,b\nNO,b\n"))
    assert "(1 in all): 'ja'\n" in result.err


def test_evaluate_classes(files, model, run, write):
    table = pd.read_csv(files / "clean.csv")
    y, loaded = table["left"], em.load(model)
    found = json.loads(run("evaluate", model, files / "clean.csv", "--json").out)
    assert found["accuracy"] == metrics.accuracy_score(y, loaded.predict(table)) > 0.7
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, loaded.predict_proba(table)))
    assert found["confusion_matrix"] == metrics.confusion_matrix(y, loaded.predict(table)).tolist()
    assert f"accuracy {found['accuracy']:.1%}" in run("evaluate", model, files / "clean.csv").out

    table["gone"] = ["unsure", None, *table.pop("left")[2:].str.upper()]
    result = run("evaluate", model, write(table.to_csv()), "--target", "gone", "--json")
    assert "never saw: 'unsure'" in result.err
    assert json.loads(result.out)["rows"] == 119
    assert json.loads(result.out)["correct"] == (loaded.predict(table) == y)[2:].sum()


def test_evaluate_amounts(files, run, train):
    train(files / "thousands.csv", target="income")
    found = json.loads(run("evaluate", "m.safetensors", files / "excel-europe.csv", "--json").out)
    y = pd.read_csv(files / "clean.csv")["income"]
    predicted = pd.read_csv(io.StringIO(run("predict", "m.safetensors", files / "clean.csv").out))
    assert found == {
        "task": "regression",
        "rows": 120,
        "rmse": pytest.approx(metrics.root_mean_squared_error(y, predicted)),
        "mae": pytest.approx(metrics.mean_absolute_error(y, predicted)),
        "r2": pytest.approx(metrics.r2_score(y, predicted)),
    }


@pytest.mark.parametrize(
    ("classes", "share", "positive"),
    [
        (["fraud", "ok"], 0.9, 0),
        (["good", "poor"], 0.1, 1),
        (["No", "Yes"], 0.9, 1),
        (["YES", "no"], 0.1, 0),
        ([0, 1], 0.9, 1),
        ([False, True], 0.9, 1),
        ([1, 2], 0.1, 1),
    ],
)
def test_two_classes_are_scored_for_the_positive_one(classes, share, positive):
    rng = np.random.default_rng(0)
    truth = (rng.random(200) < share).astype(int)
    second = 0.3 * truth + 0.7 * rng.random(200)
    probabilities = np.c_[1 - second, second]
    cut = usual_cut(Labels("y", np.array(classes), rarest=int(share < 0.5)))
    found = scores.classification_scores(truth, probabilities, classes, cut)
    is_positive, ranks = truth == positive, probabilities[:, positive]
    assert found["auc"] == metrics.roc_auc_score(is_positive, ranks)
    assert found["average_precision"] == metrics.average_precision_score(is_positive, ranks)
    assert found["recall"] == metrics.recall_score(is_positive, ranks > 0.5)
    assert f"for {classes[positive]!r}: AUC {found['auc']:.3f}" in scores.headline(found)


@pytest.mark.filterwarnings("error")
def test_absent_classes_are_left_out_of_the_scores():
    rng = np.random.default_rng(0)
    truth, probabilities = rng.integers(3, size=100), rng.dirichlet([1] * 4, 100)
    found = scores.classification_scores(truth, probabilities, [*"abcd"], None)
    each = np.eye(3)[truth], probabilities[:, :3]
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(*each))
    assert found["average_precision"] == pytest.approx(metrics.average_precision_score(*each))
    assert found["recall"] == pytest.approx(
        metrics.recall_score(truth, probabilities.argmax(axis=1), labels=[0, 1, 2], average="macro")
    )
    only_no = scores.classification_scores(truth * 0, probabilities[:, :2], ["no", "yes"], Cut(1))
    assert [only_no[key] for key in ("auc", "average_precision", "recall")] == [None] * 3
    assert "AUC undefined" in scores.headline(only_no)
