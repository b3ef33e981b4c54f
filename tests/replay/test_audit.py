import json
import re
import shutil
import sqlite3
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whorf.lab import audit, open_log


def lines(result):
    assert result.code == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def entry(change):
    return change["agent"], change["table"], *change["key"].values()


def entries(state, agent=None):
    return {
        (owner, table.name, *keys): value
        for table in state.story.tables
        for owner, *keys, value in zip(*state.table(table.name, agent).values(), strict=True)
    }


@pytest.fixture(scope="module")
def everything(guessing):
    return list(audit(guessing, 1))


@pytest.mark.parametrize("agent", [0, 5, 9])
def test_folding_an_audit_gives_the_replayed_state(whorf, guessing, agent):
    changes = lines(whorf("audit", guessing, "--run", 1, "--agent", agent, "--json"))
    held, at = {}, 0
    for step in (0, 1, 300, 3001, 8192, 8193, 17_000):
        while at < len(changes) and changes[at]["step"] <= step:
            change, at = changes[at], at + 1
            assert held.pop(entry(change), None) == change["before"]
            if change["after"] is not None:
                held[entry(change)] = change["after"]
        assert held == entries(open_log(guessing).run(1).state(step), agent)
    assert len(held) > 3


@settings(max_examples=25)
@given(
    agent=st.none() | st.integers(0, 9),
    table=st.sets(st.sampled_from(["lexicon", "ontology", "generation"])),
    cause=st.sets(st.sampled_from(["adopt", "compete", "observe", "leave"])),
    first=st.sampled_from([0, 1, 40, 2990, 8192, 8193, 16_990]),
    length=st.sampled_from([0, 1, 500]),
    worded=st.booleans(),
)
def test_filters_only_leave_changes_out(
    guessing, everything, agent, table, cause, first, length, worded
):
    word = next(c["key"]["word"] for c in everything if c["step"] >= first and "word" in c["key"])
    word, last = word if worded else None, first + length
    found = audit(
        guessing, 1, agent=agent, word=word, table=table, cause=cause, first=first, last=last
    )
    assert list(found) == [
        change
        for change in everything
        if first <= change["step"] <= last
        and agent in (None, change["agent"])
        and word in (None, change["key"].get("word"))
        and change["table"] in (table or [change["table"]])
        and change["cause"] in (cause or [change["cause"]])
    ]


def test_role_partner_and_outcome_are_those_that_sql_gives(guessing, everything):
    sql = "SELECT step, speaker, hearer, outcome FROM guessing_games WHERE run = 1"
    games = {step: game for step, *game in sqlite3.connect(guessing).execute(sql)}
    for change in everything:
        speaker, hearer, outcome = games[change["step"]]
        expected = {speaker: ("speaker", hearer, outcome), hearer: ("hearer", speaker, outcome)}
        outside = change["cause"] in ("leave", "arrive")
        found = change["role"], change["partner"], change["outcome"]
        assert found == ((None, None, None) if outside else expected[change["agent"]])


def test_the_rule_is_that_of_the_agents_group(everything):
    assert {(c["agent"] < 3, c["cause"], c["rule"]) for c in everything} >= {
        (True, "reinforce", "bayesian"),
        (False, "reinforce", "rescorla-wagner"),
        (True, "compete", "lateral"),
        (False, "observe", None),
    }
    for change in everything:
        why = change["table"], change["cause"], change["rule"]
        if why == ("lexicon", "reinforce", "rescorla-wagner"):
            assert change["after"] == pytest.approx(0.3 + 0.7 * change["before"])


def test_a_fork_names_the_rule_that_played_each_step(whorf, guessing, everything):
    shutil.copy(guessing, "log.db")
    change = "--set", "update=additive", "--set", "games=600", "--jobs", 1
    assert whorf("fork", "log.db", "--run", 1, "--step", 300, *change).code == 0
    forked = list(audit("log.db", 5, agent=9))
    inherited = [c for c in everything if c["agent"] == 9 and c["step"] <= 300]
    assert forked[: len(inherited)] == inherited
    rules = {(c["step"] > 300, c["rule"]) for c in forked if c["cause"] == "reinforce"}
    assert rules == {(False, "rescorla-wagner"), (True, "additive")}


def test_a_strangers_game_is_told_from_the_log_alone(process, scripted):
    word = open_log(scripted).run(1).played(1, 1)["word"][0]
    told = process("audit", scripted, "--run", 1, "--agent", 0).out
    assert told.splitlines()[:6] == [
        "Agent 0 (ann): run 1 (Scripted), steps 0 to 7".replace(
            "Scripted", open_log(scripted).run(1).recipe.game
        ),
        "",
        "step 0  was given mood at 0.1",
        f"step 1  coined {word} for -rock on 12, at x 0.25, y -3, speaking to agent 1 ([bold]bo)",
        r"step 4  sulked from 0.3 to -1 because of agent 3 (di\x1b[2J)",
        f"step 5  gave up {word} for thing -rock by drop, speaking to agent 1 ([bold]bo): chat",
    ]
    assert "  shape, thing -rock: x 0.25, y -3" in told


def test_a_sentence_keeps_its_evidence_when_one_table_is_chosen(scripted):
    (event,) = audit(scripted, 1, agent=0, table="lexicon", last=1).events()
    assert "on 12, at x 0.25, y -3" in event.text


def test_changes_outside_a_game_and_to_a_third_agent(scripted):
    start, overheard, _ = audit(scripted, 1, agent=0, table="mood")
    assert start == {
        "step": 0, "agent": 0, "table": "mood", "key": {}, "before": None, "after": 0.1,
        "cause": "start", "rule": None, "role": None, "partner": None, "outcome": None,
        "agent_label": "ann", "partner_label": None,
    }  # fmt: skip
    assert (overheard["role"], overheard["partner_label"]) == ("bystander", "=cy()")
    assert overheard["after"] == 0.1 + 0.2


def test_a_replacement_is_one_event(guessing):
    told = [
        e for e in audit(guessing, 1, first=3001, last=3001).events() if not e.changes[0]["role"]
    ]
    assert [event.text for event in told] == ["left, and a newcomer took its place"]
    assert len(told[0].changes) > 3


def test_a_life_story_is_short_and_can_be_had_whole(whorf, guessing, everything):
    short = whorf("audit", guessing, "--run", 1, "--agent", 0).out
    whole = whorf("audit", guessing, "--run", 1, "--agent", 0, "--all").out
    own = [change for change in everything if change["agent"] == 0]
    assert len(short.splitlines()) < 130
    assert "go on with --from" in short
    assert f"In all, {len(own):,} changes" in short
    adopted = [c for c in own if (c["cause"], c["table"]) == ("adopt", "lexicon")]
    assert whole.count(" adopted ") == len(adopted)
    every = whorf("audit", guessing, "--run", 1, "--agent", 0, "--changes").out
    assert len(every.splitlines()) == 2 + len(own)


def test_a_words_story(whorf, scripted):
    word = open_log(scripted).run(1).played(1, 1)["word"][0]
    story = whorf("audit", scripted, "--word", word, "--story", "--json").json
    spells = [(s["agent"], s["step"], s["source"], s["parent"], s["lost"]) for s in story["tree"]]
    assert spells == [(0, 1, None, None, 5), (1, 1, 0, 0, 6), (2, 2, 1, 1, 7)]
    assert (story["peak"], story["death"]) == ({"step": 2, "holders": 3}, 7)
    assert open_log(scripted).run(1).word(word, last=6).death is None
    told = whorf("audit", scripted, "--word", word).out
    assert "agent 0 (ann) coined it for thing -rock" in told
    assert "agent 1 ([bold]bo) passed it to agent 2 (=cy())" in told


def test_holders_are_those_of_the_replayed_states(guessing):
    run = open_log(guessing).run(1)
    word = Counter(run.played(1, 500)["word"]).most_common(1)[0][0]
    curve = run.word(word).holders.rows()
    assert len(curve) > 9
    for point in curve[:40]:
        held = entries(run.state(point["step"]))
        holders = {key[0] for key in held if key[1] == "lexicon" and key[3] == word}
        assert point["holders"] == len(holders)


def test_competition_and_strengths_are_ready_to_plot(scripted):
    run = open_log(scripted).run(1)
    assert run.competition("-rock")["share"] == [0, 0.5, 0.75, 0.75, 0.75, 0.5, 0.25, 0]
    mood = run.audit(0, table="mood", first=2).strengths()
    assert (mood["step"], mood["value"]) == ([2, 3, 4, 7], [0.1, 0.1 + 0.2, -1, -1])


def test_a_walk_gives_each_game_with_its_changes(whorf, guessing, everything):
    walk = ("replay", guessing, "--run", 1, "--from", 8190, "--to", 8230, "--json")
    moments = lines(whorf(*walk))
    assert [moment["game"]["step"] for moment in moments] == list(range(8190, 8231))
    walked = [change for moment in moments for change in moment["changes"]]
    assert walked == [change for change in everything if 8190 <= change["step"] <= 8230]
    played = [m["step"] for m in moments if 4 in (m["game"]["speaker"], m["game"]["hearer"])]
    assert [moment["step"] for moment in lines(whorf(*walk, "--agent", 4))] == played


def test_a_notebook_shows_a_history_as_text(scripted):
    shown = audit(scripted, 1, agent=0)._repr_html_()
    assert "sulked from 0.3" in shown
    assert set(re.findall(r"</?(\w+)", shown)) <= {
        "p",
        "b",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--agent", 10], "numbered 0 to 9"),
        (["--agent", -1], "numbered 0 to 9"),
        (["--word", "'; DROP TABLE words"], "has no word"),
        (["--table", "lexicom"], 'Did you mean "lexicon"'),
        (["--cause", "adapt"], 'Did you mean "adopt"'),
        (["--from", 20_000], "its steps are 0 to 17000"),
        (["--from", 9, "--to", 3], "run backwards"),
        (["--run", 5], "its runs are 1 to 4"),
    ],
)
def test_a_bad_filter_is_named(whorf, guessing, options, message):
    result = whorf("audit", guessing, *options)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
