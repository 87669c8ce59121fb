"""The progress bar of a fit, on a terminal or in a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes how many of the `total` are done."""
    from tqdm import tqdm

    # A notebook's stream is no terminal, but it redraws a line as one does. Text needs no widgets.
    in_notebook = any(kind.__module__.startswith("ipykernel") for kind in type(sys.stderr).__mro__)
    with tqdm(
        total=total,
        unit=unit,
        delay=_QUIET_SECONDS,
        leave=False,
        disable=not (in_notebook or (sys.stderr and sys.stderr.isatty())),
    ) as bar:

        def show(done: int) -> None:
            bar.update(done - bar.n)

        yield show
