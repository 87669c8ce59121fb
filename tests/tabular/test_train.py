"""What `eigenmlp train` says, and what its scores mean."""

import re

import numpy as np
import pandas as pd

import eigenmlp as em
from eigenmlp.tables.schema import settle
from eigenmlp.tabular import holdout
from eigenmlp.tabular.fitting import Options
from eigenmlp.tabular.goals import read_goal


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
        "remark +left out: .*free text",
        "Unnamed: 0 +left out: it numbers the rows",
        "city +left out: --ignore",
        "visits +category",
        "trained on 118 of 118 rows",
    ):
        assert re.search(said, result.err)
    assert re.fullmatch(
        r"Held-out score, 2\d rows: +accuracy .*\nBaseline, always .*\n", result.out
    )


def test_held_out_rows_take_no_part_in_the_tested_fit(monkeypatch):
    monkeypatch.setattr(holdout, "_MAX_HELD_ROWS", 10)
    X, y = pd.DataFrame({"a": np.arange(400.0)}), pd.Series(np.arange(400.0) ** 2)
    model = em.TabularRegressor(n_estimators=1, max_iter=1, random_state=0)
    options = Options(0, n_members=1, epochs=1)
    _, held = holdout.fit_and_test(settle(X, []), read_goal(y, X, classify=False), options)
    rest = ~y.isin(held.truth)
    assert (len(held.truth), held.refitted) == (10, False)
    model.fit(X[rest], y[rest])
    np.testing.assert_array_equal(held.outputs, model.predict(X[~rest]))
