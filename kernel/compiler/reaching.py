"""What a part that runs as Python may hand a question on to, which compiled code cannot:
a base class, a field that holds another rule, an object or a table among its globals."""

import functools
import gc
import inspect
from collections.abc import Iterable
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .linking import closure_of, is_authored, relinked

_HOLDERS = tuple, list, dict, functools.partial, MethodType, property, staticmethod, classmethod


def behind(start: Any) -> list[FunctionType]:
    """The authors' functions that can be reached from a class, or from any other value."""
    found, seen = [start], {id(start)}
    for value in found:
        for inner in filter(gc.is_tracked, _within(value)):  # numbers and the like hold nothing
            if id(inner) not in seen:
                seen.add(id(inner))
                found.append(inner)
    return [f for f in found if isinstance(f, FunctionType) and _is_followed(f.__module__)]


def _is_followed(module: str | None) -> bool:
    return is_authored(module or "") and not (module or "").startswith("whorf.kernel.")


def _within(value: Any) -> Iterable[Any]:
    """What Python can reach in one step from a value, as far as its author wrote it."""
    if isinstance(value, type):
        return [
            member
            for base in value.__mro__ if _is_followed(base.__module__)
            for name, member in vars(base).items()
            if name == "__call__" or not (name.startswith("__") or name == "for_game")
        ]  # fmt: skip
    if isinstance(value, FunctionType) and _is_followed(value.__module__):
        copy = relinked(value, lambda callee: callee)
        defaults = value.__defaults__, value.__kwdefaults__
        return *copy.__globals__.values(), *closure_of(copy).values(), *defaults
    if isinstance(value, ModuleType):  # `relinked` has left in it only what is mentioned
        return vars(value).values() if _is_followed(value.__name__) else ()
    if isinstance(value, _HOLDERS) or _is_followed(type(value).__module__):
        return type(value), *gc.get_referents(value)
    return [inspect.getattr_static(value, "__wrapped__", None)]
