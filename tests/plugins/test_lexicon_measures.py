"""Each compiled measure, against its definition worked out from the replayed state."""

import itertools
from collections import Counter
from statistics import fmean

import networkx as nx
import numpy as np
import pytest

from whorf.kernel import BadInput
from whorf.lab import run

GROUPS = {"few": {"members": [0, 2, 5], "start.words": {0: ["a", "b"], 1: "a"}}}
MEMBERS = {"": range(7), "few": [0, 2, 5], "rest": [1, 3, 4, 6]}
WEB = nx.DiGraph()
WEB.add_weighted_edges_from(
    (a, b, 1 + a * b % 4) for a in range(7) for b in range(7) if a != b and (a + 2 * b) % 3
)


def play(game="naming", /, **settings):
    return run(game, **{"seed": 1, "jobs": 1, "progress": False, "agents": 7, **settings}).run()


def says(lexicon, meaning):
    """The chance of each word."""
    words = {word: strength for (m, word), strength in lexicon.items() if m == meaning}
    best = [word for word in words if words[word] == max(words.values())]
    return {word: 1 / len(best) for word in best}


def mean(values):
    values = list(values)
    return fmean(values) if values else None


def coherence(lexicons):
    totals = [sum((Counter(says(each, m)) for each in lexicons), Counter()) for m in (0, 1)]
    return mean(max(total.values()) / len(lexicons) for total in totals if total)


def agreed(choices):
    return int(all(len(c[0]) == 1 and all(one == c[0] for one in c) for c in choices))


DEFINITIONS = {
    "lexicon_size": lambda ls: fmean(map(len, ls)),
    "total_words": lambda ls: sum(map(len, ls)),
    "distinct_words": lambda ls: len({word for each in ls for _, word in each}),
    "synonymy": lambda ls: mean(n for each in ls for n in Counter(m for m, _ in each).values()),
    "homonymy": lambda ls: mean(n for each in ls for n in Counter(w for _, w in each).values()),
    "lexical_coherence": coherence,
    "consensus": lambda ls: agreed([[{k for k in e if k[0] == m} for e in ls] for m in (0, 1)]),
    "agreement": lambda ls: agreed([[says(each, m) for each in ls] for m in (0, 1)]),
}


def over_time(played):
    for row in played.measures().rows():
        yield row, [agent.lexicon for agent in played.state(row["step"]).agents]


@pytest.mark.parametrize("rules", [{}, {"update": "frequency", "inhibition": "none"}])
def test_each_measure_is_its_definition_for_everyone_and_for_a_group(rules):
    wanted = list(itertools.product(DEFINITIONS, MEMBERS))
    measures = [{"use": use, "group": group, "name": f"{use} {group}."} for use, group in wanted]
    settings = {"game.objects": 2, "groups": GROUPS, "games": 400, "measure_every": 5}
    seen = set()
    for row, lexicons in over_time(play(measures=measures, **settings, **rules)):
        seen.add(row["agreement ."])
        for use, group in wanted:
            expected = DEFINITIONS[use]([lexicons[agent] for agent in MEMBERS[group]])
            assert row[f"{use} {group}."] == pytest.approx(expected), use
    assert seen == {0, 1}


def test_distinct_words_are_counted_when_there_are_many_for_each_agent():
    played = play(games=2000, measure_every=500, **{"game.objects": 500})
    for row, lexicons in over_time(played):
        assert row["distinct_words"] == DEFINITIONS["distinct_words"](lexicons)


def test_a_group_with_nobody_in_it_has_no_means():
    measures = [{"use": use, "group": "none", "name": use} for use in [*DEFINITIONS, "success"]]
    row = play(measures=measures, games=20, groups={"none": {"agents": 0}}).measures().rows()[-1]
    defined = {name: value for name, value in row.items() if value is not None}
    assert defined == {"step": 20, "total_words": 0, "distinct_words": 0}


def test_the_share_of_a_given_or_invented_word_renames_nothing():
    settings = {"game.objects": 2, "groups": GROUPS, "games": 100, "measure_every": 4}
    plain = play(**settings).played()
    invented = next(word for word in plain["word"] if word not in "ab")
    definitions = {
        "given": ({"word": "a"}, lambda e: max(says(e, m).get("a", 0) for m in (0, 1))),
        "meant": ({"word": "a", "meaning": 0}, lambda e: says(e, 0).get("a", 0)),
        "known": ({"word": "b", "who": "knows"}, lambda e: (0, "b") in e),
        "coined": ({"word": invented}, lambda e: sum(says(e, m).get(invented, 0) for m in (0, 1))),
    }
    measures = [{"use": "word_share", "name": k, **v[0]} for k, v in definitions.items()]
    played = play(measures=measures, **settings)
    assert played.played() == plain
    assert max(played.measures()["coined"]) > 0
    for row, lexicons in over_time(played):
        for name, (_, share) in definitions.items():
            assert row[name] == pytest.approx(fmean(map(share, lexicons))), name


def chances_of_pairs(graph, pairing):
    if pairing == "round-robin":
        return dict.fromkeys(graph.edges, 1)
    degree = graph.in_degree if pairing == "hearer-first" else graph.out_degree
    return {
        (a, b): weight / degree(b if pairing == "hearer-first" else a, "weight")
        for a, b, weight in graph.edges(data="weight", default=1)
    }


MEETINGS = [
    ("complete", nx.complete_graph(7).to_directed(), "speaker-first"),
    (WEB, WEB, "speaker-first"),
    (WEB, WEB, "hearer-first"),
    (nx.lollipop_graph(4, 3), nx.lollipop_graph(4, 3).to_directed(), "hearer-first"),
    (nx.lollipop_graph(4, 3), nx.lollipop_graph(4, 3).to_directed(), "round-robin"),
]


@pytest.mark.parametrize(("network", "graph", "pairing"), MEETINGS)
def test_exact_success_weights_pairs_as_the_run_draws_them(network, graph, pairing):
    sides = {"all": ("", ""), "in": ("few", ""), "out": ("few", "rest")}
    measures = [
        {"use": "success", "name": k, "group": a, "hearers": b} for k, (a, b) in sides.items()
    ]
    game = {"objects": 2, "pairing": pairing, "noise": 0.2}
    played = play(
        {"game": "naming"}, game=game, network=network, groups=GROUPS, games=100, measures=measures
    )
    chances = chances_of_pairs(graph, pairing)
    for row, lexicons in over_time(played):
        for name, (speakers, hearers) in sides.items():
            among = itertools.product(MEMBERS[speakers], MEMBERS[hearers or speakers])
            among = [pair for pair in among if pair in chances]
            successes = [
                sum(
                    p
                    for m in (0, 1)
                    for w, p in says(lexicons[a], m).items()
                    if (m, w) in lexicons[b]
                )
                for a, b in among
            ]
            expected = 0.8 * np.average(successes, weights=[chances[pair] for pair in among]) / 2
            assert row[name] == pytest.approx(expected)


@pytest.mark.parametrize("pairing", ["speaker-first", "hearer-first"])
def test_the_guessing_games_success_is_the_rate_at_which_frozen_agents_succeed(pairing):
    star = nx.Graph([(0, 1, {"weight": 5}), (0, 2, {"weight": 1}), (0, 3, {"weight": 1})])
    groups = {
        "hub": {"members": [0], "start.words": {1: "a", 2: "b", 3: "c", 4: "d"}},
        "near": {"members": [1], "start.words": {1: "a", 2: "b", 3: ["c", "x", "y"]}},
    }
    played = play(
        {"game": {"use": "guessing", "learns": False, "pairing": pairing}},
        network=star, agents=4, groups=groups, start={"words": {4: "d"}}, games=200_000,
        measure_every=200_000, measures=["success", "success_rate"], keep="measures",
    )  # fmt: skip
    last = played.measures().rows()[-1]
    assert 0.1 < last["success"] < 0.9
    assert last["success"] == pytest.approx(last["success_rate"], abs=4 * (0.25 / 200_000) ** 0.5)


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ({"use": "synonymy", "group": "fev"}, 'no group "fev". Did you mean "few"?'),
        ({"use": "word_share"}, "needs a word"),
        ({"use": "word_share", "word": "aa"}, 'no agent starts with "aa"'),
        ({"use": "word_share", "word": "a", "meaning": 2}, 'no object "2"'),
    ],
)
def test_a_bad_measure_gets_its_message(measure, message):
    with pytest.raises(BadInput) as error:
        play(measures=[measure], groups=GROUPS, **{"game.objects": 2})
    assert message in str(error.value)
