from pathlib import Path

import click

from . import (
    assignments,
    echo_json,
    json_option,
    log_argument,
    plugin_option,
    runs_option,
    set_option,
)


@click.command("measure")
@log_argument
@click.argument("measure", metavar="NAME")
@runs_option("all")
@set_option
@click.option("--name", help="Store it under this name.  [default: its own]")
@plugin_option
@json_option
def command(
    log: Path,
    measure: str,
    run: list[int] | None,
    sets: tuple[str, ...],
    name: str | None,
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Take a measure over stored runs, and keep it in the log like any other.

    --set gives the measure's own settings.

    \b
    whorf measure whorf.db success_rate
    whorf measure whorf.db my_measure --plugin my_measure.py
    """
    from ...replay import Frame
    from ..measuring import measure as take
    from ..terminal import heading, show
    from ..values import parse

    settings = {key: parse(text) for key, text in assignments("--set", sets)}
    measured = take(log, settings | {"use": measure}, run, name=name, plugins=plugins)
    if as_json:
        echo_json({"runs": measured.describe()})
        return
    heading(f"{', '.join(measured.names)} is in {log}. Its last values:")
    rows = [row for row in measured.summary().rows() if row["measure"] in measured.names]
    show(Frame.of(rows))
