"""Appending to a log. Blocks are written on a thread, while the next ones are played."""

import contextlib
import datetime
import functools
import importlib.metadata
import platform
import queue
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from ..errors import BadInput, WhorfError
from ..run import Block
from ..story import Story
from . import schema
from .checksums import game_sums, measures_sum
from .formats import Material, canonical, compress, expand, seal, snapshot_seal, to_json
from .inserting import insert_columns
from .schema import Leg, Recipe

_COMMIT_EVERY = 0.5  # seconds: a commit waits for the disk, so short runs share one
_PAUSE = 0.003  # after it, for another command to take its turn: SQLite keeps no queue


class Writer:
    """A context manager. Leaving it writes all that was appended, even after an error."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._queue: queue.Queue[Callable[[], None] | None] = queue.Queue(maxsize=4)
        self._thread = threading.Thread(target=self._drain, name="whorf-writer", daemon=True)
        self._error: BaseException | None = None
        self._row_table = functools.cache(self._row_table)
        self._measure_id = functools.cache(self._measure_id)
        self._declare = functools.cache(self._declare)
        self._patiently = functools.partial(schema.patiently, path)
        self._stored: set[str] = set()
        with self._explained():
            self.db = schema.connect(path, "rwc", timeout=_PAUSE / 3)
            self._patiently(lambda: schema.is_blank(self.db, path))
            self.db.execute("PRAGMA page_size = 16384")  # takes effect in a new file only

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.put(None)
        self._thread.join()
        self.db.close()
        if self._error:
            raise self._error

    @contextlib.contextmanager
    def transaction(self, huge: bool = False) -> Iterator[None]:
        """For what a command writes before its first block.

        A `huge` one goes to the disk as it grows, which shuts out readers, this command's too.
        """
        spill = 4001 if huge else "OFF"  # pages. SQLite reads a multiple of 256 as "off"
        with self._explained():
            self._patiently(lambda: self.db.execute(f"PRAGMA cache_spill = {spill}"))
            self._patiently(lambda: self.db.execute("BEGIN IMMEDIATE"))
            try:
                if schema.is_blank(self.db, self.path):
                    self.db.executescript(schema.SCHEMA)
                yield
                self._patiently(self.db.conn.commit)
            finally:
                self.db.conn.rollback()

    def add_experiment(self, command: str, swept: Sequence[str]) -> int:
        versions = {name: importlib.metadata.version(name) for name in ("whorf", "numpy", "numba")}
        versions |= {"python": platform.python_version(), "machine": platform.machine()}
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        number = self._next("experiments", "experiment")
        row = number, command, to_json(list(swept)), now, to_json(versions)
        return self._insert("experiments", [(*row, seal(*row))])

    def add_setup(self, recipe: Recipe) -> tuple[int, str]:
        """Its number, and its seal."""
        story, table = self._declare(recipe.game, recipe.story)
        self.store(recipe.materials)
        sealed = recipe.seal(story.digest)
        row = recipe.game, recipe.condition, story.digest, table, to_json(recipe.parts_json), sealed
        setup = self._insert("setups", [(None, *row)])
        cells = [
            (setup, key, *schema.setting_cell(value)) for key, value in recipe.settings.items()
        ]
        self._insert("setup_settings", cells)
        self._insert("setup_groups", [(setup, *group) for group in recipe.group_rows])
        return setup, sealed

    def _declare(self, game: str, story: Story) -> tuple[Material, str]:
        """The story as it is stored, and the table for its games."""
        material, table = Material.of(story.to_json()), schema.row_table(game, story)
        self.store([material])
        if table not in self.db.table_names():
            others = self.db.execute(
                "SELECT row_table, data FROM setups JOIN materials ON digest = story"
                " WHERE game = ? GROUP BY row_table ORDER BY min(setup)",
                [game],
            ).fetchall()
            stories = {name: Story.from_json(Material(expand(data)).value) for name, data in others}
            schema.declare_rows(self.db, game, story, stories)
        return material, table

    def next_run(self) -> int:
        return self._next("legs", "run")

    def add_legs(self, legs: Sequence[Leg], setup_seal: str) -> None:
        rows = [(*attrs.astuple(leg, recurse=False), leg.seal(setup_seal)) for leg in legs]
        self._insert("legs", rows)
        self._insert("reservations", [(max(leg.run for leg in legs), len(legs))])

    def add_later_measure(self, later: schema.LaterMeasure, points: np.ndarray) -> None:
        seals = later.seal(points), later.seal(points[-1:])
        self._insert("later_measures", [(*attrs.astuple(later), *seals)])
        self._insert_measures(later.run, {later.name: points})

    def store(self, materials: Iterable[Material]) -> None:
        for material in materials:
            if material.digest not in self._stored:
                row = material.digest, compress(material.data)
                self._insert("materials", [row], "OR IGNORE")
                self._stored.add(material.digest)

    def append(self, leg: Leg, block: Block) -> None:
        """Waits if the writer is behind, so that memory stays bounded."""
        self.later(functools.partial(self.write, leg, block))

    def later(self, write: Callable[[], None]) -> None:
        """Call this on the writer's thread, inside a transaction."""
        if self._error:
            raise self._error
        self._queue.put(write)

    def write(self, leg: Leg, block: Block) -> None:
        run, span = leg.run, block.span
        values = self._insert_measures(run, span.measures)
        if played := span.last >= span.first:
            sums = (
                measures_sum(run, span.first, span.last, values),
                measures_sum(run, span.last, span.last, values[values[:, 0] == span.last]),
                None if span.rows is None else game_sums(span.rows),
            )
            row = run, span.first, span.last, span.state, block.digest, block.end and leg.leg
            self._insert("blocks", [(*row, *sums, block.packed)])
        if span.rows is not None:
            table, columns = self._row_table(leg.setup), span.rows.dtype.names or ()
            games = [span.rows[name] for name in columns]
            insert_columns(self.db.conn, table, run, max(span.first, 1), games)
        self._insert("words", [(run, *word) for word in span.words])
        self.store(block.materials.values())
        used = [(run, leg.leg, name, each.digest) for name, each in block.materials.items()]
        self._insert("leg_materials", used, "OR IGNORE")
        if digests := {name: digest for _, _, name, digest in used}:
            row = run, leg.leg, schema.materials_seal(leg, digests)
            self._insert("material_seals", [row], "OR IGNORE")
        if block.snapshot:
            sealed = snapshot_seal(block.digest, block.snapshot)
            self._insert("snapshots", [(run, span.last, sealed, block.snapshot)])
        if block.end:
            row = run, leg.leg, max(span.last, 0), *block.end
            self._insert("ends", [(*row, seal(*row, block.digest if played else ""))])

    def _drain(self) -> None:
        write = self._queue.get()
        try:
            while write:
                with self.transaction():
                    deadline = time.monotonic() + _COMMIT_EVERY
                    with contextlib.suppress(queue.Empty):
                        while write:
                            write()
                            if (left := deadline - time.monotonic()) <= 0:
                                break
                            write = self._queue.get(timeout=left)
                if write:
                    time.sleep(_PAUSE)
                    write = self._queue.get()
        except BaseException as error:
            self._error = error
            while write:  # so that nobody waits on a full queue
                write = self._queue.get()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise WhorfError(f"another command is playing the same run in {self.path}.") from error
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
                raise BadInput(f"cannot write to {self.path}: {error}.") from error
            raise WhorfError(
                f"cannot write to {self.path}: {error}. What was written is whole:"
                " make room if the disk is full, then go on with `whorf resume`."
            ) from error

    def _insert(self, table: str, rows: Sequence[Sequence[Any]], clash: str = "") -> int:
        if not rows:
            return 0
        sql = f"INSERT {clash} INTO {table} VALUES ({','.join('?' * len(rows[0]))})"
        self.db.conn.executemany(sql, rows[:-1])
        return self.db.conn.execute(sql, rows[-1]).lastrowid or 0

    def _row_table(self, setup: int) -> str:
        sql = "SELECT row_table FROM setups WHERE setup = ?"
        return self.db.execute(sql, [setup]).fetchone()[0]

    def _next(self, table: str, column: str) -> int:
        return self.db.execute(f"SELECT coalesce(max({column}), 0) + 1 FROM {table}").fetchone()[0]

    def _measure_id(self, name: str) -> int:
        row = self._next("measure_names", "id"), name
        self._insert("measure_names", [(*row, seal(*row))], "OR IGNORE")
        return self.db.execute("SELECT id FROM measure_names WHERE name = ?", [name]).fetchone()[0]

    def _insert_measures(self, run: int, measures: dict[str, np.ndarray]) -> np.ndarray:
        """Returns the rows of (step, id, value), as a reader will find them."""
        table, at = np.empty((sum(map(len, measures.values())), 3)), 0
        for name, rows in measures.items():
            own = table[at : (at := at + len(rows))]
            own[:, ::2], own[:, 1] = rows, self._measure_id(name)
        if len(table):
            table = canonical(table.take(np.lexsort((table[:, 1], table[:, 0])), axis=0))
            steps, ids = table[:, :2].T.astype(np.int64)
            insert_columns(self.db.conn, "measure_values", run, None, (steps, ids, table[:, 2]))
        return table
