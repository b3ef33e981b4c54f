from pathlib import Path

import click

from . import PATH, STEP, echo_json, json_option, log_argument, runs_option, where_option


@click.command("export")
@log_argument
@click.argument("what", type=click.Choice(["games", "changes", "measures", "state"]))
@click.option("-o", "--output", type=PATH, required=True, help="A .csv or .parquet file.")
@runs_option("all")
@where_option
@click.option("--from", "first", type=STEP, default=0, help="The first step.")
@click.option("--to", "last", type=STEP, help="The last step.")
@click.option("--step", "steps", type=STEP, multiple=True, help="Only these steps.")
@click.option("--every", type=STEP, help="A state every so many steps.  [default: the last only]")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@json_option
def command(
    log: Path, what: str, output: Path, run: list[int] | None, filters: tuple[str, ...], first: int,
    last: int | None, steps: tuple[int, ...], every: int | None, force: bool, as_json: bool,
) -> None:  # fmt: skip
    """Write a tidy table for pandas or R, with each run's condition and swept settings.

    \b
    whorf export whorf.db measures -o measures.csv
    whorf export whorf.db games --run 51-60 --to 1000 -o games.parquet
    whorf export whorf.db state --run 51 --step 1000 -o state.csv
    """
    import attrs

    from ...replay.exporting import export
    from ...replay.frames import counted
    from ..picking import pick
    from ..terminal import say

    done = export(
        pick(log, run).where(*filters), what, output,
        first=first, last=last, step=steps, every=every, force=force,
    )  # fmt: skip
    if as_json:
        echo_json(attrs.asdict(done) | {"path": str(done.path)})
    else:
        say(f"Wrote {counted(done.rows, 'row')} from {counted(len(done.runs), 'run')} to {output}.")
