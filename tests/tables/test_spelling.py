"""Who decides what 1,234 and 01/02/2024 mean: an option, a whole file, or the training table."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from eigenmlp.tables.reading import open_table
from eigenmlp.tables.schema import settle
from eigenmlp.tables.target import read_amounts
from tables.support import FILE, frame, infer, read, remarks_on, reread, seconds

DAY_FIRST = frame(["31/01/2024", "01/02/2024"])
ISO = frame(["2024-01-31", "2024-02-01"])
POINTS, COMMAS = frame(["1.5", "2"], ["0.5", "1"]), frame(["1,5", "2"], ["0,5", "1"])


def test_a_cell_that_nothing_decides_is_read_as_in_training():
    assert reread(DAY_FIRST, frame(["03/04/2024"])) == seconds("2024-04-03")
    assert reread(COMMAS, frame(["1,234"], ["1"])) == [1.234]
    assert reread(POINTS, frame(["1,234"], ["1"])) == [1234]
    assert reread(POINTS, frame(["1.234"], ["0.5"], separator=";")) == [1.234]
    with pytest.raises(ValueError, match="--date-order 'dmy' or 'mdy'"):
        reread(ISO, frame(["03/04/2024"]))


@pytest.mark.parametrize(
    ("training", "later", "message"),
    [
        (POINTS, frame(["1.234", "1"], ["1", "0,5"]), "row 0, column 'c0': '1.234' .*another"),
        (POINTS, frame(["0,5"], ["1.234"]), "column 'c1': '1.234' .*another"),
        (POINTS, frame(["1.234"], ["0,5"], separator=","), "'1.234' .*--decimal"),
        (POINTS, frame(["1.234", "0,5"], ["1", "1"]), "'1.234' .*row 1, column 'c0': '0,5'"),
        (COMMAS, frame(["1,234", "0.5"], ["1", "1"]), "'1,234' .*'0.5'"),
        (frame([1.5, 2.5]), frame(["1.234", "0,5"]), "'1.234' .*'0,5'"),
        (DAY_FIRST, frame(["03/04/2024", "12/31/2024"]), "'03/04/2024' .*'12/31/2024'"),
    ],
)
def test_no_row_of_a_frame_changes_another(training, later, message):
    with pytest.raises(ValueError, match=message):
        reread(training, later)


def test_a_frame_may_be_spelled_otherwise_where_each_cell_says_so():
    assert reread(POINTS, frame(["0,5", "1.234,5"], ["1", "2"])) == [0.5, 1234.5]
    assert reread(DAY_FIRST, frame(["12/31/2024", "01/01/2024"]))[0] == seconds("2024-12-31")[0]


def test_where_training_showed_no_spelling_only_a_customary_one_is_taken():
    later = frame(["03/04/2024", "31/01/2024"])
    with pytest.raises(ValueError, match="training table does not tell which"):
        reread(ISO, later)
    for same in (frame(later.c0, **FILE), frame(later.c0.str.replace("/", "."))):
        assert reread(ISO, same)[0] == seconds("2024-04-03")[0]
        assert remarks_on(ISO, same) == []
    assert reread(frame([1, 2]), frame(["1,234", "1,234,567"]))[0] == 1234


def test_a_file_is_settled_as_a_whole():
    assert reread(POINTS, frame(["1.234"], ["0,5"], separator=";")) == [1234]
    blocks = [frame([day], **FILE) for day in ("03/04/2024", "03/05/2024", "03/13/2024")]
    for order in (blocks, blocks[::-1]):
        assert sorted(reread(DAY_FIRST, *order)) == seconds(
            "2024-03-04", "2024-03-05", "2024-03-13"
        )
        (remark,) = remarks_on(DAY_FIRST, *order)
        assert "is read month first" in remark
    late_peer = [frame(["1.234"], [cell], separator="\t") for cell in ("1", "0,5")]
    assert reread(POINTS, *late_peer) == [1234, 1234]
    with pytest.raises(ValueError, match="'31/01/2024' is not written like the other dates"):
        reread(DAY_FIRST, *blocks, frame(["31/01/2024"], **FILE))


@pytest.mark.parametrize(
    ("day", "n_opened"), [("31/01/2024", 1), ("2024-01-02", 1), ("01/02/2024", 2)]
)
def test_only_doubt_makes_it_look_ahead(day, n_opened):
    opened = []

    def open_blocks():
        opened.append(1)
        return [frame([day], **FILE)] * 3

    assert len(list(settle(DAY_FIRST, []).schema.read_blocks(open_blocks, "", []))) == 3
    assert len(opened) == n_opened


def test_an_option_wins_and_a_cell_that_contradicts_it_is_named():
    days = ["01/02/2024", "03/04/2024", "01/13/2024"]
    message = "row 2, column 'c0': '01/13/2024' is not written as --date-order 'dmy' says"
    with pytest.raises(ValueError, match=message):
        reread(DAY_FIRST, frame(days, date_order="dmy"))
    with pytest.raises(ValueError, match=message):
        infer(days, date_order="dmy")
    with pytest.raises(ValueError, match=r"'1\.5' is not written as --decimal ','"):
        infer(["1.234", "1.5"], decimal=",")
    assert reread(DAY_FIRST, frame(days, date_order="mdy"))[0] == seconds("2024-01-02")[0]
    with pytest.raises(ValueError, match="'DMY', and none of"):
        infer(days, date_order="DMY")
    year_first = frame(["24/01/31", "24/02/01"], date_order="ymd")
    assert reread(year_first, frame(["24/03/04"])) == seconds("2024-03-04")


@pytest.mark.parametrize("separator", "\t|;")
def test_thousands_or_decimals_in_a_file_without_commas(separator):
    with pytest.raises(ValueError, match=r"'1\.392' .*--decimal '\.' or ','"):
        infer(["588", "1.392"], separator=separator)
    assert infer(["588", "1.392"], separator=separator, decimal=",")[1][1] == 1392
    assert infer(["0.392", "1.392"], separator=separator)[1][1] == 1.392
    assert infer(["588", "1.392"], ["1.5", "2"], separator=separator)[1][1] == 1.392
    table = frame(["588", "1.392"], ["1.5", "2"], separator=separator)
    assert settle(table[["c0"]], [], beside=table[["c1"]]).values[0][1] == 1.392


def test_a_typed_value_is_never_guessed_at():
    assert reread(COMMAS, frame([Decimal("2.500"), 1.234, "1,5"], ["1"] * 3)) == [2.5, 1.234, 1.5]
    y = frame([Decimal("2.500"), "n/a", "1,5"], decimal=",").c0
    assert read_amounts(y, COMMAS, ",")[0][[0, 2]].tolist() == [2.5, 1.5]


def test_a_category_has_no_say():
    schema = settle(frame(["1.5", "2"] * 2, ["1,2", "1,3"] * 2), [], categorical=["c1"]).schema
    assert read(schema, frame(["1.234"], ["1,2"]))[0] == [1.234]


def test_a_long_file_shows_its_order_late(write):
    days = pd.date_range("2024-03-01", periods=13).repeat([33_000] * 12 + [4000])
    written = days.unique().strftime("%m/%d/%Y")[days.day - 1]
    with open_table(write("c0,note\n" + ",some text\n".join([*written, ""])), []) as table:
        assert next(table.blocks()).c0.iloc[-1] < "03/13"
        blocks = settle(DAY_FIRST, []).schema.read_blocks(table.blocks, "", [])
        found = np.concatenate([values[0] for _, values in blocks])
    np.testing.assert_array_equal(found, days.as_unit("s").asi8)
