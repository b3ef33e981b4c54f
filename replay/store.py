"""The file behind a log: short queries, and a check on each thing that they bring back."""

import contextlib
import functools
import itertools
import json
import math
import sqlite3
import struct
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..kernel.errors import BadInput, DamagedLog
from ..kernel.log import schema
from ..kernel.log.formats import Material, expand, seal
from ..kernel.log.schema import Recipe, Source
from ..kernel.story import Story


class Store:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise BadInput(f"there is no log at {path}.")
        self.path, self._lock = path, threading.RLock()
        self.story = functools.cache(self.story)
        self.setup = functools.cache(self.setup)
        self.swept = functools.cache(self.swept)
        self.measure_name = functools.cache(self.measure_name)
        self.measure_id = functools.cache(self.measure_id)
        try:
            # Not "ro", which could not roll back what a killed writer left half done.
            self.db = schema.connect(path, "rw", timeout=2)
            weakref.finalize(self, self.db.close)
            self.db.conn.executescript(
                "PRAGMA query_only = ON; PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON"
            )
            blank = schema.patiently(path, lambda: schema.is_blank(self.db, path))
        except (DamagedLog, UnicodeDecodeError) as error:
            raise self._cut_off() or self.damaged(str(error.__cause__ or error)) from error
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname == "SQLITE_READONLY_ROLLBACK":
                raise BadInput(
                    f"{path} was left in the middle of a write. Copy it and {path}-journal to a"
                    " folder that you can write to."
                ) from error
            raise BadInput(f"cannot read {path}: {error}.") from error
        if blank:
            raise BadInput(f"{path} is empty: no run has been logged in it.")
        # SQLite notices a lost page, but would read the lost end of the last one as zeros.
        ((size,),) = self.query("PRAGMA page_size")
        with self.at_one_moment():  # so that no writer is half way through a page
            self.query("PRAGMA schema_version")
            partial = path.stat().st_size % size
        if partial:
            raise self._cut_off() or self.damaged("its last page is not whole")

    def _cut_off(self) -> DamagedLog | None:
        """SQLite's header states the file's size."""
        with self.path.open("rb") as file:
            header = file.read(32).ljust(32, b"\0")
        stated = int.from_bytes(header[16:18]) * int.from_bytes(header[28:32])
        if (size := self.path.stat().st_size) >= max(stated, 100):
            return None
        whole = f" of its {stated:,}" * (stated > size)
        return DamagedLog(
            f"{self.path} is cut off: it has only {size:,}{whole} bytes. Copy it again."
        )

    def query(self, sql: str, *parameters: Any, **named: Any) -> list[Any]:
        """All the rows at once, so that no lock outlives the call to hold up a writer.

        A value that is used twice goes by name: Python 3.12 began by warning of numbered ones.
        """
        try:
            with self._lock:
                return schema.patiently(
                    self.path, lambda: self.db.conn.execute(sql, named or parameters).fetchall()
                )
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self.damaged(str(error)) from error

    @contextlib.contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """The queries in here see no commit between them. Keep it short, as writers wait."""
        with self._lock:
            self.query("BEGIN")
            try:
                yield
            finally:
                self.db.conn.rollback()

    def damaged(self, what: str) -> DamagedLog:
        return DamagedLog(f"{self.path} is damaged: {what}.")

    def problem(self, error: DamagedLog) -> str:
        """What `damaged` was told."""
        return str(error).removeprefix(f"{self.path} is damaged: ").rstrip(".")

    def placed(self, error: DamagedLog, run: int, where: str) -> DamagedLog:
        return self.damaged(f"in run {run}, {where}, {self.problem(error)}")

    def block_at(self, run: int, step: int, columns: str) -> tuple[Any, ...] | None:
        """The `first`, `last` and these columns of the block that holds the step."""
        # By rowid, so that `run` and `first` are the block's own and not its index's.
        for first, last, *cells in self.query(
            f"SELECT first, last, {columns} FROM blocks WHERE +run = :run AND rowid ="
            " (SELECT rowid FROM blocks WHERE run = :run AND first <= :step ORDER BY first DESC)",
            run=run, step=step,
        ):  # fmt: skip
            if type(first) is type(last) is int and 0 <= first <= step <= last:
                return first, last, *cells
        return None

    def swept(self, experiment: int) -> list[str]:
        """The keys of the settings that it swept."""
        sql = "SELECT * FROM experiments WHERE experiment = ?"
        for *cells, sealed in self.query(sql, experiment):
            if is_sealed(sealed, *cells):
                return json.loads(cells[2])
        raise self.damaged(f"the record of experiment {experiment} is missing or changed")

    def measure_name(self, number: float) -> str:
        for *cells, sealed in self.query("SELECT * FROM measure_names WHERE id = ?", number):
            if is_sealed(sealed, *cells):
                return cells[1]
        raise self.damaged("the name of a measure is missing or changed")

    def measure_names(self) -> dict[str, int]:
        """With their ids."""
        return {self.measure_name(n): n for (n,) in self.query("SELECT id FROM measure_names")}

    def measure_id(self, name: str) -> int:
        """Of a measure that the log speaks of."""
        if (number := self.measure_names().get(name)) is None:
            raise self.damaged("the name of a measure is missing or changed")
        return number

    def material(self, digest: str) -> Material:
        for (data,) in self.query("SELECT data FROM materials WHERE digest = ?", digest):
            with contextlib.suppress(DamagedLog):
                if (material := Material(expand(data))).digest == digest:
                    return material
        raise self.damaged(f"the material {digest} is missing or changed")

    def story(self, digest: str) -> Story:
        return Story.from_json(self.material(digest).value)

    def setup(self, setup: int) -> tuple[Recipe, str]:
        """Its recipe and its seal."""
        columns = "game, condition, story, row_table, parts, seal"
        found = self.query(f"SELECT {columns} FROM setups WHERE setup = ?", setup)
        cells = self.query(
            "SELECT key, value, type FROM setup_settings WHERE setup = ? ORDER BY 1", setup
        )
        members = self.query("SELECT * FROM setup_groups WHERE setup = ? ORDER BY 2", setup)
        try:
            ((game, condition, story, table, parts, sealed),) = found
            groups: dict[str, list[range]] = {}
            for _, first, last, name in members:
                groups.setdefault(name, []).append(range(first, last + 1))
            settings = {key: schema.setting_value(cell, kind) for key, cell, kind in cells}
            sources = {key: Source(**source) for key, source in json.loads(parts).items()}
            recipe = Recipe(game, condition, settings, groups, self.story(story), sources)
            if recipe.seal(story) == sealed and table == schema.row_table(game, recipe.story):
                return recipe, sealed
        except DamagedLog:
            raise
        except (ValueError, TypeError, AttributeError):
            pass
        raise self.damaged(f"the settings of setup {setup} are not as they were written")


def is_sealed(sealed: Any, *cells: Any) -> bool:
    try:
        return seal(*cells) == sealed
    except (TypeError, ValueError):  # a cell has turned into something that JSON cannot hold
        return False


def packed(rows: list[tuple[Any, ...]], codes: str, what: str) -> bytes:
    """Twice as fast as `np.array`, which would also round 3.5 to agent 3 without a word."""
    pack = struct.Struct("<" + codes).pack
    with contextlib.suppress(struct.error):
        return b"".join(itertools.starmap(pack, rows))
    try:
        return b"".join(pack(*[math.nan if c is None else c for c in cells]) for cells in rows)
    except struct.error:
        raise DamagedLog(f"{what} has a value of the wrong type") from None
