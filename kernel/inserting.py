"""The hot insert, which sets the speed of a logged run."""

import functools
import sqlite3
from collections.abc import Sequence

import numpy as np

_ROWS_AT_ONCE = 1024


def insert_columns(
    db: sqlite3.Connection, table: str, run: int, step: int | None, columns: Sequence[np.ndarray]
) -> None:
    """Rows of the run, a step counted up from `step` unless that is None, and the columns."""
    rows, cells = _packed(columns)
    width, done = rows.shape[1], 0
    count = min(_ROWS_AT_ONCE, (db.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) - 2) // width)
    while done < len(rows):  # in powers of four, so that a few statements serve all lengths
        if batches := (len(rows) - done) // count:
            values = np.empty((batches, 2 + count * width), rows.dtype)
            values[:, 0], values[:, 1] = run, (step or 0) + done + count * np.arange(batches)
            values[:, 2:] = rows[done : done + batches * count].reshape(batches, -1)
            db.executemany(_sql(table, step is not None, cells, width, count), values.tolist())
        done, count = done + batches * count, max(1, count // 4)


def _packed(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, str]:
    """Small integers side by side in one, and the SQL that parts them: binding is the slow part.

    Beside floats, integers go as floats too. Those hold 53 bits, and turn back exactly.
    """
    room = 48 if any(column.dtype.kind == "f" for column in columns) else 56
    packed, cells, used = [], [], room
    for column in columns:
        highest = int(np.bitwise_or.reduce(column)) if column.dtype.kind == "i" else -1
        bits = 8 * max(1, (highest.bit_length() + 7) // 8)
        if highest < 0 or bits > room:
            packed.append(column)
            cells.append(f"column{len(packed) + 1}")
            used = room
            continue
        if used + bits > room:
            packed.append(0)
            used = 0
        packed[-1] = packed[-1] + (column << used)
        cells.append(f"column{len(packed) + 1}>>{used}&{2**bits - 1}")
        used += bits
    return np.column_stack(packed), ",".join(cells)


@functools.lru_cache(256)
def _sql(table: str, stepped: bool, cells: str, width: int, count: int) -> str:
    def row(index: int) -> str:
        return f"({index},{','.join(f'?{3 + width * index + at}' for at in range(width))})"

    quoted, rows = table.replace('"', '""'), ",".join(map(row, range(count)))
    # OR FAIL spares SQLite a journal for each statement; the transaction is rolled back anyway.
    head = f'INSERT OR FAIL INTO "{quoted}" SELECT ?1,{"?2+column1," * stepped}{cells}'
    return f"{head} FROM (VALUES {rows})"
