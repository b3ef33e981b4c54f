from pathlib import Path

import click

from . import echo_json, json_option, log_argument, where_option


@click.command("runs")
@log_argument
@where_option
@click.option(
    "--status", type=click.Choice(["finished", "failed", "unfinished"]), help="Only such runs."
)
@json_option
def command(log: Path, filters: tuple[str, ...], status: str | None, as_json: bool) -> None:
    """List the runs of a log, with the settings that vary and the last measures.

    \b
    whorf runs whorf.db
    whorf runs whorf.db --where feedback.lambda=1 --where "success<0.9"
    """
    from ...replay import open_log
    from ..terminal import say, show

    chosen = open_log(log).where(*filters, status=status)
    if as_json:
        echo_json({"runs": chosen.describe()})
    elif chosen.numbers:
        show(chosen.runs())
    else:
        say("No run matches.")
