"""`plot_explanation`, and the page of `train --plot`."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em
from eigenmlp.engine import ensembles

matplotlib = pytest.importorskip("matplotlib")
pytestmark = pytest.mark.filterwarnings("ignore::eigenmlp.DataWarning")
SMALL = {"preset": "fast", "n_estimators": 2, "random_state": 0, "n_jobs": 1}
BAD_MATH = r"$\no{$"  # Drawing this as a formula would raise.


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(0), 600
    X = pd.DataFrame(
        {
            "$x$": rng.normal(size=n),
            BAD_MATH: rng.choice(["=1+1", BAD_MATH, 'a, "b"'], n),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "same": 1,
        }
    )
    return X, (3 * X["$x$"] + 4 * (X[BAD_MATH] == "=1+1") + rng.normal(size=n)).rename("$y$")


@pytest.fixture(scope="module")
def model(data):
    return em.TabularRegressor(**SMALL).fit(*data)


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()


def bars(ax):
    ax.figure.draw_without_rendering()
    names = [label.get_text() for label in ax.get_yticklabels()]
    return dict(zip(names, [bar.get_width() for bar in ax.patches], strict=True))


def test_importances_are_bars_from_the_largest_down(model, ax):
    assert em.plot_explanation(model, ax=ax) is ax
    assert list(bars(ax)) == ["$x$", BAD_MATH, "day"]
    np.testing.assert_allclose(list(bars(ax).values()), model.feature_importances_[:3])


def test_a_rows_reasons_name_its_values(model, ax):
    row = {"$x$": 2.5, BAD_MATH: "=1+1", "day": None}
    parts = model.explain(row).iloc[0]
    assert bars(em.plot_explanation(model, row, ax=ax)) == pytest.approx(
        {
            "$x$ = 2.5": parts["$x$"],
            f"{BAD_MATH} = =1+1": parts[BAD_MATH],
            "day = (missing)": parts["day"],
        }
    )
    assert f"Why {parts.sum():.3g} for this row" in ax.get_title("left")


def test_a_categorys_effect_is_the_mean_of_its_rows(data, model, ax):
    X = data[0][:100]
    means = model.explain(X)[BAD_MATH].groupby(X[BAD_MATH]).mean().to_dict()
    assert bars(em.plot_explanation(model, X, column=BAD_MATH, ax=ax)) == pytest.approx(means)


def test_a_numbers_effect_is_a_line(data, model, ax):
    x, effect = em.plot_explanation(model, data[0], column=0, ax=ax).lines[-1].get_data()
    assert np.polyfit(x, effect, 1)[0] == pytest.approx(3, abs=0.3)


def test_a_dates_effect_is_drawn_over_dates(data, model, ax):
    em.plot_explanation(model, data[0], column="day", ax=ax).figure.draw_without_rendering()
    assert "2025" in [label.get_text() for label in ax.get_xticklabels()]


def test_long_names_that_start_alike_stay_apart(data, ax):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["north", "south"])
    model = em.TabularRegressor(**SMALL).fit(X.add_prefix("how_far_" * 9), X @ [2, 1])
    assert [name[-5:] for name in bars(em.plot_explanation(model, ax=ax))] == ["north", "south"]


def test_mistakes_are_named(data, model, files):
    X = data[0]
    for arguments, message in [
        ({"X": X}, "give one for its reasons, or name a column"),
        ({"column": "day"}, "need the rows"),
        ({"X": X, "column": "same"}, "leaves out column 'same'"),
        ({"X": X, "column": "night"}, "no column 'night'"),
        ({"X": X[:1], "output": "z"}, "target must be one of"),
    ]:
        with pytest.raises(ValueError, match=message):
            em.plot_explanation(model, **arguments)
    with pytest.raises(TypeError, match="takes a tabular estimator"):
        em.plot_explanation(X)
    with pytest.raises(ValueError, match="Fit it again"):
        em.plot_explanation(em.load(files / "v1-left.safetensors"))


@pytest.mark.parametrize(
    ("n_classes", "expected"),
    [
        (0, "actual $y$"),
        (2, f"share that really were “{BAD_MATH}"),
        (5, f"{BAD_MATH}4"),
        (45, "actual (class number)"),
    ],
)
def test_the_page_keeps_names_as_text(n_classes, expected, data, write, train):
    X, y = data
    if n_classes:
        y = BAD_MATH + pd.qcut(y, n_classes, labels=False).astype(str)
    path = write(X.join(y).to_csv(index=False))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert train(path, "--preset", "fast", "--plot", "p.svg", target="$y$").code == 0
    texts = [node.text or "" for node in ElementTree.parse("p.svg").iterfind(".//{*}text")]
    assert {"Predicting $y$", "$x$", "The effect of $x$"} <= set(texts)
    assert any(text.startswith(expected) for text in texts)
    assert any(text.startswith("Tested on 12") for text in texts)


def test_an_effect_keeps_to_the_models_threads(model, data, ax, monkeypatch):
    asked = []
    monkeypatch.setattr(ensembles, "count_threads", lambda n_jobs: asked.append(n_jobs) or 1)
    em.plot_explanation(model, data[0], column="$x$", ax=ax)
    assert set(asked) == {1}
