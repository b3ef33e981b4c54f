"""`run`: from an experiment to runs in a log."""

import os
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..kernel import BadInput, notice
from ..kernel.draws import derive
from ..kernel.parts import Setup
from ..kernel.schema import Leg
from ..kernel.writer import Writer
from ..replay import Log, open_log
from .choosing import Chooser
from .experiment import HEADLINE, Experiment, flatten, gather
from .playing import RunsFailed, Task, Workers, play
from .preparing import Preparer
from .progress import Progress
from .registry import Registry
from .resolving import Variant, resolve

MAX_RUNS = 1_000_000


def run(
    experiment: Any = None,
    /,
    *,
    log: str | os.PathLike[str] = "whorf.db",
    jobs: int | None = None,
    compiled: bool = True,
    progress: bool = True,
    **settings: Any,
) -> Log:
    """Play an experiment, add its runs to the log, and return just those runs.

    `experiment` is a TOML file, a dict like one, or a game. Left out, it is the first paper's
    headline. Any of an experiment's settings overrides it, `sweep`, `conditions` and `plugins`
    included, and a part may be given as an object:

        run("guessing", update=Additive(gain=0.2), sweep={"feedback.lambda": [0, 1]}, repeats=50)

    With `compiled=False`, rules run as Python, so that `breakpoint()` works inside one.
    """
    if experiment is None:
        experiment = settings.pop("game") if "game" in settings else HEADLINE
    plan = gather(experiment, settings)
    return run_experiment(plan, Path(log), Workers(jobs), compiled, progress)


def run_experiment(
    experiment: Experiment, path: Path, workers: Workers, compiled: bool, progress: bool
) -> Log:
    seed, preparer = secrets.randbelow(2**53), Preparer(compiled)
    chooser = Chooser(Registry(experiment.plugins))
    try:
        variants = [
            resolve(chooser, condition, [{"seed": seed}, *layers])
            for condition, layers in experiment.combinations()
        ]
        if (total := sum(variant.plain.repeats for variant in variants)) > MAX_RUNS:
            raise BadInput(
                f"that is {total:,} runs, and the limit for one command is {MAX_RUNS:,}."
            )
        prepared = [preparer.prepare(variant) for variant in variants]
    except BadInput as error:
        raise BadInput(f"{experiment.file}: {error}") if experiment.file else error from None
    with Writer(path) as writer:
        planned = []
        with writer.transaction():
            number = writer.add_experiment("run", swept_keys(experiment, variants))
            first = next_run = writer.next_run()
            for variant, (setup, recipe) in zip(variants, prepared, strict=True):
                setup_number, seal = writer.add_setup(recipe)
                legs = [
                    Leg(next_run + k, 1, number, setup_number, k, 0, derive(variant.plain.seed, k))
                    for k in range(variant.plain.repeats)
                ]
                writer.add_legs(legs, seal)
                planned.append((setup, legs))
                next_run += len(legs)
        if any(variant.plain.seed == seed for variant in variants):
            notice(f"No seed was given, so this one was drawn: {seed}")
        games = sum(setup.games * len(legs) for setup, legs in planned)
        with Progress(total, games, progress and compiled) as bar:
            errors = play(_by_repeat(planned), writer, preparer.compiler, workers, bar)
    played = open_log(path).only(range(first, next_run))
    if errors:
        raise RunsFailed(played, errors)
    return played


def swept_keys(experiment: Experiment, variants: Sequence[Variant]) -> list[str]:
    """The sweep's keys as the log spells them. A swept part brings those of its own that vary."""
    keys = []
    settings = dict.fromkeys(key for variant in variants for key in variant.settings)
    for swept in (key.rstrip("_") for key in flatten(experiment.sweep)):
        for key in settings:
            if key in (swept, f"{swept}.use"):
                keys.append(key)
            elif key.startswith(f"{swept}."):
                values = {repr(v.settings[key]) for v in variants if key in v.settings}
                keys += [key] * (len(values) > 1)
    return list(dict.fromkeys(keys))


def _by_repeat(planned: Sequence[tuple[Setup, Sequence[Leg]]]) -> Iterator[Task]:
    """A sweep that is cut short then has about as many runs of each setting."""
    for repeat in range(max(len(legs) for _, legs in planned)):
        yield from (Task(legs[repeat], setup) for setup, legs in planned if repeat < len(legs))
