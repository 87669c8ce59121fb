"""A fitted model as one safetensors file. docs/saving.md defines the format."""

import os
from typing import Any

from eigenmlp.storage.container import read_container, write_container
from eigenmlp.storage.models import ModelDecoder, ModelEncoder

__all__ = ["load", "save"]

# What rebuilding raises on contents that `save` cannot have written.
_NONSENSE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model, with all that further training needs except its `callback`.

    Whatever goes wrong, `path` holds either the earlier file or the whole new one.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"save takes a model and then a path, not a {type(path).__name__}")
    encoder = ModelEncoder()
    description = encoder.encode_model(model)
    write_container(os.fspath(path), description, encoder.tensors)


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` wrote. Nothing in the file is executed.

    A file that is truncated, altered, too large or from a newer format raises ValueError.
    """
    path = os.fspath(path)
    try:
        description, tensors = read_container(path)
        try:
            return ModelDecoder(tensors).decode_file(description)
        except _NONSENSE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path} does not hold a valid model: {cause}") from error
    except MemoryError:
        raise ValueError(f"{path} is too large for the memory that is available") from None
