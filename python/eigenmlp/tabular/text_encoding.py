"""A text column to inputs: its length, and the scores of a linear network on its terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenmlp.engine.lookups import Bags, Layout, Lookups
from eigenmlp.engine.network import Network
from eigenmlp.engine.prediction import predict
from eigenmlp.tables.columns import Values
from eigenmlp.tabular.terms import Counts, count_terms

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class TextEncoding:
    """Saved models depend on what `write` computes, so that must not change."""

    columns: list[int]
    with_pieces: bool
    hashes: NDArray[np.uint32]  # Of the known terms, rising.
    rarity: Singles  # What each counts for in a bag.
    weights: Singles  # (terms, scores)

    def __post_init__(self) -> None:
        if not (
            len(self.columns) == 1
            and self.weights.ndim == 2
            and self.hashes.shape == self.rarity.shape == self.weights.shape[:1]
            and (len(self.hashes) or self.width == 1)
            and self.weights.dtype == self.rarity.dtype == np.float32
            and (self.hashes[1:] > self.hashes[:-1]).all()
        ):
            raise ValueError(f"the encoding of text column {self.columns} is inconsistent")

    @property
    def width(self) -> int:
        return 1 + len(self.weights.T)

    def write(self, values: Sequence[Values], out: Singles) -> None:
        positions, texts = pd.factorize(values[0])
        out[0] = lengths_of(texts)[positions]
        if self.width > 1:
            blocks = count_terms(texts, self.with_pieces)
            scores = [scores_of(self.bags_of([block]), self.weights) for block in blocks]
            out[1:] = np.concatenate(scores)[positions].T

    def bags_of(self, blocks: Iterable[Counts]) -> Lookups:
        """(1 + log count) * rarity for each known term, with each bag scaled to a length of 1."""
        sizes, words, amounts = [], [], []
        for n_texts, texts, hashes, counts in blocks:
            places = self.hashes.searchsorted(hashes)
            known = np.flatnonzero(self.hashes.take(places, mode="clip") == hashes)
            texts, places = texts[known], places[known]
            raw = (1 + np.log(counts[known])) * self.rarity[places]
            lengths = np.sqrt(np.bincount(texts, raw * raw))
            sizes.append(np.bincount(texts, minlength=n_texts))
            words.append(places.astype(np.int32))
            amounts.append((raw / lengths[texts]).astype(np.float32))
        starts = np.cumsum(np.concatenate([[0], *sizes]), dtype=np.int64)
        bags = Bags(starts, np.concatenate(words), np.concatenate(amounts))
        no_values = np.empty((len(starts) - 1, 0), np.float32)
        return Lookups(no_values, bags, Layout.of([], [], [], len(self.hashes)))


def lengths_of(texts: Values) -> Singles:
    return np.log1p(np.fromiter(map(len, texts), np.float32, len(texts)))


def scores_of(bags: Lookups, weights: Singles) -> Singles:
    linear = Network([weights], [np.zeros(len(weights.T), np.float32)], "identity", 0, "identity")
    return predict(linear, bags, "outputs", n_jobs=1)
