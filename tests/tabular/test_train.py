"""What `eigenmlp train` says, and what its scores mean."""

import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import eigenmlp as em
from eigenmlp.tabular import holdout
from eigenmlp.tabular.fitting import Options
from eigenmlp.tabular.gathering import ColumnChoices, read_examples
from eigenmlp.tabular.goals import read_amounts
from made_up_tables import houses, panel, snapshots


def test_train_says_what_became_of_every_column_and_row(files, write, train):
    table = pd.read_csv(files / "clean.csv").assign(
        seen=pd.date_range("2024-01-01", periods=120, freq="7h"),
        remark=[f"called, {i} times" for i in range(120)],
    )
    table.loc[[3, 9], "left"] = None
    result = train(write(table.to_csv()), "--ignore", "CITY", "--categorical", "visits")
    for said in (
        "Left out 2 of 120 rows with no 'left', from line 5",
        "seen +date",
        "remark +left out: .*identifier",
        "Unnamed: 0 +left out: it numbers the rows",
        "city +left out: --ignore",
        "visits +category",
        "trained on 118 of 118 rows",
    ):
        assert re.search(said, result.err)
    assert re.match(
        r"Held-out score, 2\d rows: +accuracy .*\nBaseline, always .*\nExpect this for", result.out
    )


def test_a_preset_is_used_and_kept(files, train):
    sizes = []
    for preset in ("fast", "default"):
        train(files / "clean.csv", "--preset", preset)
        model = em.load("m.safetensors")
        sizes.append(len(model.estimators_))
        assert model.preset == preset
    assert sizes[0] < sizes[1]


def scores_of(result):
    """By the name of each score, its figures."""
    assert result.code == 0, result.err
    lines = re.findall(r"^(.*), [\d,]+ rows: +(.*)$", result.out, re.M)
    figures = r"(accuracy|log loss|RMSE|R2|AUC) (-?[\d.]+)"
    return {name: {k: float(v) for k, v in re.findall(figures, text)} for name, text in lines}


def test_held_out_rows_take_no_part_in_the_tested_fit(monkeypatch):
    monkeypatch.setattr(holdout, "_MAX_HELD_ROWS", 10)
    X, y = pd.DataFrame({"a": np.arange(400.0) / 3}), pd.Series(np.arange(400.0) ** 2)
    examples = read_examples(X, read_amounts([y], X), [], ColumnChoices())
    tests = holdout.plan_tests(examples, None, None, 0)
    _, n_learned, (held,) = holdout.fit_and_test(examples, tests, Options(0, n_members=1, epochs=1))
    rest = ~y.isin(held.truth)
    assert (len(held.truth), n_learned) == (10, 390)
    model = em.TabularRegressor(n_estimators=1, max_iter=1, random_state=0).fit(X[rest], y[rest])
    np.testing.assert_array_equal(held.outputs, model.predict(np.sqrt(held.truth)[:, None] / 3))


@pytest.mark.parametrize("copies", ["three of each", "with ids of their own", "of one class"])
def test_copies_do_not_flatter(copies, write, train):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(500, 8))).add_prefix("x")
    table["left"] = rng.random(500) < (0.25 if copies == "of one class" else 0.5)
    counts = np.where(table.left, 3, 1) if copies == "of one class" else 3
    table = table.loc[table.index.repeat(counts)].sample(frac=1, random_state=0)
    if copies == "with ids of their own":
        table["id"] = rng.permutation(len(table))
    (score,) = scores_of(train(write(table.to_csv(index=False)))).values()
    assert score["accuracy"] < 62
    assert score["AUC"] < 0.62


def test_a_doubled_table_scores_as_fresh_rows_do(write, train, run):
    table = snapshots(2600, 0, months=1).drop(columns=["customer", "month"])
    printed = scores_of(train(write(pd.concat([table[:1000]] * 2).to_csv(index=False))))
    fresh = run("evaluate", "m.safetensors", write(table[1000:].to_csv(index=False)), "--json")
    assert printed["Held-out score"]["log loss"] > json.loads(fresh.out)["log_loss"] - 0.05
    assert json.loads(fresh.out)["log_loss"] < 0.6


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("redundant", [False, True])
def test_a_table_of_few_possible_rows_does_not_suffer(noise, redundant, write, train):
    rng = np.random.default_rng(0)
    cell = rng.integers(24, size=1500)
    table = pd.DataFrame({"a": cell % 2, "b": cell // 2 % 3, "c": [f"c{i}" for i in cell // 6]})
    if redundant:
        table = table.assign(d=table.a * 7, e=table.b + table.a, f=table.c + "x")
    table["left"] = (rng.permutation(24) < 12)[cell] ^ (rng.random(1500) < noise)
    score = scores_of(train(write(table.to_csv(index=False))))["Held-out score"]
    assert score["accuracy"] > 100 * (1 - 1.5 * noise) - 1


@pytest.mark.parametrize("as_numbers", [False, True])
def test_snapshots_are_scored_on_new_customers(as_numbers, write, train):
    table, new = snapshots(500, 0), snapshots(1500, 1)
    if as_numbers:
        table, new = (t.assign(customer=t.customer.str[1:].astype(int)) for t in (table, new))
    result = train(write(table.drop(columns="income").to_csv(index=False)))
    assert "never changes within a value of 'customer'" in result.err
    assert "values of 'customer' that the model has not seen" in result.out
    assert 0.5 < scores_of(result)["Score on new 'customer'"]["log loss"] < 0.66
    with warnings.catch_warnings(action="ignore", category=em.DataWarning):
        loss = log_loss(new.left, em.load("m.safetensors").predict_proba(new))
    assert loss < log_loss(new.left, np.full(len(new), table.left.mean())) - 0.03


def test_a_repeated_id_gets_both_scores_and_group_gets_one(write, train):
    path = write(panel(300, 0).to_csv(index=False))
    found = scores_of(train(path, target="wage"))
    assert found["Held-out score"]["R2"] > 0.65 > 0.45 > found["Score on new 'person'"]["R2"]
    result = train(path, "--group", "PERSON", target="wage")
    assert re.search("person +left out: --group", result.err)
    assert list(scores_of(result)) == ["Score on new 'person'"]
    assert 0.1 < scores_of(result)["Score on new 'person'"]["R2"] < 0.45


@pytest.fixture
def demand():
    """Its level wanders, so neighbouring hours tell far more than the past does."""
    rng, hour = np.random.default_rng(0), np.arange(3000)
    level = np.where(hour < 2400, 0, 60) + 20 * np.sin(hour / 150)
    return pd.DataFrame(
        {
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(hour, "h"),
            "heat": rng.normal(size=3000),
            "demand": 100 + level + 10 * np.sin(hour * np.pi / 12) + rng.normal(size=3000),
        }
    ).sample(frac=1, random_state=0)


def test_a_date_gets_a_score_on_the_latest_rows(demand, write, train):
    path = write(demand.to_csv(index=False))
    found = scores_of(train(path, target="demand"))
    assert found["Score on the latest 'when'"]["RMSE"] > 3 * found["Held-out score"]["RMSE"]
    result = train(path, "--time", "when", target="demand")
    assert list(scores_of(result)) == ["Score on the latest 'when'"]
    assert scores_of(result)["Score on the latest 'when'"]["RMSE"] > 30
    assert "600 rows" in result.out
    assert "trained on 3,000 of 3,000 rows" in result.err


def test_a_counter_can_be_the_time(demand, write, train):
    table = demand.sort_values("when").assign(when=np.arange(3000))[:500]
    result = train(write(table.to_csv(index=False)), "--time", "when", target="demand")
    assert list(scores_of(result)) == ["Score on the latest 'when'"]


def test_the_latest_rows_are_not_those_of_known_customers(write, train):
    table = snapshots(400, 0)
    table["month"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(31 * table.month, "D")
    found = scores_of(train(write(table.to_csv(index=False))))
    assert found["Score on the latest 'month'"]["accuracy"] < 85


@pytest.mark.parametrize("target", ["left", "income"])
def test_a_test_file_is_scored_as_evaluate_would(target, files, train, run, tmp_path):
    result = train(
        files / "clean.csv", "--test", files / "excel-europe.csv", "--plot", "p.png", target=target
    )
    evaluated = run("evaluate", "m.safetensors", files / "excel-europe.csv").out.splitlines()[0]
    assert evaluated.removeprefix("120 rows: ") in result.out.splitlines()[0]
    assert "trained on 120 of 120 rows" in result.err
    assert (tmp_path / "p.png").exists()


@pytest.mark.parametrize("name", ["rowid", "instant"])
def test_a_row_counter_does_not_give_away_sorted_labels(name, write, train):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: np.arange(1, 601), "x": rng.normal(size=600)})
    path = write(table.assign(left=np.arange(600) >= 300).to_csv(index=False))
    result = train(path)
    assert re.search(f"{name} +left out", result.err)
    assert scores_of(result)["Held-out score"]["accuracy"] < 65
    result = train(path, "--numeric", name)
    assert scores_of(result)["Held-out score"]["accuracy"] > 95
    assert f"read off '{name}'" in result.err


def test_rare_positives_show_their_ranking(write, train):
    x = np.random.default_rng(0).normal(size=(1500, 2))
    table = pd.DataFrame({"x": x[:, 0], "left": np.where(x @ [1, 1.5] > 3, "yes", "no")})
    first = train(write(table.to_csv(index=False))).out.splitlines()[0]
    assert all(word in first for word in ("AUC", "average precision", "recall"))


def test_a_gross_target_is_named_by_its_line(write, train):
    table = houses(300, 0)
    table.loc[10, "price"] = 999_999_999
    result = train(write(table.to_csv(index=False)), target="price")
    assert "line 12, column 'price'" in result.err
    assert scores_of(result)["Held-out score"]["R2"] > 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--group left", "'left' is the target"),
        ("--group town", "no column 'town'"),
        ("--group shop", "has one group"),
        ("--group gaps", "line 3, column 'gaps'"),
        ("--time city", "--time needs a column of dates or numbers"),
        ("--time year", "'year'"),
        ("--test few.csv", "in few.csv: the table has no column"),
        ("--test absent.csv", "absent.csv"),
    ],
)
def test_a_mistake_is_refused_before_training(options, message, files, write, train, tmp_path):
    table = pd.read_csv(files / "clean.csv").assign(shop="one", year=2024, gaps=["a", None] * 60)
    write("city,left\nLyon,yes\n", "few.csv")
    result = train(write(table.to_csv(index=False)), *options.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert not (tmp_path / "m.safetensors").exists()


def test_the_rarer_class_is_the_positive_one_in_every_command(write, train, run):
    x = np.random.default_rng(0).normal(size=(400, 2))
    table = pd.DataFrame({"x": x[:, 0], "left": np.where(x.sum(axis=1) > 2, "fraud", "ok")})
    path = write(table.to_csv(index=False))
    assert "for 'fraud'" in train(path).out
    assert "Predicting 'fraud'" in run("predict", "m.safetensors", path, "--threshold", 0.1).err
    mostly_fraud = write(table.sort_values("left")[:40].to_csv(index=False))
    assert "for 'fraud'" in run("evaluate", "m.safetensors", mostly_fraud).out


def test_the_target_shows_how_a_file_spells_its_features(write, train):
    rows = "".join(f"{588 + i if i % 2 else f'1.{392 + i}'}\t{i}.5\n" for i in range(30))
    assert train(write("x\tleft\n" + rows)).code == 0


def noise(n_rows, coarse=False):
    """Its labels are random."""
    rng = np.random.default_rng(1)
    cells = rng.integers(4, size=(n_rows, 8)) if coarse else rng.normal(size=(n_rows, 8))
    return pd.DataFrame(cells).add_prefix("x").assign(left=rng.random(n_rows) < 0.5)


@pytest.mark.parametrize("kind", ["oversampled", "every cell five times", "across groups", "named"])
def test_other_copies_do_not_flatter(kind, write, train):
    table, options = noise(600, coarse=True), []
    if kind == "oversampled":
        table = pd.concat([table[30:].assign(left=False), *[table[:30].assign(left=True)] * 22])
    elif kind == "every cell five times":
        table = pd.concat([table.iloc[:, 4:].drop_duplicates(["x4", "x5", "x6", "x7"])] * 5)
    elif kind == "named":
        table = pd.concat([noise(600).assign(title=[f"t{i}" for i in range(600)])] * 3)
    else:
        table = pd.concat([noise(600).assign(batch=batch) for batch in "abc"])
        options = ["--group", "batch"]
    (score,) = scores_of(train(write(table.to_csv(index=False)), *options)).values()
    assert score["AUC"] < 0.8


def test_an_ignored_id_still_keeps_its_rows_together(write, train):
    table = noise(200).assign(who=[f"c{i}" for i in range(200)], side=0)
    table = pd.concat([table.assign(side=i) for i in range(6)], ignore_index=True)
    table.iloc[:, :8] += np.random.default_rng(0).normal(0, 0.02, (1200, 8))
    path = write(table.to_csv(index=False))
    assert scores_of(train(path, "--ignore", "who"))["Score on new 'who'"]["AUC"] < 0.75
    assert "lie in several of the given groups" in train(path, "--group", "side").err


def test_a_test_file_of_training_rows_is_named(write, train):
    table = noise(100)
    write(pd.concat([table[:7], table[7:20].assign(x0=0)]).to_csv(index=False), "test.csv")
    result = train(write(table.to_csv(index=False)), "--test", "test.csv")
    assert "7 rows are copies of training rows" in result.err


def test_each_date_is_tested(demand, write, train):
    expiry = pd.Timestamp("2030-01-01") + pd.to_timedelta(np.arange(600) % 97, "D")
    path = write(demand[:600].assign(expiry=expiry).to_csv(index=False))
    found = scores_of(train(path, target="demand"))
    assert (
        found["Score on the latest 'when'"]["R2"] < 0 < found["Score on the latest 'expiry'"]["R2"]
    )
