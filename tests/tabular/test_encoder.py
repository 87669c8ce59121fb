"""The compiled module `_tabular` against NumPy and plain Python, and its guards."""

import ast
from collections import Counter
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eigenmlp
from eigenmlp import _tabular
from eigenmlp.tabular.encoding import (
    DATE_PARTS,
    Encoder,
    GridEncoding,
    LevelEncoding,
    MeansEncoding,
    NumberEncoding,
)
from eigenmlp.tabular.text_encoding import TextEncoding

NUMBER = NumberEncoding([0], "value", 1.0, 2.0, np.array([-1.0, 0.0, 2.0]), True)
LEVEL = LevelEncoding([1], n_own=2, unseen=4)
MEANS = MeansEncoding([0], np.array([1.0, 3.0]), np.float32([[1, 2], [3, 4], [5, 6]]))
GRID = GridEncoding([0, 1], [np.array([1.0, 2.0]), np.array([0.5])], np.float32([range(6)]).T)
_, HASHES, _ = _tabular.count_terms(["late parcel"], True, False)
TEXT = TextEncoding([2], False, HASHES, np.float32([1, 2, 3]), np.float32([[1], [-2], [4]]))
ALL = Encoder.unscaled([NUMBER, LEVEL, MEANS, GRID, TEXT])


def encoded(encoding, *columns):
    return Encoder.unscaled([encoding]).transform([np.asarray(column) for column in columns])


def test_the_stub_matches_the_module():
    def compare(scope, thing):
        nodes = [node for node in scope.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        present = {name for name in vars(thing) if not name.startswith("_")}
        assert {node.name for node in nodes} - {"__init__"} == present
        for node in nodes:
            member = getattr(thing, node.name)
            if isinstance(node, ast.ClassDef):
                compare(node, member)
            else:
                compiled = ast.parse(f"def {member.__doc__.splitlines()[0]}: ...").body[0]
                assert len(node.args.posonlyargs) == len(compiled.args.args), node.name

    compare(ast.parse(Path(eigenmlp.__file__).with_name("_tabular.pyi").read_text()), _tabular)


@pytest.mark.parametrize("n_knots", [2, 3, 4, 5, 8, 17, 64, 255])
def test_a_number_and_its_position_among_the_knots(n_knots):
    rng = np.random.default_rng(n_knots)
    knots = np.sort(rng.choice(np.arange(-300, 300) / 64, n_knots, replace=False))
    values = np.r_[rng.normal(1, 6, 5000), 1 + 2 * knots, np.nan, np.inf, -np.inf, 1e300]
    scaled = np.nan_to_num(((values - 1) / 2).clip(-1e6, 1e6))
    expected = np.c_[
        scaled / np.hypot(1, scaled / 3), np.isnan(values), np.interp(scaled, knots, range(n_knots))
    ]
    found = encoded(NumberEncoding([0], "value", 1.0, 2.0, knots, True), values)
    assert_allclose(found, expected, rtol=1e-6, atol=5e-5)
    assert_array_equal(found[5000:-4, 2], range(n_knots))


def test_the_parts_of_dates():
    seconds = np.random.default_rng(0).integers(-2 * 10**9, 4 * 10**9, 1000)
    dates = pd.to_datetime(seconds, unit="s")
    parts = {name: _tabular.part_of(i, seconds) for i, name in enumerate(DATE_PARTS)}
    assert_array_equal(parts["value"], seconds)
    assert_array_equal(parts["weekday"], dates.day_of_week)
    assert_array_equal(parts["time of day"], (dates - dates.normalize()).total_seconds())
    assert abs((parts["day of year"] - dates.day_of_year + 183) % 365.2425 - 182).max() < 2


def test_levels_means_and_cells():
    codes = np.arange(6, dtype=np.int32)
    assert encoded(LEVEL, codes, codes).ravel().tolist() == [0, 1, 2, 2, -1, 2]
    amounts = [0, 1, 1 + 1e-12, 2, 3, np.nan]
    assert encoded(MEANS, amounts)[:, 0].tolist() == [5, 1, 1, 5, 3, 5]
    assert encoded(GRID, amounts, [0, 0.5, 1, np.nan, 0, 1]).ravel().tolist() == [0, 0, 3, 3, 4, 5]


def test_each_combination_of_categories_finds_its_own_mean():
    codes = list(np.indices((30, 20, 10), np.int32).reshape(3, -1))
    keys = _tabular.keys_of(codes)
    order = keys.argsort()
    means = MeansEncoding([0, 1, 2], keys[order], np.float32([[*order, -1]]).T)
    assert_array_equal(encoded(means, *codes).ravel(), range(6000))
    assert encoded(means, [30], [0], [0]).item() == -1


def terms_of(words, with_pairs, with_pieces):
    """The count of each hash, by the formula of terms.h."""
    spaced = " ".join(["", *words, ""])
    terms = [f" {word} " for word in words] + [
        f" {a} {b} " for a, b in pairwise(words)
    ] * with_pairs
    terms += [spaced[i : i + n] for n in (3, 4) for i in range(len(spaced) - n + 1)] * with_pieces
    powers = [pow(0x9E3779B97F4A7C15, 8 + i, 2**64) for i in range(30)]
    return Counter(sum(map(int.__mul__, map(ord, term), powers)) % 2**64 >> 32 for term in terms)


@pytest.mark.parametrize("with_pairs", [False, True])
@pytest.mark.parametrize("with_pieces", [False, True])
def test_terms(with_pairs, with_pieces):
    many = np.random.default_rng(0).integers(300, size=1000).astype(str).tolist()
    words = {
        "": [],
        " ,.\0\ud800": [],
        "a": ["a"],
        "so, so late!": ["so", "so", "late", "!"],
        "東京x駅😀": ["東", "京", "x", "駅", "😀"],
        "!" * 50: ["!"] * 50,
        " ".join(many): many,
    }
    found = _tabular.count_terms(list(words), with_pairs, with_pieces)
    assert list(zip(*(array.tolist() for array in found), strict=True)) == [
        (i, *term)
        for i, own in enumerate(words.values())
        for term in sorted(terms_of(own, with_pairs, with_pieces).items())
    ]


def test_the_scores_of_texts():
    texts = ["late parcel", "late late late parcel box", "box", "", "late parcel"]
    for text, found in zip(
        texts, encoded(TEXT, texts, texts, np.array(texts, object)), strict=True
    ):
        counts = terms_of(text.split(), True, False)
        bag = TEXT.rarity * [1 + np.log(counts[h]) if h in counts else 0 for h in HASHES.tolist()]
        scores = bag @ TEXT.weights / (np.linalg.norm(bag) or 1)
        assert_allclose(found, [np.log1p(len(text)), *scores], rtol=1e-5)


def test_a_row_gets_the_same_bits_alone_and_among_many():
    rng = np.random.default_rng(0)
    offset, gain = rng.normal(size=(2, len(ALL.gain))).astype(np.float32)
    values = [
        rng.choice([1, 3, 0.3, np.nan, -np.inf], 6000)[::2],
        rng.integers(6, size=3000, dtype=np.int32),
        rng.choice(np.array(["late", "late parcel", ""], object), 3000),
    ]
    encoder = Encoder(ALL.encodings, offset, gain)
    inputs, encode_row = encoder.transform(values), encoder.compiled(3).encode_row
    assert_array_equal(inputs, (ALL.transform(values) - offset) * gain)
    assert_array_equal(
        inputs, np.vstack([encode_row(list(row)) for row in zip(*values, strict=True)])
    )
    assert encoder.transform(values, slice(0)).shape == (0, len(gain))
    assert_array_equal(
        encoder.compiled(3, skipped=[1]).encode(values, 3000)[:, 3], -offset[3] * gain[3]
    )


@pytest.mark.parametrize(
    ("encoding", "change"),
    [
        (NUMBER, {"columns": [3]}),
        (NUMBER, {"columns": []}),
        (NUMBER, {"knots": np.zeros(1)}),
        (NUMBER, {"knots": np.zeros((2, 2))}),
        (NUMBER, {"width": 2}),
        (LEVEL, {"width": 0}),
        (LEVEL, {"width": 5}),
        (MEANS, {"means": MEANS.means[1:]}),
        (MEANS, {"keys": np.zeros(0), "means": MEANS.means[:1]}),
        (GRID, {"columns": [0]}),
        (GRID, {"means": GRID.means[1:]}),
        (TEXT, {"rarity": TEXT.rarity[1:]}),
        (TEXT, {"weights": TEXT.weights[1:]}),
    ],
)
def test_an_encoding_that_points_outside_is_refused(encoding, change):
    fields = {name: getattr(encoding, name) for name in dir(encoding) if name[0] != "_"}
    ones = np.ones(4, np.float32)
    _tabular.Encoder([SimpleNamespace(**fields)], [0], 3, ones, ones)
    with pytest.raises(TypeError, match="do not fit"):
        _tabular.Encoder([SimpleNamespace(**fields | change)], [0], 3, ones, ones)


def test_arrays_that_do_not_fit_are_refused():
    encoder, ones, two = ALL.compiled(3), np.ones(3, np.float32), np.ones(2)
    assert encoder.encode([two, two, ["a", "b"]], 2).shape == (2, len(ALL.gain))
    for call in [
        lambda: _tabular.Encoder([NUMBER], [1], 1, ones, ones),
        lambda: _tabular.Encoder([NUMBER], [], 1, ones, ones),
        lambda: _tabular.Encoder([NUMBER], [0], 1, ones[1:], ones),
        lambda: _tabular.Encoder([], [], 0, ones, ones),
        lambda: encoder.encode([two, two], 2),
        lambda: encoder.encode([two, ones, ["a", "b"]], 2),
        lambda: encoder.encode([two, two, ["a"]], 2),
        lambda: encoder.encode([two, two, ["a", None]], 2),
        lambda: encoder.encode_row([1, 1]),
        lambda: encoder.encode_row([1, 1, 1]),
        lambda: _tabular.keys_of([]),
        lambda: _tabular.keys_of([two, ones]),
        lambda: _tabular.count_terms([b"a"], True, True),
    ]:
        with pytest.raises(TypeError):
            call()
