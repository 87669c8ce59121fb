"""Seeded properties: a respelled table means the same, and a damaged one never loses a row."""

import gzip
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em

DATE_LAYOUTS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y"]


@pytest.fixture(scope="module")
def model(files):
    table = em.read_table(files / "clean.csv")
    y = table.pop("left")
    return em.TabularClassifier(n_estimators=1, max_iter=2, random_state=0).fit(table, y)


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_spellings_means_the_same(seed, files, write, meaning, model):
    rng = random.Random(seed)
    table = pd.read_csv(files / "clean.csv", parse_dates=["joined"])
    group, point = rng.choice([("", "."), ("", ","), (",", "."), (".", ","), ("\u202f", ",")])
    marks, money = str.maketrans({",": group, ".": point}), rng.choice(["{}", "${}", "{} €"])
    table["income"] = [money.format(f"{v:,.2f}".translate(marks)) for v in table["income"]]
    table["joined"] = table["joined"].dt.strftime(rng.choice(DATE_LAYOUTS))
    for name in ("city", "left"):
        table[name] = [rng.choice([str.upper, str.lower, " {} ".format])(v) for v in table[name]]
    table = table[rng.sample(list(table.columns), 5)].rename(columns=rng.choice([str, str.upper]))
    separator = rng.choice(",;\t|")
    lines = table.to_csv(sep=separator, index=False, quoting=rng.choice([0, 1])).splitlines()
    for _ in range(rng.randrange(4)):
        lines.insert(rng.randrange(len(lines)), rng.choice(["", " ", separator * 4]))
    top = rng.choice(["", "\ufeff", "Members\n", f"Members{separator * 4}\n"])
    path = write(top + rng.choice(["\n", "\r\n", "\r"]).join(lines))

    assert meaning(path) == meaning(files / "clean.csv")
    expected = model.predict_proba(em.read_table(files / "clean.csv"))
    np.testing.assert_array_equal(model.predict_proba(em.read_table(path)), expected)


@pytest.mark.parametrize("seed", range(8))
def test_damage_to_one_line_is_refused_or_stays_in_its_row(seed, clean, write, model):
    rng = random.Random(seed)
    expected = model.predict_proba(em.read_table(write(clean)))
    outcomes = set()
    for _ in range(30):
        lines = clean.encode().splitlines()
        row = rng.randrange(120)
        line, at = lines[row + 1], rng.randrange(len(lines[row + 1]))
        junk = rng.choice(
            [b"", b",", b";", b'"', b',"', b"\0", b"\xff", b"x", b"-", b"e999", b"\t"]
        )
        lines[row + 1] = line[:at] + junk + line[at + rng.randrange(3) :]
        try:
            found = model.predict_proba(em.read_table(write(b"\n".join(lines))))
        except ValueError as error:
            found = str(error)
        outcomes.add(type(found))
        if isinstance(found, str):
            assert f"line {row + 2}" in found or "not utf-8" in found
        else:
            assert np.isfinite(found).all()
            np.testing.assert_array_equal(np.delete(found, row, 0), np.delete(expected, row, 0))
    assert outcomes == {str, np.ndarray}


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
def test_wrecked_files_give_a_model_or_a_value_error(name, clean, files, write):
    whole = {
        "t.csv": clean.encode(),
        "t.csv.gz": gzip.compress(clean.encode(), mtime=0),
        "t.parquet": pd.read_csv(files / "clean.csv").to_parquet(),
    }[name]
    rng = random.Random(0)
    survivors = 0
    for _ in range(40):
        data = bytearray(whole[: rng.choice([len(whole), rng.randrange(1, len(whole))])])
        for _ in range(rng.choice([0, 1, 20])):
            data[rng.randrange(len(data))] = rng.choice([*b'\n\r",;. 0', rng.randrange(256)])
        with suppress(ValueError):
            table = em.read_table(write(bytes(data), name))
            model = em.TabularRegressor(n_estimators=1, max_iter=1, random_state=0)
            assert np.isfinite(model.fit(table, np.arange(len(table))).predict(table)).all()
            survivors += 1
    assert 0 < survivors < 40
