from pathlib import Path

import click

from . import agent_number, agent_option, echo_json, json_option, log_argument

_ROWS_SHOWN = 40


@click.command("diff")
@log_argument
@click.argument("a", metavar="RUN[@STEP]")
@click.argument("b", metavar="RUN[@STEP]")
@agent_option("List the entries of only this agent")
@click.option("--all", "in_full", is_flag=True, help="List every entry that differs.")
@json_option
def command(log: Path, a: str, b: str, agent: str | None, in_full: bool, as_json: bool) -> None:
    """Compare two runs, or two steps: settings, where the runs part, and the agents' states.

    \b
    whorf diff whorf.db 1 51
    whorf diff whorf.db 51@100 51@200 --agent 3
    """
    from ...replay.comparing import diff
    from ..terminal import say, show

    run = a.partition("@")[0]
    found = diff(log, a, b, agent=agent_number(agent, log, int(run) if run.isdecimal() else None))
    if as_json:
        echo_json(found.to_json())
        return
    for index, (text, frame) in enumerate(found.sections()):
        say("\n" * (index > 0) + text)
        if frame:
            limit = frame.height if in_full or frame is found.settings else _ROWS_SHOWN
            show(frame.head(limit))
            if frame.height > limit:
                say(f"… and {frame.height - limit:,} more: use --agent, or --all.")
