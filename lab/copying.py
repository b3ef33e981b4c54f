"""A fork's own copy of its parent's history.

A fork is first only its legs, so one cut short while copying is just another unfinished run.
"""

import attrs
import numpy as np

from ..kernel import WhorfError
from ..kernel.log.formats import Chain, Span, compress, snapshot_of
from ..kernel.log.schema import Leg, Recipe
from ..kernel.log.writer import Writer
from ..kernel.parts import Setup
from ..kernel.run import Block, Checkpoint, state_digest
from ..replay import LoggedRun
from ..replay.digests import course, rules_of
from ..replay.spans import Fold, Spans
from .rerunning import history
from .restoring import Restorer, parent_of
from .retelling import retold, retold_state


def source_of(parent: LoggedRun, step: int) -> LoggedRun:
    """Where to read a history. A run that is itself a fork may have left tables behind."""
    for leg in reversed(parent.legs):
        if leg.forked_at is not None and step < leg.forked_at:
            older = parent_of(parent, leg)
            if older.story != parent.story:
                return source_of(older, step)
    return parent


def copy_history(stored: Spans, setup: Setup, writer: Writer, restorer: Restorer) -> Checkpoint:
    """Write what the fork still lacks of its parent's history."""
    run, leg = stored.run, stored.run.legs[-1]
    step = leg.first - 1
    source = source_of(parent_of(run, leg), step)
    start = Checkpoint(materials=restorer.materials(run, leg), words=source.given_words())
    words = restorer.preparer.begin(setup, leg.seed, start).checkpoint().words
    chain, fold, unsaved = Chain(), Fold(), 0
    since, counts = stored.last_scheduled(step), setup.tally()
    for whole in history(source, step, restorer):
        assert whole.changes is not None
        counts += tally_since(setup, whole, since)
        fold.add(whole.changes)
        span = retold(stored.going_on(whole), source.story, run.story, setup.keep)
        if span.first == 0:  # the fork may name words of its own
            coined = [word for word in span.words if word[0] > 0]
            span = attrs.evolve(span, words=[*((w, name) for name, w in words.items()), *coined])
        encoded = None if span.changes is None else span.changes.encode(span.first)
        digest = chain.add(span, encoded)
        snapshot, unsaved = None, unsaved + len(span.changes or ())
        if unsaved >= max(2**16, 2 * len(fold.settled)):
            state = retold_state(fold.state(), source.story, run.story)
            snapshot, unsaved = compress(snapshot_of(state, span.last)), 0
        if span.last > stored.last:
            materials = restorer.materials(source, source.leg_at(span.first))
            fresh = materials if span.first == run.leg_at(span.first).first else {}
            block = Block(span, encoded and compress(encoded), digest, snapshot, fresh)
            writer.append(run.leg_at(span.first), block)
    state = retold_state(fold.state(), source.story, run.story)
    return Checkpoint(step, state, counts, chain, words=words, unsaved=unsaved)


def check_recovered(run: LoggedRun) -> None:
    """A fork that only adds the games to its parent must reach the parent's stored state."""

    def rules(leg: Leg, recipe: Recipe) -> object:
        return leg.seed, rules_of(recipe)

    parent = parent_of(run, run.legs[-1])
    if (parent.settings["keep"], run.settings["keep"]) != ("measures", "games"):
        return
    for head in (head for head in Spans(parent).heads if head.state and head.last <= run.games):
        if course(parent, head.last, rules) != course(run, head.last, rules):
            continue
        state = retold_state(run.entries(head.last), run.story, parent.story)
        if state_digest(state) != head.state:
            raise WhorfError(
                f"run {run.number} does not hold the games of run {parent.number}: its state at"
                f" step {head.last} is not the one stored. The code that plays them has changed."
            )


def tally_since(setup: Setup, span: Span, since: int) -> np.ndarray:
    """Of the span's games after step `since`."""
    assert span.rows is not None
    return setup.tally(span.rows[max(0, since + 1 - max(span.first, 1)) :])
