"""A text column to inputs: its length, and the scores of a linear network on its terms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class TextEncoding:
    """terms.h computes its inputs."""

    columns: list[int]
    with_pieces: bool
    hashes: NDArray[np.uint32]  # Of the known terms, rising.
    rarity: Singles  # What each counts for in a bag.
    weights: Singles  # (terms, scores)

    kind = "text"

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
