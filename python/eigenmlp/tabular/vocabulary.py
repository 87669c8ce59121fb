"""Which terms of a text column are kept, and each example's bag of them."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from eigenmlp.engine.lookups import Bags, Layout, Lookups
from eigenmlp.tables.columns import Values
from eigenmlp.tabular.terms import Counts, count_terms
from eigenmlp.tabular.text_encoding import TextEncoding

_SHORT_CHARACTERS = 80  # On average. Shorter texts are read in pieces too.
_MAX_TERMS, _MAX_WEIGHTS = 2**18, 2**23
_COUNTED_TERMS = 2**23  # The first texts, which are a random sample, choose the terms.
_WORD_PRIORITY = 20  # Where there is no room for all, a word counts as this many times as common.


class Bagged:
    """`encoding` has no scores yet. `bags` has one for each distinct text, if there are terms."""

    def __init__(self, column: int, values: Values, n_scores: int) -> None:
        positions, texts = pd.factorize(values)
        lengths = np.log1p(np.fromiter(map(len, texts), np.float32, len(texts)))
        self.positions, self.lengths = positions.astype(np.int32), lengths[positions]
        with_pieces = sum(map(len, texts)) < _SHORT_CHARACTERS * len(texts)
        blocks, counted, n_terms = count_terms(texts, with_pieces), [], 0
        while n_terms < _COUNTED_TERMS and (block := next(blocks, None)):
            counted.append(block)
            n_terms += len(block.hashes)
        firsts = np.cumsum([0, *(block.n_texts for block in counted)])
        n_rows = np.bincount(positions)[: firsts[-1]]
        numbers, hashes = pd.factorize(np.concatenate([b.hashes for b in counted]), sort=True)
        rows = [n_rows[first + block.texts] for first, block in zip(firsts, counted, strict=False)]
        frequency = np.bincount(numbers, np.concatenate(rows))

        kept = np.flatnonzero(frequency >= 2)
        if len(kept) > (most := min(_MAX_TERMS, _MAX_WEIGHTS // n_scores)):
            words = count_terms(texts[: firsts[-1]], with_pieces=False, with_pairs=False)
            is_word = np.isin(hashes[kept], pd.unique(np.concatenate([b.hashes for b in words])))
            priority = frequency[kept] * np.where(is_word, _WORD_PRIORITY, 1)
            kept = np.sort(kept[np.argsort(-priority, kind="stable")[:most]])
        rarity = (1 + np.log(n_rows.sum() / frequency[kept])).astype(np.float32)
        no_scores = np.empty((len(kept), 0), np.float32)
        self.encoding = TextEncoding([column], with_pieces, hashes[kept], rarity, no_scores)
        self.bags = _bags(self.encoding, chain(counted, blocks)) if len(kept) else None

    def of_examples(self) -> Lookups:
        assert self.bags is not None
        assert self.bags.bags is not None
        no_values = np.empty((len(self.positions), 0), np.float32)
        return Lookups(no_values, self.bags.bags._replace(of_rows=self.positions), self.bags.layout)

    def without_terms(self) -> TextEncoding:
        old = self.encoding
        return replace(old, hashes=old.hashes[:0], rarity=old.rarity[:0], weights=old.weights[:0])


def _bags(encoding: TextEncoding, blocks: Iterable[Counts]) -> Lookups:
    """The bags that `model_encode_text` in terms.h scores."""
    sizes, words, amounts = [], [], []
    for n_texts, texts, hashes, counts in blocks:
        places = encoding.hashes.searchsorted(hashes)
        known = np.flatnonzero(encoding.hashes.take(places, mode="clip") == hashes)
        texts, places = texts[known], places[known]
        raw = (1 + np.log(counts[known])) * encoding.rarity[places]
        lengths = np.sqrt(np.bincount(texts, raw * raw))
        sizes.append(np.bincount(texts, minlength=n_texts))
        words.append(places.astype(np.int32))
        amounts.append((raw / lengths[texts]).astype(np.float32))
    starts = np.cumsum(np.concatenate([[0], *sizes]), dtype=np.int64)
    bags = Bags(starts, np.concatenate(words), np.concatenate(amounts))
    no_values = np.empty((len(starts) - 1, 0), np.float32)
    return Lookups(no_values, bags, Layout.of([], [], [], len(encoding.hashes)))
