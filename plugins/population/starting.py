"""Starting states: what the agents of each group hold at step 0.

One is a part with a method `make_entries(stage, members)`, which returns an `Endowment` for the
agents with those numbers.
"""

import os
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from ...kernel import BadInput, Kind, Stage, Struct, entries, hookimpl, put, records, remove

ENTRY = records(table="i8", key="i8", subkey="i8", value="f8")
MAX_ENTRIES = 20_000_000  # at step 0, which is played and logged in one piece


def _shorthand(value: Any) -> Any:
    if isinstance(value, os.PathLike) or (isinstance(value, str) and "." in value):
        return {"use": "table", "path": value}
    return value


START = Kind(
    "start", "register_starting_states", methods=("make_entries",), per_group=True,
    shorthand=_shorthand,
)  # fmt: skip


@attrs.frozen(eq=False)
class Endowment:
    entries: np.ndarray = attrs.field(factory=lambda: np.empty(0, ENTRY))
    """Of the type `ENTRY`, where a table is its place in `stage.story().tables`."""
    spans: np.ndarray | None = None
    """For each member, where its own entries begin and end. Left out, all get them all."""
    replaces: tuple[int, ...] = ()
    """The tables in which an agent keeps nothing that it was born with."""


@attrs.frozen
class Empty:
    """Nothing but what the game gives every agent."""

    def make_entries(self, stage: Stage, members: np.ndarray) -> Endowment:
        return Endowment()


def build_start(stage: Stage) -> Struct:
    groups, given, held = stage.setup.groups, [], 0
    spans = np.zeros((stage.agents, 2), np.int32)
    replaces = np.zeros((len(groups), len(stage.story().tables)), bool)
    for index, group in enumerate(groups):
        members = np.flatnonzero(stage.group_of == index)
        own = group.parts.get(START.name, Empty()).make_entries(stage, members)
        spans[members] = np.add((0, len(own.entries)) if own.spans is None else own.spans, held)
        replaces[index, list(own.replaces)] = True
        given.append(own.entries)
        held += len(own.entries)
    check_entries(int(np.diff(spans).sum()), "the entries of all agents' starting states")
    return Struct(entries=np.concatenate(given).view(ENTRY), spans=spans, replaces=replaces)


def check_entries(count: int, what: str) -> None:
    if count > MAX_ENTRIES:
        raise BadInput(f"{what} come to {count:,}. The limit is {MAX_ENTRIES:,}.")


def given_states(stage: Stage, starting: Struct) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    """For a game to check: each agent that is given entries, and those by their table's name."""
    names = [table.name for table in stage.story().tables]
    firsts, lasts = starting.spans.T
    agents = np.flatnonzero(firsts < lasts)
    shared = (firsts[agents].astype(np.int64) << 32) + lasts[agents]
    for agent in agents[np.unique(shared, return_index=True)[1]].tolist():  # one for all alike
        given = starting.entries[firsts[agent] : lasts[agent]]
        yield agent, {name: given[given["table"] == at] for at, name in enumerate(names)}


def endow(game: Struct, agent: int) -> None:
    start = game.starting
    given = start.entries[start.spans[agent, 0] : start.spans[agent, 1]]
    for index in range(len(game.tables)):
        if start.replaces[game.group_of[agent], index]:
            innate = entries(game.tables[index], agent)
            for at in range(len(innate) - 1, -1, -1):
                key, subkey = innate[at].key, innate[at].subkey
                if not _among(given, index, key, subkey):
                    remove(game.tables[index], agent, key, subkey, game.cause.start)
    for entry in given:
        put(game.tables[entry.table], agent, entry.key, entry.subkey, entry.value, game.cause.start)


def _among(given: np.ndarray, table: int, key: int, subkey: int) -> bool:
    found = False
    for entry in given:
        found |= entry.table == table and entry.key == key and entry.subkey == subkey
    return found


@hookimpl
def register_starting_states() -> dict[str, type]:
    return {"empty": Empty}
