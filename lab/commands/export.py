from pathlib import Path

import click

from . import PATH, echo_json, json_option, log_argument
from .runs import where_option


@click.command("export")
@log_argument
@click.argument("what", type=click.Choice(["games", "changes", "measures", "state"]))
@click.option("-o", "--output", type=PATH, required=True, help="A .csv or .parquet file.")
@click.option(
    "--run", "runs", multiple=True, metavar="R", help="Such as 3, or 1-5,9.  [default: all]"
)
@where_option
@click.option("--from", "first", type=int, default=0, help="The first step.")
@click.option("--to", "last", type=int, help="The last step.")
@click.option("--step", "steps", type=int, multiple=True, help="Only these steps.")
@click.option("--every", type=int, help="A state every so many steps.  [default: the last only]")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@json_option
def command(
    log: Path, what: str, output: Path, runs: tuple[str, ...], filters: tuple[str, ...], first: int,
    last: int | None, steps: tuple[int, ...], every: int | None, force: bool, as_json: bool,
) -> None:  # fmt: skip
    """Write a tidy table for pandas or R, with each run's condition and swept settings.

    \b
    whorf export whorf.db measures -o measures.csv
    whorf export whorf.db games --run 51-60 --to 1000 -o games.parquet
    whorf export whorf.db state --run 51 --step 1000 -o state.csv
    """
    import attrs

    from ...replay import open_log
    from ...replay.exporting import export
    from ...replay.frames import counted
    from ..terminal import say

    chosen = open_log(log)
    if runs:
        chosen = chosen.only(_numbers(",".join(runs), max(chosen.numbers, default=0)))
    done = export(
        chosen.where(*filters), what, output,
        first=first, last=last, step=steps, every=every, force=force,
    )  # fmt: skip
    if as_json:
        echo_json(attrs.asdict(done) | {"path": str(done.path)})
    else:
        say(f"Wrote {counted(done.rows, 'row')} from {counted(len(done.runs), 'run')} to {output}.")


def _numbers(text: str, latest: int) -> list[int]:
    import re

    from ...kernel import BadInput

    numbers = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,18})\s*(?:[-–]\s*(\d{1,18})\s*)?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise BadInput(f'--run takes numbers and ranges, such as 1-5,9, not "{part}".')
        low, high = int(found[1]), int(found[2] or found[1])
        numbers += [*range(low, min(high, latest)), high]  # one past the latest is refused later
    return numbers
