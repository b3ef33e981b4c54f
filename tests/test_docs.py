"""The manual's examples run, its links lead somewhere, and its generated pages are current.

On a page, in order: a block whose first line is `# name.ext` is saved as that file, each `whorf`
line of a shell block is run, and so is each block of Python and SQL. `<!-- not run: why -->` above
a block leaves it out.
"""

import doctest
import re
import shlex
import shutil
import sqlite3
import tomllib
from pathlib import Path

import pytest
import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: [^\n]*-->\n+)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, text) for skip, kind, text in found if not skip and kind != "text"]


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, whorf, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    monkeypatch.syspath_prepend(Path.cwd())
    scope = {"__name__": "__manual__"}
    for kind, text in examples(page):
        if named := re.match(r"# ([\w-]+\.\w+)\n", text):
            Path(named[1]).write_text(text[named.end() :], encoding="utf-8")
        elif kind == "toml":
            tomllib.loads(text)
        elif text.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(text, scope, page.name, page.name, 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            scope = test.globs
        elif kind == "python":
            exec(compile(text, page.name, "exec"), scope)
        elif kind == "sql":
            with sqlite3.connect("whorf.db") as db:
                for query in filter(str.strip, text.split(";\n")):
                    assert db.execute(query).fetchall(), query
        elif kind in ("sh", "console"):
            for line in text.replace("\\\n", "").splitlines():
                if command := re.match(r"(?:\$ )?(?:uv run )?whorf (.*)", line):
                    result = whorf(*shlex.split(command[1].partition(" | ")[0], comments=True))
                    assert result.code == 0, f"{line}\n{result.err}"
                elif kind == "console" and line != "…":
                    assert line in result.out, result.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    listed = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in listed] == []


def test_the_generated_pages_are_current():
    for name, text in reference.pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run tests/reference.py"
