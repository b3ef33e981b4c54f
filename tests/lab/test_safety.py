"""Real processes that are killed, interrupted, starved of disk, or set against one another."""

import contextlib
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from logs import OWN_GAME, cut, digests, sql

from whorf.lab import fork, resume, run, verify

SWEEP = {"games": 50_000, "repeats": 3, "seed": 4, "measures": ["success_rate"], "game.noise": 0.1}
ON_A_SLOW_DISK = """
import time
from whorf.kernel.log.writer import Writer
from whorf.lab.cli import launch
write = Writer.write
Writer.write = lambda *arguments: (time.sleep(0.07), write(*arguments))
launch()
"""


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    log = tmp_path_factory.mktemp("safety") / "whole.db"
    return digests(run("guessing", log=log, jobs=1, **SWEEP))


@pytest.fixture
def _planned():
    """The sweep, as it is just before its first block."""
    run("guessing", jobs=1, **SWEEP | {"games": 0})


@pytest.fixture
def start():
    """A command in a process of its own. The slow disk leaves time to interfere with few games."""
    started = []

    def call(*arguments, **options):
        command = [sys.executable, "-c", ON_A_SLOW_DISK, *map(str, arguments), "--jobs", "1"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, **pipes, **options))
        return started[-1]

    yield call
    for child in started:
        with child:
            child.kill()


def played():
    return sql("SELECT total(games) FROM runs")[0][0]


def wait_for_progress(child):
    before = played()
    while played() == before and child.poll() is None:
        time.sleep(0.005)


EXTEND = "resume", "whorf.db", "--games", SWEEP["games"]


@pytest.mark.usefixtures("_planned")
def test_killed_at_random_moments_it_ends_as_if_it_never_was(start, expected):
    rng, cuts = random.Random(1), set()
    for _ in range(3):
        child = start(*EXTEND)
        wait_for_progress(child)
        time.sleep(rng.random() * 0.25)
        child.kill()
        child.wait()
        cuts.add(played())
    assert min(cuts) < 150_000
    resume("whorf.db", jobs=1)
    assert digests() == expected


def test_cut_after_any_block_it_ends_as_if_it_never_was():
    rng = random.Random(2)
    run("guessing", jobs=1, **SWEEP | {"games": 25_000, "repeats": 1, "game.turnover_every": 70})
    fork("whorf.db", 1, 12_500, jobs=1, repeats=4)
    whole = digests()
    for _ in range(3):
        for number in range(2, 6):
            ends = sql("SELECT last FROM blocks WHERE run = ? AND last < 25000", number)
            cut(number, rng.choice([(-1,), *ends])[0])
        resume("whorf.db", jobs=1)
        assert digests() == whole


@pytest.mark.usefixtures("_planned")
def test_ctrl_c_says_so_and_the_log_resumes(start, expected):
    child = start(*EXTEND, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_progress(child)
    child.send_signal(signal.SIGINT)
    error = child.communicate()[1]
    assert (child.returncode, "whorf resume" in error, "Traceback" in error) == (130, True, False)
    resume("whorf.db", jobs=1)
    assert digests() == expected


@pytest.mark.usefixtures("_planned")
def test_a_full_disk_says_so_and_the_log_resumes(start, expected):
    limit = resource.RLIMIT_FSIZE, (2**21, 2**21)
    child = start(*EXTEND, preexec_fn=lambda: resource.setrlimit(*limit))
    error = child.communicate()[1]
    assert (child.returncode, "disk is full" in error, "Traceback" in error) == (1, True, False)
    assert digests() != expected
    resume("whorf.db", jobs=1)
    assert digests() == expected


@pytest.mark.usefixtures("_planned")
def test_two_resumes_never_both_write_one_run(start, expected):
    children = start(*EXTEND), start(*EXTEND)
    for child in children:
        error = child.communicate()[1]
        assert child.returncode == 0 or "another command is playing" in error
    resume("whorf.db", jobs=1)
    assert digests() == expected


def test_two_writers_both_succeed_while_a_third_verifies(start, expected):
    run("guessing", jobs=1, **SWEEP | {"games": 20_000, "repeats": 1})
    children = (
        start("resume", "whorf.db", "--run", 1, "--games", SWEEP["games"]),
        start("fork", "whorf.db", "--run", 1, "--step", 15_000, "--set", "games=50000"),
    )
    while any(child.poll() is None for child in children):
        assert verify("whorf.db").faults == []
        time.sleep(0.5)
    assert [child.returncode for child in children] == [0, 0]
    assert digests() == {1: expected[1], 2: expected[1]}


@pytest.mark.parametrize(
    "arguments",
    [["resume", "--games", 40], ["fork"], ["measure", "success_rate"], ["verify", "--rerun"]],
    ids=lambda arguments: arguments[0],
)
def test_a_plugin_is_loaded_only_when_the_user_names_it(whorf, arguments):
    Path("mine.py").write_text(OWN_GAME.read_text() + "\nopen('loaded', 'w').close()\n")
    Path("study.toml").write_text('game = "drift"\ngames = 20\nplugins = ["mine.py"]')
    run("study.toml")
    Path("loaded").unlink()
    command, *rest = arguments
    result = whorf(command, "whorf.db", *rest)
    assert (result.code, "--plugin" in result.err) == (2, True)
    assert whorf("verify", "whorf.db").code == 0
    assert not Path("loaded").exists()
    assert whorf(command, "whorf.db", *rest, "--plugin", "mine.py").code == 0


@pytest.mark.parametrize("command", [["verify"], ["resume"], ["fork"], ["measure", "success"]])
def test_a_file_that_cannot_be_used_is_named_for_what_it_is_and_left_alone(whorf, command):
    run("guessing", games=20, seed=1)
    whole = Path("whorf.db").read_bytes()
    Path("cut.db").write_bytes(whole[: len(whole) // 2])
    Path("other.db").write_text("step,success\n" * 50)
    with contextlib.closing(sqlite3.connect("whorf.db")) as db:
        db.execute("PRAGMA user_version = 99")
    expected = {"cut": "cut off", "other": "not a whorf log", "whorf": "newer", "no": "no log"}
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for name, message in expected.items():
        result = whorf(command[0], f"{name}.db", *command[1:])
        assert (result.code in (1, 2), message in result.err) == (True, True), result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
