"""The bytes of a file, a pipe or standard input, and what their first few say that they are."""

import os
import re
import shutil
import stat
import sys
import tempfile
from contextlib import ExitStack
from typing import IO, Any

import pyarrow as pa

STANDARD_INPUT = "-"

_COMPRESSIONS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY&SY", "zstd": rb"\x28\xb5\x2f\xfd"}
_KINDS = {
    "parquet": rb"PAR1[\x00-\x08\x0e-\x1f]",  # A header of text could start with PAR1 too.
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",  # A zip archive, or the container of xls.
}
_SIGNATURE_BYTES = 10


class Source:
    """A file that is open, and so stays the same for each pass over it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = pa.PythonFile(file, "r")
        self.size = self.file.size()
        self.compression = _recognise(self.file.read_at(_SIGNATURE_BYTES, 0), _COMPRESSIONS)

    def stream(self) -> Any:
        """The bytes from the start, unpacked. Each stream keeps its own position."""
        stream = self.file.get_stream(0, self.size)
        return pa.CompressedInputStream(stream, self.compression) if self.compression else stream

    def kind(self) -> str | None:
        """A key of `_KINDS`, or None for text."""
        return _recognise(self.stream().read(_SIGNATURE_BYTES), _KINDS)

    def unpacked(self, open_files: ExitStack) -> Any:
        """An Arrow file, for a format that is not read from its start to its end."""
        return Source(_copy(self.stream(), open_files)).file if self.compression else self.file


def open_source(path: str | os.PathLike[str], open_files: ExitStack) -> Source:
    """What can be read only once is copied to a temporary file first."""
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise ValueError("standard input is closed")
        return Source(_copy(sys.stdin.buffer, open_files))
    mode = os.stat(path).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        raise ValueError(f"{path} is not a regular file or a pipe")
    file = open_files.enter_context(open(path, "rb"))  # noqa: SIM115
    return Source(file if stat.S_ISREG(mode) else _copy(file, open_files))


def _copy(stream: IO[bytes], open_files: ExitStack) -> IO[bytes]:
    copy = open_files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.flush()
    return copy


def _recognise(opening: bytes, signatures: dict[str, bytes]) -> str | None:
    return next((name for name, start in signatures.items() if re.match(start, opening)), None)
