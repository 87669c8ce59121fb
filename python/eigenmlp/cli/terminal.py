"""Results on standard output and messages on standard error, with no table's text acting on either.

Labels, names and paths may hold control codes, which a terminal would obey.
"""

import errno
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

# Control codes but for the line feed, marks that reorder a line, and a path's undecodable bytes.
_ACTIVE = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escaped(text: str) -> str:
    """With each control code written out, as in Python. The lines stay."""
    return _ACTIVE.sub(lambda found: repr(found[0])[1:-1], text)


def printable(text: str) -> str:
    """A name or a label that stays on its line."""
    return text if text.isprintable() else repr(text)


def say(message: str) -> None:
    with suppress(OSError):  # A message that nobody can read is no reason to withhold a result.
        print(escaped(message), file=sys.stderr)


def say_all(remarks: Iterable[str]) -> None:
    for remark in dict.fromkeys(remarks):
        say(remark)


def show(result: str, end: str = "\n") -> None:
    """Print a result in UTF-8, which holds any label. A file or a pipe gets the data unchanged."""
    text = escaped(result) if sys.stdout.isatty() else result
    data = memoryview(f"{text}{end}".encode(errors="backslashreplace"))
    while data:  # Unbuffered, as under `python -u`, a Windows console takes 32 kB at a time.
        data = data[sys.stdout.buffer.write(data) :]


def is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and error.winerror is None  # All that its C library says.
    return isinstance(error, BrokenPipeError)


@contextmanager
def safe_streams() -> Iterator[None]:
    """While a command runs, warnings go through `say`, and a closed stream upsets no other."""
    if sys.stderr is None:  # `print` would use standard output, and C code the next file opened.
        _discard(2)
        sys.stderr = os.fdopen(2, "w", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: say(f"eigenmlp: warning: {message}")
        yield
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would fail again, at exit, on a closed pipe or a full disk.
            _discard(stream.fileno())


def _discard(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
