"""A block's own checksums, by which a reader checks what it reads without the rest of the chain."""

import functools
import struct
import zlib

import numpy as np

GAMES_PER_SUM = 8

_FACTOR = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio, which spreads small changes well
_PLACE = struct.Struct("<qqq").pack


def measures_sum(run: int, first: int, last: int, values: np.ndarray) -> int:
    """`values` are all the rows of (step, id, value) in these steps: in order, and canonical."""
    return zlib.crc32(values.astype("<f8", copy=False).data, zlib.crc32(_PLACE(run, first, last)))


def game_sums(rows: np.ndarray) -> bytes:
    """Four bytes for every `GAMES_PER_SUM` games, and for those left over."""
    cells = np.frombuffer(rows, "<u8")
    weights = _weights(GAMES_PER_SUM * rows.itemsize // 8)
    if rest := -len(cells) % len(weights):
        cells = np.concatenate([cells, np.zeros(rest, "<u8")])
    return (cells.reshape(-1, len(weights)) @ weights).view("<u4")[1::2].tobytes()


@functools.cache
def _weights(count: int) -> np.ndarray:
    return np.full(count, _FACTOR, "<u8").cumprod()
