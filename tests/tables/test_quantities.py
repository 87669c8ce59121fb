"""Units, zones, centuries and durations."""

import datetime as dt
import io
import locale
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from eigenmlp.tables import target
from tables.support import NAN, frame, infer, reread, seconds

CLOCK = pd.to_datetime(["2024-01-05 09:00", "2024-07-06 23:30"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$56.7M", "$340K", "$1.2B", "-$3 million", "$12"], [56.7e6, 340e3, 1.2e9, -3e6, 12]),
        (["41.1K", "950", "1.5M", "2B", "3k"], [41100, 950, 1.5e6, 2e9, 3000]),
        (["1,5K €", "2 Mn €", "3 EUR"], [1500, 2e6, 3]),
        (["300 K", "4 K"], [300, 4]),
        (["1.5 million", "2 billion", "900"], [1.5e6, 2e9, 900]),
        (["5", "$5", "6", "USD 7"], [5, 5, 6, 7]),
    ],
)
def test_amounts_with_a_letter_for_their_size(cells, expected):
    assert infer(cells)[1].tolist() == expected
    y = frame(cells).c0
    assert target.read_amounts(y, y.to_frame())[0].tolist() == expected
    assert target.is_classification(y) == (len(cells) == 2)


def test_a_house_number_is_no_billion():
    assert np.isnan(infer([*map(str, range(5, 95, 3)), "12B"])[1][-1])


@pytest.mark.parametrize("cells", [["5", "$5", "¥500", "€5"], ["5", "6", "7", "5 EUR", "£5"]])
@pytest.mark.parametrize("n", [1, 300])
def test_two_currencies_are_refused(cells, n):
    with pytest.raises(ValueError, match="two currencies"):
        infer(cells * n)
    with pytest.raises(ValueError, match="two currencies"):
        reread(frame([1, 2]), frame(cells * n))


def test_a_later_table_keeps_the_currency():
    with pytest.raises(ValueError, match=r"'€5' is not a number in \$"):
        reread(frame(["1", "2", "$3"]), frame(["€5"]))


@pytest.mark.parametrize("number", [45444, 45444.5, np.int32(45444), True])
@pytest.mark.parametrize("day", [dt.datetime(2024, 6, 1), dt.date(2024, 6, 1), CLOCK[0]])
def test_a_number_beside_a_date_is_refused(day, number):
    for cells in ([day, number], [number, day], [day] * 50 + [number]):
        with pytest.raises(ValueError, match=r"is not a (date|number)"):
            infer(cells)
        with pytest.raises(ValueError, match=f"'{number}' is not a date"):
            reread(frame(CLOCK), frame(cells))


def test_typed_cells_among_text_keep_their_values():
    cells = [1.234, "n/a", 2, " 3,5", None, np.float32(0.5)]
    np.testing.assert_array_equal(infer(cells)[1], [1.234, NAN, 2, 3.5, NAN, 0.5])
    days = [dt.date(2024, 2, 1), dt.datetime(2024, 2, 1, 6), "12/31/2024", np.datetime64("2025")]
    expected = seconds("2024-02-01", "2024-02-01 06:00", "2024-12-31", "2025-01-01")
    assert infer(days)[1].tolist() == expected
    assert infer([True, "n/a", False])[0].kind == "boolean"
    assert infer([dt.time(9, 30), "10:00", "-"])[1][:2].tolist() == [34200, 36000]


@pytest.mark.parametrize(
    "text",
    [
        *("20240301T140500", "20240301T1405", "20240301T140500Z", "20240301T140500+0900"),
        *("2024-03-01T14:05:00,0", "2024-03-01T14:05+01:00[Europe/Paris]", "2024-W09-5T14:05"),
        *("Fri, 01 Mar 2024 14:05:00 -0500", "Fri, 1 Mar 2024 14:05:00 GMT", "2024:03:01 14:05:00"),
        *("Fri Mar  1 14:05:00 2024", "Fri Mar 01 14:05:00 EST 2024", "01/Mar/2024:14:05:00 +0000"),
        *("Fri Mar 01 2024 14:05:00 GMT+0100 (CET)", "March 1st, 2024 at 2:05 p.m."),
        *("1. März 2024, 14:05", "1er mars 2024 14:05", "1 de marzo de 2024 14:05"),
        *("Freitag, 1. März 2024 14:05", "1st of March 2024 2:05PM", "2024년 3월 1일 14:05"),
    ],
)
def test_standard_spellings_of_a_moment(text):
    assert infer([text, None])[1][0] == seconds("2024-03-01 14:05")[0]


def test_periods_and_whole_hours():
    for text, start in {
        "2024Q2": "2024-04-01",
        "2024-W01": "2024-01-01",
        "Sept 2024": "2024-09-01",
        "2024-03-01T14Z": "2024-03-01 14:00",
        "Mar 1, 2024 2 PM": "2024-03-01 14:00",
    }.items():
        assert infer([text, None])[1][0] == seconds(start)[0]
    assert infer(["Marketing 2024", "Decor 2023"])[0].kind == "category"


def test_month_names_do_not_go_by_the_locale(monkeypatch):
    """Python's own parser takes its names from `calendar`, which asks the locale."""
    german = [
        "",
        "Jan",
        "Feb",
        "Mär",
        "Apr",
        "Mai",
        "Jun",
        "Jul",
        "Aug",
        "Sep",
        "Okt",
        "Nov",
        "Dez",
    ]
    monkeypatch.setattr("calendar.month_abbr", german)
    monkeypatch.setattr(locale, "getlocale", lambda category=None: ("de_DE", "UTF-8"))
    assert infer(["Mar 01, 2023", "Oct 02, 2023"])[1].tolist() == seconds(
        "2023-03-01", "2023-10-02"
    )


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "+05:30"])
def test_later_times_are_read_in_the_zone_of_training(zone):
    zoned = CLOCK.tz_localize(zone)
    elsewhere = zoned.tz_convert("Europe/Lisbon")
    for training in (zoned, list(zoned)):
        for later in (CLOCK, zoned.tz_convert("UTC"), elsewhere, [*map(str, elsewhere)]):
            assert reread(frame(training), frame(later)) == seconds(*CLOCK)
        assert reread(frame(training), frame([CLOCK[0], elsewhere[1]])) == seconds(*CLOCK)


def test_times_of_several_zones_keep_their_own_clocks():
    zones = ["Asia/Tokyo", "Europe/Paris", "America/Denver"]
    opening = [dt.datetime(2024, 3, 4, 8, tzinfo=ZoneInfo(zone)) for zone in zones]
    opening.append(opening[0].replace(hour=9))
    expected = seconds(*["2024-03-04 08:00"] * 3, "2024-03-04 09:00")
    for training in (opening, [moment.isoformat() for moment in opening]):
        assert infer(training)[1].tolist() == expected
        assert reread(frame(training), frame(opening)) == expected
        with pytest.raises(ValueError, match="UTC hides the local hour"):
            reread(frame(training), frame(pd.to_datetime(opening, utc=True)))
    assert infer(["08:00+09:00", "09:00-07:00"])[1].tolist() == [28800, 32400]


@pytest.mark.parametrize(
    ("years", "layout", "later", "expected"),
    [
        (range(1930, 1999), "%d/%m/%Y", "15/06/40", 1940),
        (range(1930, 1999), "%Y-%m-%d", "15/06/01", 2001),
        (range(1930, 1999), "%d/%m/%y", "15/06/40", 1940),
        ([*range(1930, 1999), 9999], "%Y-%m-%d", "15/06/40", 1940),
        (range(2025, 2060), "%Y-%m-%d", "15/06/55", 2055),
        (range(2025, 2060), "%d/%m/%y", "15/06/55", 2055),
        (range(2020, 2025), "%Y-%m-%d", "15/06/60", 1960),
    ],
)
def test_a_short_year_is_near_those_of_training(years, layout, later, expected):
    training = frame([dt.date(year, 6, 15).strftime(layout) for year in years])
    assert reread(training, frame([later])) == seconds(f"{expected}-06-15")
    assert infer(training.c0)[1][0] == seconds(f"{years[0]}-06-15")[0]


@pytest.mark.parametrize("joint", "-/")
def test_seasons_are_no_months(joint):
    seasons = [f"{year}{joint}{year % 100 + 1:02}" for year in range(2005, 2013)]
    assert reread(frame(seasons[:-1] * 2), frame(seasons[-2:])) == [6, 7]


@pytest.mark.parametrize(
    "lengths",
    [["3D", "10D", "-2D"], ["90min", "36h", "-1h", "1.25s", "200h"], ["5min", "2h", "0s"]],
)
def test_durations_are_the_same_seconds_in_any_spelling(lengths):
    typed = pd.Series(pd.to_timedelta(lengths), name="c0")
    expected = typed.dt.total_seconds().tolist()
    forms = [
        typed,
        pd.read_csv(io.StringIO(typed.to_csv())).c0,
        [length.to_pytimedelta() for length in typed],
        [str(length.to_pytimedelta()) for length in typed],
        [f"{'-' * (s < 0)}PT{abs(s)}S" for s in expected],
    ]
    for training in forms:
        assert infer(training)[1].tolist() == expected
        for later in forms if infer(training)[0].kind == "number" else ():
            assert reread(frame(training), frame(later)) == expected
    assert target.read_amounts(forms[1], frame(typed))[0].tolist() == expected


def test_a_bare_number_is_no_duration():
    for training, later in [(["3 days", "1 day"], [3]), ([3, 1], [dt.timedelta(3)])]:
        with pytest.raises(ValueError, match=r"is not a (duration|number)"):
            reread(frame(training), frame(later))


@pytest.mark.parametrize(
    "piece", ["0", "1,", "1 ", "1.", "a", " ", "(", "$", "jan ", "1:", "-", "K", "\u0301\u0316"]
)
def test_long_cells_take_linear_time(piece):
    """At quadratic time, these take minutes."""
    long = [piece * 60_000 + "x", "1" + piece * 60_000 + "!"]
    for usual in ([str(i * i) for i in range(40)], [*map(str, pd.date_range("2024", periods=40))]):
        assert np.isnan(infer(usual + long)[1][-2:]).all()
    assert len(infer(long * 2, name=long[0])[0].levels) == 2
    assert len(target.read_labels(pd.Series(long))[0]) == 2


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$ 1,200.50", "$ (5.00)", "$(4.00)", "($3.00)"], [1200.5, -5, -4, -3]),
        (["2,50 €", "(5,00) €", "(4,00 €)"], [2.5, -5, -4]),
        (["2.5%", "(5.0)%", "(4.0%)"], [2.5, -5, -4]),
        (["₪12", "₪3", "7"], [12, 3, 7]),
        (["12,50 zł", "3,00 zł"], [12.5, 3]),
        (["3 years", "1 year", "2 years"], [3, 1, 2]),
    ],
)
def test_amounts_as_accounts_and_forms_write_them(cells, expected):
    assert infer(cells)[1].tolist() == expected
    assert reread(frame([cells[0], cells[-1]]), frame(cells)) == expected


@pytest.mark.parametrize("cell", ["5 ms", "5 m/s", "A (5)", "5 (6)"])
def test_another_unit_or_a_note_in_brackets_is_no_amount(cell):
    with pytest.raises(ValueError, match="is not a number in m,"):
        reread(frame(["1 m", "2 m"]), frame([cell]))


@pytest.mark.parametrize("start", ["2024-01-01", "2024-10-01"])
def test_short_dates_with_points_are_no_versions(start):
    days = pd.date_range(start, periods=90)
    cells = [f"{day.day}.{day.month}.{day:%y}" for day in days]
    assert infer(cells)[1].tolist() == seconds(*days)
    assert reread(frame(cells), frame(["1.2.25"])) == seconds("2025-02-01")
    assert infer(["3.9.18", "3.10.12", "3.11.14", "2.7.18"] * 9)[0].kind == "category"


def test_versions_show_no_order_of_dates():
    with pytest.raises(ValueError, match="no other cell tells which"):
        infer(["01/02/2024", "03/04/2024"], ["3.13.11", "3.12.10"])
