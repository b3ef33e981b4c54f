"""The commands, and the options that they share.

`--help` imports every command, so each imports the rest of whorf only when it is called.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click


class _Step(click.ParamType):
    """Also as whorf prints it, 1,000, and as a setting may have it, 1e3."""

    name = "integer"

    def convert(self, value: Any, param: Any, ctx: Any) -> int:
        text = str(value).strip()
        if re.fullmatch(r"\d{1,3}(,\d{3})+", text):
            return int(text.replace(",", ""))
        if re.fullmatch(r"\d+(\.\d+)?[eE]\d\d?", text) and float(text).is_integer():
            return int(float(text))
        return click.INT.convert(value, param, ctx)


PATH, STEP = click.Path(path_type=Path), _Step()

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
where_option = click.option(
    "--where", "filters", multiple=True, metavar="TEST",
    help='Only runs whose setting or last measure passes, such as "success<0.9".',
)  # fmt: skip


def runs_option(default: str) -> Callable[[Any], Any]:
    text = f"The runs, such as 3 or 1-50,53.  [default: {default}]"
    return click.option("--run", metavar="RUNS", multiple=True, callback=_parse_runs, help=text)


def _parse_runs(_context: Any, _option: Any, texts: tuple[str, ...]) -> list[int] | None:
    found = []
    for item in (item for text in texts for item in text.split(",")):
        ends = re.fullmatch(r"\s*(\d{1,7})(?:\s*-\s*(\d{1,7}))?\s*", item)
        if not ends or not (runs := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
            raise click.BadParameter(f'"{item}" is not a run, or a range such as 1-50.')
        found += runs
    return found or None


def agent_option(text: str) -> Callable[[Any], Any]:
    return click.option("--agent", metavar="AGENT", help=f"{text}, by its number or its label.")


def agent_number(agent: str | None, log: Path, run: int | None) -> int | None:
    """As in a group's `members`, a bare 7 is agent number 7."""
    from ...kernel import BadInput, suggest
    from ...replay import open_log

    if agent is None or re.fullmatch(r"-?\d{1,30}", agent):
        return None if agent is None else int(agent)
    chosen = open_log(log).run(run)
    labels = list(chosen.names_at(chosen.legs[0]).labels.get("agent", ()))
    if (label := agent.strip("\"'")) not in labels:
        hint = suggest(label, labels) if 0 < len(labels) <= 50 else "Give its number."
        raise BadInput(f'no agent of run {chosen.number} has the label "{label}". {hint}')
    return labels.index(label)


def assignments(option: str, texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    from ...kernel import BadInput

    for text in texts:
        key, equals, value = text.partition("=")
        if not (equals and key.strip()):
            raise BadInput(f'{option} takes KEY=VALUE, not "{text}".')
        yield key.strip(), value


def overrides(
    sets: Iterable[str], sweeps: Iterable[str], plugins: Iterable[Path]
) -> dict[str, Any]:
    """`--set`, `--sweep` and `--plugin`, as the settings that Python callers give."""
    from ...kernel import BadInput
    from ..values import parse, parse_list

    settings = {key: parse(text) for key, text in assignments("--set", sets)}
    for key in settings:
        if key.partition(".")[0] == "sweep":
            raise BadInput(f"--set cannot give {key}: use --sweep.")
    named = settings.get("plugins", [])
    plugins = [*plugins, *(named if isinstance(named, list) else [named])]
    sweep = {}
    for key, text in assignments("--sweep", sweeps):
        if key in sweep:
            raise BadInput(f"{key} is swept twice. Give its values together: --sweep {key}=A,B")
        sweep[key] = parse_list(text)
    return settings | {"sweep": sweep, "plugins": plugins}


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))
