from pathlib import Path

import click

from . import jobs_option, json_option, log_argument, plugin_option, runs_option, scheduler_option


@click.command("resume")
@log_argument
@runs_option("all")
@click.option("--games", metavar="TOTAL", help="Take the runs to this many games in all.")
@plugin_option
@jobs_option
@scheduler_option
@json_option
def command(
    log: Path,
    run: list[int] | None,
    games: str | None,
    plugins: tuple[Path, ...],
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Finish interrupted runs, or extend finished ones.

    The games and states are those of runs that were never stopped.

    \b
    whorf resume whorf.db
    whorf resume whorf.db --run 3 --games 20000
    """
    from ..reporting import report_runs
    from ..resuming import resume
    from ..values import parse

    total = None if games is None else parse(games)
    report_runs(
        lambda: resume(log, run, games=total, plugins=plugins, jobs=jobs, scheduler=scheduler),
        as_json,
    )
