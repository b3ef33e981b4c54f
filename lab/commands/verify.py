from pathlib import Path

import click

from . import echo_json, json_option, log_argument, plugin_option, runs_option


@click.command("verify")
@log_argument
@runs_option("all")
@click.option("--rerun", is_flag=True, help="Also play each run again, and compare.")
@plugin_option
@json_option
def command(
    log: Path, run: list[int] | None, rerun: bool, plugins: tuple[Path, ...], as_json: bool
) -> None:
    """Check that a log is as it was written, and print a digest to cite.

    Each fault is given with its run and steps, and the exit status is then 1.

    \b
    whorf verify whorf.db --rerun
    """
    from ...kernel import WhorfError
    from ..terminal import say
    from ..verifying import verify

    found = verify(log, run, rerun=rerun, plugins=plugins)
    if as_json:
        echo_json(found.to_json())
    else:
        say(repr(found))
    if count := len(found.faults):
        raise WhorfError(f"{log} fails verification: {count:,} fault{'s' * (count > 1)}.")
