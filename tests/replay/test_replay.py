"""What is replayed is what was played."""

import sqlite3

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import live_run

from whorf.kernel.draws import derive
from whorf.kernel.log.formats import SPAN
from whorf.lab import open_log, run

experiments = st.fixed_dictionaries(
    {
        "agents": st.integers(2, 40),
        "games": st.integers(0, 80),
        "seed": st.integers(0, 2**53),
        "feedback.lambda": st.sampled_from([0.0, 0.3, 1.0]),
        "update": st.sampled_from(["rescorla-wagner", "additive", "bayesian", "frequency"]),
        "inhibition": st.sampled_from(["lateral", "none", "winner-takes-all"]),
        "world": st.sampled_from(["equation-1", {"use": "random", "categories": 3}]),
        "game.turnover_every": st.sampled_from([0, 7]),
    }
)


def bits(entries):
    columns = (
        entries.table,
        entries.agent,
        entries.key,
        entries.subkey,
        entries.value.view(np.int64),
    )
    return [column.tolist() for column in columns]


def live(experiment):
    own = {key: value for key, value in experiment.items() if key != "seed"}
    return live_run("guessing", seed=derive(experiment["seed"], 0), **own)


@settings(max_examples=15)
@given(experiments)
def test_the_replayed_state_is_the_live_one_at_every_step(tmp_path, experiment):
    logged, playing = run("guessing", log=tmp_path / "a.db", **experiment).run(), live(experiment)
    for step in range(experiment["games"] + 1):
        playing.advance(step)
        assert bits(logged.state(step).entries) == bits(playing.state().entries)


def test_snapshots_and_the_growth_of_tables_change_no_answer():
    experiment = {"agents": 150, "games": 30_000, "seed": 2, "inhibition": "none"}
    run("guessing", **experiment)
    playing, size = live(experiment), SPAN["games"]
    room = len(playing.game.lexicon.pool)
    expected = {}
    for step in sorted(
        {*range(0, 30_001, 1500), *(k * size + d for k in (1, 2, 3) for d in (-1, 0, 1))}
    ):
        while playing.step < step:
            playing.advance(step)
        expected[step] = bits(playing.state().entries)
    assert len(playing.game.lexicon.pool) >= 8 * room

    def replayed():
        return {step: bits(open_log("whorf.db").run().state(step).entries) for step in expected}

    assert replayed() == expected
    with sqlite3.connect("whorf.db") as db:
        assert db.execute("DELETE FROM snapshots").rowcount >= 2
    assert replayed() == expected


def test_a_step_that_is_undone_for_lack_of_room_plays_as_if_there_had_been_room():
    experiment = {
        "agents": 60,
        "games": 6000,
        "seed": 3,
        "inhibition": "none",
        "game.turnover_every": 50,
    }
    cramped, roomy = live(experiment), live(experiment)
    cramped.game.journal.changes = cramped.game.journal.changes[:1].copy()
    cramped.game.coinage.words = cramped.game.coinage.words[:1].copy()
    for table in roomy.game.tables:
        table.pool = np.empty(100_000, table.pool.dtype)
    assert cramped.advance().digest == roomy.advance().digest


def test_replay_prints_the_language_the_game_and_the_tables(whorf):
    logged = run("guessing", seed=1, games=4000).run()
    state, out = logged.state(), whorf("replay", "whorf.db").out
    assert out.index("language") < out.index(state.game["sentence"]) < out.index("ontology")
    assert f"gent {state.game['speaker']} says {state.game['word']} " in state.game["sentence"]
    assert "language" not in whorf("replay", "whorf.db", "--agent", 3).out


def test_the_language_is_each_words_share_of_the_agents():
    state = run("guessing", seed=1, games=150, agents=7).run().state()
    shares = {}
    for agent in state.agents:
        for category in {category for category, _ in agent.lexicon}:
            own = {word: s for (c, word), s in agent.lexicon.items() if c == category}
            best = [word for word in own if own[word] == max(own.values())]
            for word in best:
                shares[category, word] = shares.get((category, word), 0) + 1 / len(best) / 7
    found = {(row["category"], row["word"]): row["share"] for row in state.language().rows()}
    assert found == pytest.approx(shares)


def test_json_keeps_the_users_categories_and_every_bit(whorf):
    world = {"use": "scenes", "scenes": [[[70, -2], [900]], [[900, 70], [5]]]}
    state = run("guessing", seed=1, games=300, world=world).run().state(200)
    found = whorf("replay", "whorf.db", "--step", 200, "--agent", 3, "--json").json
    (agent,) = found["agents"]
    assert (found["run"], found["step"], agent["agent"]) == (1, 200, 3)
    assert {(e["category"], e["word"]): e["strength"] for e in agent["lexicon"]} == state.agent(
        3
    ).lexicon
    assert {e["category"] for e in agent["ontology"]} <= {70, -2, 900, 5}
