"""`resume`: finishing interrupted runs, and extending finished ones."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

import attrs

from ..kernel import BadInput, WhorfError, notice
from ..kernel.log.writer import Writer
from ..replay import Log, LoggedRun
from ..replay.spans import Spans
from .continuing import carry_on, concluded
from .picking import LogLike, Runs, pick
from .playing import Workers
from .resolving import Plain
from .restoring import Restorer
from .values import coerce


def resume(
    log: LogLike,
    run: Runs = None,
    *,
    games: int | None = None,
    plugins: Any = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Log:
    """Finish the unfinished runs, or take runs to `games` in all. Returns those that it played.

    Their games and states are those of runs that were never stopped. Parts that are not built in
    or installed must be in `plugins`, as files, modules, classes or objects.
    """
    chosen, workers = pick(log, run).some(), Workers(jobs, scheduler, executor)
    if games is not None:
        games = Plain(games=coerce(games, int, "games")).games
    runs = _to_play(chosen, games, named=run is not None)
    played = chosen.only(each.number for each in runs)
    if not runs:
        return played
    restorer = Restorer(chosen.store, plugins)
    for each in runs:  # before anything is written, or damage would leave it unfinished for good
        restorer.setup(each, each.legs[-1])
        _check_footing(each)
    workers.check()
    with Writer(chosen.path) as writer:
        if resized := [each for each in runs if games not in (None, each.settings["games"])]:
            with writer.transaction():
                _add_legs(writer, resized, games)
        errors = carry_on(played, writer, restorer, workers, progress)
    return concluded(played, errors)


def _to_play(log: Log, games: int | None, named: bool) -> list[LoggedRun]:
    found, passed = [], {}
    for run in (run for run in log if games is not None or run.status != "finished"):
        reached = max(run.games, run.legs[-1].first - 1)
        if run.status == "failed":
            why = "failed, and would fail again. Mend the cause, and go on with `whorf fork`"
        elif run.record["stopped_by"] == "until":
            why = "met `until`. To go past that, use `whorf fork` with --set until=none"
        elif games is None or games > reached:
            found.append(run)
            continue
        elif games == reached and run.status == "finished":
            continue
        else:
            why = f"got to {games:,} games already. `games` is the total, not how many to add"
        passed.setdefault(why, []).append(run)
    for why, runs in passed.items():
        others = f" and {len(runs) - 1:,} more" * (len(runs) > 1)
        message = f"run {runs[0].number}{others} {why}."
        if runs[0].record["stopped_by"] != "until" and (named or (games is not None and not found)):
            raise BadInput(message)
        notice(f"Left alone: {message}")
    if not found and not passed:
        notice(
            "Nothing to resume: every run is finished. To extend them, give --games a new total."
        )
    return found


def _check_footing(run: LoggedRun) -> None:
    """All that going on rests on: the named words, the last snapshot, and what follows it."""
    spans = Spans(run)
    if not spans.heads:
        return
    sql = "SELECT cast(max(step) AS INTEGER) FROM snapshots WHERE run = ? AND step <= ?"
    ((saved,),) = run.store.query(sql, run.number, spans.last)
    if saved:
        spans.check(0)
    for _ in spans.since(min(saved or 0, spans.last_scheduled(spans.last))):
        pass
    if spans.keep == "games":
        run.entries(spans.last)


def _add_legs(writer: Writer, runs: Sequence[LoggedRun], games: int | None) -> None:
    store, setups = runs[0].store, {}
    keys = (key for run in runs for key in store.swept(run.legs[-1].experiment))
    experiment = writer.add_experiment("resume", list(dict.fromkeys(keys)))
    for run in runs:
        old, last = run.legs[-1], Spans(run).last
        if Log(store).run(run.number).record != run.record:
            raise WhorfError(f"another command is playing run {run.number} in {store.path}.")
        if old.setup not in setups:
            settings = {**run.settings, "games": games}
            setups[old.setup] = writer.add_setup(attrs.evolve(run.recipe, settings=settings))
        setup, seal = setups[old.setup]
        first = max(old.first, last + 1)
        leg = attrs.evolve(old, leg=old.leg + 1, experiment=experiment, setup=setup, first=first)
        writer.add_legs([leg], seal)
