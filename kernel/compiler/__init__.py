"""The bridge from plain Python to machine code. numba is loaded when something is compiled."""

import contextlib
import functools
import gc
import struct
from collections.abc import Callable
from types import FunctionType
from typing import Any

from ..structs import Layout, Struct
from .linking import Linker
from .reaching import behind

_READ_ANY = "getattr", "attrgetter", "asdict", "astuple", "eval", "exec", "__getattribute__"


class Compiler(Linker):
    """Finds or makes the compiled form of things. Make a new one for each command."""

    def __init__(self) -> None:
        super().__init__()
        self.announced = False
        self._fields: dict[int, tuple[dict[str, Any], Any]] = {}
        self._behind: dict[int, tuple[list[FunctionType], Any]] = {}
        self.entry = functools.cache(self.entry)
        self.pointer = functools.cache(self.pointer)

    def entry(self, mode: str, body: Any, layout: Layout) -> Callable[[int], None]:
        from . import compiling

        return compiling.entry(self, mode, body, layout)

    def pointer(self, mode: str, body: Any, settings: Layout, subject: Layout) -> int:
        from . import compiling

        return compiling.pointer(self, mode, body, settings, subject)

    def code_of(self, part: Any) -> tuple[FunctionType, ...]:
        """All that Python may run for this part, through its class or its fields."""
        found = []
        for held in filter(gc.is_tracked, (type(part), *gc.get_referents(part))):
            if id(held) not in self._behind:
                self._behind[id(held)] = behind(held), held
            found += self._behind[id(held)][0]
        return tuple(dict.fromkeys(found))

    def may_read(self, rule: Any, name: str) -> bool:
        return not self.names(*self.code_of(rule)).isdisjoint((name, *_READ_ANY))

    def settings(self, part: Any, **more: Any) -> Struct:
        """`self` for a compiled method: those attributes that it reads, and that a struct holds."""
        if id(part) not in self._fields:
            self._fields[id(part)] = {}, part  # which keeps the id taken
            for name in sorted(self.names(*methods_of(type(part)))):
                with contextlib.suppress(AttributeError, TypeError, struct.error):
                    Struct(value=(value := getattr(part, name)))
                    self._fields[id(part)][0][name] = value
        return Struct(**self._fields[id(part)][0] | more)


def methods_of(part: type) -> list[FunctionType]:
    """The functions that the authors of a class and its bases wrote in it."""
    members = {name: each for base in part.__mro__[::-1] for name, each in vars(base).items()}
    found = (
        getattr(each, "fget", None) or getattr(each, "__func__", each)
        for name, each in members.items()
        if not name.startswith("__")
    )
    return [each for each in found if isinstance(each, FunctionType)]
