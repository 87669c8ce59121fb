"""Files as people save them: the clean file's meaning, or a message that names the cause."""

import gzip

import pandas as pd
import pyarrow as pa
import pytest

import eigenmlp as em
from eigenmlp.remarks import DataWarning
from eigenmlp.tables import delimited
from eigenmlp.tables.reading import open_table
from eigenmlp.tables.schema import settle
from tables.support import read

POOLS = []  # A memory pool must outlive whatever it gave out.


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def insert(position, line):
    def inserted(text):
        lines = text.splitlines()
        return "\n".join([*lines[:position], line, *lines[position:]]) + "\n"

    return inserted


SAME = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", " | "),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "spaces before quotes": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "last separator": each_line(lambda line: line + ","),
    "last separator in data": lambda text: text.replace("\n", ",\n").replace("left,", "left"),
    "last separator in header": lambda text: text.replace("left", "left,"),
    "empty first column": each_line(lambda line: "," + line),
    "saved index": lambda text: "".join(
        f"{i or ''},{line}\n" for i, line in enumerate(text.splitlines())
    ),
    "title": insert(0, "Members, by city\n"),
    "title of three cells": insert(0, "Members,all cities,2024"),
    "export details": insert(0, "Exported,2024-12-31,,,\nRows,120,,,\n,,,,"),
    "group names": insert(0, "Who,Who,Use,Use,Result"),
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "fence": lambda text: f"```csv\n{text}```\n",
    "blank rows": insert(5, "\n   \n,,,,\n,,\n , , , , "),
    "dashes for units": insert(1, ",,-,-,"),
    "markdown": lambda text: each_line(lambda line: f"|{line.replace(',', '|')}|")(
        insert(1, "---,---,--:,--:,---")(text)
    ),
    "header again": insert(60, "city,joined,visits,income,left"),
    "mark and title": lambda text: "\ufeffMembers\n" + text,
}


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_layouts_mean_the_same(change, clean, write, meaning):
    expected = meaning(write(clean))
    assert [kind for kind, *_ in expected.values()] == [
        *("category", "date", "number", "number", "boolean")
    ]
    assert meaning(write(change(clean))) == expected


def test_containers_mean_the_same(clean, write, meaning, tmp_path):
    expected = meaning(write(clean))
    assert meaning(write(gzip.compress(clean.encode()), "t.CSV.GZ")) == expected
    assert meaning(write(gzip.compress(SAME["tabs"](clean).encode()), "t.tsv.gz")) == expected
    for encoding in ("cp1252", "utf-16"):
        assert meaning(write(clean.encode(encoding)), encoding=encoding) == expected
    typed = pd.read_csv(write(clean), parse_dates=["joined"], dtype={"city": "category"})
    typed.sample(frac=1, random_state=0).sort_index().to_parquet(tmp_path / "t.parquet", index=True)
    assert meaning(tmp_path / "t.parquet") == expected


REFUSED = {
    "short row": (insert(7, "Lyon,2024-01-01,3"), "line 8 has 3 cells .* has 5: 'Lyon,2024"),
    "long row": (insert(7, "Lyon,2024-01-01,3,1,234.50,no"), "line 8 has 6 cells"),
    "open quote": (insert(7, '"Lyon,2024-01-01,3,1.5,no'), "line 8 .*quote"),
    "open last quote": (insert(7, 'Lyon,2024-01-01,3,1.5,"no'), "quote on line 8"),
    "two stray quotes": (
        lambda text: insert(30, '"Graz,2024-01-01,3,1.5,no')(
            insert(7, '"Lyon,2024-01-01,3,1.5,no')(text)
        ),
        "quote on line 8",
    ),
    "totals": (lambda text: text + "Total,,1800,550000.10,\n\n", "line 122 .* totals"),
    "units": (insert(1, ",,times,EUR,"), "line 2 .* units"),
    "one unit": (insert(1, ",,,[m2],"), "line 2 .* units"),
    "types": (insert(1, "text,date,integer,real,text"), "line 2 .* second header"),
    "repeated name": (lambda text: text.replace("visits", "income"), "two columns 'income'"),
    "empty": (lambda text: "", "empty"),
    "header alone": (lambda text: text.splitlines()[0], "no rows"),
    "header and blanks": (lambda text: text.splitlines()[0] + "\n,,,,\n", "no rows"),
    "windows text": (lambda text: text.encode("cp1252"), "not utf-8 .*--encoding"),
    "late windows text": (lambda text: (text * 400).encode() + b"\xf6,,1,1,no\n", "not utf-8"),
    "long first line": (lambda text: "x" * 2**23, "longer than 4 MB"),
    "open quote in a large file": (
        lambda text: insert(7, '"Lyon')(text) + "Lyon,,1,1,no\n" * 700_000,
        "quote on line 8 is left open",
    ),
    "late short row with a bad byte": (
        lambda text: (text * 400).encode() + b"\xf6,1\n",
        "^cannot read .*not utf-8 text",
    ),
    "long row later": (lambda text: text + "x" * 2**24 + ",,1,1,no\n", "longer than 4 MB"),
    "many columns": (lambda text: "a," * 20_001 + "\n" + "1," * 20_001, "limit is 20,000"),
}


@pytest.mark.parametrize(("change", "message"), REFUSED.values(), ids=REFUSED)
def test_faults_are_named(change, message, clean, write, meaning):
    with pytest.raises(ValueError, match=message):
        meaning(write(change(clean)))


def test_quoted_prose_may_have_the_commas_of_a_row(write):
    letter = (
        "Dear Ann,\nIt came late, wet, and torn.\nThe box, I fear, is lost.\nYours, as ever, Bo"
    )
    table = em.read_table(write(f'town,note,stars\nLyon,"{letter}",1\nGraz,fine,5\n'))
    assert table["note"].tolist() == [letter, "fine"]


@pytest.mark.parametrize("separator", [",", ", ", " | "])
def test_rows_between_stray_quotes_are_no_prose(separator, write):
    rows = [separator.join(["Lyon", str(i), "no"]) + "\n" for i in range(9)]
    lines = [separator.join(["town", "visits", "left\n"]), *rows, '"', *rows, '"', *rows]
    with pytest.raises(ValueError, match="quote on line 11 is not closed"):
        em.read_table(write("".join(lines)))


def test_broken_containers_are_named(clean, write, tmp_path):
    for path in (
        write(gzip.compress(clean.encode())[:-200], "cut.csv.gz"),
        write(pd.read_csv(write(clean)).to_parquet()[:-200], "cut.parquet"),
        write(b"PK\x03\x04" + bytes(200), "cut.xlsx"),
    ):
        with pytest.raises(ValueError, match=f"cannot read .*{path.name}"):
            em.read_table(path)
    with pytest.raises(ValueError, match="not a regular file"):
        em.read_table(tmp_path)
    with pytest.raises(FileNotFoundError):
        em.read_table(tmp_path / "none.csv")
    for option in ("decimal", "date_order", "encoding"):
        with pytest.raises(ValueError, match="nonsense"):
            em.read_table(write(clean), **{option: "nonsense"})


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block_bytes", [1, 64, 2**22])
def test_index_holds_the_line_of_each_row(block_bytes, ending, write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", block_bytes)
    pieces = ["{},one\n", '{},"two\n\nlines"\n', "\n", "  \n", ",\n", '{},"a, ""b"""\n']
    text = "Title\n\nline,note\n"
    for i in range(200):
        text += pieces[i * i % 11 % 6].format(text.count("\n") + 1)
    text = text.replace("\n", ending)
    table = em.read_table(write(text))
    assert table.index.tolist() == [int(line) for line in table["line"]]
    assert len(table) == sum(line[:1].isdigit() for line in text.splitlines())
    with open_table(write(text), []) as file:
        assert pd.concat(file.blocks()).equals(table)
    with pytest.raises(ValueError, match=f"line {len(text.splitlines()) + 1} has 3 cells"):
        em.read_table(write(text + "1,2,3\n4,5\n"))


def test_tables_of_words_or_of_one_column_keep_their_first_row(write):
    table = em.read_table(write("a,,c\nx,y,z\nx,w,z\n"))
    assert (list(table.columns), len(table)) == (["a", "Unnamed: 1", "c"], 2)
    assert em.read_table(write("size\n1.5\n2.5\n"))["size"].tolist() == ["1.5", "2.5"]
    assert list(em.read_table(write("0,1,2\n5,6,7\n0,1,2\n")).index) == [2, 3]
    assert list(em.read_table(write("a,b,\nGraz,NA,hi\nGraz,3,\n")).index) == [2, 3]


def test_one_column_keeps_its_decimal_commas_and_its_quoted_gaps(write, meaning):
    assert meaning(write("size\r\n1,5\r\n-2,25\r\n"))["size"][2] == [1.5, -2.25]
    for one in ("1", " 1"):
        assert meaning(write(f'size\n{one}\n""\n\n2\n""\n'))["size"][2] == [1, -1e9, 2, -1e9]


@pytest.mark.parametrize("block_characters", [1, 200])
def test_totals_are_found_wherever_a_block_ends(block_characters, clean, write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", block_characters)
    with pytest.raises(ValueError, match=r"line 130 .* totals"):
        em.read_table(write(clean + "\n" * 8 + "Total,,1800,550000.10,\n"))


@pytest.mark.parametrize("top", ["", "Notes\n\n", "\n" * 1_100_000], ids=len)
def test_a_long_first_row_is_read(top, write):
    note = "word " * 300_000 + "end"
    table = em.read_table(write(f'{top}note;size\n"{note}";1\nshort;2\n'))
    assert table.to_dict("list") == {"note": [note, "short"], "size": ["1", "2"]}


def test_a_long_header_is_read(write):
    names = [f"{'name' * 250}{i}" for i in range(1500)]
    table = em.read_table(write(",".join(names) + "\n" + "1," * 1499 + "1\n"))
    assert (list(table.columns), len(table)) == (names, 1)


@pytest.mark.parametrize("blank", ["\n", "\r\n"])
def test_blank_lines_take_no_room(blank, write):
    header, row = ",".join(f"c{i}" for i in range(2000)), "1," * 1999 + "1"
    path = write(f"{header}\n{row}\n{blank * 1_000_000}{row}\n")
    usual, counting = pa.default_memory_pool(), pa.proxy_memory_pool(pa.default_memory_pool())
    pa.set_memory_pool(counting)
    try:
        lines = em.read_table(path).index.tolist()
    finally:
        pa.set_memory_pool(usual)
        POOLS.append(counting)
    assert lines == [2, 1_000_003]
    assert 0 < counting.max_memory() < 50e6


def test_joined_files_lose_their_marks_and_headers(clean, write):
    assert len(em.read_table(write(f"\ufeff{clean}" * 2))) == 240


WITHOUT_HEADER = {
    "mixed": lambda table: table,
    "numbers": lambda table: table[["visits", "income"]],
    "one number": lambda table: table[["income"]],
    "words": lambda table: table[["city", "left"]],
    "sorted words": lambda table: table[["city", "left"]].sort_values(["city", "left"]),
    "dates and amounts": lambda table: table[["joined"]].assign(
        paid=table.income.map("${}".format)
    ),
    "a gap first": lambda table: table.assign(visits=["NA", *table.visits[1:]]),
    "counted": lambda table: table.assign(visits=range(1, 121), income=[2, 3] * 60),
    "ids": lambda table: pd.DataFrame({"id": [f"C-{i}" for i in range(120)], "left": table.left}),
}


@pytest.mark.parametrize("change", WITHOUT_HEADER.values(), ids=WITHOUT_HEADER)
def test_a_file_without_a_header_is_named(change, files, write):
    path = write(change(pd.read_csv(files / "clean.csv")).to_csv(header=False, index=False))
    with pytest.warns(DataWarning, match="line 1 .* row of data.* Add a first line") as caught:
        em.read_table(path)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_first_row_of_data_that_repeats_a_value_is_refused(write):
    with pytest.raises(ValueError, match=r"line 1 .* row of data.* Add a first line"):
        em.read_table(write("1,0,0,1\n0,1,1,0\n1,1,0,0\n"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("0,1,2", "{i},1,{i}"),
        ("0,1,2", "a,b,{i}"),
        (",1,2", "{i},{i},2"),
        ("2019,2020,2021", "20{i}0,2020,19{i}0"),
        ("country,1990,2000,2005", "c{i}x,199{i},200{i},2005"),
        ("10,20,30", "1{i},2{i},3{i}"),
        ("400.5,402.1,410.9", "0.{i},0.2,0.{i}"),
        ("shop,2024-01-31,2024-02-29", "north,{i},1{i}"),
        ("size,5,8,13", "{i},5,8,1{i}"),
        ("a,b,c", "x,y,z{i}"),
        ("q1,q2,q3", "a{i},b{i},c{i}"),
    ],
)
def test_headers_of_numbers_pass(header, row, write):
    table = em.read_table(write("\n".join([header, *(row.format(i=i) for i in range(2, 9))])))
    assert len(table) == 7
    assert table.columns[-1] == header.split(",")[-1]


@pytest.mark.parametrize("row", ["Ann,unknown,-", "Ann,tbd,", "Ann,about 3,ca. 4", "Bo,tbd,tbd"])
def test_a_first_row_with_stray_cells_is_no_row_of_units(row, write):
    assert len(em.read_table(write(f"name,age,size\n{row}\nBo,1,2\nCy,3,4\nDi,5,6\n"))) == 4


@pytest.mark.parametrize("header", ["a,b", "0,1", "2020,2021", "1st,2nd"])
def test_a_model_of_an_array_takes_any_header(tmp_path, header):
    (tmp_path / "new.csv").write_text(f"{header}\n0.5,1\n2,3\n")
    schema = settle(pd.DataFrame([[1.5, 2], [3, 4]]), []).schema
    assert read(schema, em.read_table(tmp_path / "new.csv")) == [[0.5, 2], [1, 3]]


def test_a_short_file_without_a_header_is_named_whatever_its_sizes(tmp_path):
    (tmp_path / "new.csv").write_text("100.5,20.1\n3.3,4.4\n")
    with pytest.warns(em.DataWarning, match="looks like a row of data"):
        em.read_table(tmp_path / "new.csv")
