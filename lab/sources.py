"""Telling whether a part's code is what a log says that it was."""

import difflib
import functools
import re

from .terminal import printable

_LINES_SHOWN = 8
_TEXT = (
    r"""\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'"""
)
_RECORDED = r"^# (?:class \w+$|\w+ = |\S+: no source)[^\n]*"


@functools.lru_cache(maxsize=256)
def code_of(source: str) -> list[str]:
    """The lines of a part's logged source, less its author's comments and docstrings."""
    kept = rf"({_RECORDED}|{_TEXT})|#[^\n]*"
    code = re.sub(kept, lambda found: found[1] or "", source, flags=re.MULTILINE | re.DOTALL)
    kept = rf"(?<=:)\s*\n\s*(?>{_TEXT})[ \t]*$|({_RECORDED}|{_TEXT})"
    code = re.sub(kept, lambda found: found[1] or "", code, flags=re.MULTILINE | re.DOTALL)
    return [line.rstrip() for line in code.splitlines() if line.strip()]


def edits(old: str, new: str) -> list[str]:
    """The first few lines of code that were taken out or put in, for people."""
    lines = [*difflib.unified_diff(code_of(old), code_of(new), n=0, lineterm="")][2:]
    lines = [line[:200] for line in lines if line[0] != "@"][:_LINES_SHOWN]
    return [f"  {line[0]} {printable(line[1:].strip())}" for line in lines]
