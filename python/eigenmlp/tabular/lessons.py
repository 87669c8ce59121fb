"""What the encodings are learned from, and what learning one gives."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.amounts import Amounts
from eigenmlp.tabular.encoding import Encoding, Inputs
from eigenmlp.tabular.goals import Labels
from eigenmlp.tabular.splits import Indices

N_FOLDS = 10


class Lesson(NamedTuple):
    """The arrays have an entry for each example. Each statistic is weighted."""

    target: Labels | Amounts
    y: NDArray[Any]  # As the networks take it.
    signals: Floats  # (examples, k), centred: the scaled target, or which large class a row is of.
    weights: Floats
    folds: Indices
    sample: Indices  # Enough of the examples for quantiles and for tests.
    # (k, folds): the mean signals of the other folds. Those mirror the fold's own, so a statistic
    # out of fold is taken relative to them.
    others_means: Floats

    def with_folds(self, folds: Indices) -> "Lesson":
        terms = [*(self.weights * signal for signal in self.signals.T), self.weights]
        sums = np.array([np.bincount(folds, term, N_FOLDS) for term in terms])
        others = sums.sum(axis=1, keepdims=True) - sums
        return self._replace(folds=folds, others_means=others[:-1] / np.maximum(others[-1], 1e-9))


class Learned(NamedTuple):
    """A row's own target must not reach its inputs, so some encodings give `out_of_fold`.

    That is (width, examples): the inputs as the other folds alone would have them.
    """

    encoding: Encoding
    out_of_fold: Inputs | None = None
    as_strangers: Inputs | None = None  # The same, had each row's id not been seen.
