"""Replacing a file so that a crash or a full disk leaves the earlier one whole."""

import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterable
from pathlib import Path

# Windows cannot replace a file that is open, as it briefly is to a reader or a virus scanner.
_PATIENCE_SECONDS = 2.0


def check_replaceable(path: str) -> Path:
    """The file behind any links at `path`. Raises if `replace_file` could not save there."""
    target = Path(os.path.realpath(path))
    try:  # From Python 3.14, `exists` hides other errors, such as a name that is too long.
        exists = bool(target.stat())
    except (FileNotFoundError, NotADirectoryError):
        exists = False
    if target.is_dir() or os.path.basename(path) in ("", "."):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    # A rename would replace a device, a pipe or a read-only file without complaint.
    if exists and not target.is_file():
        raise ValueError(f"cannot save to {path}: it is not a regular file")
    if exists and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"the folder {Path(path).parent} is missing", path)
    try:  # Only trying tells: a folder's permissions are not all that can forbid a new file.
        trial = _draft_of(target)  # On Windows, `tempfile` would try name after name for hours.
        trial.touch(exist_ok=False)
        trial.unlink()
    except OSError as error:
        reason = f"no file can be made in {target.parent} ({error.strerror})"
        raise OSError(error.errno, reason, path) from None
    return target


def replace_file(path: str, pieces: Iterable[bytes | memoryview]) -> None:
    """Write beside `path`, flush to the disk, and rename. Links and permissions are kept."""
    target = check_replaceable(path)
    draft = _draft_of(target)
    try:
        file = draft.open("xb")
        try:
            with file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            _rename(draft, target)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None  # name the user's file


def _draft_of(target: Path) -> Path:
    return target.with_name(f".eigenmlp-{secrets.token_hex(8)}.tmp")


def _rename(draft: Path, target: Path) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return os.replace(draft, target)
        except PermissionError:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                reason = "the file is open in a program, or may not be replaced"
                raise PermissionError(errno.EACCES, reason) from None
        time.sleep(0.01)
