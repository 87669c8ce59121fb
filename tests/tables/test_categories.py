"""One value in several types is one category or label, and two values are never one."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from eigenmlp.tables.target import is_classification, match_labels, plain_labels, read_labels
from tables.support import frame, infer, remarks_on, reread

CODES = ["250", "250.0", "250.00", "038", "38", "V57"]


def labels(cells, known=()):
    classes, codes = read_labels(frame(cells).c0, known)
    return classes.tolist(), codes.tolist()


def test_a_number_is_one_category_in_any_type():
    sizes = np.array([1.8, 2.0, 1e-5])
    forms = [
        *(sizes, sizes.astype("f4"), sizes.astype("f4").astype("f8"), ["1.8", "2", "0.00001"]),
        *(["1,80", "2.0", "1e-05"], [Decimal("1.800"), 2, Decimal("0.00001")]),
    ]
    for training in forms:
        declared = frame(pd.Series(training).astype("category"))
        for later in forms:
            assert reread(declared, frame(later)) == [0, 2, 1]


def test_moments_and_durations_are_the_categories_that_pandas_writes():
    for typed in (
        pd.to_timedelta(["1D", "2D"]),
        pd.to_datetime(["2024", "2025"]).tz_localize("EST"),
    ):
        written = pd.Series(typed).to_csv(index=False, header=False).splitlines()
        assert reread(frame(pd.Categorical(typed)), frame(written)) == [0, 1]


FLAGS = [["t", "f"], ["T", "F"], [True, False], ["yes", "no"], ["Y", "N"], ["1", "no"]]


@pytest.mark.parametrize("training", FLAGS)
def test_flags_are_the_same_in_any_spelling(training):
    for later in [*FLAGS, [1, 0], [1.0, 0.0]]:
        assert reread(frame(training), frame(later)) == [1, 0]
        classes = np.array(labels(training)[0], object)
        found = classes[match_labels(np.array(later, object), classes)]
        assert found.tolist() == training


def test_booleans_find_the_flags_among_categories_and_numbers():
    assert reread(frame(["t", "t", "t", "f", "f", "maybe"]), frame([True, False])) == [0, 1]
    assert reread(frame(pd.Categorical([1, 1, 0])), frame([True, False])) == [0, 1]
    for later in ([True, False], ["True", "false"]):
        assert reread(frame([0, 1]), frame(later)) == [1, 0]
    assert reread(frame(["M", "F"]), frame(["no"])) == [2]
    assert infer(["t", "f", "n"])[0].kind == infer(["f", "n"])[0].kind == "category"
    assert match_labels(np.array([0, 1, 2]), np.array([False, True])).tolist() == [-1] * 3


def test_common_spellings_of_one_number_stay_apart():
    cells = [*CODES * 20, "0250"]
    classes, codes = labels(cells)
    assert (classes, classes[codes[-1]]) == (sorted(CODES), "250")
    assert is_classification(frame(cells).c0)
    assert sorted(reread(frame(cells), frame(CODES))) == list(range(6))
    later, _ = read_labels(frame(CODES).c0, classes)
    assert match_labels(later, np.array(classes)).tolist() == list(range(6))
    assert plain_labels(np.array(["250", "250.0"])).tolist() == ["250", "250.0"]
    assert len(labels(["1.1", "1.10", "1.2"] * 9)[0]) == 3
    assert len(labels(["0", "1", "0.0", "1.0"] * 9)[0]) == 2


@pytest.mark.parametrize(
    ("code", "others"), [("NA", ["DE", "ZA"]), ("Na", ["K", "Ca"]), ("na", ["en", "de"])]
)
def test_a_code_that_looks_like_a_gap_is_a_value_among_its_like(code, others):
    cells = [code, "", *others] * 3
    assert len(set(infer(cells)[1])) == 4
    assert reread(frame(cells), frame([code])) != reread(frame(cells), frame([None]))
    assert labels(cells)[0] == sorted([code, *others])
    assert labels([code], known=[code, *others])[0] == [code]


@pytest.mark.parametrize(
    "others", [["Graz", "Lyon"], ["M", "F"], ["YES", "NO"], ["N", "NE", "WSW"]]
)
def test_elsewhere_it_is_a_gap(others):
    assert labels(["NA", *others])[1][0] == -1
    assert remarks_on(frame(["NA", *others]), frame([None])) == []


def test_typed_labels_among_text_or_of_several_types():
    assert labels([1, 2.0, None, 1.0]) == ([1, 2], [0, 1, -1, 0])
    assert labels([1, "n/a", 2.0, "1"]) == (["1", "2"], [0, -1, 1, 0])


def test_serial_numbers_are_no_text_but_postal_codes_are():
    def is_worded(cells):
        column, _ = infer(pd.Series([*cells, *cells[::2], None], dtype="category"))
        return column.format.worded

    numbers = [i**3 for i in range(1, 46)]
    assert not is_worded(numbers)
    assert not is_worded([str(number) for number in numbers])
    assert is_worded([f"{number + 500:05}" for number in numbers])
    assert is_worded([number + 1000 for number in numbers])  # Without their leading zeros.
    assert is_worded([f"N{number}" for number in numbers])


def test_every_spelling_of_training_is_kept():
    column, _ = infer(["Oslo", " OSLO.", "nice", *(f"Shop {i // 2}" for i in range(25)), "nice"])
    kept = {*column.levels, *json.loads(column.format.spellings)}
    assert kept >= {"Oslo", "OSLO.", "nice", *(f"Shop {i}" for i in range(13))}
    assert "shop 12" not in column.levels
