"""The engine's random stream, which is that of NumPy's RandomState, held in a uint32 array."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.interface import Array

STREAM_SIZE = 625  # MT19937's 624 words, and the position among them
_shared_states = threading.RLock()


def stream_of(source: int | np.random.RandomState) -> Array:
    """The stream that starts at a seed, or goes on from a RandomState."""
    stream = np.empty(STREAM_SIZE, np.uint32)
    if not isinstance(source, np.random.RandomState):
        compiled().seed(stream, source)
    elif (state := source.get_state(legacy=False))["bit_generator"] == "MT19937":
        stream[:-1], stream[-1] = state["state"]["key"], state["state"]["pos"]
    else:
        compiled().seed(stream, int(source.randint(2**32, dtype=np.uint32)))
    return stream


def check_stream(stream: Array) -> None:
    if stream.dtype != np.uint32 or stream.shape != (STREAM_SIZE,) or stream[-1] >= STREAM_SIZE:
        raise ValueError("the random stream is not a state of MT19937")


def advance_to(random: np.random.RandomState, stream: Array, if_at: Array | None = None) -> None:
    """Leave a RandomState as if it had made the engine's draws itself.

    With `if_at`, only if it is still there: draws that others have made since must not recur.
    """
    with _shared_states:
        state = random.get_state(legacy=False)
        if state["bit_generator"] != "MT19937":
            return
        if if_at is None or np.array_equal(stream_of(random), if_at):
            state["state"] = {"key": stream[:-1], "pos": int(stream[-1])}
            random.set_state(state)


@contextmanager
def drawing_from(source: int | np.random.RandomState) -> Iterator[Array]:
    """A stream whose draws use up those of `source`, so that fits in other threads get others."""
    if not isinstance(source, np.random.RandomState):
        yield stream_of(source)
        return
    with _shared_states:
        yield (stream := stream_of(source))
        advance_to(source, stream)


def shuffle(rows: Array, stream: Array) -> Array:
    """Shuffle uint32 `rows` in place, as RandomState.shuffle would."""
    compiled().replay(rows, stream, 1, True, False)
    return rows
