"""What a plain function depends on: the functions that it calls and the globals that it reads.

Compiled code freezes both, so it is found again by a fingerprint of them all. An edit to any
file, or to a global in a notebook, gives a new fingerprint and so takes effect at once.
"""

import dis
import enum
import functools
import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = sys.stdlib_module_names | {"attr", "attrs", "numba", "numpy", "pandas", "scipy"}

Replace = Callable[[FunctionType], Any]


class Linker:
    """Reads functions as they are now, and remembers them: make a new one for each command."""

    def __init__(self) -> None:
        self._read = functools.cache(self._read)
        self.fingerprint = functools.cache(self.fingerprint)
        self.names = functools.cache(self.names)
        self.source = functools.cache(self.source)

    def reached(self, *functions: FunctionType) -> list[FunctionType]:
        """The functions, and all that they call outside the libraries."""
        found = list(dict.fromkeys(functions))
        for function in found:
            found += [callee for callee in self._read(function)[1] if callee not in found]
        return found

    def names(self, *functions: FunctionType) -> set[str]:
        """Every attribute and global that the functions or their callees mention."""
        return set().union(*(_scan(each.__code__)[1] for each in self.reached(*functions)))

    def fingerprint(self, function: FunctionType) -> str:
        reached = self.reached(function)
        return digest(
            [
                (_scan(each.__code__)[2], reads, [reached.index(callee) for callee in callees])
                for each in reached
                for reads, callees in [self._read(each)]
            ]
        )

    def source(self, *functions: FunctionType) -> str:
        """The text of the functions and their callees, each with the constants that it reads."""
        return "\n".join(self._text(each) for each in self.reached(*functions))

    def _text(self, function: FunctionType) -> str:
        try:
            text = _source_of(function, function.__code__)
        except OSError:  # typed at a prompt
            text = f"# {function.__qualname__}: no source, bytecode {_scan(function.__code__)[2]}\n"
        reads = self._read(function)[0]
        return "".join(f"# {name} = {value}\n" for name, value in reads if value) + text

    def _read(self, function: FunctionType) -> tuple[list[tuple[str, str]], list[FunctionType]]:
        """What the function reads, as text, and the functions that it calls."""
        callees: list[FunctionType] = []
        copy = relinked(function, lambda callee: callees.append(callee) or ...)
        reads = {**copy.__globals__, **closure_of(copy), "defaults": copy.__defaults__ or ...}
        del reads["__name__"]
        return [(name, _describe(value)) for name, value in sorted(reads.items())], callees


def digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


def relinked(function: FunctionType, replace: Replace) -> FunctionType:
    """A copy that calls `replace(f)` wherever the function calls an `f` of its author's."""
    loaded, names, _ = _scan(function.__code__)
    scope = {
        name: _swap(function.__globals__[name], names, replace)
        for name in sorted(loaded & function.__globals__.keys())
    }
    cells = [CellType(_swap(value, names, replace)) for value in closure_of(function).values()]
    scope["__name__"] = __name__  # numba imports this module to load cached code
    return FunctionType(function.__code__, scope, None, function.__defaults__, tuple(cells))


def closure_of(function: FunctionType) -> dict[str, Any]:
    empty = CellType()  # that of a variable which was never assigned
    cells = (cell.cell_contents if cell != empty else None for cell in function.__closure__ or ())
    return dict(zip(function.__code__.co_freevars, cells, strict=True))


def _swap(value: Any, names: frozenset[str], replace: Replace) -> Any:
    if type(value).__name__ == "CPUDispatcher":  # already `@njit`: compile it our way instead
        value = value.py_func
    if isinstance(value, FunctionType) and is_authored(value.__module__ or ""):
        return replace(value)
    if isinstance(value, ModuleType) and is_authored(value.__name__):
        copy = ModuleType(value.__name__)
        for name in sorted(names & vars(value).keys()):
            setattr(copy, name, _swap(getattr(value, name), names - {name}, replace))
        return copy
    return value


def is_authored(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES


def _describe(value: Any) -> str:
    """Text that changes when the value does, and is the same in every process."""
    if value is ...:
        return ""
    if isinstance(value, np.ndarray):
        return f"array {value.dtype} {value.shape} {digest(value.tobytes())}"
    if isinstance(value, ModuleType):
        used = vars(value).items() if is_authored(value.__name__) else ()
        return " ".join(
            [value.__name__, *(f"{k}={_describe(v)}" for k, v in used if k[:2] != "__")]
        )
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')}({', '.join(map(_describe, value))})"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(_describe, value)))}}}"
    if isinstance(value, enum.EnumType):
        return repr(list(value.__members__.items()))
    if isinstance(value, CodeType):
        return _scan(value)[2]
    if type(value).__module__.startswith("numba") and hasattr(value, "__wrapped__"):
        return Linker().fingerprint(value.__wrapped__)  # such as `@vectorize`, whose repr is a name
    return re.sub(r" at 0x\w+>", ">", repr(value))


@functools.lru_cache(4096)
def _source_of(function: FunctionType, code: CodeType) -> str:
    """By its code too, which a notebook's autoreload replaces."""
    return inspect.getsource(function)


@functools.cache
def _scan(code: CodeType) -> tuple[frozenset[str], frozenset[str], str]:
    """The globals that the code loads, every name in it, and a digest of what it does."""
    codes = list(_nested(code))
    steps = (step for each in codes for step in dis.get_instructions(each))
    loaded = frozenset(step.argval for step in steps if step.opname == "LOAD_GLOBAL")
    named = (name for each in codes for name in (*each.co_names, *each.co_consts))
    names = frozenset(name for name in named if isinstance(name, str))  # `getattr` takes strings
    parts = code.co_code, code.co_names, code.co_varnames, code.co_freevars, code.co_argcount
    return loaded, names, digest((parts, code.co_exceptiontable, _describe(code.co_consts)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
