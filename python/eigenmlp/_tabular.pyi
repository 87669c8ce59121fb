"""tabular/encodings.h and tabular/terms.h, compiled."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

class Encoder:
    def __init__(
        self,
        encodings: list[Any],
        firsts: ArrayLike,
        n_columns: int,
        offset: NDArray[np.float32],
        gain: NDArray[np.float32],
        /,
    ) -> None:
        """Encoding i fills the inputs from firsts[i] on. Others are 0 before their offset."""

    def encode(self, values: list[Any], n_rows: int, /) -> NDArray[np.float32]:
        """(rows, inputs), from an array for each column that the encodings read."""

    def encode_row(self, values: list[Any], /) -> NDArray[np.float32]:
        """(1, inputs), from a number or a string for each column."""

def part_of(part: int, values: NDArray[np.float64], /) -> NDArray[np.float64]: ...
def keys_of(values: list[NDArray[Any]], /) -> NDArray[np.float64]:
    """One number for each row of these columns, as the means of values are found by."""

def count_terms(
    texts: list[str], with_pairs: bool, with_pieces: bool, /
) -> tuple[NDArray[np.int32], NDArray[np.uint32], NDArray[np.float32]]:
    """For each different term of each text: the text's position, the hash, and the count."""
