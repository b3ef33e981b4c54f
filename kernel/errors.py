"""What can go wrong, and how it is said."""

import difflib
import math
import numbers
import sys
import traceback
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np


class WhorfError(Exception):
    """A fault that its message explains in full."""


class BadInput(WhorfError, ValueError):
    """A setting, file or request that cannot be used. Nothing was played."""


class DamagedLog(BadInput):
    """A log that is cut off, or no longer holds what was written."""


class Uncompilable(BadInput):
    """Code that the compiler cannot follow. The message gives the line."""


class RunFailed(WhorfError):
    """A rule, measure or game could not go on. The games before it are in the log."""


def notice(text: str) -> None:
    """Tell the user something that is not a result."""
    print(text, file=sys.stderr)


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence to follow an unknown name: the nearest right one, or else all of them."""
    known = sorted(known)
    if nearest := difflib.get_close_matches(name.lower(), known, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(known)}." if known else "There are none."


def between(low: float, high: float = math.inf) -> Callable[[Any, Any, Any], None]:
    """An attrs validator for a setting, with both ends allowed."""

    def check(_part: Any, field: Any, value: Any) -> None:
        if value is not None and not low <= value <= high:
            allowed = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
            raise BadInput(f"{field.name.rstrip('_')} must be {allowed}, not {value}.")

    return check


class Misbehaved(Exception):
    """A part did what its contract forbids. The message goes after its name."""


def number(value: Any, verb: str) -> float:
    if not isinstance(value, numbers.Real | np.bool_) or not math.isfinite(value):
        hint = " Is a `return` missing?" if value is None else ""
        raise Misbehaved(f"{verb} {value!r}, which is not a finite number.{hint}")
    return float(value)


def measured(value: Any) -> float:
    """What a measure returned, with NaN where it is undefined."""
    return math.nan if value is None or value != value else number(value, "returned")


def failure(who: str, error: BaseException) -> RunFailed:
    """With the author's frames of the traceback, and none of the kernel's."""
    if isinstance(error, Misbehaved):
        return RunFailed(f"{who} {error}")
    report = traceback.TracebackException.from_exception(error)
    folder = __file__.removesuffix("errors.py")
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(folder)]
    return RunFailed(f"{who} raised an error.\n{''.join(report.format()).rstrip()}")
