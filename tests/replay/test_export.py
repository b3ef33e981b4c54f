import csv
import os
import resource
import shutil
import sqlite3
from pathlib import Path

import polars as pl
import pytest

from whorf.kernel import BadInput
from whorf.lab import audit, diff, export, open_log, run
from whorf.plugins.tables import read_table


def read(name):
    return (
        pl.read_parquet(name)
        if name.endswith("parquet")
        else pl.read_csv(name, infer_schema_length=None)
    )


@pytest.fixture(params=["out.csv", "out.parquet"])
def name(request):
    return request.param


def test_games_are_those_that_sql_gives(whorf, guessing, name):
    done = whorf("export", guessing, "games", "--run", "2-3", "--from", 5, "-o", name, "--json")
    expected = sqlite3.connect(guessing).execute(
        "SELECT run, repeat, value, step, speaker, hearer, outcome, scene, topic, name"
        " FROM guessing_games JOIN words USING (run, word) JOIN runs USING (run)"
        " JOIN settings USING (run) WHERE key = 'feedback.lambda' AND run IN (2, 3) AND step >= 5"
        " ORDER BY run, step"
    )
    assert read(name).drop("experiment", "game", "condition").rows() == expected.fetchall()
    assert done.json["rows"] == 2 * 16_996


def test_measures_are_those_that_sql_gives(guessing, name):
    export(guessing, "measures", name)
    expected = sqlite3.connect(guessing).execute("SELECT run, step, name, value FROM measures")
    assert sorted(read(name)["run", "step", "name", "value"].rows()) == sorted(expected)


def test_changes_are_those_of_the_audit(guessing, name):
    export(guessing, "changes", name, runs=2, first=2900, last=8300)
    rows = (
        read(name)
        .drop("run", "experiment", "game", "condition", "repeat", "feedback.lambda")
        .to_dicts()
    )
    changes = list(audit(guessing, 2, first=2900, last=8300))
    assert rows == [{"category": None, "word": None, **c.pop("key"), **c} for c in changes]


def test_states_round_trip_exactly(guessing, name):
    export(open_log(guessing).where("repeat=0"), "state", name, every=8500)
    found = read(name)
    assert found["run", "step"].unique().sort("run", "step").rows() == [
        (1, 8500), (1, 17_000), (3, 8500), (3, 17_000),
    ]  # fmt: skip
    lexicon = found.filter(run=3, step=8500, table="lexicon")["agent", "category", "word", "value"]
    replayed = open_log(guessing).run(3).state(8500).table("lexicon")
    assert lexicon.rows() == list(zip(*replayed.values(), strict=True))


def test_a_state_has_a_column_for_each_key_and_no_formula(scripted):
    export(scripted, "state", "out.csv", runs=1, step=1)
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == [
        "run", "experiment", "game", "condition", "repeat", "step", "agent", "agent_label",
        "table", "thing", "word", "axis", "value",
    ]  # fmt: skip
    shown = {(row["table"], row["thing"], row["axis"], row["value"]) for row in rows}
    assert shown >= {("shape", "'-rock", "y", "-3"), ("mood", "", "", "0.1")}
    assert {row["condition"] for row in rows} == {"'=sum(A1)"}
    table = read_table("out.csv", header=True)
    assert set(table.text("thing", empty=True, guarded=True)) == {"-rock", ""}


def test_parquet_keeps_text_as_it_is_and_missing_values_missing(scripted):
    export(scripted, "games", "out.parquet", runs=1, last=3)
    found = read("out.parquet")
    assert found["speaker_label"].to_list() == ["ann", "[bold]bo", "=cy()"]
    assert found["volume"].to_list() == [1 / 3, None, 1]
    assert found["word"].is_null().to_list() == [False, False, True]


def test_runs_of_two_games_share_a_file_and_one_without_games_is_named(scripted, capsys):
    shutil.copy(scripted, "log.db")
    kept = {"lean": {"keep": "measures"}, "full": {}}
    run("guessing", games=20, seed=1, conditions=kept, log="log.db", jobs=1, progress=False)
    assert export("log.db", "games", "out.parquet").runs == [1, 2, 4]
    assert "Left out 1 run. For one, run 3" in capsys.readouterr().err
    assert read("out.parquet")["scene"].is_null().to_list() == [True] * 14 + [False] * 20
    assert export("log.db", "measures", "out.csv").runs == [1, 2, 3, 4]
    assert diff("log.db", 3, 4).entries is None


def test_a_file_is_replaced_only_on_request_and_the_log_never(whorf, scripted):
    shutil.copy(scripted, "log.db")
    os.link("log.db", "alias.csv")
    Path("mine.csv").write_text("precious")
    assert "exists" in whorf("export", "log.db", "games", "-o", "mine.csv").err
    assert Path("mine.csv").read_text() == "precious"
    assert whorf("export", "log.db", "games", "-o", "mine.csv", "--force").code == 0
    assert read("mine.csv").height == 14
    for output in ("log.db", "alias.csv"):
        assert "the log itself" in whorf("export", "log.db", "games", "-o", output, "--force").err
    assert Path("log.db").read_bytes() == scripted.read_bytes()


def test_an_export_that_runs_out_of_room_leaves_nothing(process, guessing, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    result = process("export", guessing, "games", "-o", name, preexec_fn=limit)
    assert (result.code, os.listdir()) == (1, [])
    assert result.err.startswith(f"Error: cannot write {name}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["games", "-o", "out.xlsx"], ".csv or .parquet"),
        (["games", "-o", "no/out.csv"], "no folder"),
        (["games", "-o", "out.csv", "--run", "1-999999"], "has no run"),
        (["games", "-o", "out.csv", "--run", "2-1"], "not a run, or a range"),
        (["games", "-o", "out.csv", "--where", "run>2"], "no run matches"),
        (["state", "-o", "out.csv", "--step", 8], "ends at step 7"),
        (["state", "-o", "out.csv", "--from", 2], "needs `every`"),
    ],
)
def test_a_bad_request_writes_nothing(whorf, scripted, options, message):
    result = whorf("export", scripted, *options)
    assert (result.code, os.listdir()) == (2, [])
    assert message in result.err


def test_runs_of_two_commands_with_the_same_settings_can_be_told_apart():
    first = run("guessing", games=10, seed=1, jobs=1, measures=["success"])
    run("guessing", games=10, seed=1, jobs=1, measures=["success"])
    log = open_log("whorf.db")
    assert (len(log), [each.number for each in log]) == (2, [1, 2])
    assert log.runs()["experiment"] == log.summary()["experiment"] == [1, 2]
    assert log.measures()["experiment"] == [1, 1, 2, 2]
    assert "experiment" not in first.runs()
    assert export(first, "measures", "out.csv").columns[:2] == ["run", "experiment"]


def test_a_misspelt_measure_or_half_a_run_is_refused(guessing):
    with pytest.raises(BadInput, match='Did you mean "success"'):
        open_log(guessing).measures("sucess")
    with pytest.raises(BadInput, match=r"has no run 1\.5"):
        open_log(guessing).run(1.5)
