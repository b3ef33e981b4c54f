from pathlib import Path
from typing import Any

import click

from . import (
    PATH,
    STEP,
    agent_number,
    agent_option,
    echo_json,
    json_option,
    log_argument,
    where_option,
)


@click.command("plot")
@log_argument
@click.option(
    "-o", "--output", type=PATH, metavar="FILE",
    help="A .png, .svg or .pdf file.  [default: the log's name, with .png]",
)  # fmt: skip
@click.option("--measure", multiple=True, metavar="NAME", help="Only these measures.")
@click.option("--against", metavar="KEY", help="Put this setting, or `condition`, on the x axis.")
@click.option(
    "--statistic", type=click.Choice(["last", "peak", "stop"]),
    help="What to plot against it: the last value, the peak, or the games that `until` took.",
)  # fmt: skip
@where_option
@click.option("--label", "labels", multiple=True, metavar="TEXT", help="Rename each line in turn.")
@click.option("--words", is_flag=True, help="Plot the competition between words.")
@click.option("--meaning", help="Only the words for this category or object.")
@agent_option("Plot the strengths of this agent")
@click.option("--table", metavar="NAME", help="Only this table of the agent's.")
@click.option("--run", type=int, help="The run.  [default: all; for words or an agent, the latest]")
@click.option(
    "--from", "first", type=STEP, default=0, help="For words or an agent: the first step."
)
@click.option("--to", "last", type=STEP, help="For words or an agent: the last step.")
@click.option("--log-x", is_flag=True, help="Make the x axis logarithmic.")
@click.option("--log-y", is_flag=True, help="Make the y axis logarithmic.")
@json_option
def command(
    log: Path,
    output: Path | None,
    agent: str | None,
    filters: tuple[str, ...],
    labels: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Plot measures over time or against a setting, competing words, or an agent's strengths.

    \b
    whorf plot whorf.db --measure success -o success.pdf
    whorf plot whorf.db --against update.rate --statistic stop
    whorf plot whorf.db --words --run 51
    whorf plot whorf.db --agent 3 --run 51
    """
    import matplotlib

    from ...kernel import BadInput
    from ...replay import open_log
    from ..plots.charts import close, data_of
    from ..plots.plotting import plot
    from ..terminal import say

    matplotlib.use("agg")
    chosen, output = open_log(log).where(*filters), output or log.with_suffix(".png")
    if filters and not chosen.numbers:
        raise BadInput(f"no run has {' and '.join(filters)}. See `whorf runs {log}`.")
    options["agent"] = agent_number(agent, log, options["run"] or max(chosen.numbers, default=None))
    ax = plot(chosen, labels=labels or None, output=output, **options)
    if as_json:
        rows = data_of(ax).rows()
        points = [{key: v if v == v else None for key, v in row.items()} for row in rows]
        echo_json({"file": str(output), "points": points})
    else:
        say(f"Wrote {output}")
    close(ax)
