"""One run, advanced a block at a time. Running, resuming, forking and checking all use this."""

import functools
import hashlib
import weakref
from collections.abc import Callable, Mapping
from typing import NamedTuple

import attrs
import numpy as np

from . import loop
from .assembly import add_measures, assemble
from .calls import Callbacks, Unanswered, take
from .compiler import Compiler
from .draws import restart
from .errors import RunFailed, failure
from .log.formats import SPAN, Chain, Changes, Material, Span, canonical, compress, snapshot_of
from .parts import Setup
from .stage import Stage, labels_in
from .state import Names, State
from .structs import layout_of
from .tables import NoRoom, contents, doubled, refill, repack, tidy
from .words import name_of, namer


class End(NamedTuple):
    status: str
    stopped_by: str | None = None
    error: str | None = None


@attrs.frozen(eq=False)
class Block:
    """What is committed together, or not at all."""

    span: Span
    """Without its changes, which are packed."""
    packed: bytes | None
    digest: str
    snapshot: bytes | None = None
    materials: Mapping[str, Material] = attrs.field(factory=dict)
    """In the first block that is played under a setup."""
    end: End | None = None


@attrs.frozen(eq=False)
class Checkpoint:
    """All that a run needs to go on after `step`. Left empty, it is the beginning."""

    step: int = -1
    state: Changes | None = None
    counts: np.ndarray | int = 0
    """The `Setup.tally` of the games since the last scheduled measure."""
    chain: Chain = attrs.field(factory=Chain)
    materials: Mapping[str, Material] = attrs.field(factory=dict)
    words: Mapping[str, int] = attrs.field(factory=dict)
    """Those that the user named."""
    unsaved: int = 0
    """Changes since the last snapshot."""


class Run:
    def __init__(
        self, setup: Setup, seed: int, compiler: Compiler, start: Checkpoint | None = None
    ) -> None:
        start = start or Checkpoint()
        self.setup, self.end = setup, None
        self._stage = stage = Stage(setup, seed, compiler, start.materials, start.words)
        self._callbacks = Callbacks(compiler)
        self.game = game = assemble(stage, self._callbacks, start.state)
        run = weakref.proxy(self)  # a cycle would keep each finished run's memory for a while
        add_measures(stage, self._callbacks, game, lambda: run.state())
        self.story, self.materials = stage.story(), stage.materials
        self._chain, self._unsaved = attrs.evolve(start.chain), start.unsaved
        self._fresh = True
        if start.step >= 0:
            game.step = game.plan.played = start.step
            game.plan.next_look = loop.next_look(game.plan, start.step)
            game.counts[:] = start.counts

    @property
    def step(self) -> int:
        return self.game.plan.played

    def state(self) -> State:
        groups = {group.name: group.members for group in self.setup.groups}
        outcomes = (outcome.name for outcome in self.story.outcomes)
        counts = dict(zip(outcomes, self.game.counts.sum(axis=(0, 1)).tolist(), strict=True))
        return State(self.story, self._names, groups, self.step, contents(self.game.tables), counts)

    def checkpoint(self) -> Checkpoint:
        state, counts = contents(self.game.tables), self.game.counts.copy()
        chain, words = attrs.evolve(self._chain), self._stage.words
        return Checkpoint(self.step, state, counts, chain, self.materials, words, self._unsaved)

    def show(self, step: int, state: Changes, counts: np.ndarray) -> None:
        """Stand as it did after another step. This is for `measure`, and not for playing on."""
        for table in self.game.tables:
            refill(table, state)
        self.game.step = self.game.plan.played = step
        self.game.counts[:] = counts

    def measure(self) -> dict[str, float]:
        """Take the measures now, off the record."""
        with np.errstate(over="ignore"):
            restart(self.game.streams, self.game.stream_keys, self.step)
        try:
            return {name: take(self.game, at) for at, name in enumerate(self.setup.measures)}
        except Unanswered:
            raise self._callbacks.error() from None

    def compile(self) -> None:
        """Do now what the first `advance` would."""
        if self.setup.game.compiled:
            self._loop  # noqa: B018

    def stop(self) -> None:
        """From another thread: cut short the block that is being played."""
        self.game.plan.pause = -1

    def advance(self, limit: int | None = None) -> Block:
        """Play to the end of the span, or of the run, or to step `limit`."""
        plan, size, first = self.game.plan, SPAN[self.setup.keep], self.step + 1
        boundary = (max(self.step, 0) // size + 1) * size
        plan.pause = min(boundary, plan.games, boundary if limit is None else limit)
        plan.first_game = max(first, 1)
        for table in self.game.tables:
            tidy(table)
        try:
            while plan.played < plan.pause and not plan.reached:
                self._play()
            if plan.reached or plan.played >= plan.games:
                self.end = End("finished", "until" if plan.reached else "games")
        except RunFailed as error:
            self.end = End("failed", error=f"at step {self.game.step}, {error}")
        return self._block(first)

    @functools.cached_property
    def _loop(self) -> Callable[[int], None]:
        mode = "checked" if self.setup.game.check_bounds else "trusted"
        return self._stage.compiler.entry(mode, loop.advance, layout_of(self.game))

    @functools.cached_property
    def _names(self) -> Names:
        return Names(namer(self._stage.words), labels_in(self.materials))

    def _play(self, compiled: bool = True) -> None:
        compiled_loop = self._loop if compiled and self.setup.game.compiled else None
        try:
            if compiled_loop:
                compiled_loop(self.game.address)
            else:
                with np.errstate(over="ignore"):  # draws wrap around on purpose
                    loop.advance(self.game)
        except NoRoom:
            self._grow()
        except Unanswered:
            raise self._callbacks.error() from None
        except RunFailed:  # the game's own, which says all that there is to say
            raise
        except Exception as error:
            if compiled_loop and self.game.step > self.step:  # Python can say at which line
                plan, played = self.game.plan, self.step
                plan.pause, plan.next_look = self.game.step, -1
                kept = self.game.journal.settled, self.game.coinage.settled
                self._play(compiled=False)
                plan.played, (self.game.journal.settled, self.game.coinage.settled) = played, kept
            raise failure(f'the game "{self.setup.name}"', error) from error

    def _grow(self) -> None:
        journal, coinage = self.game.journal, self.game.coinage
        if journal.count == len(journal.changes):
            journal.changes = doubled(journal.changes)
        if coinage.count == len(coinage.words):
            coinage.words = doubled(coinage.words)
        for table in self.game.tables:
            if table.full:
                repack(table, table.shelves["room"].copy())  # which undoing the step needs

    def _block(self, first: int) -> Block:
        game, plan, last = self.game, self.game.plan, self.step
        points = plan.points[: plan.measured]
        measures = {name: points[:, [0, 1 + at]] for at, name in enumerate(self.setup.measures)}
        given = self._stage.words
        words = [(word, name) for name, word in given.items() if first == 0]
        rows = changes = encoded = state = None
        finished = self.end is not None and self.end.status == "finished"
        if plan.keeps_games:
            coined = game.coinage.words[: game.coinage.settled].tolist()
            words += [(word, name_of(word, given)) for word in coined]
            rows = plan.rows[: max(0, last + 1 - plan.first_game)].copy().view(self.story.row)[:, 0]
            for column in self.story.columns:
                if column.kind == "number":
                    rows[column.name] = canonical(rows[column.name])
            journal = game.journal.changes[: game.journal.settled]
            changes = Changes(*(journal[field.name].copy() for field in attrs.fields(Changes)))
            encoded = changes.encode(first)
            self._unsaved += len(changes)
        elif finished:
            state = state_digest(contents(game.tables))
        span = Span(first, last, rows, changes, words, measures, state)
        digest = self._chain.add(span, encoded)
        plan.measured = game.journal.count = game.journal.settled = 0
        game.coinage.count = game.coinage.settled = 0
        materials, self._fresh = self.materials if self._fresh else {}, False
        packed = encoded and compress(encoded)
        span = attrs.evolve(span, changes=None)
        return Block(span, packed, digest, self._snapshot(), materials, self.end)

    def _snapshot(self) -> bytes | None:
        """Once folding the changes since the last one would take twice as long as reading one."""
        if self.end or self._unsaved < 1024:
            return None
        if self._unsaved < 2 * sum(int(table.shelves["held"].sum()) for table in self.game.tables):
            return None
        self._unsaved = 0
        return compress(snapshot_of(contents(self.game.tables), self.step))


def state_digest(state: Changes) -> str:
    return hashlib.sha256(state.encode(0)).hexdigest()
