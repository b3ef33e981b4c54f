from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import PATH, echo_json, jobs_option, json_option, plugin_option, scheduler_option

if TYPE_CHECKING:
    from ..reproduction.findings import Reproduction


@click.command("reproduce")
@click.argument("studies", nargs=-1, metavar="[STUDY]...")
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="reproduction",
    show_default=True,
    metavar="FOLDER",
    help="Where the report, figures, data and logs go.",
)
@click.option("--list", "listing", is_flag=True, help="Name the studies, and run none.")
@click.option("--copy", metavar="NAME", help="Copy the study to NAME.py and NAME.toml, to edit.")
@click.option("--reduced", is_flag=True, help="Run at a small size, to check that a study works.")
@click.option(
    "--markdown", type=PATH, metavar="PAGE", help="Also put the claims and main figures in a page."
)
@plugin_option
@jobs_option
@scheduler_option
@json_option
def command(
    studies: tuple[str, ...],
    output: Path,
    listing: bool,
    copy: str | None,
    reduced: bool,
    markdown: Path | None,
    plugins: tuple[Path, ...],
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Play published studies again, and report which of their claims hold.

    STUDY is a name from --list, or the .py file of a study of your own. Left out, all are run.

    \b
    whorf reproduce guessing-figure-5 -o results
    """
    import matplotlib

    from ...kernel import BadInput
    from ..reproduction.reproducing import StudiesFailed, copy_study, reproduce
    from ..terminal import say

    matplotlib.use("agg")
    if listing:
        _list(studies, as_json)
    elif copy is not None:
        if len(studies) != 1:
            raise BadInput("--copy needs one study: whorf reproduce STUDY --copy NAME.")
        analysis, experiment = map(str, copy_study(studies[0], copy))
        if as_json:
            echo_json({"analysis": analysis, "experiment": experiment})
        else:
            say(f"Wrote {analysis} and {experiment}. To run them: whorf reproduce {analysis}")
    else:
        try:
            found = reproduce(
                *studies,
                output=output,
                reduced=reduced,
                plugins=plugins,
                markdown=markdown,
                jobs=jobs,
                scheduler=scheduler,
            )
        except StudiesFailed as failed:
            _report(failed.reproduction, as_json)
            raise
        _report(found, as_json)


def _list(names: tuple[str, ...], as_json: bool) -> None:
    from ...replay import Frame
    from ..reproduction.study import built_in, find
    from ..terminal import show

    studies = [find(name) for name in names] or built_in()
    rows = [{"study": each.name, "source": each.source, "title": each.title} for each in studies]
    if as_json:
        echo_json({"studies": rows})
    else:
        show(Frame.of(rows))


def _report(reproduction: "Reproduction", as_json: bool) -> None:
    from ...replay import Frame
    from ..terminal import heading, say, show

    if as_json:
        echo_json(reproduction.to_json())
        return
    for found in (each for each in reproduction.findings if each.claims):
        heading(f"\n{found.study.name}: {found.study.title}")
        rows = [
            {"claim": c.text, "reading": c.reading or None, "paper": c.paper}
            | {"ours [95% interval]": c.interval, "verdict": c.verdict}
            for c in found.claims
        ]
        show(Frame.of(rows))
    if reproduction.reduced:
        say("\nAt this reduced size, the verdicts do not test the papers.")
    say(f"\nThe report is {reproduction.report}")
