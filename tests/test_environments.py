"""Awkward places to run in."""

import os
import pty
import subprocess
import uuid
from pathlib import Path

from whorf.lab import open_log, run, verify

RULE = """
import attrs
from whorf.kernel import hookimpl

@attrs.frozen
class Mine:
    def update(self, use):
        "{unique}"
        return 0.75 if use.reinforce else 0.0

@hookimpl
def register_update_rules():
    return {{"mine": Mine}}
"""


def test_two_first_runs_compile_at_once_in_a_folder_with_an_awkward_name(executable):
    run("guessing", games=10)
    (folder := Path("études 100% [a] #1?")).mkdir()
    (folder / "ma règle.py").write_text(RULE.format(unique=uuid.uuid4()))
    experiment = 'plugins = ["ma règle.py"]\nupdate = "mine"\nseed = 1\ngames = 300'
    (folder / "étude.toml").write_text(experiment, encoding="utf-8")
    command = [executable, "run", folder / "étude.toml", "-o", folder / "résultats.db"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    children = [subprocess.Popen(command, **pipes) for _ in range(2)]
    first = [child.communicate() for child in children]
    assert [child.returncode for child in children] == [0, 0], first
    assert "Compiling" in first[0][1] + first[1][1]
    assert "\x1b" not in "".join(first[0])  # a pipe gets no colour and no progress bar

    later = subprocess.run(command, check=True, **pipes)
    assert later.stderr == ""
    log = open_log(folder / "résultats.db")
    assert log.run(1).played() == log.run(2).played() == log.run(3).played()
    assert verify(log).ok


def test_a_terminal_gets_a_progress_bar_and_a_curve(executable):
    reader, writer = pty.openpty()
    settings = {"env": os.environ | {"TERM": "xterm"}, "stdout": writer, "stderr": writer}
    child = subprocess.Popen([executable, "run", "guessing", "--set", "repeats=3"], **settings)
    os.close(writer)
    shown = b""
    try:
        while more := os.read(reader, 4096):
            shown += more
    except OSError:  # how Linux says that the other end has closed
        pass
    assert child.wait() == 0
    assert "of 3 runs" in shown.decode()
    assert any("\u2801" <= letter <= "\u28ff" for letter in shown.decode())


def test_an_output_that_has_no_greek_gets_an_escape(process):
    result = process("plugins", "list", "feedback", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (result.code, "\\u03bb" in result.out) == (0, True)
