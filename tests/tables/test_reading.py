"""Files as people save them: the clean file's meaning, or a message that names the cause."""

import gzip

import pandas as pd
import pytest

import eigenmlp as em
from eigenmlp.tables import reading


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
    "units": (insert(1, ",,times,EUR,"), "line 2, column 'visits': 'times' is not a number"),
    "repeated name": (lambda text: text.replace("visits", "income"), "two columns 'income'"),
    "empty": (lambda text: "", "empty"),
    "header alone": (lambda text: text.splitlines()[0], "no rows"),
    "header and blanks": (lambda text: text.splitlines()[0] + "\n,,,,\n", "no rows"),
    "windows text": (lambda text: text.encode("cp1252"), "not utf-8 .*--encoding"),
    "late windows text": (lambda text: (text * 400).encode() + b"\xf6,,1,1,no\n", "not utf-8"),
    "long first line": (lambda text: "x" * 2**21, "longer than 1 MB"),
    "long row later": (lambda text: text + "x" * 2**24 + ",,1,1,no\n", "longer than 4 MB"),
    "many columns": (lambda text: "a," * 20_001 + "\n" + "1," * 20_001, "limit is 20,000"),
}


@pytest.mark.parametrize(("change", "message"), REFUSED.values(), ids=REFUSED)
def test_faults_are_named(change, message, clean, write, meaning):
    with pytest.raises(ValueError, match=message):
        meaning(write(change(clean)))


def test_broken_containers_are_named(clean, write, tmp_path):
    for path in (
        write(gzip.compress(clean.encode())[:-200], "cut.csv.gz"),
        write(clean, "text.parquet"),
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


@pytest.mark.parametrize("block_bytes", [64, 2**22])
def test_index_holds_the_line_of_each_row(block_bytes, write, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", block_bytes)
    pieces = ["{},one\n", '{},"two\nlines"\n', "\n", "  \n", ",\n", '{},"a, ""b"""\n']
    text = "Title\n\nline,note\n"
    for i in range(200):
        text += pieces[i * i % 11 % 6].format(text.count("\n") + 1)
    table = em.read_table(write(text))
    assert table.index.tolist() == [int(line) for line in table["line"]]
    assert len(table) == sum(line[:1].isdigit() for line in text.splitlines())
    assert pd.concat(reading.read_blocks(write(text))).equals(table)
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
