"""The bytes of a model file: a safetensors container with a version and a checksum."""

import hashlib
import json
import os
import re
from typing import Any, BinaryIO

import numpy as np
import safetensors.numpy

from eigenmlp.engine.interface import Array
from eigenmlp.storage.atomic import replace_file
from eigenmlp.version import __version__

FORMAT_VERSION = 3
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
MAX_FILE_BYTES = 2**33
_PREFIX = 8  # bytes that give the header's length
_BLANK = "0" * 64  # stands in for the checksum while it is computed
_COMPACT = (",", ":")


def _checksum(head: bytes, data: memoryview) -> str:
    digest = hashlib.sha256(head)
    digest.update(data)
    return digest.hexdigest()


def _require_memory(size: int) -> None:
    """Raise MemoryError here, since safetensors panics or aborts when it cannot allocate."""
    np.empty(size, np.uint8)  # never touched, so it costs no time


def write_container(path: str, description: Any, tensors: dict[str, Array]) -> None:
    """`description` is a JSON value, and the tensors are in C order."""
    data_size = sum(tensor.nbytes for tensor in tensors.values())
    _check_size("the model", 0, data_size)
    _require_memory(2 * data_size)
    plain = memoryview(safetensors.numpy.save(tensors))
    start = _PREFIX + int.from_bytes(plain[:_PREFIX], "little")
    # The library would write the metadata in a random order, and one model should give one file.
    metadata = {
        "format": "eigenmlp",
        "format_version": str(FORMAT_VERSION),
        "sha256": _BLANK,
        "eigenmlp_version": __version__,
        "model": json.dumps(description, separators=_COMPACT, allow_nan=False),
    }
    entries = {"__metadata__": metadata, **json.loads(bytes(plain[_PREFIX:start]))}
    header = json.dumps(entries, separators=_COMPACT).encode()
    header += b" " * (-len(header) % 8)
    _check_size("the model", len(header), data_size)
    head, data = len(header).to_bytes(_PREFIX, "little") + header, plain[start:]
    replace_file(path, [head.replace(_BLANK.encode(), _checksum(head, data).encode(), 1), data])


def read_container(path: str) -> tuple[int, Any, dict[str, Array]]:
    """The format version, description and tensors. No size that the file claims is trusted."""
    with open(path, "rb") as file:
        metadata, start = _read_header(file, path)
        file.seek(0)
        content = file.read(os.fstat(file.fileno()).st_size)
    claimed = str(metadata.get("sha256"))
    head = content[:start].replace(claimed.encode(errors="replace"), _BLANK.encode(), 1)
    if _checksum(head, memoryview(content)[start:]) != claimed:
        raise ValueError(f"{path} is damaged or was altered: its checksum does not match")
    _require_memory(len(content))
    try:
        version = int(metadata["format_version"])
        return version, json.loads(metadata["model"]), safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def is_model_file(path: str) -> bool:
    """Whether the header is that of a model file, of whichever version and however it goes on."""
    with open(path, "rb") as file:
        try:
            _read_own_header(file, path)
        except ValueError:
            return False
    return True


def _read_own_header(file: BinaryIO, path: str) -> tuple[dict[str, Any], int, int]:
    """The metadata, where the tensors start and the bytes that they claim, if the file is ours."""
    size = os.fstat(file.fileno()).st_size
    opening = file.read(_PREFIX + 1)
    length = int.from_bytes(opening[:_PREFIX], "little")
    if len(opening) <= _PREFIX:
        raise ValueError(f"{path} is truncated or not a model file: it has {size} bytes")
    if opening[_PREFIX:] != b"{" or not 0 < length <= MAX_HEADER_BYTES:
        raise ValueError(f"{path} is not an eigenmlp model file: it has no safetensors header")
    start = _PREFIX + length
    if start > size:
        raise ValueError(f"{path} is truncated: it ends inside its header, after {size:,} bytes")
    try:
        entries = json.loads((b"{" + file.read(length - 1)).decode())
        metadata = dict(entries.pop("__metadata__", {}))
        data_size = max((int(entry["data_offsets"][1]) for entry in entries.values()), default=0)
    except (LookupError, OverflowError, RecursionError, TypeError, ValueError):
        raise ValueError(f"{path} is damaged: its header cannot be read") from None

    if metadata.get("format") != "eigenmlp":
        raise ValueError(f"{path} is a safetensors file, but not an eigenmlp model file")
    return metadata, start, data_size


def _read_header(file: BinaryIO, path: str) -> tuple[dict[str, Any], int]:
    """The metadata, and where the tensors start, if this version can read the whole file."""
    metadata, start, data_size = _read_own_header(file, path)
    size = os.fstat(file.fileno()).st_size
    _check_version(metadata.get("format_version"), path)
    if start + data_size != size:
        fault = "truncated" if size < start + data_size else "damaged"
        raise ValueError(
            f"{path} is {fault}: its header describes {start + data_size:,} bytes, "
            f"and it has {size:,}"
        )
    _check_size(path, start - _PREFIX, data_size)
    return metadata, start


def _check_version(version: object, path: str) -> None:
    number = int(version) if isinstance(version, str) and re.fullmatch("[0-9]{1,9}", version) else 0
    if number > FORMAT_VERSION:
        raise ValueError(
            f"{path} has the newer format version {number}, and eigenmlp {__version__} reads "
            f"versions up to {FORMAT_VERSION}; upgrade eigenmlp"
        )
    if number < 1:
        raise ValueError(f"{path} is damaged: its format version is {version!r}")


def _check_size(subject: str, header_size: int, data_size: int) -> None:
    if header_size > MAX_HEADER_BYTES:
        raise ValueError(
            f"{subject} is too large: its labels, names and parameters take {header_size:,} "
            f"bytes, and the limit is {MAX_HEADER_BYTES:,}"
        )
    if (size := _PREFIX + header_size + data_size) > MAX_FILE_BYTES:
        raise ValueError(
            f"{subject} is too large: it takes {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}"
        )
