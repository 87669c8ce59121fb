"""`eigenmlp train`, `predict` and `evaluate`, as a user runs them."""

import csv
import datetime
import io
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import eigenmlp as em
from eigenmlp import progress
from eigenmlp.cli import predict
from eigenmlp.tables import delimited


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


def test_one_bad_cell_is_refused_unless_training_had_one(files, model, run, train):
    bad = files / "one-bad-cell.csv"
    for result in (run("predict", model, bad), run("evaluate", model, bad)):
        assert (result.code != 0, result.out) == (True, "")
        assert "line 12, column 'income': 'about 4000' is not a number" in result.err
    assert train(bad).code == 0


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


def test_predict_streams_the_rows_in_order(files, model, run, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 256)
    written = pd.read_csv(io.StringIO(run("predict", model, files / "excel-europe.csv").out))
    table, loaded = pd.read_csv(files / "clean.csv"), em.load(model)
    assert written["prediction"].tolist() == loaded.predict(table).tolist()
    np.testing.assert_allclose(written.iloc[:, 1:], loaded.predict_proba(table), rtol=1e-5)


@pytest.mark.parametrize("block_bytes", [256, 2**22])
def test_predict_says_what_it_skipped_or_did_not_know(block_bytes, model, run, write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", block_bytes)
    rows = 'Wien,,1,\n,,,\n  \nNA,NA,NA,NA\n"Lyon\n",,2,\n' * 20
    result = run("predict", model, write(f"city,joined,visits,income\n{rows}Rome,,3,\n,,,\n\n"))
    assert len(result.out.splitlines()) == 1 + 61
    assert "get no prediction (40 in all)" in result.err
    assert re.search(r"'city'.*\(21 in all\): 'Wien', 'Rome'\n", result.err)
    assert run("predict", model, write("city,joined,visits,income\nLyon,,2,\n,,,\n")).err == ""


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
        ("predict model t.csv --keep cty", "Did you mean 'city'?"),
        ("predict model t.csv --threshold 30", "from 0 to 1, got 30"),
        ("predict model t.csv --threshold nan", "from 0 to 1"),
        ("evaluate model t.csv --positive maybe", "one of 'no', 'yes'"),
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


def read_output(result):
    assert result.code == 0, result.err
    return list(csv.reader(io.StringIO(result.out, newline="")))


def test_keep_carries_cells_through_as_written(files, model, run, write):
    table = pd.read_csv(files / "clean.csv").head(8)
    ids = ["007", "12345678901234567890", "1.50", "", "NA", "-1e5", 'a,"b"\nc', "=1+1"]
    path = write(table.assign(ID=ids).to_csv(index=False))
    header, *rows = read_output(run("predict", model, path, *["--keep=id", "--keep=city"] * 2))
    assert header[:3] == ["ID", "city", "prediction"]
    assert [row[0] for row in rows] == [*ids[:-1], "'=1+1"]
    assert [row[1] for row in rows] == table["city"].tolist()
    assert [row[2:] for row in rows] == read_output(run("predict", model, path))[1:]


def test_keep_writes_every_digit_of_a_typed_column(files, model, run, write, tmp_path):
    table = pd.read_csv(files / "clean.csv").head(2)
    kept = {
        "big": (pd.array([2**63 - 1, None], "Int64"), [str(2**63 - 1), ""]),
        "real": ([123456789012345.0, np.nan], ["123456789012345", ""]),
        "short": (np.float32([1.8, -2]), ["1.8", "-2"]),
        "code": (pd.Categorical(["007", "@a"]), ["007", "'@a"]),
        "day": ([datetime.date(2024, 2, 1), None], ["2024-02-01", ""]),
    }
    path = write(table.assign(**{name: cells for name, (cells, _) in kept.items()}).to_parquet())
    columns = zip(
        *read_output(run("predict", model, path, *map("--keep={}".format, kept))), strict=True
    )
    for name, (_, written) in kept.items():
        assert list(next(columns)) == [name, *written]
    table.assign(id=["007", 123456789012345]).to_excel(tmp_path / "t.xlsx", index=False)
    rows = read_output(run("predict", model, "t.xlsx", "--keep", "id", "--sheet", "Sheet1"))
    assert [row[0] for row in rows] == ["id", "007", "123456789012345"]


def test_a_kept_column_gives_way_to_the_answers(files, model, run, write):
    clashing = {"prediction": "a", "input_prediction": "b", "probability_no": "c", "=x": "d"}
    path = write(pd.read_csv(files / "clean.csv").assign(**clashing).to_csv(index=False))
    result = run("predict", model, path, *map("--keep={}".format, clashing))
    header, row, *_ = read_output(result)
    assert header == [
        *("input_input_prediction", "input_prediction", "input_probability_no", "'=x"),
        *("prediction", "probability_no", "probability_yes"),
    ]
    assert row[:4] == [*"abcd"]
    assert "'prediction' is kept as 'input_input_prediction'" in result.err


@pytest.mark.parametrize(("positive", "options"), [("yes", []), ("no", ["--positive", "NO"])])
def test_a_threshold_sets_the_cut(positive, options, files, model, run):
    arguments = model, files / "clean.csv", "--threshold", 0.2, *options
    result, scored = run("predict", *arguments), run("evaluate", *arguments, "--json")
    written = pd.read_csv(io.StringIO(result.out))
    chosen, probability = written["prediction"] == positive, written[f"probability_{positive}"]
    assert chosen.equals(probability >= 0.2)
    assert not chosen.equals(probability >= 0.5)
    for messages in (result.err, scored.err):
        assert messages.count(f"Predicting '{positive}' where its probability is at least 0.2") == 1
    y, found = pd.read_csv(files / "clean.csv")["left"], json.loads(scored.out)
    assert (found["positive_class"], found["threshold"]) == (positive, 0.2)
    assert found["accuracy"] == metrics.accuracy_score(y, written["prediction"])
    assert found["recall"] == metrics.recall_score(y == positive, chosen)


@pytest.mark.parametrize(("y", "message"), [([0.5, 1.5], "amounts"), ([*"abcd"], "4 classes")])
def test_a_threshold_needs_two_classes(y, message, run):
    kind = em.TabularClassifier if "a" in y else em.TabularRegressor
    em.save(kind(n_estimators=1, max_iter=1).fit(np.eye(20, 2), (y * 10)[:20]), "m")
    for command in ("predict", "evaluate"):
        result = run(command, "m", "t.csv", "--threshold", 0.5)
        assert (result.code, result.out) == (2, "")
        assert re.search(f"--threshold is for a model of two classes.*{message}", result.err)


@pytest.mark.parametrize("last", ["Lyon,1\n", "Lyon,2024-01-01,3,some,no\n", "Total,,1,1,\n"])
def test_an_error_late_in_a_file_leaves_no_output(last, clean, model, run, write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1000)
    monkeypatch.setattr(predict, "_HELD_CHARACTERS", 100)
    assert len(read_output(run("predict", model, write(clean)))) == 121
    result = run("predict", model, write(clean + last))
    assert (result.code, result.out) == (2, "")
    assert "line 122" in result.err


def test_each_remark_is_said_once(clean, model, run, write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1000)
    path = write(clean.replace("Lyon", "Wien"))
    for command in ("predict", "evaluate"):
        assert run(command, model, path).err.count("'Wien'") == 1


@pytest.mark.filterwarnings("default")
def test_every_command_names_a_missing_header(clean, model, run, train, write):
    path = write(clean.split("\n", 1)[1])
    for result in (train(path), run("predict", model, path), run("evaluate", model, path)):
        assert result.code == 2
        assert result.err.count("Add a first line that names the columns") == 1


ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b"


@pytest.mark.skipif(sys.platform == "win32", reason="file names cannot hold control codes")
def test_no_text_acts_on_a_terminal(write, run, train, monkeypatch):
    rows = f"a{ESCAPES},x{ESCAPES}\nb,y\n" * 10
    path = write(f"c{ESCAPES},left\n{rows}", f"t{ESCAPES}.csv")
    results = [train(path), run("predict", "m.safetensors", f"none{ESCAPES}")]
    results += [run("info", ESCAPES), run("evaluate", "m.safetensors", path)]
    arguments = "predict", "m.safetensors", path, "--keep", f"c{ESCAPES}"
    assert read_output(run(*arguments))[1][:2] == [f"a{ESCAPES}", f"x{ESCAPES}"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for result in [*results, run(*arguments)]:
        assert "\\x07\\x1b[2" in result.out + result.err
        assert (result.out + result.err).replace("\n", "").isprintable()


@pytest.mark.skipif(sys.platform == "win32", reason="it uses a POSIX shell")
def test_predict_in_a_pipe_with_standard_error_closed(clean, model, run, write):
    path = write(clean.replace("Lyon", "Wien"))
    program = (
        "import sys; from eigenmlp.cli import main; status = main();"
        "sys.exit(status or 'sklearn' in sys.modules)"
    )
    command = ["sh", "-c", '"$@" 2>&-', "sh", sys.executable, "-c", program, "predict", model, "-"]
    expected = run("predict", model, path)
    assert "Wien" in expected.err
    for content, answer in ((path.read_bytes(), (0, expected.out)), (b"a,b\n", (2, ""))):
        done = subprocess.run(command, input=content, stdout=subprocess.PIPE)
        assert (done.returncode, done.stdout.decode()) == answer


def test_a_fit_shows_no_progress_without_standard_error(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", None)
    with progress.progress_bar(2, "epoch") as advance:
        advance(1)
    assert capsys.readouterr().out == ""
