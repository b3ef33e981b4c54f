"""`measure`: taking a measure over runs that have already been played."""

import functools
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from ..kernel import BadInput, State, notice
from ..kernel.calls import failure, number
from ..kernel.formats import Changes, to_json
from ..kernel.loop import next_measure
from ..kernel.parts import GAME, MEASURE, Setup
from ..kernel.run import Checkpoint, Run
from ..kernel.schema import LaterMeasure, Leg
from ..kernel.state import Names
from ..kernel.story import Story
from ..kernel.words import name_of
from ..kernel.writer import Writer
from ..replay import Log, LoggedRun
from ..replay.digests import played_legs
from ..replay.spans import Fold, Spans, within
from .choosing import Choice, as_table
from .picking import LogLike, Runs, pick
from .rerunning import given_words, history
from .resolving import measure_name
from .restoring import Restorer, check_playable, code_of, listed
from .retelling import retold_state


def measure(
    log: LogLike,
    what: Any,
    run: Runs = None,
    *,
    name: str | None = None,
    plugins: Any = (),
    **settings: Any,
) -> "Measured":
    """Take a measure at each measured step of the runs, store it, and return those runs.

    `what` is a measure's name, class or object, and `settings` are its own. It is stored under
    `name`, by default its own. Steps that already have it are left as they are.
    """
    chosen = pick(log, run)
    table = as_table(what, "measures") | as_table(settings, "measures")
    name = table.pop("name", name)
    own = [what] if attrs.has(what if isinstance(what, type) else type(what)) else []
    restorer = Restorer(chosen.store, [*listed(plugins), *own])
    jobs, unsuited = [], []
    for each in map(chosen.run, chosen.numbers):
        try:
            choice = restorer.chooser.choose(MEASURE, "measures", [table], _game(each, restorer))
        except BadInput as error:
            unsuited.append((each.number, error))
        else:
            jobs.append(_Job(each, restorer, choice, measure_name(choice, table, name)))
    if unsuited and (run is not None or not jobs):
        raise unsuited[0][1]
    if unsuited:
        notice(f"Left alone: {len(unsuited):,} runs of games that this measure does not suit.")
    if due := [job for job in jobs if job.missing]:
        with Writer(chosen.path) as writer:
            with writer.transaction():
                experiment = writer.add_experiment("measure", [])
            for job in due:
                writer.later(functools.partial(job.write, writer, experiment, job.take()))
    elif jobs:
        notice(f'The runs have "{jobs[0].name}" at every measured step already.')
    return Measured(chosen.store, [job.run.number for job in jobs], [job.name for job in jobs])


class Measured(Log):
    """The runs that were measured. `names` are what the measure is stored as."""

    def __init__(self, store: Any, runs: Sequence[int], names: Sequence[str]) -> None:
        super().__init__(store, runs)
        self.names = list(dict.fromkeys(names))


def _game(run: LoggedRun, restorer: Restorer) -> type | None:
    """None if it is not loaded, which need not stop a measure that reads only the state."""
    offers = restorer.chooser.registry.offers(GAME)
    return next((each.part for each in offers if each.name == run.settings["game.use"]), None)


class _Job:
    """One measure over one run. Making it raises whatever would stand in the way."""

    def __init__(self, run: LoggedRun, restorer: Restorer, choice: Choice, name: str) -> None:
        self.run, self.name, self._restorer, self._choice = run, name, restorer, choice
        self._stored, self._source = Spans(run), restorer.preparer.source(type(choice.part))
        self._check_name()
        self._stage, self._word = functools.cache(self._stage), functools.cache(self._word)
        self._given = given_words(run)
        self._scheduled = set(self._schedule())
        ends = run.store.query(
            "SELECT games FROM ends WHERE run = ? AND status = 'finished' AND games <= ?",
            run.number, self._stored.last,
        )  # fmt: skip
        self._steps = sorted(self._scheduled | {games for (games,) in ends})
        sql = "SELECT step FROM measures WHERE run = ? AND name = ?"
        self.missing = set(self._steps) - {
            step for (step,) in run.store.query(sql, run.number, name)
        }
        self._of_state = not hasattr(choice.part, "compute")
        if self.missing and not (self._of_state and self._stored.keep == "games"):
            for leg, _ in played_legs(run, self._stored.last):
                restorer.setup(run, leg)

    def take(self) -> dict[int, float]:
        values = {step: self._value(step, state, counts) for step, state, counts in self._moments()}
        self._word.cache_clear()  # pyright: ignore[reportAttributeAccessIssue]
        return values

    def write(self, writer: Writer, experiment: int, values: dict[int, float]) -> None:
        """A record for each stretch of steps that lacked the measure."""
        writer.store([self._source, *self._choice.materials])
        for new, steps in itertools.groupby(self._steps, values.__contains__):
            if new:
                points = np.array([(step, values[step]) for step in steps], float)
                later = LaterMeasure(
                    self.run.number, self.name, int(points[0, 0]), int(points[-1, 0]), experiment,
                    to_json(self._choice.settings), self._source.digest,
                )  # fmt: skip
                writer.add_later_measure(later, points)

    def _check_name(self) -> None:
        """One name in one run must mean one thing."""
        held = [
            (json.loads(m.settings), m.source)
            for m, _ in self._stored.later()
            if m.name == self.name
        ]
        for leg in self.run.legs:
            recipe = self.run.store.setup(leg.setup)[0]
            if source := recipe.parts.get(f"measures.{self.name}"):
                tables = (each for each in recipe.settings["measures"] if isinstance(each, dict))
                table = next((t for t in tables if t["name"] == self.name), {"use": self.name})
                held.append(({k: v for k, v in table.items() if k != "name"}, source.text))
        ours = self._choice.settings, code_of(self._source.value)
        if any((s, code_of(self._restorer.material(text).value)) != ours for s, text in held):
            raise BadInput(
                f'run {self.run.number} has a measure "{self.name}" with other code or settings,'
                " and nothing is overwritten. Give this one a name of its own, with --name."
            )

    def _schedule(self) -> Iterator[int]:
        for leg, last in played_legs(self.run, self._stored.last):
            every = self.run.store.setup(leg.setup)[0].settings["measure_every"] or 0
            step = next_measure(leg.first - 1, every) if leg.first else 0
            while step <= last:
                yield step
                step = next_measure(step, every)

    def _moments(self) -> Iterator[tuple[int, Changes, np.ndarray]]:
        """Each step that lacks the measure, with its state and its counts of outcomes."""
        # A fork may have other groups, so each leg counts for itself.
        legs = (leg for leg, _ in played_legs(self.run, self._stored.last))
        fold, counts = Fold(), dict[Leg, Any].fromkeys(legs, 0)
        steps = np.array(self._steps)
        for span in history(self.run, max(self.missing), self._restorer):
            stops = steps[(span.first <= steps) & (steps <= span.last)].tolist()
            bare = attrs.evolve(span, words=[], measures={})
            for before, step in itertools.pairwise([span.first - 1, *sorted({*stops, span.last})]):
                part = within(bare, before + 1, step)
                assert part.rows is not None
                assert part.changes is not None
                fold.add(part.changes)
                counts = {leg: n + self._tally(leg, part.rows) for leg, n in counts.items()}
                if step in self.missing:
                    yield step, fold.state(), counts[self.run.leg_at(step)]
                if step in self._scheduled:
                    counts = dict.fromkeys(counts, 0)

    def _tally(self, leg: Leg, rows: np.ndarray) -> np.ndarray:
        if self._of_state:  # it sees no groups in the counts, and may have no setup to hand
            return np.bincount(rows["outcome"], minlength=len(self.run.story.outcomes))
        return self._stage(leg)[0].tally(rows)

    def _value(self, step: int, entries: Changes, counts: np.ndarray) -> float:
        run, leg, part = self.run, self.run.leg_at(step), self._choice.part
        if not self._of_state:
            setup, start, story = self._stage(leg)
            check_playable(run, setup, step, entries)
            state = retold_state(entries, run.story, story)
            start = attrs.evolve(start, step=step, state=state, counts=counts)
            return Run(setup, leg.seed, self._restorer.preparer.compiler, start).measure()[
                self.name
            ]
        outcomes = {
            each.name: n for each, n in zip(run.story.outcomes, counts.tolist(), strict=True)
        }
        names = Names(self._word, run.names_at(leg).labels)
        state = State(run.story, names, run.recipe_at(step).groups, step, entries, outcomes)
        try:
            value = part.measure(state)
            return math.nan if value is None or value != value else number(value, "returned")
        except Exception as error:
            who = f'at step {step} of run {run.number}, the measure "{self.name}"'
            raise failure(who, error) from error

    def _stage(self, leg: Leg) -> tuple[Setup, Checkpoint, Story]:
        """The leg's game, with this measure alone."""
        setup = self._restorer.setup(self.run, leg)
        setup = attrs.evolve(setup, measures={self.name: self._choice.part}, until=None, games=0)
        start = Checkpoint(materials=self._restorer.materials(self.run, leg), words=self._given)
        return setup, start, self._restorer.preparer.begin(setup, leg.seed, start).story

    def _word(self, word: int) -> str:
        """Not from the log, where a run that keeps only measures has no names."""
        given = (name for name, each in self._given.items() if each == word)
        return next(given, None) or name_of(word, self._given)
