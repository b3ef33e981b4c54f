"""In a log of any size, a reader gives the right answer or says that the log is damaged."""

import os
import random
import shutil
from pathlib import Path

import pytest
from logs import cut, sql

from whorf.kernel.errors import BadInput, DamagedLog
from whorf.lab import export, fork, measure, open_log, resume, run, verify
from whorf.lab.explorer import listing
from whorf.replay.summary import curve, settings_of

TRIALS = int(os.environ.get("WHORF_DAMAGE_TRIALS", "6"))
PAGE = 16384


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Run 1 has 520,000 games. 2 is extended, 3 unfinished, 4 met `until`, and 5 is a fork."""
    log = tmp_path_factory.mktemp("flips") / "whorf.db"
    common = {"log": log, "seed": 1, "jobs": 1, "progress": False}
    run("guessing", games=520_000, **common)
    run("guessing", games=9005, sweep={"feedback.lambda": [0, 1]}, **common)
    run("guessing", until="success >= 0.6", **common)
    resume(log, 2, games=9500, jobs=1)
    cut(3, 8192, log)
    fork(log, 2, 100, games=300, jobs=1, seed=2)
    measure(log, "success_rate", [2, 3])
    return log


@pytest.fixture
def _copied(original):
    shutil.copy(original, "whorf.db")


def exported(log):
    export(log, "measures", "out.csv", force=True)
    return Path("out.csv").read_bytes()


READERS = {
    "describe": lambda log: log.describe(),
    "runs": lambda log: log.runs().rows(),
    "where": lambda log: log.where("success > 0.9").numbers,
    "summary": lambda log: log.summary().rows(),
    "measures": lambda log: log.measures().rows(),
    "one measure": lambda log: log.measures("success_rate").rows(),
    "one run": lambda log: log.run(2).measures().rows(),
    "latest": lambda log: log.run().record,
    "curves": lambda log: [curve(log, s, "success").mean.tolist() for s in settings_of(log)],
    "export": exported,
    "explorer": lambda log: listing.run(log.run(1)),
    "audit": lambda log: list(log.run(1).audit(3, last=900)),
    "games": lambda log: log.run(1).played(1, 900).rows(),
}


def answers(names=READERS):
    found = {}
    for name in names:
        try:
            found[name] = repr(READERS[name](open_log("whorf.db")))
        except DamagedLog:
            found[name] = None
    return found


def leaves(data, page):
    """Of a table or index, by https://sqlite.org/fileformat.html#b_tree_pages."""
    own = data[(page - 1) * PAGE : page * PAGE]
    if own[0] in (10, 13):
        return [page]
    cells = (int.from_bytes(own[12 + 2 * n :][:2]) for n in range(int.from_bytes(own[3:5])))
    children = [*(own[at : at + 4] for at in cells), own[8:12]]
    return [leaf for child in children for leaf in leaves(data, int.from_bytes(child))]


def cell_starts(data, page):
    start = (page - 1) * PAGE
    count = int.from_bytes(data[start + 3 : start + 5])
    return [start + int.from_bytes(data[start + 8 + 2 * n :][:2]) for n in range(count)]


@pytest.mark.usefixtures("_copied")
@pytest.mark.parametrize(
    "table",
    [
        "measure_values", "measure_names", "later_measures", "blocks", "sqlite_autoindex_blocks_1",
        "ends", "legs", "experiments", "guessing_rows_%",
    ],
)  # fmt: skip
def test_the_answer_is_right_or_refused(table):
    data, expected = memoryview(Path("whorf.db").read_bytes()), answers()
    assert None not in expected.values()
    ((root,),) = sql("SELECT rootpage FROM sqlite_master WHERE name LIKE ?", table)
    pages = leaves(data, root)[: 1 if "rows" in table else None]
    cells = [at for page in pages for at in cell_starts(data, page)]
    draws, refused, width = random.Random(table), 0, 200 if table == "blocks" else 24
    with open("whorf.db", "r+b", buffering=0) as file:
        for _ in range(TRIALS):
            at = min(draws.choice(cells) + draws.randrange(width), len(data) - 1)
            os.pwrite(file.fileno(), bytes([data[at] ^ 1 << draws.randrange(8)]), at)
            for name, found in answers().items():
                assert found in (None, expected[name]), (at, name)
                refused += found is None
            os.pwrite(file.fileno(), data[at : at + 1], at)
    assert refused


LAST, EARLY = "run = 1 AND step = 520000", "run = 1 AND step = 50"
LATER = "run = 2 AND id = 3 AND step ="
WHOLE = ["measures", "curves", "export"]
EDITS = [
    (f"UPDATE measure_values SET value = 0.5 WHERE {LAST}", ["describe", "where", *WHOLE]),
    (f"DELETE FROM measure_values WHERE {LAST}", ["describe", "summary"]),
    (f"DELETE FROM measure_values WHERE {LAST} AND id = 2", ["runs"]),
    (f"UPDATE measure_values SET value = 0.5 WHERE {EARLY}", ["explorer", *WHOLE]),
    ("DELETE FROM measure_values WHERE run = 3 AND step = 8100", ["describe"]),
    (f"UPDATE measure_values SET value = 0.123 WHERE {LATER} 9500", ["describe"]),
    (f"DELETE FROM measure_values WHERE {LATER} 9500", ["describe"]),
    (f"DELETE FROM measure_values WHERE {LATER} 50", ["one measure", "one run"]),
    ("UPDATE measure_names SET name = 'x' WHERE id = 3", ["describe", "one measure"]),
    ("DELETE FROM measure_names WHERE id = 3", ["describe", "one measure"]),
    ("UPDATE experiments SET swept = '[]'", ["runs", "summary"]),
    ("UPDATE ends SET stopped_by = 'games' WHERE run = 4", ["describe"]),
    ("DELETE FROM ends WHERE run = 4", ["describe"]),
    ("UPDATE blocks SET last = 8191 WHERE run = 3", ["describe"]),
    ("UPDATE legs SET repeat = 1 WHERE run = 1", ["describe"]),
    ("DELETE FROM legs WHERE run = 5", ["describe", "latest"]),
    ("DELETE FROM legs WHERE run = 2 AND leg = 2", ["one run"]),
    ("UPDATE {rows} SET hearer = (hearer + 1) % 10 WHERE step = 50", ["games"]),
    ("UPDATE {rows} SET outcome = outcome = 0 WHERE step < 900 AND speaker = 3", ["audit"]),
    ("UPDATE blocks SET last_sum = 1 WHERE run = 4", ["describe"]),
    ("UPDATE blocks SET game_sums = zeroblob(length(game_sums))", ["audit"]),
]


@pytest.mark.usefixtures("_copied")
@pytest.mark.parametrize(("edit", "readers"), EDITS, ids=[edit for edit, _ in EDITS])
def test_a_plausible_edit_is_refused_by_those_who_read_it(edit, readers):
    sql(edit.format(rows=sql("SELECT row_table FROM setups")[0][0]))
    assert answers(readers) == dict.fromkeys(readers)


@pytest.mark.usefixtures("_copied")
def test_a_reader_reads_no_more_than_it_needs():
    expected = answers(["describe", "one run", "games"])
    sql(f"DELETE FROM measure_values WHERE {EARLY} OR (run = 1 AND step = 510000)")
    sql(f"DELETE FROM {sql('SELECT row_table FROM setups')[0][0]} WHERE step = 1000")
    assert answers(expected) == expected
    assert not verify("whorf.db", 2)


@pytest.mark.usefixtures("_copied")
def test_the_records_are_the_rows_of_the_view():
    records = open_log("whorf.db").records()
    assert [tuple(record.values()) for record in records] == sql("SELECT * FROM runs ORDER BY run")


def test_a_run_that_begins_after_it_was_opened_is_still_seen_as_it_was():
    run("guessing", games=50, seed=1, jobs=1)
    cut(1, -1)
    early = open_log("whorf.db").run(1)
    resume("whorf.db", jobs=1)
    with pytest.raises(BadInput, match="has no step in the log"):
        early.state()


def test_a_measure_never_takes_the_place_of_another_column():
    named = [{"use": "success", "name": "games"}, {"use": "lexicon_size", "name": "step"}]
    log = run("guessing", games=20, seed=1, jobs=1, measures=named)
    assert (log.runs()["games"], log.run().measures()["step"]) == ([20], [0, 10, 20])
    assert log.runs()["measures.games"] == log.run().measures()["games"][-1:]
