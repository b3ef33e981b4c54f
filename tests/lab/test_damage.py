"""On a damaged log, each command gives the right answer or one clear error."""

import contextlib
import os
import random
import sqlite3
from pathlib import Path

import attrs
import numpy as np
import pytest
from logs import cut, digests, reseal, sql

from whorf.kernel import BadInput
from whorf.kernel.log.formats import Changes, compress, expand
from whorf.lab import fork, measure, open_log, resume, run

TRIALS = int(os.environ.get("WHORF_DAMAGE_TRIALS", "6"))
READERS = [
    "runs whorf.db",
    "runs whorf.db --json",
    "replay whorf.db --run 2 --json",
    "replay whorf.db --run 1 --from 55 --to 70",
    "audit whorf.db --run 2 --agent 3",
    "audit whorf.db --run 1 --from 100 --json",
    "diff whorf.db 1 2",
    *(f"export whorf.db {what} -o out.csv" for what in ("games", "changes", "measures", "state")),
    "verify whorf.db",
]
WRITERS = {  # with the run that each writes
    "resume whorf.db --run 2 --games 150 --jobs 1": 2,
    "fork whorf.db --run 2 --step 100 --jobs 1": 3,
    "measure whorf.db lexicon_size --run 1": 1,
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Run 2 is a fork of run 1, and has a measure that was taken afterwards."""
    log = tmp_path_factory.mktemp("damage") / "whorf.db"
    run("guessing", log=log, games=120, seed=1, jobs=1, measures=["success"])
    fork(log, 1, 60, jobs=1, seed=2)
    measure(log, "lexicon_size", 2)
    with contextlib.closing(sqlite3.connect(log)) as db:
        db.executescript("PRAGMA page_size = 1024; VACUUM")  # so that few bytes are padding
    return log.read_bytes()


@pytest.fixture
def answer(whorf):
    """What a command gives on a log of these bytes, or None if it refuses properly."""

    def call(command, data):
        Path("whorf.db").write_bytes(data)
        Path("out.csv").unlink(missing_ok=True)
        result = whorf(*command.split())
        if result.code:
            if not (command.startswith("verify") and result.out):
                assert result.err.count("Error: ") == 1, (command, result)
            assert not Path("out.csv").exists()
            return None
        if command in WRITERS:
            played = open_log("whorf.db").run(WRITERS[command])
            measures = "SELECT step, value FROM measures WHERE run = 1 AND name = 'lexicon_size'"
            return played.state().entries.encode(0), command.startswith("measure") and sql(measures)
        return Path("out.csv").read_bytes() if "out.csv" in command else result.out

    return call


def flipped_byte(data, rng):
    at = rng.choice([at for at in rng.sample(range(len(data)), 50) if data[at]])
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def cut_file(data, rng):
    return data[: rng.randrange(len(data))]


def changed_cell(data, rng):
    """Reaches the small tables, which a byte at random seldom does."""
    Path("whorf.db").write_bytes(data)
    tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
    (table,) = rng.choice([each for each in sql(tables) if sql(f"SELECT 1 FROM {each[0]}")])
    columns = sql(f"SELECT name, pk FROM pragma_table_info('{table}')")
    keys = ", ".join([name for name, key in columns if key] or ["rowid"])
    row, (column, _) = rng.choice(sql(f"SELECT {keys} FROM {table}")), rng.choice(columns)
    value = rng.choice([f"{column} + 1", f"{column} - 1", f"{column} || 'x'", "NULL", "x'ff'", 0.5])
    with contextlib.suppress(sqlite3.IntegrityError):
        chosen = f"({keys}) = ({', '.join('?' * len(row))})"
        sql(f"UPDATE {table} SET {column} = {value} WHERE {chosen}", *row)
    return Path("whorf.db").read_bytes()


@pytest.mark.parametrize(("harm", "share"), [(flipped_byte, 1), (changed_cell, 1), (cut_file, 0.2)])
def test_the_answer_is_right_or_refused(original, answer, harm, share):
    expected = {command: answer(command, original) for command in [*READERS, *WRITERS]}
    assert None not in expected.values()
    refused = 0
    for trial in range(round(TRIALS * share)):
        data = harm(original, random.Random(trial))
        for command, right in expected.items():
            found = answer(command, data)
            assert found in (None, right), (trial, command)
            refused += found is None
    assert refused


def rewrite_block(edit):
    """Change the one block of run 1, and give it the checksum that goes with that."""
    ((blob,),) = sql("SELECT changes FROM blocks WHERE run = 1")
    sql("UPDATE blocks SET changes = ? WHERE run = 1", compress(edit(expand(blob))))


def with_last(column, value):
    def edit(data):
        changes = Changes.decode(data, 0)
        values = np.append(getattr(changes, column)[:-1], value)
        return attrs.evolve(changes, **{column: values}).encode(0)

    return edit


def with_count(count):
    return lambda data: data[:8] + count.to_bytes(8, "little", signed=True) + data[16:]


LIES = {
    "agent 10": with_last("agent", 10),
    "agent -1": with_last("agent", -1),
    "table 2": with_last("table", 2),
    "cause 200": with_last("cause", 200),
    "step 121": with_last("step", 121),
    "step 3": with_last("step", 3),
    "infinity": with_last("value", np.inf),
    "no changes": with_count(0),
    "-1 changes": with_count(-1),
    "2**60 changes": with_count(2**60),
    "trailing bytes": lambda data: data + b"\0",
}


@pytest.mark.parametrize("lie", LIES)
def test_a_block_that_lies_is_refused_and_nothing_is_written(whorf, original, lie):
    Path("whorf.db").write_bytes(original)
    rewrite_block(LIES[lie])
    before = Path("whorf.db").read_bytes()
    with pytest.raises(BadInput, match="is damaged: in run 1"):
        open_log("whorf.db").run(1).state()
    for command in ("audit", "replay", "resume --games 200", "fork --step 100"):
        result = whorf(*command.split(), "whorf.db", "--run", 1)
        assert (result.code, "is damaged: in run 1" in result.err) == (2, True), result.err
    assert Path("whorf.db").read_bytes() == before


def test_a_key_beyond_the_world_is_not_played_on_even_if_the_chain_agrees():
    run("guessing", games=9000, seed=1, measures=[], jobs=1)
    cut(1, 8192)
    rewrite_block(with_last("key", 10**9))
    rewrite_block(with_last("value", 0.5))
    reseal(1)
    assert digests()
    with pytest.raises(BadInput, match="impossible category"):
        resume("whorf.db", jobs=1)


def test_a_possible_but_wrong_change_before_the_last_block_is_not_played_on():
    run("guessing", games=17_000, seed=1, jobs=1)
    sql("DELETE FROM snapshots")
    ((blob,),) = sql("SELECT changes FROM blocks WHERE first = 0")
    forged = with_last("value", 0.123)(expand(blob))
    sql("UPDATE blocks SET changes = ? WHERE first = 0", compress(forged))
    with pytest.raises(BadInput, match="steps 0 to 8192"):
        resume("whorf.db", games=18_000, jobs=1)
