"""Runs a program for its output, within a limit on time and on bytes."""

import contextlib
import io
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from eigenmlp import _core
from eigenmlp.original.process_family import process_family

STANDALONE = Path(_core.__file__).with_name(
    "eigenmlp-original.exe" if sys.platform == "win32" else "eigenmlp-original"
)
STANDALONE_NAME = "the stand-alone program"

# Exit statuses on Windows.
_FIRST_CRASH, _DLL_NOT_FOUND = 0xC0000000, 0xC0000135


class _Reader(threading.Thread):
    """Collects a pipe's bytes until it closes or passes the limit."""

    def __init__(self, pipe: IO[bytes] | None, limit: int) -> None:
        super().__init__(daemon=True)
        assert pipe is not None
        self.pipe, self.limit, self.data = pipe, limit, bytearray()
        self.start()

    @property
    def overflowed(self) -> bool:
        return len(self.data) > self.limit

    def run(self) -> None:
        with self.pipe:
            while not self.overflowed and (chunk := self.pipe.read(io.DEFAULT_BUFFER_SIZE)):
                self.data += chunk


def capture(
    path: str | os.PathLike[str], arguments: Sequence[str], timeout: float, limit: int
) -> bytes:
    """The program's standard output. A hang, a crash or too much output raises a ValueError."""
    # A file in the current folder comes before one of that name on PATH.
    program = os.path.abspath(path if os.path.exists(path) else shutil.which(path) or path)
    try:
        # With no input, a closing "press any key" returns at once.
        process = subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    except OSError as error:
        raise ValueError(f"cannot run {path}: {error.strerror}") from None

    with _stopped_on_error(process):
        deadline = time.monotonic() + timeout
        readers = output, errors = _Reader(process.stdout, limit), _Reader(process.stderr, limit)
        while True:
            finished = not any(r.is_alive() for r in readers) and process.poll() is not None
            if any(reader.overflowed for reader in readers):
                raise ValueError(
                    f"{path} printed more than {limit:,} bytes, far more than the original does, "
                    "and was stopped"
                )
            if finished:
                break
            if time.monotonic() > deadline:
                raise ValueError(
                    f"{path} did not finish within {timeout:g} s, and was stopped. "
                    "If it is only slow, raise the timeout"
                )
            time.sleep(0.001)

    if process.returncode != 0:
        last_words = errors.data.decode(errors="replace").strip()[-200:]
        raise ValueError(
            f"{path} {_describe_exit(process.returncode)}"
            + (f", after printing {last_words!r}" if last_words else "")
        )
    return bytes(output.data)


@contextlib.contextmanager
def _stopped_on_error(process: subprocess.Popen[bytes]) -> Iterator[None]:
    with process_family(process.pid) as end_all:
        try:
            yield
        except BaseException:
            end_all()
            process.kill()
            process.wait()
            raise


def _describe_exit(status: int) -> str:
    if status < 0:
        return f"crashed with signal {-status} ({signal.strsignal(-status)})"
    if status == _DLL_NOT_FOUND:
        return "could not start, since a DLL that it needs is missing"
    if status >= _FIRST_CRASH:
        return f"crashed with code {status:#x}"
    return f"failed with exit status {status}"
