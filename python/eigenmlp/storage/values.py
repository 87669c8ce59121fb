"""Python and NumPy values as JSON and tensors. Every JSON object says what it is in "type"."""

import math
import re
from typing import Any

import numpy as np

from eigenmlp.engine.interface import Array

# Text arrays are padded to a stated width, so a small file could otherwise claim any amount.
MAX_TEXT_BYTES = 2**28
_LONGEST_HEX = 1024
_DTYPE = re.compile(
    r"bool|u?int(8|16|32|64)|float(16|32|64)|(datetime|timedelta)64(\[\w+\])?|[US][0-9]+|T|object"
)
_BIT_GENERATORS: dict[str, Any] = {
    "MT19937": np.random.MT19937,
    "PCG64": np.random.PCG64,
    "PCG64DXSM": np.random.PCG64DXSM,
    "Philox": np.random.Philox,
    "SFC64": np.random.SFC64,
}


def _dtype_name(dtype: np.dtype[Any]) -> str:
    return dtype.str[1:] if dtype.kind in "US" else "T" if dtype.kind == "T" else dtype.name


def _stored_as(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.int64) if dtype.kind in "mM" else dtype


class _TextBudget:
    """Counted alike when saving and loading, so that what was saved will load."""

    _text_bytes = 0

    def _count_text(self, dtype: np.dtype[Any], size: int) -> None:
        self._text_bytes += dtype.itemsize * size if dtype.kind in "US" else 0
        if self._text_bytes > MAX_TEXT_BYTES:
            raise ValueError(f"its arrays of text are past the limit of {MAX_TEXT_BYTES:,} bytes")


class ValueEncoder(_TextBudget):
    """Returns JSON values, and gathers in `tensors` the arrays that they refer to."""

    def __init__(self) -> None:
        self.tensors: dict[str, Array] = {}

    def encode(self, value: Any, name: str) -> Any:
        """`name` is the value's place in the model, such as "coefs_.0", and names its tensor."""
        match value:
            case np.generic():
                dtype, array = self._native(np.asarray(value), name)
                return {"type": "scalar", "dtype": dtype, "item": self.encode(array.item(), name)}
            case float() if not math.isfinite(value):
                return {"type": "float", "value": repr(float(value))}
            case None | bool() | int() | float() | str():
                return value
            case bytes() if len(value) > _LONGEST_HEX:
                return {"type": "bytes", "tensor": self._add(np.frombuffer(value, np.uint8), name)}
            case bytes():
                return {"type": "bytes", "hex": value.hex()}
            case list() if value and set(map(type, value)) == {float}:
                return {"type": "floats", "tensor": self._add(np.array(value), name)}
            case list():
                return self._encode_each(value, name)
            case tuple():
                return {"type": "tuple", "items": self._encode_each(value, name)}
            case dict():
                return {"type": "dict", "pairs": self._encode_pairs(value, name)}
            case np.ndarray():
                return self._encode_array(np.asarray(value), name)
            case np.random.RandomState():
                state = value.get_state(legacy=False)
                if state["bit_generator"] in _BIT_GENERATORS:
                    return {"type": "random_state", "state": self.encode(state, name)}
        raise TypeError(f"cannot save {name}: a model file cannot hold a {type(value).__name__}")

    def _encode_each(self, values: Any, name: str) -> list[Any]:
        if set(map(type, values)) == {str}:  # there may be very many
            return list(values)
        return [self.encode(value, f"{name}.{i}") for i, value in enumerate(values)]

    def _encode_pairs(self, mapping: dict[Any, Any], name: str) -> list[Any]:
        return [self._encode_each(pair, f"{name}.{i}") for i, pair in enumerate(mapping.items())]

    def _encode_array(self, array: Array, name: str) -> Any:
        dtype, array = self._native(array, name)
        if array.dtype.kind not in "USTO":
            return {"type": "array", "dtype": dtype, "tensor": self._add(array, name)}
        items = self._encode_each(array.ravel().tolist(), name)
        return {"type": "array", "dtype": dtype, "shape": list(array.shape), "items": items}

    def _native(self, array: Array, name: str) -> tuple[str, Array]:
        """The dtype's name, and the array in this machine's byte order with times as integers."""
        dtype = _dtype_name(array.dtype)
        if not _DTYPE.fullmatch(dtype):
            raise TypeError(f"cannot save {name}: a model file cannot hold {array.dtype} values")
        self._count_text(array.dtype, array.size)
        if array.dtype.kind in "USTO":
            return dtype, array
        return dtype, array.astype(_stored_as(np.dtype(dtype)), copy=False)

    def _add(self, array: Array, name: str) -> str:
        # safetensors copies the memory as it lies, whatever the strides.
        self.tensors[name] = np.asarray(array, order="C")
        return name


class ValueDecoder(_TextBudget):
    """The inverse of ValueEncoder. It takes each array out of `tensors`, so none is used twice."""

    def __init__(self, tensors: dict[str, Array]) -> None:
        self.tensors = tensors

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) if isinstance(item, list | dict) else item for item in node]
        if not isinstance(node, dict):
            return node
        match node:
            case {"type": "float", "value": "inf" | "-inf" | "nan" as value}:
                return float(value)
            case {"type": "bytes", "hex": str(digits)}:
                return bytes.fromhex(digits)
            case {"type": "bytes", "tensor": str(name)}:
                return self._take(name, np.dtype(np.uint8)).tobytes()
            case {"type": "floats", "tensor": str(name)}:
                return self._take(name, np.dtype(np.float64)).ravel().tolist()
            case {"type": "tuple", "items": list(items)}:
                return tuple(self.decode(items))
            case {"type": "dict", "pairs": list(pairs)}:
                return dict(self.decode(pairs))
            case {"type": "scalar", "dtype": str(dtype), "item": item}:
                return self._from_items([item], _read_dtype(dtype))[0]
            case {"type": "array", "dtype": str(dtype), "tensor": str(name)}:
                return self._take(name, _read_dtype(dtype))
            case {"type": "array", "dtype": str(dtype), "shape": list(shape), "items": list(items)}:
                return self._from_items(items, _read_dtype(dtype)).reshape(shape)
            case {"type": "random_state", "state": state}:
                return _random_state(self.decode(state))
        return self.decode_object(node)

    def decode_object(self, node: dict[str, Any]) -> Any:
        raise ValueError(f"a value of the type {node.get('type')!r} cannot be read")

    def _take(self, name: str, dtype: np.dtype[Any]) -> Array:
        tensor = self.tensors.pop(name)
        if tensor.dtype != _stored_as(dtype):
            raise ValueError(f"the tensor {name!r} holds {tensor.dtype}, not {dtype}")
        return tensor.view(dtype)

    def _from_items(self, items: list[Any], dtype: np.dtype[Any]) -> Array:
        items = self.decode(items)
        self._count_text(dtype, len(items))
        array = np.empty(len(items), _stored_as(dtype))
        for i, item in enumerate(items):  # NumPy would unpack items that are sequences
            array[i] = item
        return array.view(dtype) if dtype.kind in "mM" else array


def _read_dtype(name: str) -> np.dtype[Any]:
    if not _DTYPE.fullmatch(name):
        raise ValueError(f"{name!r} is not a dtype of model files")
    return np.dtype(name)


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    # NumPy indexes its buffers with these positions unchecked.
    if state["state"].get("pos", 0) not in range(625) or state.get("buffer_pos", 0) not in range(5):
        raise ValueError("the position in random_state is out of range")
    random = np.random.RandomState(_BIT_GENERATORS[state["bit_generator"]](0))
    random.set_state(state)
    return random
