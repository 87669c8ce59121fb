"""A seeded property: a table gives its DataFrame's predictions through every kind of file."""

import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em


def random_table(rng, n_rows=80):
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(700, size=n_rows), "D")
    words = ["Graz", "Malmö", "a, b", 'say "x"', "two\nlines", "x;y", "東京"]
    columns = {
        "amount": rng.normal(0, 10.0 ** rng.integers(-1, 7), n_rows).round(4),
        "count": rng.integers(-5, 40, n_rows),
        "city": rng.choice(words, n_rows),
        "grade": pd.Categorical(rng.choice([*"abc"], n_rows)),
        "paid": rng.random(n_rows) < 0.5,
        "day": days,
        "moment": days + pd.to_timedelta(rng.integers(24, size=n_rows), "h"),
    }
    table = pd.DataFrame(columns)[rng.permutation(list(columns))[: rng.integers(3, 8)]]
    for name in table.columns[1:]:  # The first has no gaps, since an empty row is skipped.
        table[name] = table[name].mask(rng.random(n_rows) < rng.choice([0, 0.1]))
    return table.set_axis(rng.permutation(n_rows))


def as_files(table):
    table.to_excel(book := io.BytesIO(), index=False, engine="openpyxl")
    text = table.to_csv(index=False).encode()
    return {
        "csv": text,
        "gzip": gzip.compress(text),
        "parquet": table.to_parquet(row_group_size=25),
        "workbook": book.getvalue(),
    }


@pytest.mark.filterwarnings("ignore::eigenmlp.remarks.DataWarning")
@pytest.mark.parametrize("seed", range(6))
def test_every_format_gives_the_same_predictions(seed, write, run, monkeypatch):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    y = rng.normal(size=len(table))
    options = {"n_estimators": 1, "max_iter": 3, "random_state": 0}
    model = em.TabularRegressor(**options).fit(table, y)
    em.save(model, "m")
    expected = model.predict(table)
    assert expected.std() > 1e-3
    for kind, content in as_files(table).items():
        read = em.read_table(write(content))
        refitted = em.TabularRegressor(**options).fit(read, y)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        printed = [run("predict", "m", path).out.split()[1:] for path in (write(content), "-")]
        for found in (model.predict(read), refitted.predict(table), *printed):
            np.testing.assert_allclose(np.array(found, float), expected, atol=1e-6, err_msg=kind)
