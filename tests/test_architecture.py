"""The four packages keep to their places."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "kernel": {"kernel"},
    "plugins": {"kernel", "plugins"},
    "replay": {"kernel", "replay"},
    "lab": {"kernel", "plugins", "replay", "lab"},
}


def imports(path):
    """Of whorf's own modules, by their names within it."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = package[: len(package) - node.level + 1]
            named = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (".".join([*base, name]) for name in named)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("whorf."):
            yield node.module.removeprefix("whorf.")


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    used = {
        name.partition(".")[0] for path in (ROOT / package).rglob("*.py") for name in imports(path)
    }
    assert used <= MAY_IMPORT[package]


def test_built_in_plugins_use_only_what_the_kernel_offers_to_anyone():
    used = {name for path in (ROOT / "plugins").rglob("*.py") for name in imports(path)}
    assert {name for name in used if name.startswith("kernel")} == {"kernel"}


def test_the_kernel_has_no_word_of_any_game():
    words = "guessing|naming_game|colour|talking|prototype|ontolog|feedback|inhibit|network|coining"
    for path in (ROOT / "kernel").rglob("*.py"):
        code = ast.parse(path.read_text(encoding="utf-8"))
        names = (
            getattr(node, field, "")
            for node in ast.walk(code)
            for field in ("id", "attr", "name", "arg")
        )
        assert not [name for name in names if re.search(words, name or "")], path


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import whorf.kernel, whorf.replay", "numba whorf.plugins"),
        (
            "from whorf.lab.registry import Registry; Registry()",
            "numba scipy duckdb networkx matplotlib",
        ),
        ("from whorf.lab.cli import main; main(['--help'], standalone_mode=False)", "numpy rich"),
    ],
)
def test_heavy_libraries_load_only_when_used(code, absent):
    script = f"{code}\nimport sys; print(*sys.modules.keys() & {absent.split()}, end='|')"
    out = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert out.splitlines()[-1] == "|"


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = (
        path.parent.relative_to(ROOT)
        for top in MAY_IMPORT
        for path in (ROOT / top).rglob("__init__.py")
    )
    assert set(listed) == {".".join(["whorf", *path.parts]) for path in found}
