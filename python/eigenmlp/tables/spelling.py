"""Choosing among the ways to read a column: 1,234 and 01/02/2024 each have two.

An option decides, or else the column's own cells, the other columns, or the training table.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NoReturn

import pandas as pd

from eigenmlp.tables.cells import Cells, Reading, Rows, contains_any
from eigenmlp.tables.dates import are_versions
from eigenmlp.tables.days import DATE_ORDERS
from eigenmlp.tables.numbers import DECIMAL_MARKS
from eigenmlp.tables.quantities import Reader

# Gives a table's blocks of rows from its start. It may be called again, to look ahead.
OpenBlocks = Callable[[], Iterable[pd.DataFrame]]

_OPTIONS = {"decimal": DECIMAL_MARKS, "date_order": DATE_ORDERS}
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
        self._options = {option: attrs.get(option) for option in _OPTIONS}
        for option, value in self._options.items():
            if value not in (None, *_OPTIONS[option]):
                raise ValueError(f"attrs[{option!r}] is {value!r}, and none of {_OPTIONS[option]}")
        self._separator = attrs.get("separator")
        # A file has one author. A frame may have been put together from anyone's rows.
        self._whole = (
            whole or trained is None or not attrs.keys().isdisjoint([*self._options, "separator"])
        )
        self._trained = trained or {}
        self._surveys: dict[type[Reader], _Survey] = {}
        self._open_blocks, self._categories = open_blocks, categories
        self._undecided: dict[tuple[str, str], Reader] = {}  # Both by option and spelling.
        self._changed: set[tuple[str, str]] = set()
        self.settled: dict[str, str] = {}  # By column, where the spelling made a difference.
        self.swayed: dict[str, tuple[str, str]] = {}  # A cell read unlike training's, and how.

    def read(self, reader: Reader) -> Reading:
        name = reader.cells.name
        if len(reader.spellings) == 1:
            return reader.reading("")
        if option := self._options[reader.option] or reader.lasting_option:
            self.settled[name] = reader.spelling_for(option)
            return reader.reading(self.settled[name], option)
        if name not in self.settled:
            if len(reader.fitting) > 1 and not len(reader.disputed(reader.fitting)):
                return reader.reading(reader.fitting[0])
            self.settled[name] = self._choose(reader)
        spelling = self.settled[name]
        if not self._whole:
            self._hold_to_training(reader, spelling)
        trained = self._trained.get(name) or spelling
        if trained != spelling and len(changed := reader.disputed([trained, spelling])):
            self.swayed.setdefault(name, (reader.cells.locate(changed[0]), spelling))
        return reader.reading(spelling)

    def _choose(self, reader: Reader) -> str:
        name = reader.cells.name
        trained = self._trained.get(name, "")
        if not self._whole and trained in reader.fitting:
            return trained
        shown = {name: reader.fitting[0]} if len(reader.fitting) == 1 else self._survey(reader)
        if name in shown:
            return shown[name] if self._whole else self._confirmed(reader, shown[name])
        usual = trained if trained in shown.values() else self._usual(reader, trained)
        # Columns that have changed since training show how this table differs from that one.
        others = {s for column, s in shown.items() if self._trained.get(column, s) != s}
        if not others and not (trained and usual):
            others = set(shown.values())
        choice = usual if not others else others.pop() if len(others) == 1 else ""
        if choice not in reader.fitting:
            self._refuse(reader, reader.disputed(reader.fitting), "no other cell tells which")
        # Where commas part the cells, one column's decimal comma is too little against training.
        is_weak = self._separator == "," and (trained, choice) == (".", ",")
        return choice if self._whole and not is_weak else self._confirmed(reader, choice)

    def _hold_to_training(self, reader: Reader, spelling: str) -> None:
        """Refuse a frame with one column that only training decides, and one that has changed."""
        key = reader.option, spelling
        if spelling != self._trained[reader.cells.name]:
            self._changed.add(key)
        elif len(reader.fitting) > 1:
            self._undecided.setdefault(key, reader)
        for (option, trained), undecided in self._undecided.items():
            for other in undecided.fitting:
                if other != trained and (option, other) in self._changed:
                    self._confirmed(undecided, other)

    def _confirmed(self, reader: Reader, shown: str) -> str:
        """Other cells may confirm how a cell is expected to be read, but never change it."""
        expected = self._trained.get(reader.cells.name) or reader.customary_spelling()
        if shown == expected:
            return shown
        changed = reader.disputed([expected, shown] if expected else reader.spellings)
        if len(changed) and not expected:
            self._refuse(reader, changed, "the training table does not tell which")
        if len(changed):
            proof = (reader.misfits(expected) & ~reader.misfits(shown)).nonzero()[0]
            where = reader.cells.locate(proof[0]) if len(proof) else "another column"
            self._refuse(reader, changed, f"{where} is not written as in training")
        return shown

    def _usual(self, reader: Reader, trained: str) -> str:
        """The spelling of cells that nothing in their table decides, or "" if there is none."""
        if reader.option != "decimal":
            return trained
        commas = contains_any(reader.text, ",")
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
        choices = " or ".join(repr(s) for s in reader.spellings if not reader.misfits(s)[rows[0]])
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
                    with suppress(TypeError):  # A column that no model could read.
                        self._look_at(series)
        return self._shown

    def _look_at(self, series: "pd.Series[Any]") -> None:
        for rows in (series.iloc[:_PROBE_ROWS], series) if len(series) > _PROBE_ROWS else [series]:
            reader = self._kind(Cells.of(rows))
            if reader.text is None or reader.cells.declared_category or are_versions(reader.cells):
                continue
            if len(reader.strays) > 0.2 * (len(rows) - reader.text.null_count):
                return
            if len(reader.spellings) > len(reader.fitting) == 1:
                self._shown[reader.cells.name] = reader.fitting[0]
                self._skipped.add(reader.cells.name)
                return
