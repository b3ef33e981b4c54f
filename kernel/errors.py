"""What can go wrong, and how it is said."""

import difflib
import math
import sys
from collections.abc import Callable, Iterable
from typing import Any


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
