"""What can go wrong, and how it is said."""

import difflib
import logging
from collections.abc import Iterable

notice = logging.getLogger("whorf").warning
"""Tell the user something that is not a result. It goes to standard error."""


class WhorfError(Exception):
    """A fault that its message explains in full."""


class BadInput(WhorfError, ValueError):
    """A setting, file or request that cannot be used. Nothing was played."""


class DamagedLog(BadInput):
    """A log that is cut off, or no longer holds what was written."""


class RunFailed(WhorfError):
    """A rule, measure or game could not go on. The games before it are in the log."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence to follow an unknown name: the nearest right one, or else all of them."""
    known = sorted(known)
    if nearest := difflib.get_close_matches(name, known, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(known)}." if known else "There are none."
