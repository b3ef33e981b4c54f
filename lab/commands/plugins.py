from pathlib import Path

import click

from . import PATH, echo_json, json_option, plugin_option


@click.group("plugins")
def command() -> None:
    """List, write and check rules, worlds, measures and games.

    \b
    whorf plugins new update my-rule
    """


@command.command("list")
@click.argument("kind", required=False)
@plugin_option
@json_option
def list_(kind: str | None, plugins: tuple[Path, ...], as_json: bool) -> None:
    """Show every part, or those of one KIND, with its origin, settings and defaults.

    \b
    whorf plugins list update
    """
    from ...kernel import BadInput, suggest
    from ..describing import as_toml, is_called, list_plugins
    from ..terminal import heading, say

    parts = list_plugins(plugins)
    kinds = list(dict.fromkeys(part["kind"] for part in parts))
    shown = [each for each in kinds if kind is None or is_called(each, kind)]
    if not shown:
        raise BadInput(f'there is no kind of part "{kind}". {suggest(str(kind), kinds)}')
    if as_json:
        echo_json({"parts": [part for part in parts if part["kind"] in shown]})
        return
    for each in shown:
        heading(f"[{each}]")
        for part in (part for part in parts if part["kind"] == each):
            games = f"; for {', '.join(part['games'])}" * bool(part["games"])
            heading(f"  {part['name']}  ({part['origin']}{games})")
            lines = [f"    {part['description']}"] * bool(part["description"])
            for setting in part["settings"]:
                assignment = f"{setting['name']} = {as_toml(setting['default'])}"
                lines.append(f"      {assignment:<28} {setting['description']}".rstrip())
            say("\n".join([*lines, ""]))


@command.command()
@click.argument("kind")
@click.argument("name")
@click.option("-o", "--output", type=PATH, help="The file to write.  [default: NAME.py]")
@json_option
def new(kind: str, name: str, output: Path | None, as_json: bool) -> None:
    """Write a working, commented plugin file.

    KIND is update, inhibition, feedback, weight_update, measure, world or game.

    \b
    whorf plugins new update slow-learner
    """
    from ..scaffolding import new_plugin

    path = new_plugin(kind, name, output)
    if as_json:
        echo_json({"file": str(path)})
    else:
        click.echo(f"Wrote {path}. Edit it, then try it with: whorf plugins check {path}")


@command.command()
@click.argument("file", type=PATH)
@json_option
def check(file: Path, as_json: bool) -> None:
    """Try each part in FILE on generated cases and in a short run.

    \b
    whorf plugins check slow_learner.py
    """
    import attrs

    from ..plugin_checking import check_plugin
    from ..terminal import say

    report = check_plugin(file)
    if as_json:
        echo_json({"passed": bool(report), "parts": list(map(attrs.asdict, report.trials))})
    else:
        say(repr(report))
    if not report:
        raise click.exceptions.Exit(1)
