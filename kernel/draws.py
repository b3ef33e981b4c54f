"""Random draws that depend only on the run's seed, the step, the stream and their order in it.

A stream is SplitMix64, restarted at every step. So no draw depends on an earlier game's, and two
runs that differ in a rule still meet the same encounters.
"""

import functools
import hashlib

import numpy as np

Stream = np.ndarray

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1, _MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@functools.lru_cache(maxsize=4096)
def derive(*parts: int | str) -> int:
    """A 63-bit seed from other seeds and names: a run's from (seed, repeat), a stream's from it."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> 1


def mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


def restart(streams: np.ndarray, keys: np.ndarray, step: int) -> None:
    start = mix(keys[0] + np.uint64(step) * _GOLDEN)
    for index in range(len(streams)):
        streams[index] = start ^ keys[index]


def _bits(stream: Stream) -> np.uint64:
    stream[0] += _GOLDEN
    return mix(stream[0])


def uniform(stream: Stream) -> float:
    """From 0 up to, but not including, 1."""
    return float(np.int64(_bits(stream) >> np.uint64(11))) * 2.0**-53


def below(stream: Stream, limit: int) -> int:
    """One of 0 … limit − 1, for a limit below 2^32: the top word of bits × limit."""
    bits, half, times = _bits(stream), np.uint64(32), np.uint64(limit)
    return int(
        np.int64(((bits >> half) * times + ((bits << half >> half) * times >> half)) >> half)
    )


def draw_pair(stream: Stream, agents: int) -> tuple[int, int]:
    """Two different agents."""
    first, second = below(stream, agents), below(stream, agents - 1)
    return first, second + (second >= first)
