"""Playing a logged run again, off the record, and holding it to what the log says."""

from collections.abc import Iterator

import attrs
import numpy as np

from ..kernel import WhorfError
from ..kernel.log.formats import Changes, Span, canonical, expand
from ..kernel.log.schema import Leg
from ..kernel.run import Checkpoint, End, Run, state_digest
from ..kernel.story import Story
from ..replay import LoggedRun
from ..replay.checking import Fault
from ..replay.spans import Spans, within
from .restoring import Restorer
from .retelling import retold, retold_state


class Diverged(WhorfError):
    """A run that was played again did not do what the log says."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(str(fault))
        self.fault = fault


class Rerun:
    """With `keep` = "games", it yields the games even of a run that kept none."""

    def __init__(self, run: LoggedRun, restorer: Restorer, keep: str) -> None:
        self.stored, self._run, self._restorer, self._keep = Spans(run), run, restorer, keep
        self._live: Run | None = None
        self._leg: Leg | None = None

    def up_to(self, step: int) -> Iterator[Span]:
        """Each span, once it is found to agree with the log."""
        for stored in self.stored.up_to(step):
            live = self._begin(self._run.leg_at(stored.first))
            while live.step < stored.last:
                yield self._advance(live, stored)

    def reach(self, step: int) -> None:
        for _ in self.up_to(step):
            pass

    @property
    def end(self) -> End | None:
        return self._live.end if self._live else None

    def checkpoint(self, story: Story) -> Checkpoint:
        """Where `up_to` stopped, in the tables of this story."""
        assert self._live
        reached = self._live.checkpoint()
        assert reached.state is not None
        return attrs.evolve(reached, state=retold_state(reached.state, self._live.story, story))

    def _begin(self, leg: Leg) -> Run:
        if self._live and leg == self._leg:
            return self._live
        setup = attrs.evolve(self._restorer.setup(self._run, leg), keep=self._keep)
        start = Checkpoint(
            materials=self._restorer.materials(self._run, leg),
            words=self._run.given_words() if leg.first else {},
        )
        live = self._restorer.preparer.begin(setup, leg.seed, start)
        if self._live:
            reached = self.checkpoint(live.story)
            start = attrs.evolve(
                start, step=reached.step, state=reached.state, counts=reached.counts
            )
            live = self._restorer.preparer.begin(setup, leg.seed, start)
        self._live, self._leg = live, leg
        return live

    def _advance(self, live: Run, stored: Span) -> Span:
        def diverged(problem: str, first: int, last: int) -> Diverged:
            return Diverged(Fault(self._run.number, first, last, f"played again, {problem}"))

        if live.end:
            how = f"fails {live.end.error}" if live.end.error else f"stops after step {live.step}"
            raise diverged(f"it {how}".rstrip("."), live.step + 1, stored.last)
        block = live.advance(stored.last)
        span = block.span
        if span.last < span.first:
            return self._advance(live, stored)
        if block.packed:
            span = attrs.evolve(span, changes=Changes.decode(expand(block.packed), span.first))
        span = retold(span, live.story, self._run.story, self._keep)
        logged = within(stored, span.first, span.last)
        if (step := _first_difference(span, logged)) is not None:
            raise diverged("its games or changes differ from the log's", step, span.last)
        going_on = self.stored.going_on(logged)
        measures = dict(self.stored.going_on(span).measures)
        if going_on.measures is not logged.measures:  # the run once ended here
            for name, value in live.measure().items():
                measures[name] = np.vstack([measures[name], [span.last, value]])
        for name in {*measures, *logged.measures}:
            ours, theirs = (
                each.get(name, np.empty((0, 2))) for each in (measures, logged.measures)
            )
            if canonical(ours).tobytes() != canonical(theirs).tobytes():
                raise diverged(f'its measure "{name}" differs', span.first, span.last)
        if logged.state:
            state = self.checkpoint(self._run.story).state
            if state is None or state_digest(state) != logged.state:
                raise diverged("it ends in another state", span.first, span.last)
        words = [w for w in span.words if w[0] > 0] + [w for w in logged.words if w[0] < 0]
        if logged.rows is not None and span.rows is not None and set(words) != set(logged.words):
            raise diverged("it coins other words", span.first, span.last)
        return attrs.evolve(span, measures=logged.measures, words=words)


def divergence(run: LoggedRun, restorer: Restorer) -> Fault | None:
    """Where the run, played again, first parts from the log."""
    rerun = Rerun(run, restorer, run.settings["keep"])
    if not rerun.stored.heads:
        return None
    try:
        rerun.reach(run.games)
    except Diverged as error:
        return error.fault
    if run.status == "finished" and rerun.end != End("finished", run.record["stopped_by"]):
        return Fault(run.number, run.games, run.games, "played again, it does not end here")
    return None


def history(run: LoggedRun, step: int, restorer: Restorer) -> Iterator[Span]:
    """The run's spans up to this step, with their games: stored, or else played again."""
    if run.settings["keep"] == "measures":
        return Rerun(run, restorer, "games").up_to(step)
    return Spans(run).up_to(step)


def _first_difference(ours: Span, theirs: Span) -> int | None:
    if ours.rows is None or theirs.rows is None or ours.changes is None or theirs.changes is None:
        return None
    cells = [np.ascontiguousarray(span.rows).view(np.int64) for span in (ours, theirs)]
    steps = (
        max(ours.first, 1) + np.flatnonzero(cells[0] != cells[1])[:1] // (ours.rows.itemsize // 8)
    ).tolist()
    shared = min(len(ours.changes), len(theirs.changes))
    differs = np.zeros(shared, bool)
    for mine, other in zip(
        ours.changes[:shared].columns, theirs.changes[:shared].columns, strict=True
    ):
        differs |= (mine != other) & ((mine == mine) | (other == other))
    at = int(np.argmax(differs)) if differs.any() else shared
    steps += [
        step for span in (ours.changes, theirs.changes) for step in span.step[at : at + 1].tolist()
    ]
    return min(steps, default=None)
