"""The naming game, against figures from an independent model and its rules played by hand."""

import math
from pathlib import Path

import numpy as np
import pytest

from whorf.lab import run
from whorf.lab.experiment import read
from whorf.lab.selecting import peak, select, stopping_time

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
STRATEGIES = read(EXAMPLES / "strategies.toml")["conditions"]


def play(experiment="naming", **settings):
    return run(experiment, **{"seed": 1, "jobs": 1, "progress": False, **settings})


def assert_matches(values, mean, sd):
    """The reference is a mean of 30 runs."""
    assert abs(np.mean(values) - mean) <= 4 * sd * math.sqrt(1 / len(values) + 1 / 30)


@pytest.mark.parametrize(
    ("agents", "repeats", "most_words", "games"),
    [
        (1000, 10, (10_700, 380), (49_600, 7000)),
        (10_000, 2, (333_900, 4100), (1_320_000, 120_000)),
    ],
)
def test_the_minimal_strategy_peaks_and_settles_as_the_reference(
    agents, repeats, most_words, games
):
    log = play(agents=agents, repeats=repeats, games=10**7, until="consensus >= 1", keep="measures")
    assert_matches(peak(log, "total_words"), *most_words)
    assert_matches(stopping_time(log), *games)


def test_a_generous_cap_blurs_neither_the_peak_nor_the_time():
    log = play(EXAMPLES / "peak.toml")
    assert_matches(peak(log, "total_words"), 1053, 69)
    assert_matches(stopping_time(log), 6040, 1150)


@pytest.mark.parametrize(
    ("agents", "objects", "reference"),
    [
        (10, 10, [(1780, 430), (2070, 770), (1510, 360), (1390, 310)]),
        (100, 1, [(8700, 4100), (2800, 1100), (2230, 440), (2120, 340)]),
    ],
)
def test_the_other_strategies_take_as_long_as_the_reference(agents, objects, reference):
    settings = {"agents": agents, "game.objects": objects, "keep": "measures"}
    log = play(EXAMPLES / "strategies.toml", **settings)
    names = ("imitation", "frequency", "lateral-inhibition", "interpolated")
    for name, figures in zip(names, reference, strict=True):
        assert_matches(stopping_time(select(log, name)), *figures)


def by_hand(strategy, speaker, hearer, word):
    """One game, on two dicts of word → strength for its object."""
    new = 0.5 if strategy in ("lateral-inhibition", "interpolated") else 1.0
    up, down = {
        "lateral-inhibition": (lambda s: min(1, s + 0.1), lambda s: s - 0.2),
        "interpolated": (lambda s: s + 0.3 * (1 - s), lambda s: 0.7 * s * (0.7 * s > 0.25)),
        "minimal": (lambda s: s, lambda s: 0),
    }.get(strategy, (None, None))
    speaker.setdefault(word, new)
    if word not in hearer:
        if strategy == "imitation":
            hearer.clear()
        hearer[word] = new
        if new < 1:
            speaker[word] = down(speaker[word])
    elif strategy == "frequency":
        hearer[word] += 1
    elif up:
        for words in (speaker, hearer):
            words.update({w: up(s) if w == word else down(s) for w, s in words.items()})
    for words in (speaker, hearer):
        for forgotten in [w for w, strength in words.items() if strength <= 1e-9]:
            del words[forgotten]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_follows_its_rules_game_by_game(strategy):
    settings = STRATEGIES[strategy] | {"until": "none", "game.objects": 2}
    played = play({"game": "naming"}, **settings, agents=12, games=400).run()
    lexicons, used = [({}, {}) for _ in range(12)], set()
    for game in played.played().rows():
        speaker, hearer = (lexicons[game[role]][game["object"]] for role in ("speaker", "hearer"))
        word = game["word"]
        assert speaker[word] >= max(speaker.values()) - 1e-9 if speaker else word not in used
        assert (game["outcome"] == "success") == (word in hearer)
        used.add(word)
        by_hand(strategy, speaker, hearer, word)
    for agent, lexicon in zip(played.state().agents, lexicons, strict=True):
        expected = {(o, w): s for o, words in enumerate(lexicon) for w, s in words.items()}
        assert agent.lexicon == pytest.approx(expected)


def settled_runs(log, key, value):
    return np.isfinite(stopping_time(select(log, where={key: value}))).sum()


def test_a_minority_of_11_percent_tips_the_rest_and_one_of_8_does_not():
    key = "groups.committed.share"
    log = play(EXAMPLES / "minority.toml", repeats=5, sweep={key: [0.08, 0.11]})
    assert [settled_runs(log, key, share) for share in (0.08, 0.11)] == [0, 5]


def test_there_is_no_consensus_below_a_beta_of_a_third():
    log = play(
        agents=1000, games=10**6, repeats=5, until="consensus >= 1", keep="measures",
        start={"words": "a"}, groups={"half": {"share": 0.5, "start.words": "b"}},
        sweep={"game.beta": [0.30, 0.37]},
    )  # fmt: skip
    assert [settled_runs(log, "game.beta", beta) for beta in (0.30, 0.37)] == [0, 5]


def test_beta_is_drawn_once_for_both_agents_and_spares_adoption():
    settings = {"game.beta": 0.25, "start.words": ["a", "b"], "agents": 20_000, "games": 1000}
    played = play(**settings).run()
    changes = np.bincount(next(played.changes(1, 1000)).step, minlength=1001)[1:]
    met, aligned = set(), []
    for game, count in zip(played.played().rows(), changes, strict=True):
        if met.isdisjoint(pair := (game["speaker"], game["hearer"])):
            aligned.append(count)
        met.update(pair)
    assert set(aligned) == {0, 2}
    assert np.mean(aligned) / 2 == pytest.approx(0.25, abs=4 * math.sqrt(0.25 * 0.75 / 900))
    never = play(agents=5, games=500, **{"game.beta": 0}).describe()[0]["measures"]
    assert never["total_words"] == 5 * never["distinct_words"]


def test_an_unheard_word_fails_and_changes_nobody():
    settings = {"game.noise": 0.3, "start.words": ["a", "b"], "agents": 1000, "games": 4000}
    played = play(**settings).run()
    unheard = [game["step"] for game in played.played().rows() if game["outcome"] == "unheard"]
    assert len(unheard) / 4000 == pytest.approx(0.3, abs=4 * math.sqrt(0.3 * 0.7 / 4000))
    assert set(unheard).isdisjoint(next(played.changes(1, 4000)).step.tolist())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_committed_agents_never_change_but_their_partners_do(strategy):
    committed = {"members": [3], "start.words": "new", "game.learns": False}
    settings = STRATEGIES[strategy] | {"until": "none", "groups": {"committed": committed}}
    played = play({"game": "naming"}, **settings, agents=4, games=300).run()
    assert [change["step"] for change in played.audit(3)] == [0]
    assert (0, "new") in played.state().agent(0).lexicon


def test_a_newcomer_knows_nothing_and_begins_a_history_of_its_own():
    settings = {"game.turnover_every": 50, "start.words": "old", "agents": 5, "games": 200}
    played = play(**settings).run()
    changes = list(played.audit())
    arrivals = [change for change in changes if change["cause"] == "arrive"]
    assert [change["step"] for change in arrivals] == [51, 101, 151]
    for arrival in arrivals:
        step, agent = arrival["step"], arrival["agent"]
        left = [c for c in changes if c["step"] == step and c["cause"] == "leave"]
        assert {(c["agent"], c["after"], c["role"]) for c in left} == {(agent, None, None)}
        assert len(left) == len(played.state(step - 1).agent(agent).lexicon)
    assert not [c for c in changes if c["cause"] == "start" and c["step"]]


def test_whoever_replaces_a_committed_agent_is_committed_to_the_same_word():
    committed = {"agents": 2, "start.words": "new", "game.learns": False}
    settings = {"game.turnover_every": 2, "groups": {"committed": committed}}
    agent = play(**settings, agents=4, games=100).run().state().agent(0)
    assert agent.generation > 1
    assert agent.lexicon == {(0, "new"): 1.0}


def test_a_huge_lexicon_takes_no_room_from_other_agents():
    import tracemalloc

    polyglot = {"agents": 1, "start.words": [f"w{at}" for at in range(5000)]}
    play(games=1)
    tracemalloc.start()
    play(agents=20_000, games=100, groups={"polyglot": polyglot})
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < 20_000 * 5000 * 8 / 10  # a tenth of a float for every agent and word


def test_groups_larger_than_the_population_are_refused(whorf):
    groups = "--set", "groups.a.agents=6", "--set", "groups.b.share=0.5"
    result = whorf("run", "naming", *groups)
    assert result.code == 2
    assert "the groups add up to 11 agents, but there are only 10" in result.err
