from pathlib import Path

import click

from . import (
    PATH,
    jobs_option,
    json_option,
    overrides,
    plugin_option,
    scheduler_option,
    set_option,
    sweep_option,
    uncompiled_option,
)


@click.command("run")
@click.argument("experiment", required=False)
@click.option(
    "-o", "--output", "log", type=PATH, default="whorf.db", show_default=True, help="The log."
)
@set_option
@sweep_option
@plugin_option
@jobs_option
@scheduler_option
@uncompiled_option
@json_option
def command(
    experiment: str | None,
    log: Path,
    sets: tuple[str, ...],
    sweeps: tuple[str, ...],
    plugins: tuple[Path, ...],
    jobs: int | None,
    scheduler: str | None,
    uncompiled: bool,
    as_json: bool,
) -> None:
    """Play an experiment, and add its runs to a log.

    EXPERIMENT is a TOML file or the name of a game. Left out, it is the headline of De Beule &
    De Vylder (2005): 50 populations without feedback, and 50 with.

    \b
    whorf run guessing --set repeats=20 --sweep update.rate=0.2,0.3
    """
    from ..experiment import HEADLINE, gather
    from ..playing import Workers
    from ..reporting import report_runs
    from ..running import run_experiment

    plan = gather(experiment or HEADLINE, overrides(sets, sweeps, plugins))
    workers = Workers(jobs, scheduler)
    report_runs(lambda: run_experiment(plan, log, workers, not uncompiled, True), as_json)
