"""Printing for people. Whatever came from a log or a user is printed as text, never as markup."""

import json
import re
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.columns import Columns
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..replay.frames import brief

_PIPE_WIDTH = 100
_RICH_ROWS = 300  # rich lays out about 2,000 rows a second


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def console() -> Console:
    """A pipe has no edge, so nothing is wrapped or cut to fit one."""
    found = _Console(highlight=False)
    return found if found.is_terminal else _Console(highlight=False, width=10_000)


def printable(text: str) -> str:
    """Control characters could move the cursor, or worse."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def say(text: str, style: str = "") -> None:
    console().print(Text(printable(text), style))


def stream(lines: Iterable[str]) -> None:
    """Print lines as they come: the first at once, and the rest several times a second."""
    due = 0.0
    for line in lines:
        sys.stdout.write(line + "\n")
        if (now := time.monotonic()) >= due:
            sys.stdout.flush()
            due = now + 0.05
    sys.stdout.flush()  # here, a closed pipe can still be met quietly


def stream_text(lines: Iterable[str]) -> None:
    stream(map(printable, lines))


def stream_json(values: Iterable[Any]) -> None:
    stream(map(json.JSONEncoder(allow_nan=False, check_circular=False).encode, values))


def heading(text: str) -> None:
    say(text, "bold")


def show(columns: Mapping[str, Sequence[Any]]) -> None:
    """Columns that are wholly empty are left out."""
    columns = {
        name: c for name, c in columns.items() if any(v is not None for v in c) or not len(c)
    }
    if max(map(len, columns.values()), default=0) <= _RICH_ROWS:
        console().print(_table(columns))
        return
    cells = [[printable(brief(value)) for value in [name, *c]] for name, c in columns.items()]
    widths = [max(map(len, column)) for column in cells]
    for row in zip(*cells, strict=True):
        print("  ".join(map(str.rjust, row, widths)))


def show_beside(tables: Mapping[str, Mapping[str, Sequence[Any]]]) -> None:
    out, shown = console(), [_table(table, name) for name, table in tables.items()]
    if not out.is_terminal:  # or one long table would pad all the others out to its length
        out.width = max([_PIPE_WIDTH, *(out.measure(table).maximum for table in shown)])
    out.print(Columns(shown, padding=(0, 4)))


def _table(columns: Mapping[str, Sequence[Any]], title: str | None = None) -> Table:
    named = Text(printable(title), "italic") if title else None
    table = Table(
        title=named, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )
    for name, column in columns.items():
        numeric = not any(isinstance(value, str) for value in column)
        table.add_column(
            Text(printable(name)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in zip(*columns.values(), strict=True):
        table.add_row(*(Text(printable(brief(value))) for value in row))
    return table
