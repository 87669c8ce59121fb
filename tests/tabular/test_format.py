"""Tabular models of earlier releases predict the same for ever, so their files are never rewritten.

Run as a script, this writes the model and its answers for each target that has no file yet.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em
from eigenmlp.storage.container import FORMAT_VERSION

FOLDER = Path(__file__).parent / "files"
KINDS = {"left": em.TabularClassifier, "income": em.TabularRegressor}


def members(version):
    """Every kind of column, and every kind of input that a column can become."""
    table = pd.read_csv(FOLDER / "missing-markers.csv", na_values="?")
    row = np.arange(len(table))
    table["joined"] = pd.to_datetime(table["joined"]) + pd.to_timedelta(row % 24, "h")
    table["shop"] = [f"Shop {i * i % 97}" for i in row]
    table["opens"] = [f"{6 + i % 5}:30" for i in row]
    table["discount"] = [f"{i % 9},5 %" if i % 11 else "" for i in row]
    table["member"] = row % 3 == 0
    table["id"] = row
    table["income"] = table["income"].fillna(0)
    table = pd.concat([table, table.assign(id=row + len(table))], ignore_index=True)
    return table if version < 3 else with_text_and_a_map(table)


def with_text_and_a_map(table):
    row = np.arange(8 * len(table))
    table = table.iloc[row % len(table)].reset_index(drop=True).assign(id=row)
    east, north = row * 37 % 101, row * row % 103
    is_in_patch = (east // 12 + north // 12) % 2 == 0
    table["left"] = np.where((row % 5 < 2) ^ (row % 11 == 0), "yes", "no")
    table["income"] = 100 * is_in_patch + row % 7
    words = ["Grüße", "東京駅", "so late!", "ok", "naïve café"]
    note = [f"{words[i % 5]}, {'abcdefghi'[i % 9 :]} {'klmnopq'[i % 7 :]} {i}" for i in row]
    return table.assign(east=east, north=north, note=note, desk=[f"d{i % 19}" for i in row])


def answers(model, version):
    table = members(version)[:24]
    table.loc[0, ["city", "shop", "visits"]] = ["Bern", "new", 1000]
    return getattr(model, "predict_proba", model.predict)(table)


@pytest.mark.filterwarnings("ignore::eigenmlp.DataWarning")
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("target", KINDS)
def test_an_old_file_predicts_the_same(target, version):
    model = em.load(FOLDER / f"v{version}-{target}.safetensors")
    assert type(model) is KINDS[target]
    np.testing.assert_allclose(
        answers(model, version), np.loadtxt(FOLDER / f"v{version}-{target}.txt"), rtol=1e-4
    )


if __name__ == "__main__":
    for target, kind in KINDS.items():
        if not (path := FOLDER / f"v{FORMAT_VERSION}-{target}.safetensors").exists():
            X = members(FORMAT_VERSION)
            y = X.pop(target)
            model = kind(n_estimators=2, hidden_layer_sizes=(8,), max_iter=9, random_state=0)
            em.save(model.fit(X, y), path)
            np.savetxt(path.with_suffix(".txt"), answers(model, FORMAT_VERSION), "%.8g")
