"""Learning all the encodings of a table, and the inputs to train on."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from eigenmlp.tables.columns import Values
from eigenmlp.tabular import grids, means
from eigenmlp.tabular.encoding import (
    DATE_PARTS,
    Encoder,
    Inputs,
    LevelEncoding,
    NumberEncoding,
)
from eigenmlp.tabular.examples import Examples
from eigenmlp.tabular.lessons import N_FOLDS, Learned, Lesson
from eigenmlp.tabular.number_fitting import fit_number
from eigenmlp.tabular.slots import Slots, measure_slots
from eigenmlp.tabular.splits import Indices, deal
from eigenmlp.tabular.tasks import Tasks
from eigenmlp.tabular.text_fitting import Reading, fit_texts
from eigenmlp.tabular.vocabulary import Bagged

_QUANTITIES = ("number", "date", "time")
_FEW_LEVELS = 16  # So many have rows of their own and need no means.
_MAX_OWN_LEVELS = 96
_ROWS_OF_AN_OWN_LEVEL = 100
_SECOND_SHARE = 0.25  # Of the rows, which are learned both with and without their id.
_ROWS_OF_A_SMALL_ID = 20  # With more, that share shrinks.
_ENOUGH_STRANGERS, _ENOUGH_STRANGER_SHARE = 500, 0.1  # With either, it is none.


class Encoded(NamedTuple):
    """The first rows of `inputs` are the examples in order.

    Where there is an id, some follow a second time, so that the networks learn both what an id
    tells and what to make of a stranger.
    """

    encoder: Encoder
    slots: Slots
    inputs: Inputs
    sources: Indices  # The example that each row comes from.


def fit_encoder(
    examples: Examples, lesson: Lesson, text_folds: int, tasks: Tasks, rng: np.random.Generator
) -> Encoded:
    fitter = _Fitter(examples, lesson, rng)
    learned = fitter.learn(text_folds, tasks, rng)
    n_rows = len(examples.rows)
    sources = np.r_[np.arange(n_rows), fitter.rows_to_repeat(rng)]

    encodings = [part.encoding for part in learned]
    raw = Encoder.unscaled(encodings)
    by_folds = {i for i, part in enumerate(learned) if part.out_of_fold is not None}
    writer = raw.compiled(len(examples.columns), skipped=by_folds)
    read = {
        c for i, encoding in enumerate(encodings) if i not in by_folds for c in encoding.columns
    }

    def raw_inputs(rows: Indices) -> Inputs:
        own = sources[rows]
        in_table, has_no_id = examples.rows[own], (rows < n_rows) == fitter.fixes_target
        values = [v[in_table] if i in read else None for i, v in enumerate(examples.table.values)]
        inputs = writer.encode(values, len(rows))
        for first, (encoding, out_of_fold, as_strangers) in zip(raw.firsts, learned, strict=True):
            out = inputs[:, first : first + encoding.width].T
            if out_of_fold is not None:
                out[:] = out_of_fold[:, own]
            if as_strangers is not None:
                out[:, has_no_id] = as_strangers[:, own[has_no_id]]
            elif fitter.id_column in encoding.columns:
                out[:, has_no_id] = -1 if isinstance(encoding, LevelEncoding) else 0
        return inputs

    step = 1 + len(sources) // len(lesson.sample)
    sample = np.arange(len(sources))[:: step if n_rows > len(lesson.sample) else 1]
    measured = raw_inputs(sample)
    offset, gain, slots = measure_slots(encodings, measured, lesson.weights[sources[sample]])
    encoder = replace(raw, offset=offset, gain=gain)
    if len(sample) == len(sources):
        measured -= offset
        measured *= gain
        return Encoded(encoder, slots, measured, sources)

    del measured
    pa.system_memory_pool().release_unused()  # What malloc has kept, before the largest array.
    inputs, step = np.empty((len(sources), len(gain)), np.float32), encoder.block_rows

    def fill(first: int) -> None:
        block = inputs[first : first + step]
        np.subtract(raw_inputs(first + np.arange(len(block))), offset, out=block)
        block *= gain

    tasks.map(fill, range(0, len(inputs), step))
    return Encoded(encoder, slots, inputs, sources)


class _Fitter:
    def __init__(self, examples: Examples, lesson: Lesson, rng: np.random.Generator) -> None:
        self.examples, self.lesson, self.columns = examples, lesson, examples.columns
        self.sampled_rows = examples.rows[lesson.sample]
        found = examples.id
        is_category = found is not None and self.columns[found.column].kind == "category"
        self.id_column = found.column if found and is_category else -1
        self.fixes_target = is_category and found is not None and found.fixes_target
        # An id that fixes the target is its own group, and is learned from its other rows.
        self.id_lesson = lesson
        if self.fixes_target:
            self.id_lesson = lesson.with_folds(deal(examples.copies, examples.y, N_FOLDS, rng))

    def learn(self, text_folds: int, tasks: Tasks, rng: np.random.Generator) -> list[Learned]:
        def of_kind(*kinds: str) -> list[int]:
            return [i for i, column in enumerate(self.columns) if column.kind in kinds]

        numbers = tasks.map(self._number, of_kind(*_QUANTITIES, "boolean"))
        categories = tasks.map(self._category, of_kind("category"))
        singles = {
            i: own[-1].out_of_fold
            for i, own in zip(of_kind("category"), categories, strict=True)
            if own[-1].out_of_fold is not None and not (self.fixes_target and i == self.id_column)
        }
        sets = means.telling_sets(singles, {i: self._sample(i) for i in singles}, self.lesson)
        quantities = {i: self._sample(i) for i in of_kind(*_QUANTITIES)}
        maps = grids.telling_grids(quantities, self.lesson, tasks)
        return [
            *chain(*numbers, *categories),
            *filter(None, tasks.map(partial(self._means, lesson=self.lesson), sets)),
            *tasks.map(self._grid, maps),
            *self._texts(tasks.map(self._text, of_kind("text")), text_folds, tasks, rng),
        ]

    def rows_to_repeat(self, rng: np.random.Generator) -> Indices:
        if self.id_column < 0:
            return np.empty(0, np.intp)
        ids = self._all(self.id_column)
        sizes = np.bincount(ids)[ids]
        share = _SECOND_SHARE * min(1, _ROWS_OF_A_SMALL_ID / np.median(sizes))
        if not self.fixes_target:  # Out of fold, a row with an id of its own is a stranger anyway.
            enough = min(_ENOUGH_STRANGERS, _ENOUGH_STRANGER_SHARE * len(ids))
            share *= 1 - np.count_nonzero(sizes == 1) / enough
        return np.flatnonzero(rng.random(len(ids)) < share)

    def _all(self, column: int) -> Values:
        return self.examples.table.values[column][self.examples.rows]

    def _sample(self, column: int) -> Values:
        return self.examples.table.values[column][self.sampled_rows]

    def _means(self, columns: list[int], lesson: Lesson) -> Learned | None:
        return means.fit_means(columns, [self._all(column) for column in columns], lesson)

    def _number(self, i: int) -> list[Learned]:
        sample, weights = self._sample(i), self.lesson.weights[self.lesson.sample]
        has_gaps = bool(np.isnan(sample).any())  # Any rarer are too few to learn from.
        parts = DATE_PARTS if self.columns[i].kind == "date" else DATE_PARTS[:1]
        encodings: list[NumberEncoding] = [
            fit_number(i, part, sample, weights, has_gaps) for part in parts
        ]
        is_telling = means.has_telling_values(encodings[0], sample, self.lesson)
        by_value = self._means([i], self.lesson) if is_telling else None
        return [*map(Learned, encodings), *filter(None, [by_value])]

    def _category(self, i: int) -> list[Learned]:
        n_levels, is_id = len(self.columns[i].levels), i == self.id_column
        n_rows = np.bincount(self._sample(i), minlength=n_levels + 1)
        if not is_id and len(n_rows) <= _FEW_LEVELS + 1:
            is_telling = means.has_telling_rare_values(self._all(i), self.lesson)
            by_value = self._means([i], self.lesson) if is_telling else None
            return [Learned(LevelEncoding([i], n_levels, n_levels)), *filter(None, [by_value])]
        by_value = self._means([i], self.id_lesson if is_id else self.lesson)
        # A row of its own would let a network tell a small id apart, and memorise.
        n_common = np.count_nonzero(n_rows[:n_levels] >= _ROWS_OF_AN_OWN_LEVEL)
        n_own = int(np.clip(n_common, 0 if is_id else min(n_levels, _FEW_LEVELS), _MAX_OWN_LEVELS))
        if by_value is None or (is_id and self.fixes_target):
            n_own = 0
        return [Learned(LevelEncoding([i], n_own, n_levels)), *filter(None, [by_value])]

    def _grid(self, columns: list[int]) -> Learned:
        return grids.fit_grid(columns, [self._all(i) for i in columns], self.lesson)

    def _texts(
        self, texts: list[Bagged], n_folds: int, tasks: Tasks, rng: np.random.Generator
    ) -> list[Learned]:
        """The words of an id are kept only if they tell of new ids, as a surname seldom does."""
        used = self.examples.table.schema.used
        readings = [Reading(text, self.lesson.folds % n_folds) for text in texts]
        sources = [used[text.encoding.columns[0]] for text in texts]
        if self.id_column < 0 or self.fixes_target or used[self.id_column] not in sources:
            return fit_texts(readings, self.lesson, tasks, rng)
        at = sources.index(used[self.id_column])
        by_id = Reading(texts[at], deal(self._all(self.id_column), self.examples.y, n_folds, rng))
        *learned, new = fit_texts([*readings, by_id], self.lesson, tasks, rng)
        both_tell = new.encoding.width > 1 and learned[at].encoding.width > 1
        if both_tell:
            learned[at] = learned[at]._replace(as_strangers=new.out_of_fold)
        elif new.encoding.width == 1:
            learned[at] = new
        return learned

    def _text(self, i: int) -> Bagged:
        return Bagged(i, self._all(i), self.lesson.target.layer[0])
