import contextlib
import gzip
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from whorf.kernel import BadInput
from whorf.lab import audit, open_log, run

READERS = [
    ("runs", "log.db", "--json"),
    ("replay", "log.db", "--run", 1, "--json"),
    ("replay", "log.db", "--run", 1, "--from", 8000, "--to", 8010),
    ("audit", "log.db", "--run", 1, "--agent", 3),
    ("diff", "log.db", 1, 3),
]
# Permissions bind the superuser only once it has given up overriding them.
UNPRIVILEGED = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def log(guessing):
    return Path(shutil.copy(guessing, "log.db"))


def test_reading_changes_nothing(whorf, log):
    before = log.read_bytes(), log.stat().st_mtime_ns
    for command in [*READERS, ("export", log, "state", "-o", "out.csv")]:
        assert whorf(*command).code == 0
    assert (log.read_bytes(), log.stat().st_mtime_ns) == before
    assert sorted(os.listdir()) == ["log.db", "out.csv"]


def test_reading_works_in_a_read_only_folder(whorf, executable, log):
    log.chmod(0o444)
    Path().chmod(0o555)
    try:
        assert subprocess.run([*UNPRIVILEGED, "touch", "file"], capture_output=True).returncode
        done = subprocess.run(
            [*UNPRIVILEGED, executable, *map(str, READERS[3])], capture_output=True
        )
    finally:
        Path().chmod(0o755)
    assert done.stdout.decode() == whorf(*READERS[3]).out


def test_reading_loads_no_plugin_and_no_compiler(log):
    script = """
import sys
from whorf.lab.cli import main
for command in ["audit log.db --agent 1", "diff log.db 1 2", "export log.db state -o s.csv"]:
    assert not main(command.split(), standalone_mode=False)
assert not [name for name in sys.modules if name.startswith(("numba", "whorf.plugins"))]
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize("command", ["audit --json", "replay --from 0"])
def test_head_ends_a_reader_quietly(executable, log, command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([executable, *command.split(), log, "--run", "1"], **pipes) as reader:
        assert reader.stdout.readline()
        reader.stdout.close()
        assert (reader.stderr.read(), reader.wait()) == (b"", 0)


def test_a_stalled_reader_does_not_hold_up_a_run(log, capsys):
    expected, stalled = list(audit(log, 1, agent=2)), iter(audit(log, 1, agent=2))
    first = next(stalled)
    played = run("guessing", games=100, seed=1, log=log, jobs=1, progress=False)
    assert played.run().status == "finished"
    assert "Waiting" not in capsys.readouterr().err
    assert [first, *stalled] == expected


def test_a_run_can_be_read_while_it_is_written(executable):
    command = [
        "run",
        "guessing",
        "--jobs",
        "1",
        "--set",
        "seed=1",
        "--set",
        "games=100000000",
        "-o",
        "live.db",
    ]
    seen = {}
    with subprocess.Popen([executable, *command], stderr=subprocess.DEVNULL) as writer:
        try:
            while len(seen) < 3 and writer.poll() is None:
                time.sleep(0.05)
                try:
                    live = open_log("live.db").run(1)
                    live.step(None)
                except BadInput as error:  # it has not begun
                    assert "damaged" not in str(error)  # noqa: PT017
                    assert "cut off" not in str(error)  # noqa: PT017
                    continue
                seen[live.games] = live.state().to_json(), list(live.audit(first=live.games - 9))
        finally:
            writer.kill()
    assert len(seen) == 3
    after = open_log("live.db").run(1)
    for step, answers in seen.items():
        assert answers == (
            after.state(step).to_json(),
            list(after.audit(first=step - 9, last=step)),
        )


@pytest.mark.parametrize("kept", [50, 5000, 2**17, -16384, -1])
def test_a_cut_off_log_is_called_that(whorf, log, kept):
    log.write_bytes(log.read_bytes()[:kept])
    for command in READERS:
        result = whorf(*command)
        assert (result.code, result.out) == (2, "")
        assert "is cut off:" in result.err or "is not a whorf log" in result.err * (kept < 100)


def test_a_newer_log_is_called_that(whorf, log):
    sqlite3.connect(log).execute("PRAGMA user_version = 999").connection.close()
    assert all("newer version" in whorf(*command).err for command in READERS)


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM blocks WHERE first = 0",
        "DELETE FROM blocks WHERE first = 8193",
        "DELETE FROM blocks WHERE last = 17000",
        "UPDATE blocks SET changes = substr(changes, 1, 999)",
        "UPDATE blocks SET changes = 'text'",
        "DELETE FROM words",
        "DELETE FROM materials",
        "DELETE FROM leg_materials",
        "UPDATE setup_settings SET value = 11 WHERE key = 'agents'",
        "DELETE FROM {rows} WHERE step > 100",
        "UPDATE {rows} SET outcome = 77",
        "UPDATE {rows} SET speaker = NULL",
        "DROP TABLE {rows}",
    ],
)
def test_a_damaged_log_is_called_that(whorf, log, harm):
    with sqlite3.connect(log) as db:
        db.execute(harm.format(rows=db.execute("SELECT row_table FROM setups").fetchone()[0]))
    for result in (whorf(*READERS[3], "--json"), whorf("export", log, "changes", "-o", "out.csv")):
        assert result.code == 2
        assert "log.db is damaged" in result.err
    assert os.listdir() == ["log.db"]


def test_a_wiped_stretch_gives_a_message_or_the_right_state(whorf, log):
    whole, draws, refused = log.read_bytes(), random.Random(1), 0
    commands = [READERS[1], ("audit", log, "--run", 1, "--agent", 3, "--to", 999)]
    expected = [whorf(*command).out for command in commands]
    for at in draws.sample(range(0, len(whole), 4096), 40):
        log.write_bytes(whole[:at] + bytes(4096) + whole[at + 4096 :])
        for command, answer in zip(commands, expected, strict=True):
            result = whorf(*command)
            assert result.code == 2 or result.out == answer
            refused += result.code == 2
    assert refused


def test_a_log_of_the_first_format_gives_the_answers_that_it_did(whorf):
    here = Path(__file__).parent
    Path("log.db").write_bytes(gzip.decompress((here / "format_1.db.gz").read_bytes()))
    for command, answer in json.loads((here / "format_1.json").read_text()).items():
        found = [json.loads(line) for line in whorf(*command.split()).out.splitlines()]
        assert len(found) == len(answer)
        for now, then in zip(found, answer, strict=True):
            assert {key: now[key] for key in then} == then


def test_a_log_in_wal_mode_is_read_while_its_pages_are_in_the_other_file(log):
    with contextlib.closing(sqlite3.connect(log)) as other:
        other.execute("PRAGMA journal_mode = wal").fetchall()
        other.execute("SELECT * FROM runs").fetchall()
        assert run("guessing", games=5000, seed=1, log=log, jobs=1).run().games == 5000
        assert Path("log.db-wal").stat().st_size


def test_a_reader_says_that_it_waits_for_a_lock_and_then_goes_on(whorf, executable, log):
    expected = whorf(*READERS[0]).out
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with contextlib.closing(sqlite3.connect(log)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with subprocess.Popen([executable, *READERS[0]], **pipes) as reader:
            said = reader.stderr.readline()
            other.rollback()
            assert ("Waiting for another" in said, reader.stdout.read()) == (True, expected)


def test_a_half_written_log_that_cannot_be_rolled_back_says_what_to_do(executable, log):
    script = """
import os, sqlite3
db = sqlite3.connect("log.db")
db.execute("PRAGMA cache_size = 1")
db.execute("DELETE FROM blocks WHERE run > 0")
db.execute("UPDATE measure_values SET value = 0")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    log.chmod(0o444)
    done = subprocess.run([*UNPRIVILEGED, executable, *READERS[0]], capture_output=True, text=True)
    assert "left in the middle of a write" in done.stderr
