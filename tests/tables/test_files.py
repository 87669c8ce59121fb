"""Workbooks, Parquet, compression and pipes: each is told by its bytes and keeps its values."""

import bz2
import gzip
import io
import os
import random
import sys
import threading
import zipfile
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eigenmlp as em
from eigenmlp.remarks import DataWarning
from eigenmlp.tables import delimited, parquet
from eigenmlp.tables.reading import open_table

ROWS = [["city", "visits"], ["Graz", 3], ["Lyon", 4], ["Porto", 5]]
READ = {"city": ["Graz", "Lyon", "Porto"], "visits": [3, 4, 5]}


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


def opendocument(rows):
    def cell(value):
        kind = "string" if isinstance(value, str) else "float"
        typed = f'office:value-type="{kind}"' + f' office:value="{value}"' * (kind == "float")
        return f"<table:table-cell {typed}><text:p>{value}</text:p></table:table-cell>"

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{body}</table:table>')
    return content.getvalue()


def values(table):
    return {name: [None if pd.isna(v) else v for v in column] for name, column in table.items()}


TEXT = pd.DataFrame(READ).to_csv(index=False).encode()
PARQUET = pd.DataFrame(READ).to_parquet(compression="gzip")
FORMATS = {
    "text": TEXT,
    "gzip": gzip.compress(TEXT[:20]) + gzip.compress(TEXT[20:]),
    "bzip2": bz2.compress(TEXT),
    "zstandard": pa.compress(TEXT, "zstd", asbytes=True),
    "parquet": PARQUET,
    "gzipped parquet": gzip.compress(PARQUET),
    "xlsx": workbook(data=ROWS),
    "gzipped xlsx": gzip.compress(workbook(data=ROWS)),
    "ods": opendocument(ROWS),
}


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("name", ["df.parquet.gzip", "t.csv", "t.xlsx", "t", "-", "pipe"])
def test_the_first_bytes_tell_the_format(name, content, write, monkeypatch, tmp_path):
    if name == "-":
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    elif name == "pipe":
        if not hasattr(os, "mkfifo"):
            pytest.skip("this system has no named pipes")
        os.mkfifo(name := tmp_path / name)
        threading.Thread(target=name.write_bytes, args=[content], daemon=True).start()
    else:
        name = write(content, name)
    assert values(em.read_table(name).astype({"visits": int})) == READ


@pytest.mark.parametrize("header", ["PAR1,PAR2", "PK,FK", "BZh9,x"])
def test_a_header_is_no_signature(header, write):
    assert ",".join(em.read_table(write(f"{header}\n1,2\n")).columns) == header


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
def test_passes_over_standard_input_may_overlap(content, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(parquet, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    with open_table("-", [], decimal=",") as table:
        first = table.blocks()
        begun = next(first)
        for blocks in (list(table.blocks()), [begun, *first], list(table.blocks())):
            assert pd.concat(blocks)["city"].tolist() == READ["city"]
            assert {block.attrs["decimal"] for block in blocks} == {","}


def test_the_cells_of_a_sheet_keep_their_types(write):
    columns = {
        "whole": [1, None, 12345678901234],
        "real": [1.5, 2, "#DIV/0!"],
        "flag": [True, False, None],
        "day": [date(2024, 2, 1), None, date(9999, 12, 31)],
        "moment": [datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30), None],
        "clock": [time(9, 30), None, time(0, 1)],
        "code": ["007", " 1,234 ", "  "],
        2024: [1.234, "1.234", datetime(2024, 6, 1, 12)],
        "nothing": [None] * 3,
    }
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    table = em.read_table(write(workbook(data=rows)))
    expected = {str(name): cells for name, cells in columns.items()}
    assert values(table) == expected | {"real": [1.5, 2, None], "code": ["007", "1,234", None]}
    assert "".join(dtype.kind for dtype in table.dtypes[:5]) == "ifbMM"
    assert table["2024"].dtype == object


def test_a_sheet_is_laid_out_like_a_text_file(write):
    header, graz, lyon, porto = ROWS
    rows = [[], ["Members"], [], header, ["-", "-"], graz, [], [" "], header, lyon]
    rows = [[None, *row] for row in [*rows, ["#REF!", "#N/A"], porto, []]]
    table = em.read_table(write(workbook(data=rows)))
    assert values(table) == {"city": ["Graz", "Lyon", None, "Porto"], "visits": [3, 4, None, 5]}
    assert table.index.tolist() == [6, 10, 11, 12]
    with pytest.raises(ValueError, match="row 6 looks like a row of totals"):
        em.read_table(write(workbook(data=[*ROWS, [], ["Total", 12]])))
    with pytest.warns(DataWarning, match="row 1 .* row of data"):
        em.read_table(write(workbook(data=ROWS[1:])))
    for rows, message in (([], "empty"), ([header], "no rows"), ([[*"aab"], [1, 2, 3]], "two col")):
        with pytest.raises(ValueError, match=message):
            em.read_table(write(workbook(data=rows)))


def test_a_merged_cell_stands_for_each_of_its_rows(write):
    rows = [[None, *row] for row in [[], *ROWS]]
    content = workbook(lambda book: book["data"].merge_cells("B3:B4"), data=rows)
    assert values(em.read_table(write(content))) == READ | {"city": ["Graz", "Graz", "Porto"]}


def test_the_sheet_is_chosen_where_several_hold_data(write):
    others = {"notes": [["Exported"], ["on Monday"]], "blank": [], "lists": [["a", "b"], [1, 2]]}
    hidden = workbook(
        lambda book: setattr(book["lists"], "sheet_state", "hidden"), **others, a=ROWS
    )
    assert values(em.read_table(write(hidden))) == READ
    path = write(workbook(**others, Data=ROWS))
    with pytest.raises(ValueError, match=r"2 sheets hold data: 'lists', 'Data'.*--sheet"):
        em.read_table(path)
    for sheet in ("Data", "data", 3):
        assert values(em.read_table(path, sheet=sheet)) == READ
    with pytest.raises(ValueError, match=r"no sheet 'Date'.* 'lists', 'Data'"):
        em.read_table(path, sheet="Date")
    with pytest.warns(DataWarning, match="not a workbook"):
        assert len(em.read_table(write(TEXT), sheet="Data")) == 3


def test_a_wrecked_workbook_is_read_or_refused(write):
    rng, n_read = random.Random(0), 0
    with zipfile.ZipFile(io.BytesIO(FORMATS["xlsx"])) as whole:
        parts = {name: whole.read(name) for name in whole.namelist()}
    for _ in range(100):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, part in parts.items():
                at = rng.randrange(len(part))
                junk = bytes([rng.choice(b'<>"09Az')]) if rng.random() < 0.3 else part[at : at + 1]
                archive.writestr(name, part[:at] + junk + part[at + 1 :])
        with suppress(ValueError):
            n_read += len(em.read_table(write(content.getvalue()))) > 0
    assert 0 < n_read < 100


@pytest.mark.parametrize("ordered", [False, True])
def test_row_groups_may_have_their_own_categories(ordered, tmp_path):
    groups = [[f"{letter}{i}" for i in range(60)] * 2 for letter in "abc"]
    tables = [pa.table(pd.DataFrame({"c": pd.Categorical(g, ordered=ordered)})) for g in groups]
    with pq.ParquetWriter(tmp_path / "t", tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)
    table = em.read_table(tmp_path / "t")
    assert table["c"].tolist() == [cell for group in groups for cell in group]
    model = em.TabularRegressor(n_estimators=1, max_iter=1).fit(table, range(360))
    assert [(column.kind, len(column.levels)) for column in model.columns_] == [("category", 180)]


def test_a_saved_index_is_a_column_if_it_has_a_name(write):
    table = pd.DataFrame(READ)
    assert values(em.read_table(write(table.set_axis([7, 2, 9]).to_parquet()))) == READ
    assert values(em.read_table(write(table.set_index(["visits", "city"]).to_parquet()))) == READ
    counted = table[["city"]].set_axis(pd.RangeIndex(3, 6, name="visits"))
    assert values(em.read_table(write(counted.to_parquet()))) == READ


@pytest.mark.parametrize("store_schema", [False, True])
def test_parquet_keeps_far_dates_and_every_digit(store_schema, tmp_path):
    columns = {
        "until": [datetime(9999, 12, 31), datetime(1, 1, 1), None],
        "id": [2**63 - 1, None, 1],
        "price": [Decimal("2.500"), None, Decimal("0.001")],
    }
    options = {"use_deprecated_int96_timestamps": True, "store_schema": store_schema}
    pq.write_table(pa.table(columns), tmp_path / "t", **options)
    assert values(em.read_table(tmp_path / "t")) == columns
