"""The report of a reproduction: a page of HTML that needs no other file, and a short Markdown."""

import base64
import importlib.metadata
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ...kernel import BadInput
from ..plots import charts
from .findings import Findings, Reproduction

_BEGIN, _END = "<!-- results: made by whorf reproduce -->", "<!-- end of results -->"


def write_html(reproduction: Reproduction) -> None:
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = templates.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    page = template.render(
        reproduction=reproduction,
        version=importlib.metadata.version("whorf"),
        embedded=lambda path: base64.b64encode(path.read_bytes()).decode(),
        by_text=lambda claims: [list(c) for _, c in itertools.groupby(claims, lambda c: c.text)],
    )
    reproduction.report.write_text(page, encoding="utf-8")


def write_markdown(reproduction: Reproduction, page: Path) -> None:
    """Replace the page's results, or add them at its end. Figures go in figures/ beside it."""
    (page.parent / "figures").mkdir(parents=True, exist_ok=True)
    try:
        old = page.read_text(encoding="utf-8") if page.exists() else ""
    except UnicodeError as error:
        raise BadInput(f"{page} is not UTF-8 text. Save it as UTF-8.") from error
    head, begun, rest = old.partition(_BEGIN)
    _, ended, tail = rest.partition(_END)
    if begun and not ended:
        raise BadInput(f"{page} does not say where its results end. Put back the line {_END}")
    blocks = ["These studies ran at a reduced size."] * reproduction.reduced
    blocks += [block for found in reproduction.findings for block in _section(found, page.parent)]
    head += "\n" * bool(head and not begun)
    text = "\n\n".join([head + _BEGIN, *blocks, _END + (tail or "\n")])
    page.write_text(text, encoding="utf-8")


def _section(found: Findings, folder: Path) -> Iterator[str]:
    study = found.study
    yield f"### {_text(study.title)}"
    size = "failed" if found.error else f"{found.runs:,} runs, {found.games:,} games"
    yield " · ".join(filter(None, map(_text, [study.source, study.name, size])))
    yield from map(_text, study.method)
    rows = [
        ["Claim", "Paper", "Reading", "Ours [95% interval]", "n", "Test", "Verdict"],
        ["---"] * 7,
    ]
    for _, claims in itertools.groupby(found.claims, lambda claim: claim.text):
        for at, claim in enumerate(claims):
            ours, row = claim.interval + f" ({claim.note})" * bool(claim.note), claim.row()
            cells = [claim.text * (not at), claim.paper, claim.reading, ours, str(row["n"])]
            rows.append([*map(_text, [*cells, row["test"], claim.verdict])])
    if not any(claim.reading for claim in found.claims):
        rows = [row[:2] + row[3:] for row in rows]
    if found.claims:
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    for figure in (figure for figure in found.figures if figure.main):
        file = "figures/" + re.sub(r"[^\w-]", "-", f"{study.name}-{figure.name}") + ".png"
        charts.save(figure.axes, folder / file, dpi=110)
        yield f"![{_text(figure.name)}]({file})"
        yield _text(figure.caption)


def _text(text: str) -> str:
    """As Markdown that shows it unchanged. Brackets and inner underscores are safe as they are."""
    special = r"[\\`*|$~]|<(?=\S)|&(?=\S)|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^[#>]"
    return re.sub(special, r"\\\g<0>", " ".join(text.split()))
