"""Saying that the compiler is at work, and in a line why it stopped. numba takes pages."""

import contextlib
import linecache
import pickle
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import caching, errors, event

from ..errors import Uncompilable, WhorfError, notice
from ..structs import NO_FLOATS
from . import Compiler

_KERNEL = Path(__file__).resolve().parents[1]
_REASONS = {
    r"Unknown attribute '(\w+)' of type Struct_": r'there is no field "\1"',
    r"Cannot resolve setattr: \(Struct_\w+\)\.(\w+)": r'there is no field "\1"',
    rf"\w+ {re.escape(NO_FLOATS)}": r"\g<0>",
    r"(?s)Function\(uint64\).{,80}\((none|Optional)": "`play` must return an outcome on every path",
}


class _Announcer(event.Listener):
    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler

    def on_start(self, event: Any) -> None:
        if not self.compiler.announced:
            notice("Compiling what is new in this game, its rules and measures. This is done once.")
            self.compiler.announced = True

    def on_end(self, event: Any) -> None:
        pass


@contextlib.contextmanager
def explained(compiler: Compiler, function: FunctionType) -> Iterator[None]:
    with event.install_listener("numba:run_pass", _Announcer(compiler)), warnings.catch_warnings():
        warnings.simplefilter("ignore", errors.NumbaWarning)  # advice meant for numba's own users
        try:
            yield
        except (EOFError, pickle.UnpicklingError) as error:
            folder = caching.FunctionCache(function).cache_path
            raise WhorfError(f"a file of compiled code is cut off. Delete {folder}.") from error
        except Exception as error:
            text = re.sub(r"\x1b\[\d*m", "", str(error))
            said = "; ".join(filter(None, (_where(text), _why(text))))
            first = (line for line in text.splitlines() if line and "pipeline" not in line)
            raise Uncompilable(said or next(first, repr(error))) from error


def _where(text: str) -> str | None:
    """The author's line that numba stopped at."""
    for file, line in re.findall(r'File "(.+?)", line (\d+)', text):
        path = Path(file).resolve()
        if "numba" not in path.parts and not path.is_relative_to(_KERNEL):
            code = linecache.getline(str(path), int(line)) or linecache.getline(file, int(line))
            return f"{path.name}, line {line}: {code.strip()}"


def _why(text: str) -> str | None:
    for pattern, reason in _REASONS.items():
        if found := re.search(pattern, text):
            return found.expand(reason)
