"""Python's threads, for work that lets go of the GIL. Results come in order, and few wait."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made on another thread while the one before it is used."""
    pool = ThreadPoolExecutor(1)
    order_next = partial(_order, pool, lambda: list(islice(items, 1)))
    try:
        coming = order_next()
        while made := coming():
            coming = order_next()
            yield made.pop()
    finally:
        pool.shutdown(wait=False)  # The garbage collector may get here on that very thread.


def map_on_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int, n_ahead: int
) -> Iterator[Result]:
    """Up to `n_ahead` items are taken before their turn."""
    if n_threads == 1:
        yield from map(function, items)
        return
    pool, waiting = ThreadPoolExecutor(n_threads), deque[Callable[[], Result]]()
    try:
        for item in items:
            waiting.append(_order(pool, partial(function, item)))
            if len(waiting) > n_ahead:
                yield waiting.popleft()()
        while waiting:
            yield waiting.popleft()()
    finally:
        pool.shutdown(cancel_futures=True)


def _order(pool: ThreadPoolExecutor, work: Callable[[], Result]) -> Callable[[], Result]:
    """A function that gives the work's result."""
    try:
        return pool.submit(work).result
    except RuntimeError as refusal:
        if "shutdown" not in str(refusal):
            raise
        return work  # Pools close when the main thread ends, though others may serve on.
