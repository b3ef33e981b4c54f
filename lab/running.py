"""`run`: from an experiment to runs in a log."""

import os
import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import attrs

from ..kernel import BadInput, notice
from ..kernel.draws import derive
from ..kernel.log.schema import Leg
from ..kernel.log.writer import Writer
from ..replay import Log, open_log
from .experiment import HEADLINE, Experiment, gather
from .planning import Plan, Planned
from .playing import RunsFailed, Task, Workers, play
from .progress import Progress
from .sizing import check_room

_LEGS_AT_ONCE = 4096


def run(
    experiment: Any = None,
    /,
    *,
    log: str | os.PathLike[str] = "whorf.db",
    jobs: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    compiled: bool = True,
    progress: bool = True,
    **settings: Any,
) -> Log:
    """Play an experiment, add its runs to the log, and return just those runs.

    `experiment` is a TOML file, a dict like one, or a game. Left out, it is the first paper's
    headline. Any of an experiment's settings overrides it, `sweep`, `conditions` and `plugins`
    included, and a part may be given as an object:

        run("guessing", update=Additive(gain=0.2), sweep={"feedback.lambda": [0, 1]}, repeats=50)

    Up to `jobs` runs are played at once: on this machine, on the Dask cluster at the address
    `scheduler`, or by a `concurrent.futures` `executor`. The results are the same.

    With `compiled=False`, rules run as Python, so that `breakpoint()` works inside one.
    """
    if not isinstance(log, str | os.PathLike) or "output" in settings:
        raise BadInput('name the file for the games as log="study.db".')
    if experiment is None:
        experiment = settings.pop("game") if "game" in settings else HEADLINE
    plan = gather(experiment, settings)
    return run_experiment(plan, Path(log), Workers(jobs, scheduler, executor), compiled, progress)


def run_experiment(
    experiment: Experiment, path: Path, workers: Workers, compiled: bool, progress: bool
) -> Log:
    seed, workers = secrets.randbelow(2**53), attrs.evolve(workers, compiled=compiled)
    try:
        plan = Plan(experiment, seed, compiled)
    except BadInput as error:
        raise BadInput(f"{experiment.file}: {error}") if experiment.file else error from None
    check_room(path, ((each.setup, each.story, each.repeats) for each in plan.settings))
    workers.check()
    with Writer(path) as writer:
        with writer.transaction(huge=True):
            first = writer.next_run()
            reserved = _reserve(plan, writer, first)
        if any(each.seed == seed for each in plan.settings):
            notice(f"No seed was given, so this one was drawn: {seed}")
        games = sum(each.games * each.repeats for each in plan.settings)
        with Progress(plan.runs, games, progress and compiled) as bar:
            errors = play(_by_repeat(reserved), writer, plan.compiler, workers, bar)
    played = Log(open_log(path).store, range(first, first + plan.runs))
    if errors:
        raise RunsFailed(played, errors)
    return played


@attrs.frozen
class _Reserved:
    """A setting's place in the log. Its legs are made when needed, so that none are held."""

    planned: Planned
    experiment: int
    setup: int
    first_run: int

    def leg(self, repeat: int) -> Leg:
        seed = derive(self.planned.seed, repeat)
        return Leg(self.first_run + repeat, 1, self.experiment, self.setup, repeat, 0, seed)


def _reserve(plan: Plan, writer: Writer, next_run: int) -> list[_Reserved]:
    experiment, reserved = writer.add_experiment("run", plan.swept), []
    for planned in plan.settings:
        setup, seal = writer.add_setup(planned.recipe)
        reserved.append(place := _Reserved(planned, experiment, setup, next_run))
        repeats = range(planned.repeats)
        for start in repeats[::_LEGS_AT_ONCE]:
            writer.add_legs([place.leg(k) for k in repeats[start : start + _LEGS_AT_ONCE]], seal)
        next_run += planned.repeats
    return reserved


def _by_repeat(reserved: Sequence[_Reserved]) -> Iterator[Task]:
    """A sweep that is cut short then has about as many runs of each setting."""
    repeat = 0
    while reserved := [place for place in reserved if repeat < place.planned.repeats]:
        for place in reserved:
            yield Task(place.leg(repeat), place.planned.setup, story=place.planned.story)
        repeat += 1
