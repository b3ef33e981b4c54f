from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import echo_json, json_option, log_argument, run_option

if TYPE_CHECKING:
    from ...replay import StateView

_AGENTS_SHOWN, _WORDS_SHOWN = 20, 8


@click.command("replay")
@log_argument
@run_option
@click.option("--step", type=int, help="Show the state after this game.  [default: the last]")
@click.option("--agent", type=int, help="Show only this agent.")
@json_option
def command(log: Path, run: int | None, step: int | None, agent: int | None, as_json: bool) -> None:
    """Rebuild the agents at a step, and tell the game just played.

    \b
    whorf replay whorf.db --run 51 --step 1000 --agent 3
    """
    from ...replay import open_log

    state = open_log(log).run(run).state(step)
    if as_json:
        echo_json(state.to_json(agent))
    else:
        _show(state, agent)


def _show(state: "StateView", agent: int | None) -> None:
    from ..terminal import heading, say, show, show_beside

    run, game = state.run, state.game
    agents = [
        state.agent(a)
        for a in ([agent] if agent is not None else range(min(state.size, _AGENTS_SHOWN)))
    ]
    heading(f"Run {run.number} ({run.recipe.game}), step {state.step:,} of {run.games:,}")
    if agent is None and (language := state.language()).height:
        say("\nThe language: each word's share of the agents, by their strongest words")
        show(_by_meaning(language))
    say(f"\nGame {state.step:,}: {game['sentence']}" if game else "\nNo game has been played yet.")
    for each in agents:
        group = f", group {each.group}" if len(state.groups) > 1 else ""
        heading(f"\nA{run.call(each.number, state.step)[1:]}{group}")
        show_beside(each.tables())
    if agent is None and state.size > len(agents):
        say(f"\n… and {state.size - len(agents):,} more agents: use --agent, or --json for all.")


def _by_meaning(language: dict[str, list]) -> dict[str, list]:
    (name, meanings), (_, words), (_, shares) = language.items()
    found: dict[object, list[str]] = {}
    for meaning, word, share in zip(meanings, words, shares, strict=True):
        found.setdefault(meaning, []).append(f"{word} {100 * share:.3g}%")
    lines = [
        ", ".join(said[:_WORDS_SHOWN])
        + f", and {len(said) - _WORDS_SHOWN:,} more" * (len(said) > _WORDS_SHOWN)
        for said in found.values()
    ]
    return {name: list(found), "words": lines}
