"""Records that Python and compiled code share, laid out as C structs.

Compiled code gets a struct as one pointer, so passing `game` from function to function costs
nothing, and `game.world.scenes` reads the same whether the function is compiled or not.
"""

import contextlib
import ctypes
import functools
import struct
from types import FunctionType
from typing import Any, NamedTuple

import attrs
import numpy as np

_CODES = {bool: "?", int: "q", float: "d"}
_APART = 128  # bytes. Threads that write any closer together take the cache from each other
NO_FLOATS = 'holds no float: start the field as 0.0, or make the column a "number"'


@attrs.frozen(cache_hash=True)
class Layout:
    """The name, offset and kind of each field. Structs of one layout share compiled code."""

    fields: tuple[tuple[str, int, Any], ...]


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


def scratch(length: int, dtype: Any = float) -> np.ndarray:
    """Zeros for a game to write to at every step, kept apart from other threads' runs."""
    size = length * np.dtype(dtype).itemsize
    return np.zeros(size + 2 * _APART, np.uint8)[_APART : _APART + size].view(dtype)


class Struct:
    """Named numbers, strings, arrays, tuples of numbers, functions, structs and lists of structs.

    A field keeps the kind of its first value. Arrays are shared, not copied. Given an array of
    zeros to live `within`, a struct of zeros shares that memory.
    """

    def __init__(self, within: np.ndarray | None = None, /, **fields: Any) -> None:
        kinds, numbers, kept = [], [], {}
        for name, value in fields.items():
            if code := _CODES.get(type(value)):
                kinds.append(code)
                numbers.append(value)
            else:
                kind, more, kept[name] = _lay_out(value)
                kinds.append(kind)
                numbers += more
        layout, places, whole, buffer = _plan(tuple(fields), tuple(kinds))
        if within is None:
            memory = buffer.from_buffer(bytearray(ctypes.sizeof(buffer) + 2 * _APART), _APART)
        else:
            memory = buffer.from_buffer(within.data)
        whole.pack_into(memory, 0, *numbers)
        address = ctypes.addressof(memory)
        vars(self).update(_layout=layout, _places=places, _memory=memory, _address=address)
        vars(self).update(_kept=kept)

    def __getattr__(self, name: str) -> Any:
        if name not in self._places:
            raise AttributeError(f"there is no field {name!r}")
        offset, kind, packing = self._places[name]
        if isinstance(kind, str):
            return packing.unpack_from(self._memory, offset)[0]
        return self._kept[name][0]

    def __setattr__(self, name: str, value: Any) -> None:
        offset, kind, packing = self._places[name]
        if kind in ("q", "?") and isinstance(value, float | np.floating):
            raise TypeError(f"{name} {NO_FLOATS}")
        numbers = (int(value) if kind == "q" else value,)
        if not isinstance(kind, str):
            new_kind, numbers, kept = _lay_out(value)
            if new_kind != kind:
                raise TypeError(f"{name} holds a {kind}, not a {new_kind}")
            self._kept[name] = kept
        packing.pack_into(self._memory, offset, *numbers)


@functools.lru_cache(maxsize=4096)
def _plan(names: tuple[str, ...], kinds: tuple[Any, ...]) -> tuple[Layout, dict, Any, Any]:
    """Thousands of short runs make the same structs, so this is worked out once."""
    places, offset = {}, 0
    for name, kind in zip(names, kinds, strict=True):
        places[name] = offset, kind, struct.Struct(_format(kind) + "0q")
        offset += places[name][2].size
    whole = struct.Struct("".join(packing.format for _, _, packing in places.values()))
    layout = Layout(tuple((name, offset, kind) for name, (offset, kind, _) in places.items()))
    return layout, places, whole, ctypes.c_int64 * (offset // 8)


def _format(kind: Any) -> str:
    if isinstance(kind, Array):
        return f"{1 + kind.ndim}q"
    if isinstance(kind, Numbers):
        return f"{kind.length}{kind.code}"
    return (
        "q" if isinstance(kind, Layout) else "2q" if kind is str else "" if callable(kind) else kind
    )


def part_of(array: np.ndarray, start: int, length: int) -> np.ndarray:
    """A slice that is known to fit. Compiled, it skips the dozen tests that a slice makes."""
    return array[start : start + length]


def layout_of(fields: Struct) -> Layout:
    return fields._layout


def address_of(fields: Struct) -> int:
    return fields._address


def _lay_out(value: Any) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    """The value's kind, the numbers that stand for it, and what must live as long as they do."""
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.dtype.isnative) or value.dtype.hasobject:
            raise TypeError("an array must hold numbers, in order: use np.ascontiguousarray")
        return Array(value.dtype, value.ndim), (value.ctypes.data, *value.shape), (value,)
    if isinstance(value, Struct):
        return value._layout, (value._address,), (value,)
    if isinstance(value, FunctionType):
        return value, (), (value,)
    if isinstance(value, np.generic) and (code := _CODES.get(type(value.item()))):
        return code, (value.item(),), ()
    if isinstance(value, str):
        letters = np.array([ord(letter) for letter in value], np.uint32)
        return str, _lay_out(letters)[1], (value, letters)
    if isinstance(value, list) and value and all(isinstance(item, Struct) for item in value):
        (layout,) = {item._layout for item in value}
        addresses = np.array([item._address for item in value])
        return Array(layout, 1), _lay_out(addresses)[1], (value, addresses)
    if isinstance(value, tuple) and value and all(type(item) in (int, float) for item in value):
        code = "q" if all(type(item) is int for item in value) else "d"
        return Numbers(code, len(value)), value, (value,)
    if isinstance(value, tuple) and value and all(type(item) is tuple for item in value):
        with contextlib.suppress(ValueError):  # its rows differ in length
            if (array := np.array(value)).dtype.kind in "if":
                return _lay_out(array)
    raise TypeError(f"compiled code cannot hold a {type(value).__name__}")
