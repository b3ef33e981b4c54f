"""The report of a reproduction: one page of HTML that needs no other file."""

import base64
import importlib.metadata
import itertools
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from .findings import Reproduction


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
