"""Starting states: words that the user names, and states exported from another run."""

import csv
from pathlib import Path

import pytest

from whorf.kernel import BadInput
from whorf.lab import run

STATE = """agent,table,object,word,value
0,lexicon,0,cat,0.5
0,lexicon,1,dog,1
1,lexicon,0,'=1+1,0.25
2,lexicon,1,007,2
"""
HELD = [{(0, "cat"): 0.5, (1, "dog"): 1}, {(0, "=1+1"): 0.25}, {(1, "007"): 2}]


def play(game="naming", **settings):
    return run(game, **{"seed": 1, "jobs": 1, "progress": False, "games": 0, **settings}).run()


def lexicons(played):
    return [agent.lexicon for agent in played.state(0).agents]


def from_file(text, **settings):
    Path("state.csv").write_bytes(text.encode())
    return play(**{"agents": 3, "game.objects": 2, "start": "state.csv", **settings})


def test_groups_start_with_their_own_words_and_the_rest_with_the_populations():
    groups = {
        "a": {"agents": 1, "start": {"words": ["x", "y"], "strength": 0.5}},
        "b": {"agents": 1, "start": "empty"},
    }
    played = play(agents=3, start={"words": "old"}, groups=groups)
    assert lexicons(played) == [{(0, "x"): 0.5, (0, "y"): 0.5}, {}, {(0, "old"): 1}]
    assert {(change["step"], change["cause"]) for change in played.audit()} == {(0, "start")}


def test_a_word_for_a_category_brings_the_category():
    agent = play("guessing", start={"words": {4: "big"}}).state(0).agent(0)
    assert (agent.lexicon, agent.ontology) == ({(4, "big"): 1}, {4: 1})


def test_no_invented_word_takes_a_given_name():
    invented = play(games=1).played()["word"][0]
    speaker = play(games=1).played()["speaker"][0]
    groups = {"a": {"members": [(speaker + 1) % 10], "start.words": invented}}
    assert play(games=1, groups=groups).played()["word"][0] != invented


@pytest.mark.parametrize(
    ("game", "suffix"),
    [("naming", "csv"), ("naming", "parquet"), ("guessing", "csv"), ("weights", "csv")],
)
def test_an_exported_state_starts_another_run_exactly(whorf, game, suffix):
    first = play(game, games=60).state()
    assert whorf("export", "whorf.db", "state", "-o", f"state.{suffix}").code == 0
    second = play(game, start=f"state.{suffix}", seed=2).state(0)
    for table in first.story.tables:
        ours, theirs = (sorted(zip(*s.table(table.name).values())) for s in (second, first))  # noqa: B905
        assert ours == theirs != []


@pytest.mark.parametrize(
    "text",
    [
        STATE,
        STATE.replace(",", "\t"),
        STATE.replace(",", ";").replace(".", ","),
        "\ufeffThe start\r\n\r\n" + STATE.replace("\n", "\r\n").replace("cat", '"cat"'),
        STATE.replace("agent,table", "Agent,Table").replace("lexicon,1", "lexicon,1.0"),
        "".join(f"{at or ''},{line}\n" for at, line in enumerate(STATE.splitlines())),
    ],
)
def test_a_state_as_people_save_it_gives_the_same_start(text):
    assert lexicons(from_file(text)) == HELD


def test_the_order_of_rows_does_not_matter():
    header, *rows = (STATE + "0,lexicon,0,ant,0.5\n").splitlines(keepends=True)
    forwards, backwards = ("".join([header, *each]) for each in (rows, rows[::-1]))
    assert from_file(forwards, games=50).played() == from_file(backwards, games=50).played()


def test_a_group_takes_a_small_state_in_order_and_a_whole_one_by_number(capsys):
    groups = {"late": {"members": [1, 3, 4], "start": "state.csv"}}
    played = from_file(STATE, agents=5, start="empty", groups=groups)
    assert lexicons(played) == [{}, HELD[0], {}, HELD[1], HELD[2]]
    played = from_file(
        STATE, start="empty", groups={"last": {"members": [2], "start": "state.csv"}}
    )
    assert lexicons(played) == [{}, {}, HELD[2]]
    assert "the other rows are left out" in capsys.readouterr().err


def test_a_minority_can_be_set_among_exported_agents():
    groups = {"new": {"agents": 1, "start": {"use": "words", "words": {0: "x"}}}}
    assert lexicons(from_file(STATE, groups=groups)) == [{(0, "x"): 1}, *HELD[1:]]


def test_one_run_is_chosen_from_an_export_of_several(whorf):
    log = run("naming", games=30, repeats=2, seed=1, jobs=1)
    whorf("export", "whorf.db", "state", "-o", "state.csv")
    with open("state.csv", encoding="utf-8-sig") as file:
        assert {row["run"] for row in csv.DictReader(file)} == {"1", "2"}
    with pytest.raises(BadInput, match=r"holds the run\(s\) 1, 2. Set `run`"):
        play(start="state.csv")
    chosen = play(start={"use": "table", "path": "state.csv", "run": 1})
    assert lexicons(chosen) == [agent.lexicon for agent in log.run(1).state().agents]


@pytest.mark.parametrize(("second", "told"), [(1, False), (2, True)])
def test_a_name_that_two_exported_runs_both_coined_is_pointed_out(whorf, capsys, second, told):
    run("naming", games=1, repeats=2, seed=1, jobs=1)  # each coins the word of step 1
    whorf("export", "whorf.db", "state", "-o", "state.csv")
    starts = ({"use": "table", "path": "state.csv", "run": number} for number in (1, second))
    play(
        agents=20, groups={n: {"agents": 10, "start": s} for n, s in zip("ab", starts, strict=True)}
    )
    assert ("share the word" in capsys.readouterr().err) == told


def test_what_a_new_run_cannot_use_is_left_out_with_a_notice(whorf, capsys):
    play(games=50, **{"game.turnover_every": 5})
    whorf("export", "whorf.db", "state", "-o", "state.csv")
    played = play(start="state.csv", agents=12, **{"game.turnover_every": 5})
    assert played.state(0).table("generation")["agent"] == []
    told = capsys.readouterr().err
    assert told.count('left out "generation"') == told.count("who start with nothing") == 1


def test_a_state_of_another_game_is_refused_by_name(whorf):
    play("guessing", games=20)
    whorf("export", "whorf.db", "state", "-o", "state.csv")
    result = whorf("run", "naming", "--set", "start=state.csv")
    assert result.code == 2
    assert 'state.csv is a state of the game "guessing", not of "naming"' in result.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            STATE.replace("object", "category"),
            'no column "object", so it may be a state of another',
        ),
        (STATE + "0,ontology,1,,1\n", 'a table "ontology", which the game "naming" has not'),
        (STATE + "0,lexicon,2,cow,1\n", 'row 6, column "object": this run has no "2"'),
        (STATE + "0,lexicon,0,NA,1\n", 'row 6, column "word": a word cannot be called "NA"'),
        (STATE + "0,lexicon,0,cow,\n", 'row 6, column "value" is empty'),
        (STATE + "0,lexicon,0,cow,0\n", "row 6 gives a word a strength of 0"),
        (STATE + "0,lexicon,0,cat,1\n", "row 6 repeats an entry"),
        (STATE + "3,lexicon,0,cat,1\n", "has an agent 3, but agents = 3"),
        (STATE + "-1,lexicon,0,cat,1\n", '"-1" is not a whole number'),
        ("source,target\n0,1\n", 'no column "agent"'),
    ],
)
def test_a_bad_state_gets_its_message(text, message):
    with pytest.raises(BadInput) as error:
        from_file(text)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"words": "cat"}, 'must say which object each word is for, such as {0 = "cat"}'),
        ({"words": {2: "cat"}}, 'there is no object "2"'),
        ({"words": {0: 7}}, "start.words must be text"),
        ({"words": {0: "null"}}, "read that as missing"),
        ({"words": {0: "cat"}, "strength": 0}, "start.strength must be above 0"),
    ],
)
def test_bad_words_get_their_message(start, message):
    with pytest.raises(BadInput) as error:
        play(start=start, **{"game.objects": 2})
    assert message in str(error.value)


PROTOTYPE = "0,prototype,7,L*,,50\n0,prototype,7,a*,,0\n0,prototype,7,b*,,0\n"


@pytest.mark.parametrize(
    ("game", "rows", "message"),
    [
        ("guessing", "0,ontology,1,,,0\n", "row 2 gives a category a strength of 0"),
        ("colours", "0,ontology,7,,,1\n", "needs a prototype on every channel"),
        ("colours", "0,ontology,8,,,1\n" + PROTOTYPE, "category 7, which its ontology lacks"),
        ("colours", "0,lexicon,7,,red,1\n", "category 7, which its ontology lacks"),
    ],
)
def test_categories_that_no_agent_could_have_are_refused(game, rows, message):
    Path("state.csv").write_text("agent,table,category,channel,word,value\n" + rows)
    with pytest.raises(BadInput, match=message):
        play(game, start="state.csv")


def test_more_starting_entries_than_the_limit_are_refused():
    with pytest.raises(BadInput, match=r"come to 21,000,000\. The limit is 20,000,000"):
        play(agents=1_000_000, start={"words": [f"w{at}" for at in range(21)]})
