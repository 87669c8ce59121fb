"""`eigenmlp train`, `predict` and `evaluate`, as a user runs them."""

import csv
import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import eigenmlp as em
from eigenmlp.cli import main
from eigenmlp.tables import reading


@pytest.fixture(scope="module")
def model(files, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "clean.safetensors"
    assert main(["train", str(files / "clean.csv"), "--target", "left", "--model", str(path)]) == 0
    return path


@pytest.mark.parametrize(
    "name", ["clean", "excel-europe", "title-and-blank-rows", "typed-by-hand", "thousands"]
)
def test_every_spelling_gives_the_clean_predictions(name, files, model, run, train):
    clean, table = files / "clean.csv", files / f"{name}.csv"
    expected = run("predict", model, clean)
    assert expected.out.startswith("prediction,probability_no,probability_yes\n")
    assert run("predict", model, table).out == expected.out
    assert run("evaluate", model, table) == run("evaluate", model, clean)
    assert "2 classes" in train(table).err
    assert run("predict", "m.safetensors", table).out == expected.out
    assert run("predict", "m.safetensors", clean) == expected


def test_missing_markers_are_gaps_in_a_number(files, train):
    assert re.search(r"income +number", train(files / "missing-markers.csv").err)


def test_one_bad_cell_is_named_and_the_model_is_kept(files, model, run, train, tmp_path):
    kept = shutil.copy(model, tmp_path / "m.safetensors")
    bad = files / "one-bad-cell.csv"
    for result in (train(bad), run("predict", model, bad), run("evaluate", model, bad)):
        assert (result.code != 0, result.out) == (True, "")
        assert "line 12, column 'income': 'about 4000' is not a number" in result.err
    assert kept.read_bytes() == model.read_bytes()


def test_a_byte_order_mark_does_not_hide_a_first_target(files, write, model, run, train):
    table = pd.read_csv(files / "clean.csv").iloc[:, ::-1]
    path = write(table.to_csv(index=False).encode("utf-8-sig"))
    assert train(path).code == 0
    assert run("predict", "m.safetensors", path) == run("predict", model, path)


def test_the_seed_and_the_task_can_be_chosen(files, model, run, train, write):
    clean = files / "clean.csv"
    train(clean, "--seed", 1)
    assert run("predict", "m.safetensors", clean) != run("predict", model, clean)
    table = write("x,grade\n" + "".join(f"{i},{i // 10 * 5}.0\n" for i in range(30)))
    assert "3 classes" in train(table, target="grade").err
    assert em.load("m.safetensors").classes_.tolist() == [0, 5, 10]
    assert "RMSE" in train(table, "--task", "regression", target="grade").out
    assert "RMSE" in train(clean, target="visits").out
    assert "accuracy" in train(clean, "--task", "classification", target="visits").out


@pytest.mark.parametrize("target", ["left", "income"])
def test_plot(target, files, train, tmp_path):
    pytest.importorskip("matplotlib")
    assert train(files / "clean.csv", "--plot", "fit.png", target=target).code == 0
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_predict_streams_the_rows_in_order(files, model, run, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 256)
    written = pd.read_csv(io.StringIO(run("predict", model, files / "excel-europe.csv").out))
    table, loaded = pd.read_csv(files / "clean.csv"), em.load(model)
    assert written["prediction"].tolist() == loaded.predict(table).tolist()
    np.testing.assert_allclose(written.iloc[:, 1:], loaded.predict_proba(table), rtol=1e-5)


@pytest.mark.parametrize("block_bytes", [256, 2**22])
def test_predict_says_what_it_skipped_or_did_not_know(block_bytes, model, run, write, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", block_bytes)
    rows = 'Wien,,1,\n,,,\n  \nNA,NA,NA,NA\n"Lyon\n",,2,\n' * 20
    result = run("predict", model, write(f"city,joined,visits,income\n{rows}Rome,,3,\n,,,\n\n"))
    assert len(result.out.splitlines()) == 1 + 61
    assert "get no prediction (40 in all)" in result.err
    assert re.search(r"'city'.*\(21 in all\): 'Wien', 'Rome'\n", result.err)
    assert run("predict", model, write("city,joined,visits,income\nLyon,,2,\n,,,\n")).err == ""


def test_evaluate_names_unknown_words_for_yes_and_no(write, train, run):
    train(write("paid,left\n" + "yes,a\nno,b\n" * 5))
    result = run("evaluate", "m.safetensors", write("paid,left\nja,a\n,b\nNO,b\n"))
    assert "(1 in all): 'ja'\n" in result.err


def test_a_model_of_an_array_does_not_take_a_row_for_the_header(write, run):
    model = em.TabularRegressor(n_estimators=1, max_iter=1).fit(np.eye(10, 2), np.arange(10))
    em.save(model, "m")
    assert "looks like a row of data" in run("predict", "m", write("0.5,1\n2,3\n")).err
    for header in ("a,b", "0,1"):
        assert len(run("predict", "m", write(f"{header}\n0.5,1\n2,3\n")).out.splitlines()) == 3


def test_numbers_as_labels_are_matched_in_any_spelling(write, train, run):
    table = write("x,left\n" + "a,-1.0\nb,+1\n" * 10)
    train(table)
    for text in ("a,-1.0\nb,1.0\n", "a,-1\nb,1\n"):
        assert "(2 of 2)" in run("evaluate", "m.safetensors", write("x,left\n" + text)).out
    assert "2 classes" in train(write("x,left\n" + "a,0\nb,1\n" * 10 + "a,-\n")).err
    unique = write("x,left\n" + "".join(f"{i},class {i}\n" for i in range(12)))
    assert "Classes must repeat" in train(unique).err


@pytest.mark.parametrize("separator", "\t;")
def test_other_columns_settle_the_decimal_mark_of_the_target(separator, write, train, run):
    text = "x y\n" + "".join(f"{i},5 {i}.250\n" for i in range(1, 21))
    table = write(text.replace(" ", separator))
    train(table, target="y")
    assert em.load("m.safetensors").target_mean_ == 10_750
    assert json.loads(run("evaluate", "m.safetensors", table, "--json").out)["r2"] > 0.9


@pytest.mark.parametrize("y", [range(100, 130), [0, 1] * 15])
def test_a_row_of_totals_without_a_label_is_refused(y, write, train):
    rows = "".join(f"{i % 7},{value}\n" for i, value in enumerate(y))
    for text, line in ((f"{rows},{sum(y)}\nnote,\n", 32), (f",{sum(y)}\n{rows}", 2)):
        assert re.search(f"line {line}, .* row of totals", train(write("x,left\n" + text)).err)


def test_labels_stay_text_in_a_spreadsheet(write, run, train):
    labels = ["=1+1", "@SUM(A1)", "+a", "-b", 'say "x", y', "a;=2", "-1"]
    table = write(pd.DataFrame({"x": [*"abcdefg"] * 20, "left": labels * 20}).to_csv(index=False))
    train(table)
    out = run("predict", "m.safetensors", table).out
    header, *rows = csv.reader(io.StringIO(out))
    assert [row[0] for row in rows[:7]] == [f"'{label}" for label in labels[:4]] + labels[4:]
    assert header[1:] == [f"probability_{label}" for label in sorted(labels)]
    assert '\n"a;=2",' in out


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
    ("command", "message"),
    [
        ("train t.csv --target lefd --model m", "no column 'lefd'. Did you mean 'left'?"),
        ("train t.csv --target left --model m --ignore cty", "Did you mean 'city'?"),
        ("train t.csv --target left --model m --categorical left", "'left' is the target"),
        ("train t.csv --target left --model t.csv", "would overwrite the table"),
        ("train t.csv --target left --model m.png --plot m.png", "would overwrite the model"),
        ("train t.csv --target left --model none/m", "folder none is missing"),
        ("train t.csv --target left --model m --seed -1", "--seed"),
        (
            "train t.csv --target left --model m --task regression",
            "'yes' (the first of 120) is not",
        ),
        ("train t.csv --target joined --model m", "Classes must repeat"),
        ("train none.csv --target left --model m", "none.csv"),
        ("train few.csv --target city --model m", "at least 10 rows"),
        ("predict model few.csv", "no column 'income'"),
        ("predict network t.csv", "does not read tables"),
        ("predict t.csv model", "t.csv"),
        ("evaluate model few.csv", "no column 'left'"),
        ("evaluate model t.csv --target visits", "Its classes are 'no', 'yes'"),
    ],
)
def test_a_mistake_gets_one_message(command, message, clean, model, write, run, tmp_path):
    table = write(clean, "t.csv")
    write("city,joined,visits\nLyon,2024-01-01,3\n", "few.csv")
    shutil.copy(model, "model")
    em.save(em.load(model).estimators_[0], "network")
    result = run(*command.split())
    assert (result.code != 0, result.out, result.err.count("\n")) == (True, "", 1)
    assert message in result.err
    assert table.read_text(encoding="utf-8") == clean
    assert not (tmp_path / "m").exists()
