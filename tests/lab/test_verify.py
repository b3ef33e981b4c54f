import shutil
from pathlib import Path

import attrs
import pytest
from logs import cut, digests, sql

from whorf.kernel import BadInput
from whorf.kernel.log.formats import Changes, compress, expand, snapshot_seal
from whorf.lab import fork, measure, open_log, resume, run, verify

SETTINGS = {"games": 20_005, "seed": 3, "jobs": 1, "feedback.lambda": 0.0, "world": "random"}
FIRST, SECOND, THIRD, ALL = (0, 8192), (8193, 16384), (16385, 20_005), (0, 20_005)
ANY = None, None


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Run 1 is plain, 2 has a later measure, 3 is a fork, and 4 and 5 keep only measures."""
    log = tmp_path_factory.mktemp("verify") / "whorf.db"
    run("guessing", log=log, repeats=2, **SETTINGS | {"game.turnover_every": 50})
    measure(log, "success_rate", 2)
    fork(log, 1, 10_000, update="additive")
    run("guessing", log=log, repeats=2, keep="measures", **SETTINGS)
    return log


@pytest.fixture
def _copied(original):
    shutil.copy(original, "whorf.db")


GAME = "run = 1 AND step = 9000"
COPY = (
    "INSERT INTO {rows} SELECT %s, speaker, hearer, outcome, scene, topic, word FROM {rows} WHERE "
    + GAME
)
EDITS = [
    *(
        (f"UPDATE {{rows}} SET {column} = {column} + 1 WHERE {GAME}", 1, SECOND)
        for column in ("speaker", "hearer", "outcome", "scene", "topic", "word")
    ),
    *(
        (f"UPDATE {{rows}} SET hearer = {value} WHERE {GAME}", 1, SECOND)
        for value in ("hearer + 0.5", "NULL", "'x'", "cast(hearer AS BLOB)")
    ),
    (f"UPDATE {{rows}} SET step = 8999.5 WHERE {GAME}", 1, SECOND),
    (f"DELETE FROM {{rows}} WHERE {GAME}", 1, SECOND),
    (COPY % "1, 8192.5", 1, SECOND),
    (COPY % "1, 20006", 1, (20_006, 20_006)),
    (COPY % "1, 0", 1, (0, 0)),
    (COPY % "4, 7", 4, (7, 7)),
    (COPY % "9, 7", None, ANY),
    ("UPDATE {rows} SET hearer = -1 WHERE run = 3 AND step = 5", 3, FIRST),
    ("UPDATE blocks SET changes = substr(changes, 1, 99) WHERE run = 1 AND first = 0", 1, FIRST),
    ("UPDATE blocks SET changes = NULL WHERE run = 1 AND first = 0", 1, FIRST),
    ("UPDATE blocks SET digest = 'x' WHERE run = 1 AND first = 8193", 1, SECOND),
    ("UPDATE blocks SET last = 'x' WHERE run = 1 AND first = 8193", 1, ALL),
    ("UPDATE blocks SET state = 'x' WHERE run = 4", 4, ALL),
    ("DELETE FROM blocks WHERE run = 1 AND first = 8193", 1, SECOND),
    ("DELETE FROM blocks WHERE run = 1 AND first = 16385", 1, THIRD),
    ("DELETE FROM blocks WHERE run = 4", 4, ALL),
    (f"UPDATE measure_values SET value = value + 1e-15 WHERE {GAME}", 1, SECOND),
    (f"UPDATE measure_values SET value = NULL WHERE {GAME}", 1, SECOND),
    (f"UPDATE measure_values SET value = 'high' WHERE {GAME}", 1, SECOND),
    (f"DELETE FROM measure_values WHERE {GAME}", 1, SECOND),
    ("UPDATE measure_values SET value = 1 WHERE run = 4 AND step = 20005", 4, ALL),
    ("INSERT INTO measure_values VALUES (1, 9001, 1, 0.5)", 1, SECOND),
    ("INSERT INTO measure_values VALUES (1, 9000, 3, 0.5)", 1, SECOND),
    ("INSERT INTO measure_values VALUES (1, 30000, 1, 0.5)", 1, (30_000, 30_000)),
    ("UPDATE measure_names SET name = 'x' WHERE name = 'success'", 1, FIRST),
    ("UPDATE measure_values SET value = 2 WHERE run = 2 AND step = 50 AND id = 3", 2, FIRST),
    ("DELETE FROM measure_values WHERE run = 2 AND id = 3", 2, THIRD),
    ("UPDATE later_measures SET settings = '[]'", 2, FIRST),
    ("UPDATE later_measures SET last_seal = 'x' WHERE last = 20005", 2, THIRD),
    ("UPDATE later_measures SET first = 30000 WHERE first = 0", 2, (30_000, 30_000)),
    *(
        (f"UPDATE blocks SET {column} = 1 WHERE run = 1 AND first = 8193", 1, SECOND)
        for column in ("measures_sum", "last_sum", "game_sums")
    ),
    ("UPDATE blocks SET ended = NULL WHERE run = 1", 1, ALL),
    ("UPDATE experiments SET started = '1999' WHERE experiment = 1", None, ANY),
    ("DELETE FROM later_measures", 2, FIRST),
    ("UPDATE words SET name = 'x' WHERE run = 1 AND word = 1", 1, FIRST),
    ("DELETE FROM words WHERE run = 1 AND word = 1", 1, FIRST),
    ("INSERT INTO words VALUES (1, -1, 'x')", 1, FIRST),
    ("INSERT INTO words VALUES (1, 30000, 'x')", 1, (30_000, 30_000)),
    ("UPDATE setup_settings SET value = 0.31 WHERE key = 'update.rate' AND setup = 1", 1, ALL),
    ("DELETE FROM setup_settings WHERE key = 'seed' AND setup = 2", 3, ALL),
    ("INSERT INTO setup_settings VALUES (1, 'x', 1, 'plain')", 1, ALL),
    ("UPDATE setup_groups SET name = 'x' WHERE setup = 1", 1, ALL),
    ("UPDATE setups SET condition = 'x' WHERE setup = 1", 1, ALL),
    ("UPDATE setups SET row_table = 'x' WHERE setup = 1", None, ANY),
    ("DELETE FROM setups WHERE setup = 3", 4, ALL),
    ("UPDATE legs SET seed = 1 WHERE run = 1", 1, ALL),
    ("UPDATE legs SET parent = 2 WHERE run = 3 AND leg = 2", 3, ALL),
    ("DELETE FROM legs WHERE run = 3 AND leg = 1", 3, ALL),
    ("DELETE FROM legs WHERE run = 3 AND leg = 2", None, ANY),
    ("UPDATE ends SET stopped_by = 'until' WHERE run = 1", 1, ALL),
    ("DELETE FROM ends WHERE run = 1", 1, ALL),
    ("DELETE FROM leg_materials WHERE run = 2", 2, ALL),
    ("UPDATE leg_materials SET digest = (SELECT min(digest) FROM materials) WHERE run = 2", 2, ALL),
    ("UPDATE materials SET data = x'00' WHERE digest IN"
     " (SELECT parts ->> '$.update.text' FROM setups)", 1, ALL),
    ("UPDATE snapshots SET state = x'00' WHERE run = 1 AND step = 8192", 1, (8192, 8192)),
    ("UPDATE snapshots SET step = 8000 WHERE run = 1 AND step = 8192", 1, (8000, 8000)),
    ("DROP VIEW measures; CREATE VIEW measures AS SELECT 1 run, 'a' name", None, ANY),
    ("DROP VIEW guessing_games; CREATE VIEW guessing_games AS SELECT * FROM {rows}", None, ANY),
    ("DROP VIEW runs", None, ANY),
    ("DROP TABLE {rows}", None, ANY),
]  # fmt: skip


@pytest.mark.usefixtures("_copied")
@pytest.mark.parametrize(("edit", "number", "steps"), EDITS, ids=[edit for edit, _, _ in EDITS])
def test_each_kind_of_edit_is_found_with_its_run_and_steps(edit, number, steps):
    ((rows,),) = sql("SELECT DISTINCT row_table FROM setups")
    for statement in edit.format(rows=rows).split(";"):
        sql(statement)
    found = verify("whorf.db", number or 4)
    assert (number, *steps) in [(fault.run, fault.first, fault.last) for fault in found.faults]
    assert (bool(found), found.digest) == (False, None)


@pytest.mark.usefixtures("_copied")
def test_a_changed_value_is_found_even_if_it_is_packed_properly(whorf):
    ((blob,),) = sql("SELECT changes FROM blocks WHERE run = 1 AND first = 8193")
    changes = Changes.decode(expand(blob), 8193)
    edited = compress(attrs.evolve(changes, value=changes.value * 0.99).encode(8193))
    sql("UPDATE blocks SET changes = ? WHERE run = 1 AND first = 8193", edited)
    result = whorf("verify", "whorf.db")
    assert (result.code, result.out.count("\n")) == (1, 1)
    assert result.out.startswith("Run 1, steps 8193 to 16384: ")


@pytest.mark.usefixtures("_copied")
def test_a_sealed_snapshot_must_still_agree_with_the_changes():
    ((blob, digest),) = sql(
        "SELECT snapshots.state, digest FROM snapshots JOIN blocks USING (run)"
        " WHERE run = 1 AND step = 8192 AND last = step"
    )
    blob = compress(Changes.decode(expand(blob), 8192)[1:].encode(8192))
    where = "WHERE run = 1 AND step = 8192"
    sql(f"UPDATE snapshots SET state = ?, seal = ? {where}", blob, snapshot_seal(digest, blob))
    assert "does not agree" in repr(verify("whorf.db", 1))


@pytest.mark.usefixtures("_copied")
@pytest.mark.parametrize("number", [2, 5])
def test_a_run_that_is_deleted_without_trace_is_missed(number):
    cut(number, -1)
    for table in ("legs", "later_measures"):
        sql(f"DELETE FROM {table} WHERE run = ?", number)
    assert [str(fault) for fault in verify("whorf.db").faults] == [
        f"Run {number}: the run has been deleted."
    ]


@pytest.mark.usefixtures("_copied")
def test_snapshots_and_a_users_own_tables_are_no_part_of_it(whorf):
    before = Path("whorf.db").read_bytes()
    found = whorf("verify", "whorf.db", "--rerun", "--json").json
    assert Path("whorf.db").read_bytes() == before
    for statement in ("DELETE FROM snapshots", "CREATE TABLE mine (x)", "VACUUM"):
        sql(statement)
    assert f"Digest: {found['digest']}" in whorf("verify", "whorf.db").out


def test_the_digest_follows_what_decides_the_games_and_nothing_else():
    def digest(**settings):
        log = run("guessing", **{"games": 50, "seed": 1, "jobs": 1} | settings)
        return verify(log, log.numbers[0]).digest

    assert digest() == digest(repeats=2) == digest(conditions={"a": {}}) == digest(compiled=False)
    others = [{"seed": 2}, {"games": 51}, {"update.forget_at": 0.2500001}, {"keep": "measures"}]
    assert len({digest(), *(digest(**other) for other in others)}) == 5


def test_the_measures_of_an_old_end_are_still_checked():
    run("guessing", games=8192, seed=1)
    resume("whorf.db", games=9000)
    assert digests()
    sql("UPDATE measure_values SET value = 0 WHERE step = 8192")
    assert (verify("whorf.db").faults[0].first, verify("whorf.db").faults[0].last) == FIRST


@pytest.mark.parametrize("work", [verify, resume, lambda log: measure(log, "success_rate")])
def test_a_choice_of_no_runs_is_refused_and_not_called_sound_or_finished(original, work):
    with pytest.raises(BadInput, match=r"no run of .* matches"):
        work(open_log(original).where("success > 2"))


class Dial:
    """Stands for whatever a rule depends on that its source does not show."""

    def __repr__(self):
        return "dial"

    turn = 10**9


@attrs.frozen
class Fickle:
    dial: Dial = attrs.field(factory=Dial)

    def update(self, use):
        return use.strength + (0.01 if use.step < self.dial.turn else 0.02)


@pytest.mark.parametrize("keep", ["games", "measures"])
def test_only_a_rerun_finds_a_sound_log_that_its_code_does_not_give(monkeypatch, keep):
    run("guessing", games=1000, seed=1, update=Fickle, keep=keep, measures=[], compiled=False)
    assert verify("whorf.db", rerun=True, plugins=Fickle)
    monkeypatch.setattr(Dial, "turn", 700)
    assert verify("whorf.db")
    (fault,) = verify("whorf.db", rerun=True, plugins=Fickle).faults
    assert "played again" in fault.problem
    assert fault.first in (range(700, 720) if keep == "games" else [0])
