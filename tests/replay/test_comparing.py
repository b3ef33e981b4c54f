import sqlite3

import pytest
from logs import reseal

from whorf.lab import diff, open_log


def test_runs_part_where_sql_says_that_they_do(whorf, guessing):
    ((step,),) = sqlite3.connect(guessing).execute(
        "SELECT min(step) FROM guessing_games AS a JOIN guessing_games AS b USING (step)"
        " WHERE a.run = 1 AND b.run = 3 AND (a.word, a.outcome) != (b.word, b.outcome)"
    )
    found = whorf("diff", guessing, 1, 3, "--json").json
    assert found["settings"] == [{"setting": "feedback.lambda", "a": 0, "b": 1}]
    assert found["first_game"]["step"] == step
    assert f"The runs part at game {step}" in whorf("diff", guessing, 1, 3).out
    earlier = min(step, found["first_change"]["step"]) - 1
    same = diff(guessing, (1, earlier), (3, earlier))
    assert (same.first_game, same.first_change, same.entries.height) == (None, None, 0)


@pytest.mark.parametrize("step", [1, 8192, 8193, 17_000])
def test_a_parting_is_found_in_any_block(guessing, tmp_path, step):
    (copy := tmp_path / "copy.db").write_bytes(guessing.read_bytes())
    with sqlite3.connect(copy) as db:
        ((table,),) = db.execute("SELECT DISTINCT row_table FROM setups")
        db.execute(f"UPDATE {table} SET scene = 99 WHERE run = 1 AND step = ?", [step])
    reseal(1, copy)
    found = diff(guessing, 1, open_log(copy).run(1))
    assert (found.first_game.step, found.first_change) == (step, None)


def test_agents_may_differ_while_the_games_do_not(scripted):
    found = diff(scripted, 1, 2)
    assert (found.first_game, found.first_change.step) == (None, 0)
    assert [(row["agent"], row["a"], row["b"]) for row in found.entries.rows()] == [
        (1, 0.1, 0.5),
        (3, 0.1, 0.5),
    ]


def test_two_steps_of_one_run(whorf, scripted):
    found = whorf("diff", scripted, "1@2", "1@5", "--agent", 0, "--json").json
    assert found["settings"] == []
    assert [(row["table"], row["a"], row["b"]) for row in found["entries"]] == [
        ("lexicon", 0.5, None),
        ("mood", 0.1, -1),
    ]


@pytest.mark.parametrize(("place", "message"), [("1@", "RUN@STEP"), ("1@8", "no step 8")])
def test_a_bad_place_is_named(whorf, scripted, place, message):
    result = whorf("diff", scripted, 1, place)
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        (["feedback.lambda=1"], [3, 4]),
        (["feedback.lambda < 0.5", "repeat == 1"], [2]),
        (["feedback.lambda != 1.0"], [1, 2]),
        (["update=rescorla-wagner", "game.explore=true", "games>=17000"], [1, 2, 3, 4]),
        (['groups.odd.update="additive"'], []),
        (["status=failed"], []),
    ],
)
def test_runs_are_chosen_by_setting(guessing, filters, numbers):
    assert open_log(guessing).where(*filters).numbers == numbers


def test_runs_are_chosen_by_last_measure(whorf, guessing):
    sql = "SELECT value, run FROM measures WHERE name = 'success' AND step = 17000 ORDER BY value"
    _, (_, second), (limit, _), _ = ranked = sqlite3.connect(guessing).execute(sql).fetchall()
    found = whorf("runs", guessing, "--where", f"success<{limit}", "--status", "finished", "--json")
    assert {run["run"] for run in found.json["runs"]} == {ranked[0][1], second}


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("sucess<1", 'Did you mean "success"'),
        ("success", "a filter is like"),
        ("success<0,9", "not a number"),
        ("feedback.lambda=0,5", "is a number"),
        ("update>1", "cannot be compared"),
        ("game.explore=yes", "true or false"),
        ("status=done", "no status"),
    ],
)
def test_a_bad_test_is_refused_rather_than_matching_nothing(whorf, guessing, test, message):
    result = whorf("runs", guessing, "--where", test)
    assert result.code == 2
    assert message in result.err
