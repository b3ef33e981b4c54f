from pathlib import Path
from typing import Any

import click

from . import PATH, echo_json, json_option, log_argument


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
@click.option("--where", multiple=True, metavar="KEY=VALUE", help="Only runs with this setting.")
@click.option("--label", "labels", multiple=True, metavar="TEXT", help="Rename each line in turn.")
@click.option("--words", is_flag=True, help="Plot the competition between words.")
@click.option("--meaning", help="Only the words for this category or object.")
@click.option("--agent", type=int, help="Plot this agent's strengths over its life.")
@click.option("--table", metavar="NAME", help="Only this table of the agent's.")
@click.option("--run", type=int, help="The run.  [default: all; for words or an agent, the latest]")
@click.option("--from", "first", type=int, default=0, help="For words or an agent: the first step.")
@click.option("--to", "last", type=int, help="For words or an agent: the last step.")
@click.option("--log-x", is_flag=True, help="Make the x axis logarithmic.")
@click.option("--log-y", is_flag=True, help="Make the y axis logarithmic.")
@json_option
def command(
    log: Path,
    output: Path | None,
    where: tuple[str, ...],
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
    from ..charts import close, data_of
    from ..plotting import plot
    from ..terminal import say
    from ..values import parse

    matplotlib.use("agg")
    chosen = {}
    for text in where:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals) or key in chosen:
            raise BadInput(f'--where takes KEY=VALUE, once for each key, not "{text}".')
        chosen[key] = value if key == "condition" else parse(value)
    opened, output = open_log(log), output or log.with_suffix(".png")
    ax = plot(opened, where=chosen, labels=labels or None, output=output, **options)
    if as_json:
        rows = data_of(ax).rows()
        points = [{key: v if v == v else None for key, v in row.items()} for row in rows]
        echo_json({"file": str(output), "points": points})
    else:
        say(f"Wrote {output}")
    close(ax)
