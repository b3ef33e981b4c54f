"""A measure's values at past steps, from the states and outcomes that the log gives back."""

import itertools
from collections.abc import Collection, Iterator
from typing import Any

import attrs
import numpy as np

from ..kernel import RunFailed, State
from ..kernel.errors import failure, measured
from ..kernel.log.formats import Changes
from ..kernel.log.schema import Leg
from ..kernel.run import Checkpoint
from ..kernel.state import Names
from ..kernel.words import namer
from ..replay import LoggedRun
from ..replay.digests import played_legs
from ..replay.spans import Fold
from .rerunning import history
from .restoring import Restorer, check_playable
from .retelling import retold_state


def values_at(
    run: LoggedRun, restorer: Restorer, name: str, part: Any,
    steps: Collection[int], scheduled: Collection[int],
) -> Iterator[tuple[int, float]]:  # fmt: skip
    """In order of step. Outcomes are counted from the last `scheduled` step, as they are live."""
    last, kind = max(steps), _GameGauge if needs_game(part) else _StateGauge
    # A fork may have other groups, so each leg counts for itself.
    gauges = {leg: kind(run, leg, restorer, name, part) for leg, _ in played_legs(run, last)}
    fold, stops = Fold(), np.array(sorted({*steps, *scheduled}))
    counts = dict[Leg, Any].fromkeys(gauges, 0)
    for span in history(run, last, restorer):
        assert span.rows is not None
        assert span.changes is not None
        ends = np.r_[stops[(span.first <= stops) & (stops < span.last)], span.last]
        games = itertools.pairwise([0, *(ends + 1 - max(span.first, 1)).tolist()])
        changes = itertools.pairwise([0, *span.changes.step.searchsorted(ends, "right").tolist()])
        for step, played, made in zip(ends.tolist(), games, changes, strict=True):
            fold.add(span.changes[slice(*made)])
            rows = span.rows[slice(*played)]
            counts = {leg: count + gauges[leg].tally(rows) for leg, count in counts.items()}
            if step in steps:
                leg = run.leg_at(step)
                try:
                    yield step, gauges[leg].value(step, fold.state(), counts[leg])
                except RunFailed as error:
                    raise RunFailed(f"at step {step} of run {run.number}, {error}") from error
            if step in scheduled:
                counts = dict.fromkeys(counts, 0)


def needs_game(part: Any) -> bool:
    return hasattr(part, "compute")


class _StateGauge:
    """For a measure with `measure(state)`, which needs none of the run's parts."""

    def __init__(self, run: LoggedRun, leg: Leg, _: Restorer, name: str, part: Any) -> None:
        self._story, self._name, self._part = run.story, name, part
        self._groups = run.store.setup(leg.setup)[0].groups
        # Not the log's names, since a run that keeps only measures has none for invented words.
        self._names = Names(namer(run.given_words()), run.names_at(leg).labels)

    def tally(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(rows["outcome"], minlength=len(self._story.outcomes))

    def value(self, step: int, entries: Changes, counts: np.ndarray) -> float:
        outcomes = dict(zip((o.name for o in self._story.outcomes), counts.tolist(), strict=True))
        state = State(self._story, self._names, self._groups, step, entries, outcomes)
        try:
            return measured(self._part.measure(state))
        except Exception as error:
            raise failure(f'the measure "{self._name}"', error) from error


class _GameGauge:
    """For a measure with `compute(game)`: the leg's game is built once, and shown each state."""

    def __init__(self, run: LoggedRun, leg: Leg, restorer: Restorer, name: str, part: Any) -> None:
        self._run, self._name = run, name
        setup = attrs.evolve(restorer.setup(run, leg), measures={name: part}, until=None, games=0)
        start = Checkpoint(materials=restorer.materials(run, leg), words=run.given_words())
        self._live = restorer.preparer.begin(setup, leg.seed, start)
        self.tally = setup.tally

    def value(self, step: int, entries: Changes, counts: np.ndarray) -> float:
        check_playable(self._run, self._live.setup, step, entries)
        self._live.show(step, retold_state(entries, self._run.story, self._live.story), counts)
        return self._live.measure()[self._name]
