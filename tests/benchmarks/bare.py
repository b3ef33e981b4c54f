"""The limit on logging: the writer's insert alone."""

import contextlib
import sqlite3
import tempfile
import time
from pathlib import Path

import numpy as np

from whorf.kernel.log.inserting import insert_columns

ROWS, BLOCK = 2**21, 2**13


def bare_insert(*highs):
    """Seconds for a game's row and nothing else, in one transaction. A column is below its high."""
    block = [np.random.default_rng(at).integers(0, high, BLOCK) for at, high in enumerate(highs)]
    columns = ", ".join(f"c{at} INTEGER" for at in range(len(highs)))
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(sqlite3.connect(Path(folder, "bare.db"))) as db,
    ):
        db.execute("PRAGMA page_size = 16384")
        db.execute(f"CREATE TABLE t (run, step, {columns}, PRIMARY KEY (run, step)) WITHOUT ROWID")
        start = time.perf_counter()
        for step in range(0, ROWS, BLOCK):
            insert_columns(db, "t", 1, step, block)
        db.commit()
        return (time.perf_counter() - start) / ROWS
