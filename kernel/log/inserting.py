"""The hot insert, which sets the speed of a logged run."""

import functools
import sqlite3
from collections.abc import Sequence

import numpy as np

from .schema import quoted

_ROWS_AT_ONCE = 1024


def insert_columns(
    db: sqlite3.Connection, table: str, run: int, step: int | None, columns: Sequence[np.ndarray]
) -> None:
    """Rows of the run, a step counted up from `step` unless that is None, and the columns."""
    rows, cells = _packed(columns)
    width, done, keys = rows.shape[1], 0, 1 if step is None else 2
    count = min(_ROWS_AT_ONCE, (db.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) - 2) // width)
    while done < len(rows):  # in powers of eight, so that a few statements serve all lengths
        if batches := (len(rows) - done) // count:
            values = np.empty((batches, keys + count * width), rows.dtype)
            values[:, 0] = run
            if step is not None:
                values[:, 1] = step + done + count * np.arange(batches)
            values[:, keys:] = rows[done : done + batches * count].reshape(batches, -1)
            db.executemany(_sql(table, step is not None, cells, width, count), values.tolist())
        done, count = done + batches * count, max(1, count // 8)


def _packed(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, str]:
    """Small integers side by side in one, and the SQL that parts them: binding is the slow part.

    Beside floats, integers go as floats too, as long as they fit in 53 bits and so turn back.
    """
    room = 48 if any(column.dtype.kind == "f" for column in columns) else 56
    packed, cells, used, mask, wide = [], [], room, 0, False
    for column in columns:
        highest = int(np.bitwise_or.reduce(column)) if column.dtype.kind == "i" else -1
        bits = 8 * max(1, (highest.bit_length() + 7) // 8)
        if highest < 0 or bits > room:
            packed.append(column)
            cells.append(f"column{len(packed) + 1}")
            wide |= column.dtype.kind == "i" and bool((np.abs(column, dtype=float) >= 2**53).any())
            used = room
        elif used + bits > room:
            packed.append(column)
            cells.append(f"column{len(packed) + 1}")
            used = bits
        else:
            packed[-1] = packed[-1] + (column << used)
            cells[-1] += f"&{mask}"  # the topmost needs none
            cells.append(f"column{len(packed) + 1}>>{used}")
            used += bits
        mask = 2**bits - 1
    return np.stack(packed, 1, dtype=object if wide and room == 48 else None), ",".join(cells)


@functools.lru_cache(256)
def _sql(table: str, stepped: bool, cells: str, width: int, count: int) -> str:
    """Not `?1`, `?2` …: from Python 3.12, binding those takes time quadratic in their number."""
    rows = (f"({index}{',?' * width})" for index in range(count))
    # OR FAIL spares SQLite a journal for each statement; the transaction is rolled back anyway.
    head = f"INSERT OR FAIL INTO {quoted(table)} SELECT ?,{'?+column1,' * stepped}{cells}"
    return f"{head} FROM (VALUES {','.join(rows)})"
