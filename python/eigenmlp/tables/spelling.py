"""Choosing among the ways to read a column: 1,234 and 01/02/2024 each have two.

An option decides, or else the column's own cells, the other columns, or the training table.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NoReturn

import pandas as pd
import pyarrow.compute as pc

from eigenmlp.tables.cells import NO_ROWS, Cells, Reading, Rows, contains_any
from eigenmlp.tables.quantities import Reader

# Gives a table's blocks of rows from its start. It may be called again, to look ahead.
OpenBlocks = Callable[[], Iterable[pd.DataFrame]]

_PROBE_ROWS = 200


class SpellingJudge:
    """Settles the spelling of each column of one table, and holds later blocks of rows to it.

    `attrs` are the table's, as `read_table` sets them. `trained` has the spelling of each column of
    quantities in training, and is None in `fit`. The columns in `categories` have no say.
    """

    def __init__(
        self,
        attrs: Mapping[Any, Any],
        open_blocks: OpenBlocks,
        trained: Mapping[str, str] | None = None,
        categories: Collection[str] = (),
        whole: bool = False,
    ) -> None:
        self._options = {option: attrs.get(option) for option in ("decimal", "date_order")}
        self._separator = attrs.get("separator")
        # A file has one author. A frame may have been put together from anyone's rows.
        self._whole = (
            whole or trained is None or not attrs.keys().isdisjoint([*self._options, "separator"])
        )
        self._is_later = trained is not None
        self._trained = trained or {}
        self._surveys: dict[type[Reader], _Survey] = {}
        self._open_blocks, self._categories = open_blocks, categories
        self.settled: dict[str, str] = {}  # By column, where the spelling made a difference.
        self.swayed: dict[str, tuple[str, str]] = {}  # A cell that others decided, and to what.

    def read(self, reader: Reader) -> Reading:
        name = reader.cells.name
        if len(reader.spellings) == 1:
            return reader.reading("")
        if option := self._options[reader.option]:
            self.settled[name] = reader.spelling_for(option)
        elif name not in self.settled:
            if len(reader.fitting) > 1 and not len(reader.disputed(reader.fitting)):
                return reader.reading(reader.fitting[0])
            self.settled[name] = self._choose(reader)
        return reader.reading(self.settled[name], named=bool(option))

    def _choose(self, reader: Reader) -> str:
        name = reader.cells.name
        trained = self._trained.get(name, "")
        shown = {name: reader.fitting[0]} if len(reader.fitting) == 1 else self._survey(reader)
        if name in shown:
            return self._accept(reader, shown[name], by_itself=True)
        usual = trained if trained in shown.values() else self._usual(reader, trained)
        # Columns that have changed since training show how this table differs from that one.
        others = {s for column, s in shown.items() if self._trained.get(column, s) != s}
        if not others and not (trained and usual):
            others = set(shown.values())
        choice = usual if not others else others.pop() if len(others) == 1 else ""
        if choice not in reader.fitting:
            self._refuse(reader, reader.disputed(reader.fitting), "no other cell tells which")
        return choice if choice == usual else self._accept(reader, choice, by_itself=False)

    def _accept(self, reader: Reader, shown: str, by_itself: bool) -> str:
        """A spelling that some cells show, unless it would silently change what others say."""
        trained = self._trained.get(reader.cells.name, "")
        if not self._is_later or shown == trained:
            return shown
        # Among commas that part cells, a decimal comma elsewhere is weak evidence.
        weak = not by_itself and self._separator == "," and reader.option == "decimal"
        if self._whole and not weak:
            doubtful = reader.disputed([trained, shown]) if trained else NO_ROWS
        elif shown == self._usual(reader, trained):
            return shown
        else:
            doubtful = reader.disputed(reader.spellings)
            alone = self._usual(reader, trained, doubtful)
            if alone not in ("", shown) and len(changed := reader.disputed([alone, shown])):
                proof = (reader.misfits(alone) & ~reader.misfits(shown)).nonzero()[0]
                where = reader.cells.locate(proof[0]) if len(proof) else "another column"
                self._refuse(reader, changed, f"{where} is not written as in training")
        if len(doubtful):
            self.swayed[reader.cells.name] = reader.cells.locate(doubtful[0]), shown
        return shown

    def _usual(self, reader: Reader, trained: str, rows: Rows | None = None) -> str:
        """The spelling of cells that nothing in their table decides, or "" if there is none.

        Given `rows`, it is the spelling that any of them would have on its own.
        """
        if reader.option != "decimal":
            return trained
        assert reader.text is not None
        commas = contains_any(reader.text, ",")
        if commas and rows is not None:
            commas = not pc.match_substring(reader.text.take(rows), ",").false_count
        if self._separator == ";":  # This is how spreadsheets with a decimal comma save.
            return "," if trained == "," else ""
        if self._separator == ",":  # And they hardly ever save like this.
            return "" if commas and trained == "," else "."
        return trained or ("" if commas or self._separator else ".")

    def _survey(self, reader: Reader) -> dict[str, str]:
        kind = type(reader)
        if kind not in self._surveys:
            self._surveys[kind] = _Survey(kind, iter(self._open_blocks()), self._categories)
        return self._surveys[kind].until(reader.cells.name)

    def _refuse(self, reader: Reader, rows: Rows, cause: str) -> NoReturn:
        option = reader.option
        spellings = reader.fitting if len(reader.fitting) > 1 else reader.spellings
        choices = " or ".join(
            repr(s.replace("/", ""))
            for s in spellings
            if len(rows) and not reader.misfits(s)[rows[0]]
        )
        raise ValueError(
            f"{reader.cells.locate(rows[0])} can be read in more than one way, and {cause}. "
            f"Give --{option.replace('_', '-')} {choices} (in Python, {option}= of read_table, or "
            f"attrs[{option!r}] of a DataFrame)"
        )


class _Survey:
    """The spellings that a table's columns show. It reads no block twice, and none needlessly."""

    def __init__(
        self, kind: type[Reader], blocks: Iterator[pd.DataFrame], skipped: Collection[str]
    ) -> None:
        self._kind, self._blocks, self._skipped = kind, blocks, set(skipped)
        self._shown: dict[str, str] = {}

    def until(self, name: str) -> dict[str, str]:
        """Look on until this column shows its spelling, or the table ends."""
        while name not in self._shown and (block := next(self._blocks, None)) is not None:
            for label, series in block.items():
                if series.dtype.kind in "OUS" and str(label) not in self._skipped:
                    self._look_at(series)
        return self._shown

    def _look_at(self, series: "pd.Series[Any]") -> None:
        for rows in (series.iloc[:_PROBE_ROWS], series)[len(series) <= _PROBE_ROWS :]:
            reader = self._kind(Cells.of(rows))
            if reader.text is None:
                continue
            if len(reader.strays) > 0.2 * (len(rows) - reader.text.null_count):
                return
            if len(reader.spellings) > len(reader.fitting) == 1:
                self._shown[reader.cells.name] = reader.fitting[0]
                self._skipped.add(reader.cells.name)
                return
