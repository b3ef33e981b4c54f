"""The log's tables and views, and what their rows hold. docs/log-format.md explains them."""

import functools
import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import attrs
import numpy as np

from ..errors import BadInput, DamagedLog, notice
from ..story import Column, Story
from .formats import Material, canonical, seal, to_json

if TYPE_CHECKING:
    from sqlite_utils import Database

APPLICATION_ID = int.from_bytes(b"whrf")
VERSION = 1

_T = TypeVar("_T")

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE experiments (experiment INTEGER PRIMARY KEY, command TEXT, swept TEXT,
    started TEXT, versions TEXT, seal TEXT);
CREATE TABLE materials (digest TEXT PRIMARY KEY, data BLOB);
CREATE TABLE setups (setup INTEGER PRIMARY KEY, game TEXT, condition TEXT, story TEXT,
    row_table TEXT, parts TEXT, seal TEXT);
CREATE TABLE setup_settings (setup INTEGER, key TEXT, value, type TEXT,
    PRIMARY KEY (setup, key)) WITHOUT ROWID;
CREATE TABLE setup_groups (setup INTEGER, first_agent INTEGER, last_agent INTEGER, name TEXT,
    PRIMARY KEY (setup, first_agent)) WITHOUT ROWID;
CREATE TABLE legs (run INTEGER, leg INTEGER, experiment INTEGER, setup INTEGER, repeat INTEGER,
    first INTEGER, seed INTEGER, parent INTEGER, forked_at INTEGER, seal TEXT,
    PRIMARY KEY (run, leg)) WITHOUT ROWID;
CREATE TABLE leg_materials (run INTEGER, leg INTEGER, name TEXT, digest TEXT,
    PRIMARY KEY (run, leg, name)) WITHOUT ROWID;
CREATE TABLE material_seals (run INTEGER, leg INTEGER, seal TEXT,
    PRIMARY KEY (run, leg)) WITHOUT ROWID;
CREATE TABLE reservations (last_run INTEGER, legs INTEGER);
CREATE TABLE blocks (run INTEGER, first INTEGER, last INTEGER, state TEXT, digest TEXT,
    ended INTEGER, measures_sum INTEGER, last_sum INTEGER, game_sums BLOB, changes BLOB,
    PRIMARY KEY (run, first));
CREATE TABLE snapshots (run INTEGER, step INTEGER, seal TEXT, state BLOB, PRIMARY KEY (run, step));
CREATE TABLE ends (run INTEGER, leg INTEGER, games INTEGER, status TEXT, stopped_by TEXT,
    error TEXT, seal TEXT, PRIMARY KEY (run, leg)) WITHOUT ROWID;
CREATE TABLE words (run INTEGER, word INTEGER, name TEXT, PRIMARY KEY (run, word)) WITHOUT ROWID;
CREATE TABLE measure_names (id INTEGER PRIMARY KEY, name TEXT UNIQUE, seal TEXT);
CREATE TABLE measure_values (run INTEGER, step INTEGER, id INTEGER, value REAL,
    PRIMARY KEY (run, step, id)) WITHOUT ROWID;
CREATE TABLE later_measures (run INTEGER, name TEXT, first INTEGER, last INTEGER,
    experiment INTEGER, settings TEXT, source TEXT, seal TEXT, last_seal TEXT,
    PRIMARY KEY (run, first, name)) WITHOUT ROWID;
CREATE VIEW measures AS
    SELECT run, step, name, value FROM measure_values CROSS JOIN measure_names USING (id);
CREATE VIEW latest_legs AS
    SELECT * FROM legs WHERE leg = (SELECT max(leg) FROM legs AS own WHERE own.run = legs.run);
CREATE VIEW runs AS
    SELECT run, experiment, game, condition, repeat,
        coalesce((SELECT last FROM blocks WHERE blocks.run = latest_legs.run
                  ORDER BY first DESC LIMIT 1), 0) AS games,
        coalesce(status, 'unfinished') AS status, stopped_by, error, parent, forked_at, setup
    FROM latest_legs CROSS JOIN setups USING (setup) LEFT JOIN ends USING (run, leg);
CREATE VIEW settings AS
    SELECT run, key, value FROM latest_legs CROSS JOIN setup_settings USING (setup);
CREATE VIEW groups AS
    SELECT run, name, first_agent, last_agent
    FROM latest_legs CROSS JOIN setup_groups USING (setup);
"""


@attrs.frozen
class Source:
    """The code behind one part."""

    use: str
    form: str
    """How it ran: "compiled" or "python"."""
    text: str
    """The digest of the material that holds its source text."""


@attrs.frozen(slots=False)
class Recipe:
    """A setup as the log holds it: data, with nothing to run."""

    game: str
    condition: str | None
    settings: Mapping[str, Any]
    """By dotted key. Bulky data stands as {"material": digest}."""
    groups: Mapping[str, Sequence[range]]
    story: Story
    parts: Mapping[str, Source]
    """By the key of the part's table, such as "update" or "groups.sceptics.feedback"."""
    materials: Sequence[Material] = attrs.field(default=(), eq=False)
    """Those that the settings and parts refer to. Only the writer needs them."""

    @property
    def group_rows(self) -> list[tuple[int, int, str]]:
        named = self.groups.items()
        return sorted((part.start, part.stop - 1, name) for name, parts in named for part in parts)

    @property
    def parts_json(self) -> dict[str, Any]:
        return {key: _as_json(source) for key, source in sorted(self.parts.items())}

    def seal(self, story: str) -> str:
        """`story` is the digest of the story's material."""
        settings = sorted(self.settings.items())
        return seal(self.game, self.condition, settings, self.group_rows, story, self.parts_json)


_as_json = functools.lru_cache(256)(attrs.asdict)


@attrs.frozen
class Leg:
    """A run follows one setup from step `first` on. A fork or an extension adds a leg."""

    run: int
    leg: int
    experiment: int
    setup: int
    repeat: int
    first: int
    seed: int
    parent: int | None = None
    forked_at: int | None = None

    def seal(self, setup_seal: str) -> str:
        return seal(*attrs.astuple(self, recurse=False), setup_seal)


@attrs.frozen
class LaterMeasure:
    """Values within one block that were taken after the run, and so lie outside its chain."""

    run: int
    name: str
    first: int
    last: int
    experiment: int
    settings: str
    """As JSON, with `use`."""
    source: str
    """The digest of the material that holds its source text."""

    def seal(self, points: np.ndarray) -> str:
        """`points` are its rows of (step, value)."""
        values = hashlib.sha256(canonical(points).astype("<f8").tobytes()).hexdigest()
        return seal(*attrs.astuple(self, recurse=False), values)


def materials_seal(leg: Leg, digests: Mapping[str, str]) -> str:
    return seal(leg.run, leg.leg, sorted(digests.items()))


def setting_cell(value: Any) -> tuple[Any, str]:
    """A setting's `value` and `type` columns."""
    if isinstance(value, bool):
        return value, "boolean"
    plain = value is None or isinstance(value, float | str) or type(value) is int
    return (value, "plain") if plain else (to_json(value), "json")


def setting_value(cell: Any, kind: str) -> Any:
    return bool(cell) if kind == "boolean" else json.loads(cell) if kind == "json" else cell


def is_material(value: Any) -> bool:
    """Whether a logged setting stands for bulky data."""
    return isinstance(value, Mapping) and value.keys() == {"material"}


def quoted(name: str) -> str:
    from sqlite_utils.db import quote_identifier

    return quote_identifier(name)


def games_view(game: str) -> str:
    return game.replace("-", "_") + "_games"


def row_table(game: str, story: Story) -> str:
    """Runs of one game share a table as long as their rows have the same columns."""
    shape = seal([attrs.astuple(column) for column in story.columns])
    return f"{game.replace('-', '_')}_rows_{shape[:8]}"


def declare_rows(db: "Database", game: str, story: Story, others: Mapping[str, Story]) -> None:
    """Make the story's table, and the game's view over it and the `others`, by table."""

    def shown(column: Column | None) -> str:
        if column is None:
            return "NULL"
        if column.kind == "choice":
            cases = (f"WHEN {at} THEN {db.quote(name)}" for at, name in enumerate(column.choices))
            return f"CASE {quoted(column.name)} {' '.join(cases)} END"
        return f"nullif({quoted(column.name)}, 0)" if column.kind == "word" else quoted(column.name)

    table = row_table(game, story)
    typed = (
        f"{quoted(c.name)} {'REAL' if c.kind == 'number' else 'INTEGER'}" for c in story.columns
    )
    db.execute(
        f"CREATE TABLE {quoted(table)} (run INTEGER, step INTEGER, {', '.join(typed)},"
        " PRIMARY KEY (run, step)) WITHOUT ROWID"
    )
    shapes = {name: {c.name: c for c in s.columns} for name, s in {**others, table: story}.items()}
    names = dict.fromkeys(name for columns in shapes.values() for name in columns)
    selects = (
        f"SELECT run, step, {', '.join(f'{shown(columns.get(n))} AS {quoted(n)}' for n in names)}"
        f" FROM {quoted(name)}"
        for name, columns in shapes.items()
    )
    db.create_view(games_view(game), " UNION ALL ".join(selects), replace=True)


def connect(path: Path, mode: str, timeout: float) -> "Database":
    from sqlite_utils import Database

    uri = f"{path.absolute().as_uri()}?mode={mode}"
    connection = sqlite3.connect(uri, timeout=timeout, uri=True, check_same_thread=False)
    connection.isolation_level = None
    return Database(connection, recursive_triggers=False, execute_plugins=False)


def patiently(path: Path, attempt: Callable[[], _T]) -> _T:
    """Try until no lock stands in the way. Ctrl-C is heard only between a connection's timeouts."""
    said, deadline = False, time.monotonic() + 2
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            if not getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise
        if not said and time.monotonic() >= deadline:
            notice(f"Waiting for another program to let go of {path}.")
            said = True


def is_blank(db: "Database", path: Path) -> bool:
    """Whether nothing has been written yet. Raises if something other than a log has."""
    try:
        # In one statement, since another command may be making the log this very moment.
        ((owner, version, tables),) = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchall()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_CORRUPT":
            raise DamagedLog(f"{path} is cut off or damaged: {error}.") from error
        if error.sqlite_errorname != "SQLITE_NOTADB":
            raise
        owner = version = tables = -1
    if (owner, version, tables) == (0, 0, 0) and path.stat().st_size != 1:  # SQLite ignores 1 byte
        return True
    if owner != APPLICATION_ID:
        raise BadInput(f"{path} is not a whorf log.")
    if version > VERSION:
        raise BadInput(
            f"{path} is from a newer version of whorf: it has format {version}, and this one"
            f" reads up to {VERSION}. Upgrade whorf."
        )
    return False
