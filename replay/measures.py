"""Stored measures. Whoever is handed a value gets it through `block_measures`, which checks it."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..kernel.errors import BadInput, DamagedLog, suggest
from ..kernel.log.checksums import measures_sum
from ..kernel.log.schema import LaterMeasure
from .store import Store, packed

Stretch = tuple[int, int, int]
"""A run, and a first and a last step."""

_VALUES_AT_ONCE = 2**14


def read_measures(store: Store, stretches: Iterable[Stretch]) -> Iterator[np.ndarray]:
    """For each, its rows of (step, id, value) in order, with NaN where a measure is undefined."""
    waiting = iter(stretches)
    for stretch in waiting:
        found, room = [], _VALUES_AT_ONCE
        with store.at_one_moment():  # short runs share a lock, which costs more than they do
            for each in itertools.chain([stretch], waiting):
                found.append(_read(store, *each))
                if (room := room - len(found[-1]) - 16) <= 0:
                    break
        yield from found


def last_values(
    store: Store, runs: Sequence[Mapping[str, Any]]
) -> Iterator[dict[str, float | None]]:
    """For each record of a run, the measures at its last measured step."""
    # Only a hint. If values have been lost, the blocks from there on fail their checksums.
    hints = store.query(
        "SELECT (SELECT cast(max(step) AS INTEGER) FROM measure_values"
        " WHERE run = json_extract(chosen.value, '$[0]')"
        " AND step <= json_extract(chosen.value, '$[1]')) FROM json_each(?) AS chosen",
        json.dumps(ends := [(run["run"], run["games"]) for run in runs]),
    )
    stretches = (
        (run, max(hint or 0, 0), games) for (run, games), (hint,) in zip(ends, hints, strict=True)
    )
    for values in read_measures(store, stretches):
        rows = values.tolist()
        yield {
            store.measure_name(number): None if value != value else value
            for step, number, value in rows
            if step == rows[-1][0]
        }


def by_name(store: Store, values: np.ndarray) -> dict[str, np.ndarray]:
    """Each measure's rows of (step, value)."""
    ids = values[:, 1]
    return {store.measure_name(n): values[ids == n, ::2] for n in sorted(set(ids.tolist()))}


def check_known(store: Store, name: str) -> None:
    """Ask after reading values, which tells a name that was lost from one that never was."""
    if name not in (known := store.measure_names()):
        raise BadInput(f'{store.path} has no measure "{name}". {suggest(name, known)}')


def block_measures(
    store: Store, stretch: Stretch, checksum: int, closing: bool = False, later: bool = True
) -> np.ndarray:
    """The values of a block, or if `closing` of its last step. Call it `at_one_moment`.

    Those that were taken `later` have seals of their own, and may be left out.
    """
    run, first, last = stretch
    start = last if closing else first
    rows = store.query(
        "SELECT step, id, value FROM measure_values WHERE run = ? AND step > ? AND step <= ?"
        " ORDER BY step, id",
        run, start - 1, last,
    )  # fmt: skip
    own = values = np.frombuffer(packed(rows, "ddd", "a measure"), "<f8").reshape(-1, 3)
    for taken, *seals in later_measures(store, run, first, last):
        if taken.last >= start:
            its = (own[:, 1] == store.measure_id(taken.name)) & (taken.first <= own[:, 0])
            its &= own[:, 0] <= taken.last
            if taken.seal(own[its, ::2]) != seals[closing]:
                raise DamagedLog(f'the measure "{taken.name}" is not as it was written')
            own = own[~its]
    if measures_sum(run, start, last, own) != checksum:
        raise DamagedLog("a measure is not as it was written")
    return values if later else own


def later_measures(
    store: Store, run: int, first: int, last: int
) -> list[tuple[LaterMeasure, str, str]]:
    """The records that begin in these steps, each with its `seal` and `last_seal`, unchecked."""
    found = []
    sql = "SELECT * FROM later_measures WHERE run = ? AND first > ? AND first <= ?"
    for *row, seal, last_seal in store.query(sql, run, first - 1, last):
        if [*map(type, row)] != [int, str, int, int, int, str, str]:
            raise DamagedLog("the record of a later measure has been changed")
        found.append((LaterMeasure(*row), seal, last_seal))
    return found


def _read(store: Store, run: int, first: int, last: int) -> np.ndarray:
    parts, step = [], first
    while step <= last:
        try:
            if not (block := store.block_at(run, step, "measures_sum, last_sum")):
                if last:
                    raise DamagedLog("a block is missing")
                break  # the run has not begun
            start, end, *sums = block
            closing = step == end
            parts.append(block_measures(store, (run, start, end), sums[closing], closing))
        except DamagedLog as error:
            raise store.placed(error, run, f"from step {step}") from None
        if closing and first == last:
            return parts[0]
        step = end + 1
    values = np.concatenate([np.empty((0, 3)), *parts])
    return values[slice(*values[:, 0].searchsorted([first, last + 1]))]
