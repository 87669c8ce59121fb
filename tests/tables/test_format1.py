"""A model of format 1 reads cells as it did: in UTC, with its own century and category keys.

Run as a script under the release that wrote that format, this writes the model and its answers.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import eigenmlp as em

MODEL = Path(__file__).parent / "files" / "v1-cells.safetensors"
ROW = np.arange(96)


def training():
    moments = pd.Timestamp("2024-03-01") + pd.to_timedelta(ROW * 31, "h")
    return pd.DataFrame(
        {
            "zoned": moments.tz_localize("Asia/Tokyo"),
            "offsets": [f"{moment}+0{i % 3}:00" for i, moment in enumerate(moments)],
            "opens": [f"{6 + i % 5}:30+0{i % 3}:00" for i in ROW],
            "born": [f"15/06/{1930 + i % 69}" for i in ROW],
            "size": pd.Categorical(np.float32([1.8, 2.0, 2.4])[ROW % 3]),
            "shift": pd.Categorical(moments[ROW % 2].tz_localize("Asia/Tokyo")),
            "letter": np.array(["t", "f"])[ROW // 2 % 2],
            "flag": ROW % 5 < 2,
            "code": np.array(["250", "250.0", "1.10", "1.1", "NA", "", "DE"])[ROW % 7],
            "took": pd.to_timedelta(ROW % 11, "h"),
            "stay": [f"{i % 9} days" for i in ROW],
            "worth": [f"${i % 13} million" for i in ROW],
        }
    )


def later():
    """Some rows as they were, then with one column at a time in another form."""
    table = training()[:7]
    changes = {
        "zoned": table.zoned.dt.tz_localize(None),
        "offsets": pd.to_datetime(table.offsets, utc=True),
        "born": "15/06/40",
        "size": 1.8,
        "letter": True,
        "flag": "t",
        "code": None,
        "took": 7200,
        "stay": 3,
    }
    return [table, *(table.assign(**{name: cells}) for name, cells in changes.items())]


def test_it_predicts_the_same_and_remarks_on_no_range(recwarn):
    model = em.load(MODEL)
    expected = np.loadtxt(MODEL.with_suffix(".txt"))
    np.testing.assert_allclose([model.predict(table) for table in later()], expected, atol=1e-5)
    recwarn.clear()
    model.predict(training().assign(took=1e12, zoned=None))
    assert not recwarn


if __name__ == "__main__":
    model = em.TabularRegressor(n_estimators=1, hidden_layer_sizes=(4,), max_iter=2, random_state=0)
    em.save(model.fit(training(), np.sin(ROW)), MODEL)
    np.savetxt(MODEL.with_suffix(".txt"), [model.predict(table) for table in later()], "%.7f")
