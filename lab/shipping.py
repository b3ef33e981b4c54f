"""Sending tasks to another process, which may be on a machine that shares no disk with this one."""

import contextlib
import functools
import hashlib
import importlib.metadata
import io
import linecache
import marshal
import pickle
import secrets
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from .. import kernel, plugins
from ..kernel import BadInput
from ..kernel.compiler import Compiler, methods_of
from .advancing import BUILDING, MOMENT, ROOM, Played, Task, Turn, advance, build
from .own_code import own_modules

_LONGEST = 10.0  # seconds that a worker may keep what it has played
_PARCELS_PER_COMPILER = 1000  # a compiler remembers each copy of a function that it has met

Parcel = tuple[str, str, bytes]
"""The sender's release, a name for the compiler to use, and pickled tasks.

Plain types, so that any release can read enough of it to refuse it.
"""


class Packer:
    """One for each command. Installed code goes by name, and the user's own goes whole."""

    def __init__(self) -> None:
        self._command, self._count = secrets.token_hex(8), 0
        self._own = own_modules()
        self._compiler = Compiler()

    def pack(self, tasks: Sequence[Task]) -> Parcel:
        already = cloudpickle.list_registry_pickle_by_value()
        added = [module for module in self._own if module.__name__ not in already]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            pickler = _Pickler(data := io.BytesIO())
            pickler.dump((tasks, self._installed(tasks)))
            pickle.dump({file: linecache.getlines(file) for file in pickler.files}, data)
        except Exception as error:
            raise BadInput(f"a part uses something that cannot go to a worker: {error}.") from error
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
        self._count += 1
        compiler = f"{self._command} {self._count // _PARCELS_PER_COMPILER}"
        return release(), compiler, data.getvalue()

    def _installed(self, tasks: Sequence[Task]) -> dict[type, list[str]]:
        """The parts of installed plugins, of which a worker may have another release."""
        setups = {id(task.setup): task.setup for task in tasks}.values()
        parts = [part for setup in setups for part in setup.measures.values()]
        for group in (group for setup in setups for group in setup.groups):
            parts += group.game, *group.parts.values()
        own = {"__main__", *(module.__name__ for module in self._own)}
        return {
            part: _fingerprints(part, self._compiler)
            for part in set(map(type, parts))
            if part.__module__ in sys.modules and part.__module__ not in own
            and not part.__module__.startswith("whorf.") and "<locals>" not in part.__qualname__
        }  # fmt: skip


def _fingerprints(part: type, compiler: Compiler) -> list[str]:
    return [compiler.fingerprint(method) for method in methods_of(part)]


class _Pickler(cloudpickle.Pickler):
    """Keeps the name of each function's file, which cloudpickle drops and a traceback needs."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.files: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, CodeType):
            return super().reducer_override(obj)
        self.files.add(obj.co_filename)
        return marshal.loads, (marshal.dumps(obj),)


@functools.cache
def release() -> str:
    """With a digest of the code that plays, as two checkouts can share a version number."""
    code = hashlib.sha256()
    for package in kernel, plugins:
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            code.update(path.read_text(encoding="utf-8").encode())
    version = importlib.metadata.version  # NumPy's draws may change with its second number
    beneath = [f"{name} {version(name).rpartition('.')[0]}" for name in ("numpy", "numba")]
    beneath.append(f"Python {sys.version_info.major}.{sys.version_info.minor}")
    return f"whorf {version('whorf')} (code {code.hexdigest()[:8]}, {', '.join(beneath)})"


def mismatch(worker: str, theirs: str, ours: str) -> BadInput:
    return BadInput(
        f"{worker} has {theirs}, but this command has {ours}. Install the same on both."
    )


def rehearse(parcel: Parcel) -> None:
    """On a new worker: load all that the tasks need, so that it is ready to play."""
    tasks, compiler = _unpack(parcel)
    for task in tasks:
        build(task, compiler)


def perform(parcel: Parcel) -> Played:
    """On a worker. The costlier it is to take up a run, the longer the worker keeps it."""
    began = time.monotonic()
    tasks, compiler = _unpack(parcel)
    turns = [Turn(task) for task in tasks]
    with contextlib.suppress(BadInput):  # `advance` meets it again, and ends the run with it
        turns[0].run = build(tasks[0], compiler)
    seconds = min(max(MOMENT, 20 * (time.monotonic() - began)), _LONGEST)
    played = advance(turns, compiler, seconds, max(ROOM, 4 * len(parcel[2])))
    if run := turns[len(played.blocks) - 1].run:
        played.checkpoint = run.checkpoint()
    return played


def _unpack(parcel: Parcel) -> tuple[list[Task], Compiler]:
    sender, compiler, data = parcel
    if sender != release():
        raise mismatch("a worker", release(), sender)
    with BUILDING:  # unpickling a class that is already here replaces its methods
        tasks, installed = pickle.load(stream := io.BytesIO(data))
        for part, code in installed.items():
            if _fingerprints(part, _compiler(compiler)) != code:
                name = f"{part.__module__}.{part.__name__}"
                raise mismatch("a worker", f"one version of {name}", "another")
        for file, lines in pickle.load(stream).items():  # for tracebacks
            linecache.cache[file] = 0, None, lines, file
        return tasks, _compiler(compiler)


@functools.lru_cache(maxsize=2)
def _compiler(name: str) -> Compiler:
    return Compiler()
