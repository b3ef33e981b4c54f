"""How to speak of a game, as data. It is logged, so any game's story is told without its plugin."""

import collections
import re
from collections.abc import Iterable
from typing import Any, Literal

import attrs
import numpy as np
from attrs.validators import in_, matches_re

from .errors import BadInput

_name = matches_re(r"[a-z][a-z0-9_]*")


@attrs.frozen
class Column:
    """A column of a game's row, or a key of a table. Only a `number` is a float."""

    name: str = attrs.field(validator=_name)
    kind: Literal["agent", "word", "integer", "number", "choice"] = attrs.field(
        default="integer", validator=in_(("agent", "word", "integer", "number", "choice"))
    )
    choices: tuple[str, ...] = attrs.field(default=(), converter=tuple)


@attrs.frozen
class Table:
    """Part of every agent's state: up to two keys, and a float."""

    name: str = attrs.field(validator=_name)
    keys: tuple[Column, ...] = attrs.field(converter=tuple, validator=attrs.validators.max_len(2))
    value: str = attrs.field(default="value", validator=_name)


@attrs.frozen
class Cause:
    """Why an entry changed. `rule` names the kind of rule that chose the value, if one did.

    An `adjust` is routine, and a life story passes over it unless it makes or removes an entry.
    A `replace` ends one agent's history and begins another's under the same number.
    """

    name: str = attrs.field(validator=_name)
    kind: Literal["invent", "adopt", "adjust", "forget", "given", "replace"] = "adjust"
    rule: str | None = None
    sentence: str = ""
    """How a life story tells it, such as "split {category}". Left out, the kind decides."""


@attrs.frozen
class Outcome:
    """How a game can end. The sentence may name any column: "{speaker} says {word}"."""

    name: str = attrs.field(validator=_name)
    sentence: str = "{speaker} meets {hearer}: {outcome}."
    success: bool = False


@attrs.frozen
class Story:
    columns: tuple[Column, ...]
    """All but `run` and `step`. They begin with `speaker`, `hearer` and `outcome`."""
    tables: tuple[Table, ...]
    outcomes: tuple[Outcome, ...]
    causes: tuple[Cause, ...]

    def __attrs_post_init__(self) -> None:
        for what, items, taken, limit in (
            ("column", self.columns, ["run", "step"], 1990),  # SQLite allows 2,000
            ("table", self.tables, ["agent", "group", "label", "number", "state"], 256),
            ("outcome", self.outcomes, [], 256),
            ("cause", self.causes, [], 256),  # a change holds its table and cause in a byte each
        ):
            names = collections.Counter([*taken, *(item.name for item in items)])
            if not 0 < len(items) <= limit:
                raise BadInput(f"a game needs from 1 to {limit:,} {what}s, not {len(items):,}.")
            for name in (name for name in names if names[name] > 1):
                raise BadInput(f'a game cannot have another {what} called "{name}".')

    @property
    def row(self) -> np.dtype:
        return np.dtype([(c.name, "<f8" if c.kind == "number" else "<i8") for c in self.columns])

    @property
    def naming(self) -> Table | None:
        """The first table whose keys are a meaning and a word."""
        return next((t for t in self.tables if t.keys[1:] and t.keys[1].kind == "word"), None)

    def to_json(self) -> dict[str, Any]:
        return attrs.asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Story":
        def columns(items: Iterable[dict[str, Any]]) -> tuple[Column, ...]:
            return tuple(Column(**item) for item in items)

        return cls(
            columns(data["columns"]),
            tuple(Table(t["name"], columns(t["keys"]), t["value"]) for t in data["tables"]),
            tuple(Outcome(**item) for item in data["outcomes"]),
            tuple(Cause(**item) for item in data["causes"]),
        )


def fill(sentence: str, values: dict[str, Any]) -> str:
    """Not `str.format`, which would let a log's sentence reach into objects."""
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), sentence)
