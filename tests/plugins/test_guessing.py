"""The guessing game against its reference figures, its table of outcomes, and the peer model."""

import math
import random
from statistics import fmean

import numpy as np
import pytest
from benchmarks.peers import plain_guessing as peer
from made_up import Table, scene_for

from whorf.lab import run
from whorf.plugins.guessing import RandomWorld, complexity

RUNS = 200
TANGLED = [[[1, 2], [3]], [[1], [4, 5]], [[2, 4], [6]], [[3, 6], [5]]]


def means(measure, steps, **settings):
    log = run("guessing", seed=1, repeats=RUNS, games=max(steps), keep="measures", jobs=1,
              measures=[measure], measure_every=math.gcd(*steps), **settings)  # fmt: skip
    found = log.measures()
    return {step: found["value"][found["step"] == step].mean() for step in steps}


def assert_near(found, reference):
    for step, (mean, sd) in reference.items():
        assert found[step] == pytest.approx(mean, abs=4 * sd / math.sqrt(RUNS) + 5e-4), step


@pytest.mark.parametrize(
    ("settings", "figures"),
    [
        (
            {"feedback.lambda": 0},
            [(0.506, 0.094), (0.644, 0.099), (0.735, 0.070), (0.760, 0.053), (0.762, 0.052)],
        ),
        ({}, [(0.569, 0.112), (0.772, 0.107), (0.926, 0.067), (0.985, 0.028), (0.999, 0.005)]),
        (
            {"game.explore": False},
            [(0.564, 0.105), (0.735, 0.101), (0.830, 0.086), (0.854, 0.067), (0.862, 0.063)],
        ),
    ],
)
def test_success_follows_the_reference(settings, figures):
    reference = dict(zip((250, 500, 1000, 2000, 5000), figures, strict=True))
    assert_near(means("success", reference, **settings), reference)


@pytest.mark.parametrize(
    ("settings", "figures"),
    [
        ({"inhibition": "none"}, [(13.90, 1.54), (15.05, 1.81), (15.38, 1.88)]),
        ({"feedback.lambda": 0}, [(3.69, 0.39), (3.54, 0.29), (3.55, 0.29)]),
        ({}, [(3.22, 0.29), (3.00, 0.04), (3.00, 0.04)]),
    ],
)
def test_lexicon_size_follows_the_reference(settings, figures):
    reference = dict(zip((1000, 5000, 10_000), figures, strict=True))
    assert_near(means("lexicon_size", reference, **settings), reference)


@pytest.mark.parametrize(("inhibits", "figure"), [(True, (0.993, 0.013)), (False, (0.984, 0.024))])
def test_inhibiting_on_no_referent_follows_the_reference(inhibits, figure):
    settings = {
        "world.use": "scenes",
        "world.scenes": TANGLED,
        "game.inhibit_on_no_referent": inhibits,
    }
    assert_near(means("success", [1000], **settings), {1000: figure})


@pytest.mark.parametrize(
    ("k", "mean", "sd"),
    [(1, 1.26, 0.13), (2, 1.79, 0.24), (4, 2.79, 0.41), (6, 3.73, 0.56), (8, 4.66, 0.72),
     (12, 6.47, 0.97), (16, 8.22, 1.23), (24, 11.54, 1.70)],
)  # fmt: skip
def test_random_worlds_are_as_complex_as_the_reference(k, mean, sd):
    rng = np.random.default_rng(1)
    found = fmean(complexity(RandomWorld(k).make_scenes(rng)) for _ in range(60))
    assert found == pytest.approx(mean, abs=4 * sd / math.sqrt(60))


@pytest.mark.parametrize("case", range(12))
def test_exact_success_is_that_of_the_peer_which_visits_every_pair(case):
    rng = random.Random(case)
    world = TANGLED if case < 2 else peer.random_world(rng.randint(2, 6), rng)
    weight, explore = rng.choice([0.0, 0.4, 1.0]), rng.random() < 0.5
    logged = run(
        {"game": {"explore": explore}, "world": {"use": "scenes", "scenes": world}},
        feedback={"lambda": weight}, agents=rng.randint(2, 6), games=600, measure_every=75,
        seed=case,
    ).run()  # fmt: skip
    for row in logged.measures().rows():
        agents = logged.state(row["step"]).agents
        tables = [agent.ontology for agent in agents], [agent.lexicon for agent in agents]
        assert row["success"] == pytest.approx(peer.exact_success(world, *tables, weight, explore))
        assert row["lexicon_size"] == pytest.approx(fmean(map(len, tables[1])))


# Each row of the table of outcomes. The topic is {1, 2}, and the other object {3}.

SCENES = [[[1, 2], [3]], [[4], [5]]]


def one_game(speaker, hearer, **settings):
    """Agent 0 speaks of the first object of the first scene, with these lexicons."""
    table = Table("guessing", agents=2, world={"use": "scenes", "scenes": SCENES}, **settings)
    for agent, lexicon in enumerate((speaker, hearer)):
        table.give(agent, "lexicon", lexicon)
        table.give(agent, "ontology", {category: 1.0 for category, _ in lexicon})
    outcome = table.play(0, 1, when=scene_for(scene=0, topic=0))
    return outcome, *table.state().agents


def test_an_unknown_word_is_adopted():
    outcome, speaker, hearer = one_game({(1, "a"): 0.8}, {(2, "b"): 0.6})
    assert outcome == "unknown_word"
    assert speaker.lexicon == {(1, "a"): 0.8}
    assert hearer.lexicon == {(2, "b"): 0.6, (2, "a"): 0.5}
    assert (speaker.ontology, hearer.ontology) == ({1: 2.0}, {2: 1.0})


def test_a_word_with_no_referent_is_inhibited_by_the_speaker_and_adopted():
    outcome, speaker, hearer = one_game({(1, "a"): 0.8}, {(4, "a"): 0.6, (1, "b"): 0.6})
    assert outcome == "no_referent"
    assert speaker.lexicon == {(1, "a"): pytest.approx(0.56)}
    assert hearer.lexicon == {(4, "a"): 0.6, (1, "b"): 0.6, (1, "a"): 0.5}


def test_a_wrong_object_inhibits_both_entries_and_a_weak_one_is_forgotten():
    outcome, speaker, hearer = one_game({(1, "a"): 0.8, (1, "b"): 0.4}, {(3, "a"): 0.35})
    assert outcome == "wrong_object"
    assert speaker.lexicon == {(1, "a"): pytest.approx(0.56), (1, "b"): 0.4}
    assert hearer.lexicon == {}


def test_success_reinforces_the_hearer_and_inhibits_both_agents_rivals():
    outcome, speaker, hearer = one_game(
        {(1, "a"): 0.8, (1, "b"): 0.5, (4, "a"): 0.6, (5, "c"): 0.7},
        {(2, "a"): 0.6, (2, "c"): 0.3, (3, "a"): 0.5},
    )
    assert outcome == "success"
    assert speaker.lexicon == pytest.approx(
        {(1, "a"): 0.8, (1, "b"): 0.35, (4, "a"): 0.42, (5, "c"): 0.7}
    )
    assert hearer.lexicon == pytest.approx({(2, "a"): 0.72, (3, "a"): 0.35})


def test_the_hearer_goes_by_the_strength_of_the_category_not_of_the_entry():
    outcome, _, _ = one_game({(1, "a"): 0.8}, {(1, "a"): 0.3, (1, "b"): 0.9, (3, "a"): 0.7})
    assert outcome == "success"


def test_a_speaker_with_nothing_adds_a_category_and_invents_a_word():
    outcome, speaker, hearer = one_game({}, {})
    (((category, word), strength),) = speaker.lexicon.items()
    assert (outcome, strength, speaker.ontology) == ("unknown_word", 0.5, {category: 1.0})
    assert category in (1, 2)
    assert [heard for _, heard in hearer.lexicon] == [word]


@pytest.mark.parametrize(
    ("rule", "synonym", "homonym"),
    [
        ({"use": "lateral", "rivals": "synonyms"}, 0.35, 0.6),
        ({"use": "lateral", "rivals": "homonyms"}, 0.5, 0.42),
        ({"use": "fixed", "amount": 0.125}, 0.375, 0.475),
        ({"use": "winner-takes-all"}, None, None),
        ("none", 0.5, 0.6),
    ],
)
def test_each_inhibition_rule_hits_the_rivals_that_it_says(rule, synonym, homonym):
    lexicon = {(1, "a"): 0.8, (1, "b"): 0.5, (4, "a"): 0.6}
    _, speaker, _ = one_game(lexicon, {(1, "a"): 0.5}, inhibition=rule)
    assert [speaker.lexicon.get(key) for key in lexicon] == pytest.approx([0.8, synonym, homonym])


def test_a_random_world_past_the_limit_is_refused_before_it_is_drawn(whorf):
    sizes = "size=10000", "channels=100", "categories=1000", "use=random"
    result = whorf("run", "guessing", *(f"--set=world.{each}" for each in sizes))
    assert (result.code, "The limit is 10,000,000" in result.err) == (2, True), result.err
