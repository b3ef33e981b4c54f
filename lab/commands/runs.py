from pathlib import Path

import click

from . import echo_json, json_option, log_argument


@click.command("runs")
@log_argument
@json_option
def command(log: Path, as_json: bool) -> None:
    """List the runs of a log, with the settings that vary and the last measures.

    \b
    whorf runs whorf.db
    """
    from ...replay import open_log
    from ..terminal import show

    opened = open_log(log)
    if as_json:
        echo_json({"runs": opened.describe()})
    else:
        show(opened.runs())
