"""The engine's random stream, which is that of NumPy's RandomState, held in a uint32 array."""

import numpy as np

from eigenmlp.engine.dispatch import compiled
from eigenmlp.engine.interface import Array

STREAM_SIZE = 625  # MT19937's 624 words, and the position among them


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


def advance_to(random: np.random.RandomState, stream: Array) -> None:
    """Leave a RandomState as if it had made the engine's draws itself."""
    state = random.get_state(legacy=False)
    if state["bit_generator"] == "MT19937":
        state["state"] = {"key": stream[:-1], "pos": int(stream[-1])}
        random.set_state(state)


def shuffle(rows: Array, stream: Array) -> Array:
    """Shuffle uint32 `rows` in place, as RandomState.shuffle would."""
    compiled().replay(rows, stream, 1, True, False)
    return rows
