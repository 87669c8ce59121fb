"""The C library's random numbers, and the post's data drawn from them."""

import secrets
from typing import Any

import numpy as np

from eigenmlp import _core
from eigenmlp.memory import require_memory
from eigenmlp.original.arguments import Floats, as_count

LIBCS = ("msvc", "glibc")


class CRand:
    """The numbers that C's `rand()` gives after `srand(seed)`, for `make_dataset` and `NN`.

    They are the same on every platform, and each CRand has its own state.

    Parameters
    ----------
    libc : {"msvc", "glibc"}, default="msvc"
        The C library to follow: Microsoft's, as in the blog post, or GNU's.
    seed : int in [0, 2**32) or None, default=1
        1 is what a C program gets when it never seeds. None takes an unpredictable seed.

    Attributes
    ----------
    libc : str
        As given.
    seed : int
        As given, or the one that was taken for None.

    Examples
    --------
    >>> import eigenmlp as em
    >>> rng = em.CRand("msvc", seed=1)
    >>> rng.rand(), rng.rand(), rng.RAND_MAX
    (41, 18467, 32767)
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
        """The largest number of `rand`: 2**15 - 1 for "msvc", and 2**31 - 1 for "glibc"."""
        return self._stream.rand_max()

    def rand(self) -> int:
        """Draw the next number.

        Returns
        -------
        int
            From 0 to RAND_MAX.
        """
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
    """Draw the blog post's data for `NN`: random numbers, and whether they sum to more than 0.

    Parameters
    ----------
    n_samples : int, default=100
        The columns of X. One sample is one column.
    n_features : int, default=10
        The rows of X.
    rng : CRand or int, optional
        A CRand is advanced. An integer seeds a new msvc stream; None is unpredictable.

    Returns
    -------
    X : float32 ndarray of shape (n_features, n_samples)
        Numbers from -1 to 1.
    y : float32 ndarray of shape (1, n_samples)
        1 where the column of X sums to more than 0, and else 0.

    Examples
    --------
    >>> import eigenmlp as em
    >>> X, y = em.make_dataset(n_samples=4, n_features=3, rng=1)
    >>> X.shape, y.tolist()
    ((3, 4), [[0.0, 1.0, 1.0, 1.0]])
    """
    n_samples, n_features = as_count("n_samples", n_samples), as_count("n_features", n_features)
    require_memory(
        f"{n_samples:,} samples of {n_features:,} features", n_samples * (n_features + 1)
    )
    X = np.empty((n_features, n_samples), np.float32, order="F")
    return X, _core.draw_dataset(X, stream_of(rng))
