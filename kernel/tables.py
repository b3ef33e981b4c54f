"""The live state: tables of (agent, key, subkey) → float, and the journal of their changes.

An agent's entries sit in key order on a shelf of the table's pool. Only `put` and `remove` change
them, and both write to the journal, so a game can do nothing that the log misses.
"""

import math

import numpy as np

from .log.formats import Changes
from .structs import Struct, part_of, records, scratch

_ENTRY = records(key="i8", subkey="i8", value="f8")
_CHANGE = records(
    step="i8", key="i8", subkey="i8", value="f8", before="f8",
    agent="i4", table="u1", cause="u1", playing="u1",
)  # fmt: skip
_SHELF = records(start="i8", held="i4", room="i4")
_RAW = np.dtype(f"V{_ENTRY.itemsize}")  # NumPy copies these far faster than it does records


class NoRoom(Exception):
    """An array is full. Python enlarges it, and the step is undone and played again."""


def entries(table: Struct, agent: int) -> np.ndarray:
    """The agent's entries in order, each with a `key`, `subkey` and `value`.

    Read them only. The view goes stale when one of this agent's entries is added or removed.
    """
    shelf = table.shelves[_at(agent)]
    return part_of(table.pool, shelf.start, int(shelf.held))


def entries_for(table: Struct, agent: int, key: int) -> np.ndarray:
    """Those of the agent's entries that have this first key."""
    pool, shelf = table.pool, table.shelves[_at(agent)]
    first, end = _find(table, agent, key, -(2**63))[0], shelf.start + shelf.held
    last = end if end - first > 8 and pool[_at(end - 1)].key == key else first
    while last < end and pool[_at(last)].key == key:
        last += 1
    return part_of(pool, first, last - first)


def get(table: Struct, agent: int, key: int, subkey: int, default: float) -> float:
    at, found = _find(table, agent, key, subkey)
    return table.pool[_at(at)].value if found else float(default)


def has(table: Struct, agent: int, key: int, subkey: int) -> bool:
    return _find(table, agent, key, subkey)[1]


def put(table: Struct, agent: int, key: int, subkey: int, value: float, cause: int) -> None:
    """Set an entry. Give 0 for a key that the table does not have."""
    number = 1.0 * value  # which may be an integer or a truth
    if not math.isfinite(number):
        raise ValueError("a table holds finite numbers only")
    _change(table, agent, key, subkey, float(number), cause)


def remove(table: Struct, agent: int, key: int, subkey: int, cause: int) -> None:
    """Remove an entry, if the agent has it."""
    _change(table, agent, key, subkey, math.nan, cause)


def _change(table: Struct, agent: int, key: int, subkey: int, value: float, cause: int) -> None:
    journal, key, subkey = table.journal, key | 0, subkey | 0  # which refuses a float for a key
    if journal.count == len(journal.changes):
        raise NoRoom
    before = _write(table, agent, key, subkey, value)
    if before != value and not (math.isnan(value) and math.isnan(before)):
        change = journal.changes[_at(journal.count)]
        change.step, change.playing, change.cause = journal.step, journal.playing, cause
        change.table, change.agent, change.key, change.subkey = table.index, agent, key, subkey
        change.before, change.value = before, value
        journal.count += 1


def undo(journal: Struct, tables: list[Struct]) -> None:
    """Take back a half-played step."""
    while journal.count > journal.settled:
        journal.count -= 1
        change = journal.changes[journal.count]
        _write(tables[change.table], int(change.agent), change.key, change.subkey, change.before)


def _write(table: Struct, agent: int, key: int, subkey: int, value: float) -> float:
    """Return what was there. NaN stands for no entry."""
    pool, shelf = table.pool, table.shelves[_at(agent)]
    at, found = _find(table, agent, key, subkey)
    if not found:
        if not math.isnan(value):
            if (key != 0 and table.keys < 1) or (subkey != 0 and table.keys < 2):
                raise IndexError("the table has fewer keys than were given")
            entry = pool[_open_gap(table, shelf, at)]
            entry.key, entry.subkey, entry.value = key, subkey, value
        return math.nan
    before = pool[_at(at)].value
    if math.isnan(value):
        shelf.held -= 1
        for index in range(at, shelf.start + shelf.held):
            pool[_at(index)] = pool[_at(index + 1)]
    elif value != before:  # 0.0 stays 0.0 in the face of −0.0, as it does in the log
        pool[_at(at)].value = value
    return before


def _find(table: Struct, agent: int, key: int, subkey: int) -> tuple[int, bool]:
    """Where the entry is, or belongs, and whether it is there."""
    pool, shelf = table.pool, table.shelves[_at(agent)]
    at, left, end = shelf.start, int(shelf.held), shelf.start + shelf.held
    while left > 8:  # below this, reading them in turn is faster
        half = left >> 1
        entry = pool[_at(at + half)]
        if entry.key < key or (entry.key == key and entry.subkey <= subkey):
            at, left = at + half, left - half
        else:
            left = half
    while at < end and pool[_at(at)].key < key:
        at += 1
    while at < end and pool[_at(at)].key == key:
        if pool[_at(at)].subkey >= subkey:
            return at, pool[_at(at)].subkey == subkey
        at += 1
    return at, False


def _at(index: int) -> np.uint64:
    """Unsigned, to spare numba the test for an index that counts from the end."""
    return np.uint64(index)


def _open_gap(table: Struct, shelf: np.record, at: int) -> int:
    pool = table.pool
    if shelf.held == shelf.room:  # move to a shelf twice as wide, at the end of the pool
        room = max(2, 2 * shelf.room)
        if table.used + room > len(pool):
            table.full = True
            raise NoRoom
        for offset in range(shelf.held):
            pool[_at(table.used + offset)] = pool[_at(shelf.start + offset)]
        at += table.used - shelf.start
        shelf.start, shelf.room = table.used, room
        table.used += room
    for index in range(shelf.start + shelf.held, at, -1):
        pool[_at(index)] = pool[_at(index - 1)]
    shelf.held += 1
    return at


def new_journal(room: int) -> Struct:
    """The changes before `settled` belong to whole steps."""
    return Struct(changes=np.empty(room, _CHANGE), count=0, settled=0, step=0, playing=False)


def new_table(index: int, keys: int, agents: int, journal: Struct, state: Changes | None) -> Struct:
    table = Struct(
        pool=np.empty(256, _ENTRY), shelves=scratch(agents, _SHELF), journal=journal,
        used=0, full=False, index=index, keys=keys,
    )  # fmt: skip
    if state:
        refill(table, state)
    return table


def refill(table: Struct, state: Changes) -> None:
    """Make the table hold its share of `state`, which is in order, and nothing else."""
    own = slice(*state.table.searchsorted([table.index, table.index + 1]).tolist())
    table.used = count = own.stop - own.start
    if count + 256 > len(table.pool):
        table.pool = np.empty(count + 256, _ENTRY)
    for name in ("key", "subkey", "value"):
        table.pool[name][:count] = getattr(state, name)[own]
    shelves = table.shelves
    shelves["held"] = shelves["room"] = held = np.bincount(state.agent[own], minlength=len(shelves))
    shelves["start"] = np.cumsum(held) - held


def repack(table: Struct, rooms: np.ndarray) -> None:
    """Move to a new pool with no gaps between the shelves, and room for any of them to double."""
    held, starts, entries = table.shelves["held"], np.cumsum(rooms) - rooms, _gathered(table)
    table.used = int(rooms.sum())
    table.pool, table.full = np.empty(3 * table.used + 256, _ENTRY), False
    table.pool.view(_RAW)[_places(starts, held)] = entries
    table.shelves["start"], table.shelves["room"] = starts, rooms


def tidy(table: Struct) -> None:
    """Between steps. A large population is played at the speed of the memory that it spans."""
    if table.used > 2**14:
        rooms = table.shelves["held"] * 3 // 2 + 1
        if table.used > 2 * rooms.sum():
            repack(table, rooms)


def _places(starts: np.ndarray, held: np.ndarray) -> np.ndarray:
    skipped = np.repeat(starts - np.cumsum(held) + held, held)
    return np.arange(len(skipped)) + skipped


def _gathered(table: Struct) -> np.ndarray:
    return table.pool.view(_RAW).take(_places(table.shelves["start"], table.shelves["held"]))


def doubled(array: np.ndarray) -> np.ndarray:
    larger = np.empty(2 * len(array), array.dtype)
    larger.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return larger


def contents(tables: list[Struct]) -> Changes:
    """The whole state in order, as the changes that would build it."""
    held = np.concatenate([table.shelves["held"] for table in tables])
    table, agent = np.divmod(np.repeat(np.arange(len(held)), held), len(held) // len(tables))
    found = np.concatenate([_gathered(each) for each in tables])
    key, subkey, value = found.view(np.int64).reshape(-1, 3).T
    nothing = np.zeros(len(agent), np.uint8)
    return Changes(nothing, agent, table, key, subkey, nothing, nothing, value.view(np.float64))
