"""Plain functions into machine code, cached on disk. Importing this module loads numba."""

# pyright: reportAttributeAccessIssue=false, reportPrivateImportUsage=false, reportCallIssue=false
import functools
import math
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba

from .. import calls
from ..errors import BadInput
from ..structs import Layout, part_of
from . import Compiler, native
from .explaining import explained
from .fragments import Outer, connect_environments, machine, once_per_type
from .linking import digest, relinked
from .strict import Exact, Strict

_BARE = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
_OPTIONS = {
    "strict": {"boundscheck": True, "pipeline_class": Strict},
    "checked": {"boundscheck": True, "pipeline_class": Exact},
    "trusted": {"error_model": "numpy", "pipeline_class": Exact},
}
_PRIMITIVES: dict[Any, Any] = {calls.call: native.call, part_of: native.part_of}
_TOOLS = digest(
    [
        Path(__file__).with_stem(name).read_bytes()
        for name in ("compiling", "fragments", "native", "strict")
    ]
)
_compiled: dict[str, Any] = {}  # by fingerprint, so never stale

# The two templates below are copied with these filled in.
_body: Any = None
_first: Any = None
_second: Any = None


def _enter(address: int) -> None:
    _body(_first(address))


def _answer(settings: int, subject: int) -> float:
    try:
        return 1.0 * _body(_first(settings), _second(subject))  # raises if that is None
    except Exception:  # it could not cross a function pointer
        return math.inf


def entry(compiler: Compiler, mode: str, body: Any, layout: Layout) -> Callable[[int], None]:
    """`body(struct)`, to be called from Python with the struct's address. It frees the GIL."""
    jit = functools.partial(
        numba.njit, "void(int64)", nogil=True, no_cfunc_wrapper=True, pipeline_class=Outer
    )
    return _wrap(compiler, mode, _enter, jit, body, layout)


def pointer(compiler: Compiler, mode: str, body: Any, settings: Layout, subject: Layout) -> int:
    """The address of `body(settings, subject)`, which gives infinity in place of an exception."""
    jit = functools.partial(numba.cfunc, "float64(int64, int64)")
    return _wrap(compiler, mode, _answer, jit, body, settings, subject).address


def _wrap(
    compiler: Compiler, mode: str, template: Any, jit: Any, body: Any, *layouts: Layout
) -> Any:
    if numba.config.DISABLE_JIT:
        raise BadInput("unset NUMBA_DISABLE_JIT. To debug a rule, use --uncompiled.")
    link = functools.partial(_link, compiler, mode)
    structs = [native.type_of(layout, link) for layout in layouts]
    names = template.__name__, link(body).__qualname__, [struct.name for struct in structs]
    key = digest((names, machine().magic_tuple()))
    if key not in _compiled:
        casts = dict(zip(("_first", "_second"), map(native.cast_to, structs), strict=False))
        function = FunctionType(template.__code__, {**globals(), "_body": link(body), **casts})
        # numba names its cache files after this, and locks none. So each fingerprint has files
        # of its own, and so has each kind of processor that shares the disk.
        function.__qualname__ = f"{template.__name__}_{key}"
        with explained(compiler, function):
            try:
                _compiled[key] = jit(cache=True)(function)
            except (RuntimeError, OSError):  # nowhere to write the cache
                _compiled[key] = jit()(function)
        connect_environments()
    return _compiled[key]


def _link(linker: Compiler, mode: str, function: FunctionType) -> Any:
    if function in _PRIMITIVES:
        return _PRIMITIVES[function]
    key = digest((linker.fingerprint(function), mode, numba.config.BOUNDSCHECK, _TOOLS))
    if key not in _compiled:
        _compiled[key] = None  # a function that calls itself is left to Python
        copy = relinked(function, functools.partial(_link, linker, mode))
        copy.__qualname__ = f"{function.__name__}_{key}"
        _compiled[key] = once_per_type(numba.njit(**_BARE, **_OPTIONS[mode])(copy))
    return _compiled[key]
