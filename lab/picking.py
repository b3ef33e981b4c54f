"""Which runs of a log a function is to work on."""

import numbers
import os
from collections.abc import Iterable

from ..kernel import BadInput
from ..replay import Log, open_log

LogLike = str | os.PathLike[str] | Log
Runs = int | Iterable[int] | None


def pick(log: LogLike, run: Runs) -> Log:
    """By default, all of its runs."""
    if run is None:
        return open_log(log)
    chosen = list(run) if isinstance(run, Iterable) else [run]
    if not chosen or not all(isinstance(each, numbers.Integral) for each in chosen):
        raise BadInput(f"run must be a run's number, or a list of them, not {run!r}.")
    return open_log(log).only(chosen)
