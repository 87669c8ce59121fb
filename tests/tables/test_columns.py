"""What a column is taken to be, and what each cell is taken to say."""

import datetime
import decimal
import re

import numpy as np
import pandas as pd
import pytest

from eigenmlp.tables.cells import as_frame
from tables.support import NAN, frame, infer, reread, seconds


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "-3e2", "+.5", "inf"], [1.5, 2, -300, 0.5, np.inf]),
        (["1,5", "2", "1,234", "1,5E+03"], [1.5, 2, 1.234, 1500]),
        (["1,234.5", "12", "1,234", "1,23,456"], [1234.5, 12, 1234, 123456]),
        (["1.234,5", "1.234", "1.234.567"], [1234.5, 1234, 1234567]),
        (["1\u00a0234,5", "12 345", "\u22127"], [1234.5, 12345, -7]),
        (["1'234.5", "1\u2019000", "\uff11\uff12"], [1234.5, 1000, 12]),
        (["$1,200.50", "-$3", "($4.00)", "$-1", "5"], [1200.5, -3, -4, -1, 5]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["12 kg", "7.5 kg"], [12, 7.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1", "2", "N/A", "", "-", "#DIV/0!", "NULL", None], [1, 2, *[NAN] * 6]),
        ([1, "2.5", None, decimal.Decimal("3.5")], [1, 2.5, NAN, 3.5]),
        ([decimal.Decimal("1.25"), decimal.Decimal("3")], [1.25, 3]),
        (pd.array([1, None, 3], "Int64"), [1, NAN, 3]),
        (np.array([1, 2], ">f2"), [1, 2]),
        ([10**30, 1], [1e30, 1]),
        (pd.arrays.SparseArray([0.0, 2.0]), [0, 2]),
        (pd.to_timedelta(["1min", None, "1h"]), [60, NAN, 3600]),
    ],
)
def test_numbers(cells, expected):
    column, values = infer(cells)
    assert column.kind == "number"
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize(
    "layout",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%d%b%Y", "%Y年%m月%d日"),
        *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y, %H:%M"),
    ],
)
def test_dates(layout):
    moments = pd.to_datetime(["2024-01-31 00:05", "2023-03-04 12:30", "1999-12-01 17:45"])
    # Field by field, since Windows's strftime takes only its code page's characters.
    column, values = infer(
        [re.sub("%.", lambda field, at=at: at.strftime(field[0]), layout) for at in moments]
    )
    assert column.kind == "date"
    assert values.tolist() == seconds(*(moments if "%M" in layout else moments.normalize()))


def test_two_digit_years_run_from_1950_to_2049():
    expected = seconds("1950-01-31", "1968-02-29", "2049-12-31")
    assert infer(["31.01.50", "29.02.68", "31.12.49"])[1].tolist() == expected


def test_dates_of_every_type_are_the_same_clock_times():
    clock = pd.to_datetime(["2024-06-01 22:00", "2024-12-01 03:00"])
    berlin = clock.tz_localize("Europe/Berlin")
    texts = [t.isoformat() for t in berlin]
    for cells in (clock, clock.as_unit("s"), berlin, list(berlin), texts, clock.to_period("h")):
        assert infer(cells)[1].tolist() == seconds(*clock)
    days = [datetime.date(2024, 6, 1), datetime.date(9999, 12, 31)]
    assert infer(days)[1].tolist() == infer(list(map(str, days)))[1].tolist()
    assert infer(["2024-06", "2024-07"])[1].tolist() == seconds("2024-06-01", "2024-07-01")
    assert infer(["9:30", "2:15:30 PM"])[1].tolist() == [34200, 51330]
    assert infer([datetime.time(9, 30), datetime.time(0, 1)])[1].tolist() == [34200, 60]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Malmö", " MALMÖ", "Malmo\u0308", "Malmö.", "Graz"], ["malmö", "graz"]),
        (["a", "NA", None, "?", "None"], ["", "a", "none"]),
        (["0", "1", "2", "3+"] * 5, ["0", "1", "2", "3+"]),
        (["01234", "01234", "90210"], ["1234", "90210"]),
        (["a", "A", "b", "B"] * 10, ["A", "B", "a", "b"]),
        (["1.2.3", "1.2.3", "2.0.1"], ["1.2.3", "2.0.1"]),
        (pd.Categorical([3, 3, 7]), ["3", "7"]),
        (pd.Categorical(["-1.0", "-1", "+2", "2", "0,5", "0.5"]), ["-1", "0.5", "2"]),
        (pd.Categorical(pd.to_datetime(["2024", "2025"])), ["2024-01-01", "2025-01-01"]),
        (pd.Categorical(["x", 1, 1]), ["1", "x"]),
        (pd.cut([1, 1, 5], [0, 2, 9]), ["(0, 2]", "(2, 9]"]),
    ],
)
def test_categories(cells, levels):
    column, _ = infer(cells)
    assert (column.kind, column.levels) == ("category", levels)


def test_a_list_of_records_is_a_table():
    assert as_frame([{"a": 1, "b": "x"}, {"b": "y", "a": 2}]).b.tolist() == ["x", "y"]


def test_booleans_in_any_spelling():
    training = frame([True, False, None])
    for cells in (["Yes", "no", ""], ["TRUE", "FALSE", "maybe"], [1, 0, NAN]):
        np.testing.assert_array_equal(reread(training, frame(cells)), [1, 0, NAN])


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("a", [None, None], "empty"),
        ("a", ["", "n/a"], "empty"),
        ("a", [4, 4], "same value"),
        ("a", ["x", "X"], "same value"),
        ("a", [f"note {i}" for i in range(30)], "identifier"),
        ("CustomerId", [7, 3, 5], "numbers the rows"),
        ("a", [[1], [2, 3]], "lists"),
    ],
)
def test_columns_left_out(name, cells, reason):
    assert reason in infer(cells, name=name)[0].reason


def test_a_rising_number_is_kept_unless_named_as_an_identifier():
    assert infer([1, 2, 3], name="paid")[0].kind == "number"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*map(str, range(30)), *["refused"] * 20], "'refused' .the first of 20. is not a number"),
        ([f"{i}.5" for i in range(20)] + [f"{i},5" for i in range(19)], "'0,5' .* like the other"),
        ([f"${i}" for i in range(20)] + ["€5"], "'€5' is not a number in \\$"),
        (["31/01/2024", "30/01/2024", "01/31/2024"], "'01/31/2024' .* like the other dates"),
        (["01/02/2024", "03/04/2024"], "more than one way.*--date-order 'dmy' or 'mdy'"),
        (["24-06-20", "23-01-15"], "'dmy' or 'ymd'"),
        (["1,234", "987"], "more than one way.*--decimal"),
    ],
)
def test_doubtful_cells_are_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        infer(cells)


def test_an_open_spelling_is_settled_by_an_option_other_columns_or_the_separator():
    assert infer(["1,234", "5"], decimal=",")[1][0] == 1.234
    assert infer(["1,234", "5"], separator=",")[1][0] == 1234
    assert infer(["1.234", "5"])[1][0] == 1.234
    assert infer(["1.234", "5"], ["0,5", "1"], separator=";")[1][0] == 1234
    with pytest.raises(ValueError, match="--decimal"):
        infer(["1.234", "5"], separator=";")
    open_dates, february = ["01/02/2024", "03/04/2024"], seconds("2024-02-01")[0]
    assert infer(open_dates, date_order="dmy")[1][0] == february
    assert infer(open_dates, ["31/01/2024", "01/01/2024"])[1][0] == february


def test_a_type_is_never_guessed_again():
    codes = frame(["7", "7", "A1", "A1", "B2", "B2"])
    assert reread(codes, frame([7.0, NAN])) == [0, 3]
    assert np.isnan(reread(frame(pd.to_datetime(["2024", "2025"])), frame([NAN]))).all()
    for training, later, message in [
        ([1, 2], ["low"], "'low' is not a number"),
        (["1%", "2%"], [0.05], "'0.05' is not a number in %"),
        ([1, 2], ["5%"], "'5%' is not a number"),
        ([1, 2], pd.to_datetime(["2024"]), "is not a number"),
        (["2024-01-01", "2024-01-02"], ["45292"], "'45292' is not a date"),
        (["2024-01-01", "2024-01-02"], [45292], "'45292' is not a date"),
    ]:
        with pytest.raises(ValueError, match=message):
            reread(frame(training), frame(later))


def test_missing_markers_are_gaps_in_a_number(files, meaning):
    assert meaning(files / "missing-markers.csv")["income"][2].count(-1e9) == 4
