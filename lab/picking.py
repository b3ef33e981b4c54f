"""Which runs of a log a command is to work on. `--help` imports this, so it starts light."""

import numbers
import os
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import click

if TYPE_CHECKING:
    from ..replay import Log

LogLike: TypeAlias = "str | os.PathLike[str] | Log"
Runs: TypeAlias = int | Iterable[int] | None


def pick(log: LogLike, run: Runs) -> "Log":
    """By default, all of its runs."""
    from ..kernel import BadInput
    from ..replay import open_log

    if run is None:
        return open_log(log)
    chosen = list(run) if isinstance(run, Iterable) else [run]
    if not chosen or not all(isinstance(each, numbers.Integral) for each in chosen):
        raise BadInput(f"run must be a run's number, or a list of them, not {run!r}.")
    return open_log(log).only(chosen)


def runs_option(default: str) -> Callable[[Any], Any]:
    text = f"The runs, such as 3 or 1-50,53.  [default: {default}]"
    return click.option("--run", metavar="RUNS", multiple=True, callback=_parse, help=text)


def _parse(_context: Any, _option: Any, texts: tuple[str, ...]) -> list[int] | None:
    found = []
    for item in (item for text in texts for item in text.split(",")):
        ends = re.fullmatch(r"\s*(\d{1,7})(?:\s*-\s*(\d{1,7}))?\s*", item)
        if not ends or not (runs := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
            raise click.BadParameter(f'"{item}" is not a run, or a range such as 1-50.')
        found += runs
    return found or None
