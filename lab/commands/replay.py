from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import STEP, agent_number, agent_option, echo_json, json_option, log_argument, run_option

if TYPE_CHECKING:
    from ...replay import LoggedRun, StateView

_AGENTS_SHOWN, _WORDS_SHOWN, _ROWS_SHOWN = 20, 8, 30


@click.command("replay")
@log_argument
@run_option
@click.option("--step", type=STEP, help="Show the state after this game.  [default: the last]")
@click.option("--from", "first", type=STEP, help="Walk game by game from this step.")
@click.option("--to", "last", type=STEP, help="Walk game by game up to this step.")
@agent_option("Show only this agent")
@json_option
def command(
    log: Path, run: int | None, step: int | None, first: int | None, last: int | None,
    agent: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Rebuild the agents at a step, or walk through a range of steps game by game.

    \b
    whorf replay whorf.db --run 51 --step 1000 --agent 3
    whorf replay whorf.db --run 51 --from 990 --to 1000
    """
    from ...kernel import BadInput
    from ...replay import open_log
    from ..terminal import stream_json, stream_text

    chosen, number = open_log(log).run(run), agent_number(agent, log, run)
    if first is None and last is None:
        if as_json:
            echo_json(chosen.state(step).to_json(number))
        else:
            _show(chosen.state(step), number)
    elif step is not None:
        raise BadInput("give --step for one state, or --from and --to for a walk, but not both.")
    elif as_json:
        stream_json(chosen.walk(first or 0, last, number))
    else:
        stream_text(_walk(chosen, *chosen.steps(first, last), number))


def _walk(run: "LoggedRun", first: int, last: int, agent: int | None) -> Iterator[str]:
    from ...replay.lives import Teller

    only = "" if agent is None else f", {run.call(run.check_agent(agent), last)}"
    yield f"Run {run.number} ({run.recipe.game}), steps {first:,} to {last:,}{only}"
    teller = Teller(run)
    for moment in run.walk(first, last, agent):
        step, game = moment["step"], moment["game"]
        yield f"\nGame {step:,}: {game['sentence']}" if game else "\nThe start"
        for change in moment["changes"]:
            when = ", before the game" * bool(game and not change["role"])
            yield f"  {run.call(change['agent'], step)}  {teller.change(change)}{when}"


def _show(state: "StateView", agent: int | None) -> None:
    from ..terminal import heading, say, show, show_beside

    run, game = state.run, state.game
    agents = [
        state.agent(a)
        for a in ([agent] if agent is not None else range(min(state.size, _AGENTS_SHOWN)))
    ]
    heading(f"Run {run.number} ({run.recipe.game}), step {state.step:,} of {run.games:,}")
    if agent is None and state.shares_meanings:
        say("\nThe language: each word's share of the agents, by their strongest words")
        show(_by_meaning(state.language()))
    say(f"\nGame {state.step:,}: {game['sentence']}" if game else "\nNo game has been played yet.")
    for each in agents:
        group = f", group {each.group}" if len(state.groups) > 1 else ""
        heading(f"\nA{run.call(each.number, state.step)[1:]}{group}")
        tables = each.compact()
        long = [name for name, t in tables.items() if agent is None and t.height > _ROWS_SHOWN]
        show_beside(tables | {name: tables[name].head(_ROWS_SHOWN) for name in long})
        for name in long:
            more = tables[name].height - _ROWS_SHOWN
            say(f"… and {more:,} more in {name}: use --agent {each.number}.")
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
