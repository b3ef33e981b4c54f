"""A run's blocks read back as the spans that were written, and checked against their chain."""

import bisect
import itertools
import math
import struct
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ..kernel.errors import DamagedLog
from ..kernel.formats import SPAN, Chain, Changes, Span, expand
from ..kernel.loop import next_measure
from ..kernel.schema import LaterMeasure, row_table
from ..kernel.words import STEP_BITS, invented_at
from .bounds import check_changes, check_rows

if TYPE_CHECKING:
    from .run import LoggedRun


@attrs.frozen
class Head:
    """A row of `blocks`, less its changes."""

    first: int
    last: int
    state: str | None
    digest: str

    @property
    def is_readable(self) -> bool:
        texts = type(self.digest) is str and isinstance(self.state, str | None)
        return texts and type(self.first) is type(self.last) is int and self.last >= 0


class Spans:
    """Reads a run as far as it had got when the `LoggedRun` was made."""

    def __init__(self, run: "LoggedRun") -> None:
        self.run, self._query = run, run.store.query
        self.keep: str = run.settings["keep"]
        sql = "SELECT first, last, state, digest FROM blocks WHERE run = ? AND first <= ?"
        self.heads = [Head(*row) for row in self._query(sql, run.number, run.games)]
        if not all(head.is_readable for head in self.heads):
            raise run.store.damaged(f"run {run.number} has a block with no steps or no digest")
        self.heads.sort(key=lambda head: head.first)
        self.last = self.heads[-1].last if self.heads else -1
        self.chain = Chain()
        """As it goes on from the last span that was read."""
        self._other_words: dict[int, list[tuple[int, str]]] | None = None
        self._recent: Span | None = None
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[Span]:
        return self.since(0)

    def since(self, step: int) -> Iterator[Span]:
        """Checked spans from the start of the link that holds this step, or a little before."""
        ends = {leg.first - 1 for leg in self.run.legs} | {self.last}
        at = bisect.bisect_left(self.heads, step, key=lambda head: head.last)
        while at and ((end := self.heads[at - 1].last) % SPAN[self.keep] or end in {0, *ends}):
            at -= 1
        start = self.heads[at - 1] if at else Head(-1, -1, None, "")
        self.chain, expected = Chain(start.digest), start.last + 1
        for head in itertools.islice(self.heads, at, None):
            with self.run.placing_damage(f"steps {head.first} to {head.last}"):
                if head.first != expected:
                    raise DamagedLog("the block before is missing")
                span = self.linked(head)
            expected = head.last + 1
            yield span

    def check_up_to(self, step: int) -> None:
        if not any(span.last >= step for span in self):
            raise self.run.store.damaged(f"run {self.run.number} has no block for step {step}")

    def holding(self, step: int) -> Span:
        """The checked span that has this step."""
        with self._lock:
            span = self._recent
            if not (span and span.first <= step <= span.last):
                span = self._recent = next((s for s in self.since(step) if s.last >= step), None)
        if span is None:
            raise self.run.store.damaged(f"run {self.run.number} has no block for step {step}")
        return span

    def linked(self, head: Head) -> Span:
        """Read a block, and add it to the chain, which must then give the block's digest."""
        span, encoded = self._read(head)
        before = attrs.evolve(self.chain)
        if self.chain.add(span, encoded) != head.digest:
            raise DamagedLog("a game, change, measure or word is not as it was written")
        if (going_on := self.going_on(span)) is not span:
            before.add(going_on, encoded)
            self.chain = before
        return span

    def going_on(self, span: Span) -> Span:
        """Less what was recorded only because the run ended there: see docs/log-format.md."""
        closing = any(len(rows) and rows[-1, 0] == span.last for rows in span.measures.values())
        if closing and self.last_scheduled(span.last) != span.last:
            earlier = {name: rows[rows[:, 0] < span.last] for name, rows in span.measures.items()}
            span = attrs.evolve(span, measures=earlier)
        return attrs.evolve(span, state=None) if span.state else span

    def last_scheduled(self, step: int) -> int:
        """The last step up to this one at which measures were due, had the run gone on."""
        leg = self.run.leg_at(step)
        every = self.run.recipe_at(step).settings["measure_every"] or 0
        following = next_measure(step, every)
        found = bisect.bisect_left(range(step), following, key=lambda s: next_measure(s, every))
        return found if found >= leg.first else self.last_scheduled(leg.first - 1)

    def later(self) -> list[tuple[LaterMeasure, str]]:
        """The measures that were taken afterwards, each with its seal."""
        rows = self._query("SELECT * FROM later_measures WHERE run = ?", self.run.number)
        return [(LaterMeasure(*row), seal) for *row, seal, _ in rows]

    def measures(self, first: int, last: int, later: bool = False) -> dict[str, np.ndarray]:
        """Each measure's rows of (step, value): those of the run itself, or the `later` ones."""
        rows = self._query(
            "SELECT step, value, id FROM measure_values WHERE run = ? AND step > ? AND step <= ?",
            self.run.number, first - 1, last,
        )  # fmt: skip
        names = dict(self._query("SELECT id, name FROM measure_names"))
        try:
            table = _packed(rows, np.dtype("<f8,<f8,<f8")).view("<f8").reshape(-1, 3)
            found = {names[n]: table[table[:, 2] == n, :2] for n in np.unique(table[:, 2]).tolist()}
            added = {name: np.zeros(len(points), bool) for name, points in found.items()}
            for each, _ in self.later():  # read second, since they commit with their values
                if each.name in found:
                    steps = found[each.name][:, 0]
                    added[each.name] |= (each.first <= steps) & (steps <= each.last)
            if not all(type(name) is str for name in found):
                raise TypeError
        except (struct.error, KeyError, TypeError):
            raise DamagedLog("a measure has no name, or is not a number") from None
        return {name: points[added[name] == later] for name, points in found.items()}

    def _read(self, head: Head) -> tuple[Span, bytes | None]:
        rows = changes = encoded = None
        sql = "SELECT changes FROM blocks WHERE run = ? AND first = ?"
        blob = next((blob for (blob,) in self._query(sql, self.run.number, head.first)), None)
        if not 0 <= head.first <= head.last <= head.first + SPAN[self.keep]:
            raise DamagedLog("the block's range of steps is impossible")
        if self.keep == "games":
            first, steps = max(head.first, 1), "> ? AND step <= ?"
            rows = read_games(self.run, steps, (first - 1, head.last), head.last - first + 1)
            encoded = expand(blob or b"")
            changes = Changes.decode(encoded, head.first)
            check_changes(self.run.recipe, changes, head.first, head.last)
        elif blob is not None:
            raise DamagedLog("the block has changes, though the run keeps none")
        words, measures = self._words(head), self.measures(head.first, head.last)
        return Span(head.first, head.last, rows, changes, words, measures, head.state), encoded

    def _words(self, head: Head) -> list[tuple[int, str]]:
        """The first word of each step is found by its range, and the rare others are read once."""
        sql, number = "SELECT word, name FROM words WHERE run = ? AND word", self.run.number
        if self._other_words is None:
            self._other_words, firsts = {}, [each.first for each in self.heads]
            for word, name in [
                *self._query(f"{sql} <= 0", number),
                *self._query(f"{sql} >= ?", number, 2**STEP_BITS),
            ]:
                if (step := invented_at(word) if type(word) is int else 0) <= self.last:
                    first = firsts[bisect.bisect_right(firsts, step) - 1]
                    self._other_words.setdefault(first, []).append((word, name))
        words = self._query(f"{sql} > ? AND word <= ?", number, max(head.first - 1, 0), head.last)
        words += self._other_words.get(head.first, [])
        if not all(type(word) is int and type(name) is str for word, name in words):
            raise DamagedLog("a word has a value of the wrong type")
        return words


class Fold:
    """The state that a stream of changes leaves, in bounded memory."""

    def __init__(self) -> None:
        self._parts = [Changes(*(np.empty(0, code) for code in "BBBBBBBd"))]
        self._pending = 0

    @property
    def settled(self) -> Changes:
        """The state when it was last worked out."""
        return self._parts[0]

    def add(self, changes: Changes) -> None:
        self._parts.append(changes)
        self._pending += len(changes)
        if self._pending > 2**18 + len(self.settled):
            self.state()

    def state(self) -> Changes:
        if self._pending:
            self._parts, self._pending = [Changes.join(self._parts).latest()], 0
        return self.settled


def within(span: Span, first: int, last: int) -> Span:
    """The part of a span that lies in these steps."""
    first, last = max(first, span.first), min(last, span.last)
    if (first, last) == (span.first, span.last):
        return span
    rows, changes, start = span.rows, span.changes, max(span.first, 1)
    if rows is not None and changes is not None:
        rows = rows[max(first, 1) - start : last + 1 - start]
        changes = changes[slice(*np.searchsorted(changes.step, [first, last + 1]))]
    words = [word for word in span.words if first <= invented_at(word[0]) <= last]
    measures = {n: p[(first <= p[:, 0]) & (p[:, 0] <= last)] for n, p in span.measures.items()}
    return Span(
        first, last, rows, changes, words, measures, span.state if last == span.last else None
    )


def read_games(run: "LoggedRun", test: str, given: Sequence[Any], count: int) -> np.ndarray:
    """The `count` games whose steps pass a test in SQL. They are possible, but not yet checked."""
    table = row_table(run.recipe.game, run.story).replace('"', '""')
    # A step that is not whole spoils its row, which is quicker than reading every step.
    speaker, *others = (f"[{column.name}]" for column in run.story.columns)
    found = run.store.query(
        f"SELECT iif(typeof(step) = 'integer', {speaker}, ''), {', '.join(others)}"
        f' FROM "{table}" WHERE run = ? AND step {test} ORDER BY step',
        run.number, *given,
    )  # fmt: skip
    if len(found) != count:
        raise DamagedLog(f"there are {len(found):,} games in place of {count:,}")
    try:
        rows = _packed(found, run.story.row)
    except struct.error:
        raise DamagedLog("a game has a value of the wrong type") from None
    check_rows(run.recipe, rows)
    return rows


def _packed(rows: list[tuple[Any, ...]], row: np.dtype) -> np.ndarray:
    """Twice as fast as `np.array`, which would also round 3.5 to agent 3 without a word."""
    codes = ("d" if row[name].kind == "f" else "q" for name in row.names or ())
    pack = struct.Struct("<" + "".join(codes)).pack
    try:
        data = b"".join(itertools.starmap(pack, rows))
    except struct.error:
        data = b"".join(pack(*[math.nan if c is None else c for c in cells]) for cells in rows)
    return np.frombuffer(data, row)
