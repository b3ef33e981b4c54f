from pathlib import Path

import click

from . import STEP, agent_number, agent_option, json_option, log_argument, run_option


@click.command("audit")
@log_argument
@run_option
@agent_option("Only this agent")
@click.option("--word", help="Only this word. Alone, it tells the word's story.")
@click.option("--table", "tables", multiple=True, metavar="NAME", help="Only these tables.")
@click.option("--cause", "causes", multiple=True, metavar="NAME", help="Only these causes.")
@click.option("--from", "first", type=STEP, default=0, help="The first step.")
@click.option("--to", "last", type=STEP, help="The last step.")
@click.option("--all", "in_full", is_flag=True, help="Tell the whole story, however long.")
@click.option(
    "--changes/--story", default=None,
    help="Every change, or the story.  [default: the story, or with --json every change]",
)  # fmt: skip
@json_option
def command(
    log: Path, run: int | None, agent: str | None, word: str | None, tables: tuple[str, ...],
    causes: tuple[str, ...], first: int, last: int | None, in_full: bool, changes: bool | None,
    as_json: bool,
) -> None:  # fmt: skip
    """Tell an agent's life story or a word's, or list every change and its cause.

    \b
    whorf audit whorf.db --run 51 --agent 3
    whorf audit whorf.db --run 51 --word bato
    whorf audit whorf.db --agent 3 --cause adopt --to 500 --json
    """
    import attrs

    from ...kernel import notice
    from ...replay.auditing import audit
    from ...replay.lives import EVENTS_TOLD, every_change
    from ..terminal import stream_json, stream_text

    number = agent_number(agent, log, run)
    history = audit(
        log, run, agent=number, word=word, table=tables, cause=causes, first=first, last=last
    )
    if not as_json:
        limit = None if in_full else EVENTS_TOLD
        stream_text(every_change(history) if changes else history.story(limit))
        return
    if run is None and history.run.number > 1:
        notice(f"Run {history.run.number}, the latest.")
    if changes is not False:
        stream_json(history)
    elif history.is_of_word:
        stream_json([history.word_story().to_json()])
    else:
        stream_json(map(attrs.asdict, history.events()))
