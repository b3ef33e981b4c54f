"""A setting's value: from what the user gave to what the field declares, and on to the log."""

import contextlib
import math
import os
import re
import tomllib
import types
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..kernel import BadInput, suggest
from ..kernel.log.formats import Material

_CALLED = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}


class FileText(str):
    """Text from an experiment file. As a path, it is relative to that file."""

    folder = Path()


def parse(text: str) -> Any:
    """A value on the command line is TOML, or else text."""
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        if re.fullmatch(r"[+-]?(\.\d+|\d+\.)", text.strip()):  # numbers to all but TOML
            return float(text)
        return {"True": True, "False": False}.get(text.strip(), text.strip())
    return value


def parse_list(text: str) -> list[Any]:
    """Values with commas between them, except inside brackets and quotes."""
    items, depth = [""], 0
    for token in re.findall(r""""[^"]*"|'[^']*'|.""", text, re.DOTALL):
        depth += (token in "[{") - (token in "]}")
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [parse(item) for item in items if item.strip()]


def plain(value: Any, key: str) -> Any:
    """NumPy's numbers as Python's, and lists as tuples, which a frozen part can hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | range) or type(value) is tuple:
        return tuple(plain(item, key) for item in value)
    if type(value) is dict:
        return {name: plain(item, key) for name, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        raise BadInput(f"{key} must be a finite number, not {value}.")
    if type(value) is int and not -(2**63) < value < 2**63:
        raise BadInput(f"{key} is too large.")
    return str(value) if isinstance(value, FileText) else value


def coerce(value: Any, kind: Any, key: str) -> Any:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        if value is None and type(None) in arguments:
            return None
        options = [option for option in arguments if option is not type(None)]
        for option in options[:-1]:
            with contextlib.suppress(BadInput):
                return coerce(value, option, key)
        return coerce(value, options[-1], key)
    if origin is Path and isinstance(value, str | os.PathLike):
        return getattr(value, "folder", Path()) / Path(value).expanduser()
    if origin is np.ndarray:
        with contextlib.suppress(ValueError, TypeError):
            if (array := np.ascontiguousarray(value)).dtype.kind in "biuf":
                return array
        raise BadInput(f"{key} must be an array of numbers.")
    if origin is Any and isinstance(value, np.ndarray):  # bulky data, for the part to load
        return value
    value = plain(value, key)
    if origin is Literal:
        if value not in arguments:
            hint = suggest(str(value), map(str, arguments))
            raise BadInput(f"{key} cannot be {shown(value)}. {hint}")
    elif origin in (tuple, list, Sequence):
        if not isinstance(value, tuple):
            raise BadInput(f"{key} must be a list, not {shown(value)}.")
        fixed = origin is tuple and arguments and arguments[-1] is not ...
        kinds = arguments if fixed else [arguments[0] if arguments else Any] * len(value)
        if len(kinds) != len(value):
            raise BadInput(f"{key} must be a list of {len(kinds)}, not {shown(value)}.")
        return tuple(coerce(item, each, key) for item, each in zip(value, kinds, strict=True))
    elif origin is float and type(value) is int:
        return float(value)
    elif origin is int and type(value) is float and value.is_integer():  # such as 1e6
        return plain(int(value), key)
    elif origin is Path or (origin in _CALLED and type(value) is not origin):
        wanted, hint = _CALLED.get(origin, "a path"), ""
        if origin in (int, float) and isinstance(value, str) and "," in value:
            hint = " Write a number with no comma. To try several, use --sweep."
        raise BadInput(f"{key} must be {wanted}, not {shown(value)}.{hint}")
    return value


def shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f'"{value}"' if isinstance(value, str) else str(value)


def logged(value: Any, materials: list[Material]) -> Any:
    """As JSON. An array becomes one of the `materials`, and any other object just its repr."""
    if isinstance(value, np.ndarray):
        materials.append(Material.of(value))
        return {"material": materials[-1].digest}
    if isinstance(value, tuple | list):
        return [logged(item, materials) for item in value]
    if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
        return {name: logged(item, materials) for name, item in value.items()}
    if value is None or type(value) in _CALLED:
        return value
    return value.as_posix() if isinstance(value, Path) else {"python": python_repr(value)}


def python_repr(value: Any) -> str:
    return re.sub(r" at 0x\w+>", ">", repr(value))
