from pathlib import Path

import click

from . import (
    STEP,
    jobs_option,
    json_option,
    log_argument,
    overrides,
    plugin_option,
    runs_option,
    scheduler_option,
    set_option,
    sweep_option,
    uncompiled_option,
)


@click.command("fork")
@log_argument
@runs_option("the latest")
@click.option(
    "--step", type=STEP, help="Go on from the state after this game.  [default: the last]"
)
@set_option
@sweep_option
@plugin_option
@jobs_option
@scheduler_option
@uncompiled_option
@json_option
def command(
    log: Path,
    run: list[int] | None,
    step: int | None,
    sets: tuple[str, ...],
    sweeps: tuple[str, ...],
    plugins: tuple[Path, ...],
    jobs: int | None,
    scheduler: str | None,
    uncompiled: bool,
    as_json: bool,
) -> None:
    """Go on from a step of a run, as new runs with other rules or fresh draws.

    `games` is the total, counted from the parent's start. A new `seed`, or `repeats` above 1,
    gives fresh draws. With nothing changed, the fork equals its parent.

    \b
    whorf fork whorf.db --run 37 --step 2000 --set feedback.lambda=1
    whorf fork whorf.db --run 1-50 --step 500 --set repeats=20
    """
    from ..experiment import gather
    from ..forking import fork_experiment
    from ..playing import Workers
    from ..reporting import report_runs

    changes = gather({}, overrides(sets, sweeps, plugins))
    workers = Workers(jobs, scheduler, compiled=not uncompiled)
    report_runs(lambda: fork_experiment(log, run, step, changes, (), workers, True), as_json)
