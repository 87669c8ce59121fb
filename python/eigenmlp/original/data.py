"""The C library's random numbers, and the post's data drawn from them."""

import secrets
from typing import Any

import numpy as np

from eigenmlp import _core
from eigenmlp.memory import require_memory
from eigenmlp.original.arguments import Floats, as_count

LIBCS = ("msvc", "glibc")


class CRand:
    """The stream of `rand()` after `srand(seed)` in the C library `libc`, "msvc" or "glibc".

    It is the same on every platform and shares no state. Seed 1 is what a C program gets when it
    never seeds; None takes an unpredictable seed, which `seed` then holds.
    """

    def __init__(self, libc: str = "msvc", seed: int | None = 1) -> None:
        if libc not in LIBCS:
            raise ValueError(f"libc must be 'msvc' or 'glibc', got {libc!r}")
        self.libc = libc
        self.seed = secrets.randbits(32) if seed is None else as_count("seed", seed, least=0)
        if self.seed >= 2**32:
            raise ValueError(f"seed must be below 2**32, got {seed}")
        self._stream = _core.CRand(libc, self.seed)

    @property
    def RAND_MAX(self) -> int:
        return self._stream.rand_max()

    def rand(self) -> int:
        """The next integer, from 0 to RAND_MAX."""
        return self._stream.rand()

    def __repr__(self) -> str:
        return f"CRand({self.libc!r}, seed={self.seed})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.libc, self.seed), self._stream.state

    def __setstate__(self, state: tuple[list[int], int]) -> None:
        self._stream.state = state


def stream_of(rng: CRand | int | None) -> _core.CRand:
    """A CRand's own stream, or a new msvc stream for a seed or None."""
    if not isinstance(rng, CRand | int | np.integer | None):
        raise ValueError(f"rng must be a CRand, an integer seed or None, got {rng!r}")
    return (rng if isinstance(rng, CRand) else CRand("msvc", rng))._stream


def make_dataset(
    n_samples: int = 100, n_features: int = 10, rng: CRand | int | None = None
) -> tuple[Floats, Floats]:
    """Draw the post's data: X (n_features, n_samples) in [-1, 1], and y (1, n_samples).

    A label is 1 if its column of X sums to more than 0, else 0. Both arrays are float32.
    """
    n_samples, n_features = as_count("n_samples", n_samples), as_count("n_features", n_features)
    require_memory(
        f"{n_samples:,} samples of {n_features:,} features", n_samples * (n_features + 1)
    )
    X = np.empty((n_features, n_samples), np.float32, order="F")
    return X, _core.draw_dataset(X, stream_of(rng))
