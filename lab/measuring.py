"""`measure`: taking a measure over runs that have already been played."""

import bisect
import functools
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from ..kernel import BadInput, notice
from ..kernel.log.formats import to_json
from ..kernel.log.schema import LaterMeasure
from ..kernel.log.writer import Writer
from ..kernel.loop import next_measure
from ..kernel.parts import GAME, MEASURE
from ..replay import Log, LoggedRun
from ..replay.digests import played_legs
from ..replay.measures import later_measures
from ..replay.spans import Spans
from ..replay.store import Store
from .choosing import Choice, as_table
from .gauges import needs_game, values_at
from .picking import LogLike, Runs, pick
from .resolving import measure_name
from .restoring import Restorer, listed
from .sources import code_of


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
    chosen = pick(log, run).some()
    table = as_table(what, "measures") | as_table(settings, "measures")
    name = table.pop("name", name)
    own = [what] if attrs.has(what if isinstance(what, type) else type(what)) else []
    restorer = Restorer(chosen.store, [*listed(plugins), *own])
    jobs, unsuited = [], []
    for each in chosen:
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

    def __init__(self, store: Store, runs: Sequence[int], names: Sequence[str]) -> None:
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
        self._stored, self._source = Spans(run), restorer.preparer.source(choice.part)
        taken = set(run.series().get(name, np.empty((0, 2)))[:, 0].tolist())
        self._check_name()
        self._scheduled = set(self._schedule())
        failed = run.legs[-1].leg if run.status == "failed" else None
        ends = {head.last for head in self._stored.heads if head.ended not in (None, failed)}
        self._steps = sorted(self._scheduled | ends)
        self.missing = set(self._steps) - taken
        if self.missing and (needs_game(choice.part) or self._stored.keep == "measures"):
            for leg, _ in played_legs(run, self._stored.last):
                restorer.setup(run, leg)

    def take(self) -> dict[int, float]:
        measure = self.name, self._choice.part
        return dict(values_at(self.run, self._restorer, *measure, self.missing, self._scheduled))

    def write(self, writer: Writer, experiment: int, values: dict[int, float]) -> None:
        """A record for each stretch of steps, within one block, that lacked the measure."""
        writer.store([self._source, *self._choice.materials])
        ends = [head.last for head in self._stored.heads]
        for (new, _), steps in itertools.groupby(
            self._steps, lambda step: (step in values, bisect.bisect_left(ends, step))
        ):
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
            for m, *_ in later_measures(self.run.store, self.run.number, 0, self.run.games)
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
