"""The commands, and the options that they share.

`--help` imports every command, so each imports the rest of whorf only when it is called.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)

log_argument = click.argument("log", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
run_option = click.option("--run", type=int, help="The run.  [default: the latest]")
plugin_option = click.option(
    "--plugin", "plugins", type=PATH, multiple=True, metavar="FILE", help="Load a plugin file."
)
set_option = click.option(
    "--set", "sets", multiple=True, metavar="KEY=VALUE", help="Override a setting."
)
sweep_option = click.option(
    "--sweep", "sweeps", multiple=True, metavar="KEY=A,B", help="Try each of these values."
)
jobs_option = click.option(
    "--jobs", type=int, help="How many runs to play at once.  [default: the cores allowed]"
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Play on the Dask cluster at this address."
)
uncompiled_option = click.option(
    "--uncompiled", is_flag=True, help="Run rules as Python, so that breakpoint() works in them."
)


def overrides(sets: Iterable[str], sweeps: Iterable[str]) -> dict[str, Any]:
    """`--set` and `--sweep`, as the settings that Python callers give."""
    from ...kernel import BadInput
    from ..values import parse, parse_list

    def pairs(option: str, texts: Iterable[str]) -> Iterable[tuple[str, str]]:
        for text in texts:
            key, equals, value = text.partition("=")
            if not (equals and key.strip()):
                raise BadInput(f'{option} takes KEY=VALUE, not "{text}".')
            yield key.strip(), value

    settings = {key: parse(value) for key, value in pairs("--set", sets)}
    return settings | {"sweep": {key: parse_list(text) for key, text in pairs("--sweep", sweeps)}}


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))
