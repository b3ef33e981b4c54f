"""A run's blocks read back as the spans that were written, and checked against their chain."""

import bisect
import collections
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import attrs
import numpy as np

from ..kernel.errors import DamagedLog
from ..kernel.log.formats import SPAN, Chain, Changes, Span, expand
from ..kernel.loop import next_measure
from ..kernel.words import STEP_BITS, invented_at
from .bounds import check_changes
from .games import read_games
from .measures import block_measures, by_name

if TYPE_CHECKING:
    from .run import LoggedRun


@attrs.frozen
class Head:
    """A row of `blocks`, less its changes."""

    first: int
    last: int
    state: str | None
    digest: str
    ended: int | None = None
    measures_sum: int = 0

    @property
    def is_readable(self) -> bool:
        texts = type(self.digest) is str and isinstance(self.state, str | None)
        return texts and type(self.first) is type(self.last) is int and self.last >= 0


class Spans:
    """Reads a run as far as it had got when the `LoggedRun` was made."""

    def __init__(self, run: "LoggedRun") -> None:
        self.run, self._query = run, run.store.query
        self.keep: str = run.settings["keep"]
        columns = ", ".join(attrs.fields_dict(Head))
        sql = f"SELECT {columns} FROM blocks WHERE run = ? AND first <= ?"
        self.heads = [Head(*row) for row in self._query(sql, run.number, run.games)]
        if not all(head.is_readable for head in self.heads):
            raise run.store.damaged(f"run {run.number} has a block with no steps or no digest")
        self.heads.sort(key=lambda head: head.first)
        self.last = self.heads[-1].last if self.heads else -1
        self.chain = Chain()
        """As it goes on from the last span that was read."""
        self._other_words: dict[int, list[tuple[int, str]]] | None = None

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

    def up_to(self, step: int) -> Iterator[Span]:
        """Checked spans from the start, the last of them cut at this step."""
        for span in self:
            yield within(span, 0, step)
            if span.last >= step:
                return
        raise self.run.store.damaged(f"run {self.run.number} has no block for step {step}")

    def check_up_to(self, step: int) -> None:
        collections.deque(self.up_to(step), maxlen=0)

    def check(self, step: int) -> None:
        """Raise unless the block that holds this step is as it was written."""
        if not any(span.last >= step for span in self.since(step)):
            raise self.run.store.damaged(f"run {self.run.number} has no block for step {step}")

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

    def _read(self, head: Head) -> tuple[Span, bytes | None]:
        rows = changes = encoded = None
        sql = "SELECT changes FROM blocks WHERE run = ? AND first = ?"
        blob = next((blob for (blob,) in self._query(sql, self.run.number, head.first)), None)
        if not 0 <= head.first <= head.last <= head.first + SPAN[self.keep]:
            raise DamagedLog("the block's range of steps is impossible")
        if self.keep == "games":
            rows = read_games(self.run, [(max(head.first, 1), head.last)])
            encoded = expand(blob or b"")
            changes = Changes.decode(encoded, head.first)
            check_changes(self.run.recipe, changes, head.first, head.last)
        elif blob is not None:
            raise DamagedLog("the block has changes, though the run keeps none")
        store, stretch = self.run.store, (self.run.number, head.first, head.last)
        with store.at_one_moment():
            values = block_measures(store, stretch, head.measures_sum, later=False)
        words, measures = self._words(head), by_name(store, values)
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
