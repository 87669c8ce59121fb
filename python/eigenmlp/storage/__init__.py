"""A fitted record as one safetensors file. docs/reference/model-files.md defines the format."""

import os
from collections.abc import Callable
from typing import TypeVar

from eigenmlp.storage.container import read_container, write_container
from eigenmlp.storage.format1 import Format1Decoder
from eigenmlp.storage.format2 import Format2Decoder
from eigenmlp.storage.records import RecordDecoder, RecordEncoder, Stored, check_record

__all__ = ["Stored", "read_model", "write_model"]

Result = TypeVar("Result")
_DECODERS = {1: Format1Decoder, 2: Format2Decoder, 3: RecordDecoder}
# What rebuilding raises on contents that `write_model` cannot have written.
_NONSENSE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def write_model(path: str | os.PathLike[str], stored: Stored) -> None:
    """Whatever goes wrong, `path` holds either the earlier file or the whole new one."""
    check_record(stored)
    encoder = RecordEncoder()
    description = encoder.encode(stored, "")
    write_container(os.fspath(path), description, encoder.tensors)


def read_model(path: str | os.PathLike[str], adopt: Callable[[Stored], Result]) -> Result:
    """What `adopt` makes of the file's checked contents. If it refuses them, the file is named."""
    path = os.fspath(path)
    try:
        version, description, tensors = read_container(path)
        try:
            stored = _DECODERS[version](tensors).decode(description)
            if not isinstance(stored, Stored):
                raise ValueError("it describes no model")
            if tensors:
                raise ValueError(f"nothing uses the tensor {min(tensors)!r}")
            check_record(stored)
            return adopt(stored)
        except _NONSENSE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path} does not hold a valid model: {cause}") from error
    except MemoryError:
        raise ValueError(f"{path} is too large for the memory that is available") from None
