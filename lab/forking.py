"""`fork`: new runs that share a parent's history up to a step, and then go their own way."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

import attrs

from ..kernel import BadInput, notice
from ..kernel.log.schema import Leg, Recipe
from ..kernel.log.writer import Writer
from ..replay import Log
from ..replay.digests import decides, played_legs
from .branching import Branch, Planner
from .continuing import carry_on, concluded
from .experiment import Experiment, gather
from .picking import LogLike, Runs, pick
from .planning import MAX_RUNS, swept_keys
from .playing import Workers
from .restoring import Restorer, changed, listed
from .sizing import check_room
from .values import coerce


def fork(
    log: LogLike,
    run: Runs = None,
    step: int | None = None,
    *,
    plugins: Any = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    compiled: bool = True,
    progress: bool = True,
    **settings: Any,
) -> Log:
    """Go on from a step of one run or many, as new runs, and return those.

    By default that is the last step of the latest run. Settings are given as to `run`, `sweep`
    and `conditions` included, and `games` is the total. A new `seed`, or `repeats` above 1, gives
    fresh draws. With nothing changed, the fork equals its parent.

        fork("study.db", run=37, step=2000, repeats=20, sweep={"feedback.lambda": [0, 1]})
    """
    changes, workers = gather({}, settings), Workers(jobs, scheduler, executor, compiled)
    return fork_experiment(log, run, step, changes, plugins, workers, progress)


def fork_experiment(
    log: LogLike, run: Runs, step: int | None, experiment: Experiment, plugins: Any,
    workers: Workers, progress: bool,
) -> Log:  # fmt: skip
    chosen = pick(log, run)
    parents = [chosen.run()] if run is None else list(chosen)
    if run is None:
        notice(f"Forking run {parents[0].number}, the latest.")
    step = None if step is None else coerce(step, int, "step")
    combinations = list(experiment.combinations())
    given = [part for _, layers in combinations for part in _parts_in(layers)]
    restorer = Restorer(
        chosen.store, [*listed(plugins), *experiment.plugins, *given], workers.compiled
    )
    planner = Planner(restorer)
    branches = [
        planner.branch(parent, step, condition, layers)
        for parent in parents
        for condition, layers in combinations
    ]
    if (total := sum(len(branch.seeds) for branch in branches)) > MAX_RUNS:
        raise BadInput(f"that is {total:,} runs, and the limit for one command is {MAX_RUNS:,}.")
    swept = swept_keys(experiment, [branch.recipe for branch in branches])
    check_room(chosen.path, [(b.setup, b.recipe.story, len(b.seeds)) for b in branches])
    workers.check()
    with Writer(chosen.path) as writer:
        with writer.transaction():
            numbers = _reserve(writer, branches, swept)
        forks = Log(chosen.store).only(numbers)
        errors = carry_on(forks, writer, restorer, workers, progress and workers.compiled)
    return concluded(forks, errors)


def _parts_in(value: Any) -> Iterator[Any]:
    """The classes and objects among a fork's settings."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _parts_in(item)
    elif attrs.has(value if isinstance(value, type) else type(value)):
        yield value


def _reserve(writer: Writer, branches: Sequence[Branch], swept: Sequence[str]) -> range:
    """Write the legs of every fork. Those that it copies are told in the fork's own story."""
    store, setups = branches[0].parent.store, {}
    inherited = (key for b in branches for key in store.swept(b.parent.legs[-1].experiment))
    changes = (
        key for b in branches for key in changed(b.parent.settings, b.recipe.settings)
        if decides(key) and key != "seed" and key in b.recipe.settings and key in b.parent.settings
    )  # fmt: skip
    keys = [*(inherited if len(branches) > 1 else ()), *swept, *changes]
    experiment = writer.add_experiment("fork", list(dict.fromkeys(keys)))
    first = number = writer.next_run()

    def added(key: object, recipe: Recipe) -> tuple[int, str]:
        if key not in setups:
            setups[key] = writer.add_setup(recipe)
        return setups[key]

    for branch in branches:
        parent, recipe, legs = branch.parent, branch.recipe, []
        for index, (leg, _) in enumerate(played_legs(parent, branch.first - 1), 1):
            old, seal = store.setup(leg.setup)
            settings = {**old.settings, "keep": recipe.settings["keep"]}
            told, setup = attrs.evolve(old, story=recipe.story, settings=settings), leg.setup
            if told != old:
                setup, seal = added((leg.setup, id(recipe)), told)
            legs.append((attrs.evolve(leg, leg=index, setup=setup), seal))
        setup, seal = added(id(recipe), recipe)
        for repeat, seed in branch.seeds.items():
            own = Leg(
                number, len(legs) + 1, experiment, setup, repeat, branch.first, seed,
                parent.number, branch.forked_at,
            )  # fmt: skip
            for leg, sealed in [*legs, (own, seal)]:
                writer.add_legs([attrs.evolve(leg, run=number)], sealed)
            number += 1
    return range(first, number)
