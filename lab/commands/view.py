from pathlib import Path

import click

from . import log_argument, plugin_option


@click.command("view")
@log_argument
@click.option("--port", default=8765, show_default=True, help="Listen here; 0 is any free port.")
@click.option("--browser/--no-browser", default=True, help="Open the page, or just serve it.")
@plugin_option
def command(log: Path, port: int, browser: bool, plugins: tuple[Path, ...]) -> None:
    """Explore a log in the browser: travel through a run, and follow any agent or word.

    \b
    whorf view whorf.db
    whorf view whorf.db --port 9000 --plugin my_picture.py
    """
    from ...kernel import notice
    from ..explorer import view

    with view(log, port, plugins=plugins, browser=browser) as explorer:
        try:
            click.echo(explorer.url)
            notice("The explorer is at that address. Stop it with Ctrl-C.")
            explorer.wait()
        except KeyboardInterrupt:  # there is nothing to resume, as other commands would say
            raise click.exceptions.Exit(130) from None
