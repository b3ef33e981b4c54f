"""The manual's examples run, its links lead somewhere, and its generated pages are current.

A page's examples run in order, in one empty folder:

- A block whose first line is `# name.ext`, or that follows `<!-- file: name.ext -->`, is that file.
- Python and SQL are run, and so are the `whorf` and `python` lines of a shell block.
- In a `console` block, the other lines must be in the command's output.
- A `whorf` command in a table is run if it names a log.
- `<!-- not run: why -->` above a block leaves it out.
"""

import contextlib
import doctest
import io
import re
import runpy
import shlex
import shutil
import sqlite3
import tomllib
from collections import Counter
from pathlib import Path

import pytest
import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(?:<!-- (?:file: (?P<file>\S+)|(?P<skip>not run: [^\n]*)) -->\n+)?"
    r"^```(?P<kind>\w*)\n(?P<text>.*?)^```",
    re.DOTALL | re.MULTILINE,
)
EXAMPLE = re.compile(
    BLOCK.pattern + r"|(?<=\| `)(?P<cell>whorf [^`\n]*\.db[^`\n]*)(?=` \|)", BLOCK.flags
)


def examples(page):
    """Each as (kind, text), where a file's kind is its path."""
    for found in EXAMPLE.finditer(page.read_text(encoding="utf-8")):
        if found["cell"]:
            yield "sh", found["cell"]
        elif found["file"]:
            yield Path(found["file"]), found["text"]
        elif named := re.match(r"# ([\w-]+\.\w+)\n", found["text"]):
            yield Path(named[1]), found["text"]
        elif not found["skip"] and found["kind"] not in ("", "text"):
            yield found["kind"], found["text"]


def run_shell(text, whorf, with_output):
    for line in text.replace("\\\n", "").splitlines():
        if command := re.match(r"(?:\$ )?(?:uv run )?whorf (.*)", line):
            result = whorf(*shlex.split(command[1].partition(" | ")[0], comments=True))
            assert result.code == 0, f"{line}\n{result.err}"
            output = result.out
        elif script := re.match(r"(?:\$ )?python (\S+\.py)$", line):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                runpy.run_path(script[1], run_name="__main__")
            output = printed.getvalue()
        elif with_output and line != "…":
            assert line in output, output


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page, whorf, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    monkeypatch.syspath_prepend(Path.cwd())
    scope = {"__name__": "__manual__"}
    for kind, text in examples(page):
        if isinstance(kind, Path):
            kind.write_text(text, encoding="utf-8")
            if kind.suffix == ".py":
                runpy.run_path(str(kind))
        elif kind == "toml":
            tomllib.loads(text)
        elif text.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(text, scope, page.name, page.name, 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            scope = test.globs
        elif kind == "python":
            exec(compile(text, page.name, "exec"), scope)
        elif kind == "sql":
            with contextlib.closing(sqlite3.connect("whorf.db")) as db:
                for query in filter(str.strip, text.split(";\n")):
                    assert db.execute(query).fetchall(), query
        elif kind in ("sh", "console"):
            run_shell(text, whorf, with_output=kind == "console")


def test_the_long_example_runs_in_short(whorf):
    minority = ROOT / "docs/examples/minority.toml"
    runs = whorf("run", minority, "--set", "repeats=1", "--set", "games=0", "--json").json["runs"]
    assert [run["measures"]["converts"] for run in runs] == [0.08, 0.09, 0.1, 0.11, 0.12]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_the_readme_lists_every_page():
    listed = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in listed] == []


def test_the_citation_and_the_changelog_have_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_the_generated_pages_are_current():
    for name, text in reference.pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run tests/reference.py"
