"""Records that Python and compiled code share, laid out as C structs.

Compiled code gets a struct as one pointer, so passing `game` from function to function costs
nothing, and `game.world.scenes` reads the same whether the function is compiled or not.
"""

import contextlib
import ctypes
import struct
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

_CODES = {bool: "?", int: "q", float: "d"}


class Layout(tuple[tuple[str, int, Any], ...]):
    """The name, offset and kind of each field. Structs of one layout share compiled code."""


class Array(NamedTuple):
    element: np.dtype | Layout
    ndim: int


class Numbers(NamedTuple):
    """The kind of a tuple."""

    code: str
    length: int


def records(**fields: str) -> np.dtype:
    """A NumPy dtype whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


class Struct:
    """Named numbers, strings, arrays, tuples of numbers, functions, structs and lists of structs.

    A field keeps the kind of its first value. Arrays are shared, not copied. Given an array of
    zeros to live `within`, a struct of zeros shares that memory.
    """

    def __init__(self, within: np.ndarray | None = None, /, **fields: Any) -> None:
        layout, memory, kept = [], b"", {}
        for name, value in fields.items():
            kind, data, kept[name] = _lay_out(value)
            layout.append((name, len(memory), kind))
            memory += data
        shared = bytearray(memory) if within is None else within.data
        buffer = (ctypes.c_char * len(memory)).from_buffer(shared)
        vars(self).update(
            _layout=Layout(layout),
            _places={name: (offset, kind) for name, offset, kind in layout},
            _memory=buffer,
            _address=ctypes.addressof(buffer),
            _kept=kept,
        )

    def __getattr__(self, name: str) -> Any:
        if name not in self._places:
            raise AttributeError(f"there is no field {name!r}")
        offset, kind = self._places[name]
        if isinstance(kind, str):
            return struct.unpack_from(kind, self._memory, offset)[0]
        return self._kept[name][0]

    def __setattr__(self, name: str, value: Any) -> None:
        offset, kind = self._places[name]
        if isinstance(kind, str):
            struct.pack_into(kind, self._memory, offset, int(value) if kind == "q" else value)
            return
        new_kind, data, kept = _lay_out(value)
        if new_kind != kind:
            raise TypeError(f"{name} holds a {kind}, not a {new_kind}")
        self._kept[name] = kept
        self._memory[offset : offset + len(data)] = data


def layout_of(fields: Struct) -> Layout:
    return fields._layout


def address_of(fields: Struct) -> int:
    return fields._address


def _lay_out(value: Any) -> tuple[Any, bytes, tuple[Any, ...]]:
    """The value's kind, its bytes (a multiple of 8), and what must live as long as they do."""
    if code := _CODES.get(type(value)):
        return code, struct.pack(code + "0q", value), ()
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.dtype.isnative) or value.dtype.hasobject:
            raise TypeError("an array must hold numbers, in order: use np.ascontiguousarray")
        data = struct.pack(f"{1 + value.ndim}q", value.ctypes.data, *value.shape)
        return Array(value.dtype, value.ndim), data, (value,)
    if isinstance(value, Struct):
        return value._layout, struct.pack("q", value._address), (value,)
    if isinstance(value, FunctionType):
        return value, b"", (value,)
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return _lay_out(value.item())
    if isinstance(value, str):
        letters = np.array([ord(letter) for letter in value], np.uint32)
        return str, _lay_out(letters)[1], (value, letters)
    if isinstance(value, list) and value and all(isinstance(item, Struct) for item in value):
        (layout,) = {item._layout for item in value}
        addresses = np.array([item._address for item in value])
        return Array(layout, 1), _lay_out(addresses)[1], (value, addresses)
    if isinstance(value, tuple) and value and all(type(item) in (int, float) for item in value):
        code = "q" if all(type(item) is int for item in value) else "d"
        return Numbers(code, len(value)), struct.pack(f"{len(value)}{code}", *value), (value,)
    if isinstance(value, tuple) and value and all(type(item) is tuple for item in value):
        with contextlib.suppress(ValueError):  # its rows differ in length
            if (array := np.array(value)).dtype.kind in "if":
                return _lay_out(array)
    raise TypeError(f"compiled code cannot hold a {type(value).__name__}")
