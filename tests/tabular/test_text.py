"""Which columns are text, what their terms are, and learning from them."""

import warnings
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eigenmlp as em
from eigenmlp.tables.schema import settle
from eigenmlp.tabular import vocabulary
from eigenmlp.tabular.terms import count_terms

QUICK = {"preset": "fast", "random_state": 0}
ALPHABETS = {
    "latin": ("abcdefghijklmnopqrstuvwxyzäé", " "),
    "cyrillic": ("".join(map(chr, range(0x430, 0x450))), " "),
    "arabic": ("".join(map(chr, range(0x627, 0x63A))), " "),
    "devanagari": ("".join(map(chr, [*range(0x915, 0x930), 0x93E, 0x93F])), " "),
    "chinese": ("".join(map(chr, range(0x4E00, 0x4E60))), ""),
    "thai": ("".join(map(chr, range(0xE01, 0xE2E))), ""),
}


def reviews(n_rows, script="latin", n_words=25):
    """Each holds one of four words of praise, or one of four of blame, among others."""
    rng, (letters, space) = np.random.default_rng(0), ALPHABETS[script]
    words = np.array(["".join(rng.choice(list(letters), 4)) for _ in range(300)])
    y = rng.integers(2, size=n_rows)
    drawn = np.c_[rng.integers(8, 300, (n_rows, n_words - 1)), 4 * y + rng.integers(4, size=n_rows)]
    return pd.DataFrame({"text": [space.join(words[rng.permutation(row)]) for row in drawn]}), y


def hash_of(term):
    base = 0x9E3779B97F4A7C15
    return sum(ord(c) * base ** (i + 8) for i, c in enumerate(term)) % 2**64 >> 32


@pytest.mark.parametrize("with_pieces", [False, True])
def test_terms_are_as_defined(with_pieces):
    spaced = {
        "it's so-so, so so:)": " it s so so so so : ) ",
        "": " ",
        " ,. ": " ",
        "東京tower 5€": " 東 京 tower 5 € ",
        "हिंदी\n\ud800😀\0x": " हिंदी 😀 x ",
        "long " * 20_000: " " + "long " * 20_000,
        "last": " last ",
    }
    found = [
        dict(zip(block.hashes[own].tolist(), block.counts[own], strict=True))
        for block in count_terms(np.array(list(spaced), object), with_pieces)
        for own in block.texts == np.arange(block.n_texts)[:, None]
    ]
    for counts, text in zip(found, spaced.values(), strict=True):
        words = text.split()
        spans = [
            f" {' '.join(words[i : i + n])} " for n in (1, 2) for i in range(len(words) - n + 1)
        ]
        spans += [text[i : i + n] for n in (3, 4) * with_pieces for i in range(len(text) - n + 1)]
        expected = Counter()
        for term, count in Counter(spans).items():
            expected[hash_of(term)] += count
        assert counts == expected


@pytest.mark.parametrize(
    ("cells", "kinds"),
    [
        (reviews(60)[0].text, ["text"]),
        (reviews(60, "chinese", 2)[0].text, ["text"]),
        (reviews(60, n_words=1)[0].text, ["category"]),
        (np.tile(reviews(40, n_words=2)[0].text, 3), ["category", "text"]),
        ([f"AB{i * i % 997} 1X" for i in range(90)] + ["none"] * 60, ["category", "text"]),
        ([f"shop{i % 40}" for i in range(120)], ["category"]),
        ([f"{['TV', 'PC'][i % 2]}-{i * 977}" for i in range(60)], ["text"]),
        ([f"Order no. {i * 7}" for i in range(60)], []),
        ([f"{i**9:x}-{i}" * 20 for i in range(60)], []),
    ],
)
def test_which_columns_are_read_as_text(cells, kinds):
    table = pd.DataFrame({"a": cells, "z": np.arange(len(cells)) % 2})
    for named, expected in ([], kinds), (["a"], ["category"]):
        schema = settle(table, [], categorical=named).schema
        assert [column.kind for column in schema.used_columns if column.name == "a"] == expected


@pytest.mark.parametrize("n_words", [3, 25])
@pytest.mark.parametrize("script", ALPHABETS)
def test_a_table_of_one_text_column_is_learned(script, n_words):
    X, y = reviews(1300, script, n_words)
    with warnings.catch_warnings(action="error"):
        model = em.TabularClassifier(**QUICK).fit(X[:1000], y[:1000])
        assert model.score(X[1000:], y[1000:]) > 0.95


def test_a_title_that_is_new_is_understood_by_its_words():
    rng = np.random.default_rng(0)
    ranks, trades = ["Junior", "Senior", "Chief"], reviews(60, n_words=2)[0].text.to_numpy()
    rank, trade = rng.integers(3, size=2000), rng.integers(60, size=2000)
    X = pd.DataFrame(
        {"title": [f"{ranks[r]} {t}" for r, t in zip(rank, trades[trade], strict=True)]}
    )
    y, known = rank + rng.normal(0, 0.2, 2000), trade < 50
    model = em.TabularRegressor(**QUICK).fit(X[known], y[known])
    with warnings.catch_warnings(action="error"):
        assert model.score(X[~known], y[~known]) > 0.7


def test_text_that_tells_nothing_is_not_memorised():
    X, _ = reviews(1500)
    y = np.random.default_rng(1).normal(size=1500)
    model = em.TabularRegressor(**QUICK).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > -0.03
    assert model.score(X[:1000], y[:1000]) < 0.1


def test_a_serial_number_in_a_sorted_table_is_not_learned():
    X, _ = reviews(1000, n_words=2)
    X["text"], y = (
        [f"Ticket {10_000 + i}: {t}" for i, t in enumerate(X.text)],
        np.arange(1000) < 500,
    )
    assert em.TabularClassifier(**QUICK).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) < 0.6


def test_one_word_among_hundreds_decides():
    X, y = reviews(1300, n_words=200)
    assert em.TabularClassifier(**QUICK).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.95


def test_text_is_kept_where_groups_differ():
    (X, y), groups = reviews(1500), np.arange(1500) % 5
    shifted = y + np.array([-1, 0.5, 1, -0.5, 0])[groups]
    model = em.TabularRegressor(**QUICK).fit(X[:1200], shifted[:1200], groups=groups[:1200])
    assert np.corrcoef(model.predict(X[1200:]), y[1200:])[0, 1] > 0.8


def test_words_come_before_pieces_where_there_is_no_room_for_all(monkeypatch):
    monkeypatch.setattr(vocabulary, "_MAX_WEIGHTS", 60 * 100)
    rng, names = np.random.default_rng(0), reviews(60, n_words=1)[0].text
    names, y = names + reviews(60, "cyrillic", 2)[0].text.str[:4], rng.integers(60, size=1200)
    X = pd.DataFrame({"text": [f"{names[c]} and ever so many words {i}" for i, c in enumerate(y)]})
    assert em.TabularClassifier(**QUICK).fit(X[:900], y[:900]).score(X[900:], y[900:]) > 0.6


def test_a_stranger_does_not_inherit_from_namesakes():
    rng, parts = np.random.default_rng(0), reviews(2, n_words=100)[0].text.str.split()
    names = [f"{rng.choice(parts[0][:40])} {rng.choice(parts[1])}" for _ in range(400)]
    person, x = np.r_[rng.integers(200, size=1600), 200 + np.arange(200)], rng.normal(size=1800)
    X = pd.DataFrame({"who": np.array(names)[person], "x": x})
    y = x + rng.normal(size=400)[person] + rng.normal(0, 0.3, 1800)
    model = em.TabularRegressor(**QUICK).fit(X[:1600], y[:1600])
    is_new = ~X.who.isin(X.who[:1600])
    assert np.std(model.predict(X[is_new]) - x[is_new]) < 0.3


def test_text_is_read_alike_however_it_is_typed_saved_and_ordered(tmp_path):
    X, y = reviews(400)
    model = em.TabularClassifier(**QUICK).fit(X, y)
    expected = model.predict_proba(X)
    typed = X.text.str.upper().str.normalize("NFD").str.replace(" ", "\t").radd("  ").to_frame()
    em.save(model, tmp_path / "model")
    assert_array_equal(em.load(tmp_path / "model").predict_proba(typed), expected)
    assert_array_equal(
        em.TabularClassifier(**QUICK).fit(X[::-1], y[::-1]).predict_proba(X), expected
    )
    odd = pd.DataFrame({"text": [None, "", "n/a", 7, "?!" * 10**6, X.text[0]] + [X.text[1]] * 9})
    answers = model.predict_proba(odd)
    assert np.isfinite(answers).all()
    assert_array_equal(answers[:2], answers[1:3])
    assert_allclose(answers[5], expected[0], rtol=1e-5)
