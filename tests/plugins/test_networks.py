"""Networks: their shapes against NetworkX, and who meets on them against the stated chances."""

import random
import re
import runpy
from collections import Counter
from pathlib import Path

import attrs
import networkx as nx
import numpy as np
import pytest
from scipy import stats

from whorf.kernel import BadInput
from whorf.lab import fork, resume, run
from whorf.plugins.population import Communities, Lattice, Random, Ring, ScaleFree, SmallWorld

EDGES = [("ann", "bob", 1.5), ("ann", "cy", 3), ("bob", "cy", 0.5), ("cy", "dee", 2)]
NAMES = ["ann", "bob", "cy", "dee"]
CLEAN = "source,target,weight\n" + "".join(f"{a},{b},{w}\n" for a, b, w in EDGES)


def play(game="naming", **settings):
    return run(game, **{"seed": 1, "jobs": 1, "progress": False, **settings}).run()


def from_file(text, games=200, more=None, **settings):
    Path("edges.csv").write_bytes(text.encode())
    network = {"use": "edges", "path": "edges.csv", **settings}
    return play(network=network, games=games, **(more or {}))


def pairs(played):
    games = played.played()
    return list(zip(games["speaker"], games["hearer"], strict=True))


def graph_of(network, agents, seed=0):
    edges = network.make_edges(agents, np.random.default_rng(seed))
    graph = nx.Graph(edges[["source", "target"]].tolist())
    assert graph.number_of_edges() == len(edges), "an edge is there twice"
    assert sorted(graph) == list(range(agents))
    assert not nx.number_of_selfloops(graph)
    return graph


@pytest.mark.parametrize(
    ("network", "expected"),
    [
        (Ring(), nx.cycle_graph(9)),
        (Ring(degree=4), nx.circulant_graph(9, [1, 2])),
        (Ring(degree=4, shuffle=True), nx.circulant_graph(9, [1, 2])),
        (SmallWorld(rewiring=0), nx.circulant_graph(9, [1, 2])),
        (SmallWorld(rewiring=1), nx.complete_graph(5)),
        (Lattice(), nx.grid_2d_graph(4, 4, periodic=True)),
        (Lattice(shape=(2, 5)), nx.grid_2d_graph(2, 5, periodic=True)),
        (Lattice(shape=(2, 3, 4), wraps=False), nx.grid_graph((2, 3, 4))),
        (Random(degree=7), nx.complete_graph(8)),
        (Random(degree=8), nx.complete_graph(9)),
        (Communities(count=3, between=1), nx.complete_graph(10)),
        (Communities(count=3, between=0), nx.caveman_graph(3, 4)),
    ],
)
def test_a_regular_network_has_the_shape_that_networkx_gives_it(network, expected):
    assert nx.is_isomorphic(graph_of(network, len(expected)), expected)


@pytest.mark.parametrize(
    ("network", "peer"),
    [
        (Random(degree=10), lambda seed: nx.gnm_random_graph(200, 1000, seed)),
        (SmallWorld(rewiring=0.2), lambda seed: nx.watts_strogatz_graph(200, 4, 0.2, seed)),
        (ScaleFree(), lambda seed: nx.barabasi_albert_graph(200, 2, seed)),
        (
            Communities(shares=(0.7, 0.3), within=0.1, between=0.03),
            lambda seed: nx.random_partition_graph([140, 60], 0.1, 0.03, seed),
        ),
    ],
)
def test_a_random_network_has_the_statistics_of_networkx(network, peer):
    def summary(graph):
        degrees = [degree for _, degree in graph.degree]
        return np.mean(degrees), np.std(degrees), nx.average_clustering(graph)

    ours = np.array([summary(graph_of(network, 200, seed)) for seed in range(20)])
    theirs = np.array([summary(peer(seed)) for seed in range(20)])
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / 20)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4 * error + 1e-9).all()


@pytest.mark.parametrize(
    "network",
    [Random(degree=1), SmallWorld(degree=2, rewiring=1), Communities(within=0.02, between=1e-9)],
)
def test_a_network_in_pieces_is_joined_by_the_fewest_edges_and_says_so_once(network, capsys):
    for seed in range(5):
        assert nx.is_connected(graph_of(network, 100, seed))
        edges = network.make_edges(100, np.random.default_rng(seed))
        drawn = nx.empty_graph(100)
        drawn.add_edges_from(edges[~edges["added"]][["source", "target"]].tolist())
        assert edges["added"].sum() == nx.number_connected_components(drawn) - 1
    assert capsys.readouterr().err.count("was drawn in pieces") == 1


def test_the_first_agents_are_not_the_hubs_unless_asked():
    def of_first(network):
        return np.mean([degree for _, degree in graph_of(network, 2000).degree(range(100))])

    assert of_first(ScaleFree()) < 7 < 14 < of_first(ScaleFree(shuffle=False))


@pytest.mark.parametrize(
    "network", ["complete", "ring", "lattice", "random", "small-world", "scale-free", "communities"]
)
@pytest.mark.parametrize("pairing", ["speaker-first", "hearer-first", "round-robin"])
def test_agents_meet_along_every_logged_edge_and_never_themselves(network, pairing):
    played = play(network=network, agents=9, games=2000, **{"game.pairing": pairing})
    graph = nx.complete_graph(9)
    if network != "complete":
        edges = played.materials(played.legs[0])["network"].value
        graph = nx.Graph(edges[["source", "target"]].tolist())
    assert set(pairs(played)) == set(graph.to_directed().edges)
    assert all(speaker != hearer for speaker, hearer in pairs(played))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weight", [False, True])
@pytest.mark.parametrize("pairing", ["speaker-first", "hearer-first"])
def test_pairs_are_as_likely_as_weights_direction_and_pairing_say(directed, weight, pairing):
    arcs = {(NAMES.index(a), NAMES.index(b)): w if weight else 1 for a, b, w in EDGES}
    arcs |= {} if directed else {(b, a): w for (a, b), w in arcs.items()}
    first, totals = int(pairing == "hearer-first"), Counter()
    for arc, value in arcs.items():
        totals[arc[first]] += value
    more = {"game.pairing": pairing}
    met = Counter(pairs(from_file(CLEAN, 8000, more, directed=directed, weight=weight)))
    assert met.keys() == arcs.keys()
    expected = [8000 * value / totals[arc[first]] / len(totals) for arc, value in arcs.items()]
    assert stats.chisquare([met[arc] for arc in arcs], expected).pvalue > 1e-4


def test_round_robin_takes_each_edge_in_turn_both_ways():
    played = from_file("source,target\na,b\nb,c\n", 8, {"game.pairing": "round-robin"})
    assert pairs(played) == [(0, 1), (1, 0), (1, 2), (2, 1)] * 2


def test_the_order_of_rows_and_of_ends_does_not_matter():
    graph, shuffler = nx.les_miserables_graph(), random.Random(1)
    rows, expected = list(graph.edges(data="weight")), play(network=graph, games=500).played()
    for _ in range(3):
        rows = [(*shuffler.sample([a, b], 2), w) for a, b, w in shuffler.sample(rows, len(rows))]
        text = "source,target,weight\n" + "".join(f"{a},{b},{w}\n" for a, b, w in rows)
        assert from_file(text, 500).played() == expected


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("ann", '"ann"').replace("source", '"source"'),
        "Who talks to whom\n\n" + CLEAN.replace("\nbob", "\n\nbob"),
        "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
        CLEAN.partition("\n")[2],
        "Weight,To,From,note\n" + "".join(f"{w},{b},{a},x\n" for a, b, w in EDGES),
        CLEAN + "bob,ann,1.5\ndee,dee,4\nann,dee,0\n",
    ],
)
def test_an_edge_list_as_people_save_it_gives_the_same_games(text):
    assert from_file(text).played() == from_file(CLEAN).played()


def test_other_forms_of_the_same_network_give_the_same_games():
    expected = from_file(CLEAN).played()
    columns = dict(zip(("source", "target", "weight"), zip(*EDGES, strict=True), strict=True))
    assert play(network={"use": "edges", "data": columns}, games=200).played() == expected
    assert play(network="edges.csv", games=200).played() == expected
    assert from_file(CLEAN.replace(",", " "), separator=" ").played() == expected
    assert from_file(CLEAN.replace("weight", "calls"), weight="calls").played() == expected
    split = CLEAN.replace("cy,3", "cy,1\ncy,ann,2")
    assert from_file(split, duplicates="add").played() == expected
    graph = nx.DiGraph([(a, b, {"weight": w}) for a, b, w in EDGES])
    assert play(network=graph, games=200).played() == from_file(CLEAN, directed=True).played()


def test_nothing_is_left_out_in_silence(capsys):
    from_file(
        "source,target,w,calls\na,b,1,2\nb,a,1,2\nb,b,1,1\nb,c,0,1\na,c,1,1\nA,c,1,1\n", weight="w"
    )
    told = capsys.readouterr().err
    for notice in (
        'column(s) "calls"',
        'itself, such as "b"',
        "weight is 0",
        "repeat an edge",
        "alike",
    ):
        assert told.count(notice) == 1


def test_labels_name_the_members_of_a_group_and_reach_the_audit(whorf):
    groups = {"groups": {"hub": {"members": ["n10"], "start.words": "mine"}}}
    played = from_file("source,target\nn10,n2\nn10,[b]José\n", more=groups)
    assert played.settings["agents"] == 3
    assert played.state(0).table("lexicon")["agent"] == [2]
    story = whorf("audit", "whorf.db", "--agent", 2).out
    assert "n10" in story


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        (CLEAN, {"agents": 10}, "the network has 4 nodes, but agents = 10"),
        (CLEAN + "eve,eve,1\n", {}, 'the node "eve" has no edge'),
        (CLEAN + "bob,ann,2\n", {}, '"ann" to "bob" is listed with the weights 1.5 and 2'),
        (CLEAN + "bob,dee,-1\n", {}, 'row 6, column "weight" is negative'),
        (CLEAN + "bob,dee,NA\n", {}, 'row 6, column "weight" holds "NA"'),
        ("source,target\na,b\nsource,target\nb,c\n", {}, "row 3 looks like a header"),
        ("source,target\n1,2.0\n2,3.0\n3,1.0\n", {}, 'has both "1" and "1.0"'),
        (CLEAN + "bob,,1\n", {}, 'row 6, column "target" is empty'),
        (CLEAN, {"game.pairing": "round-robin"}, "cannot honour the network's weights"),
        (CLEAN, {"groups.a.members": ["zed"]}, 'no agent has the label "zed"'),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", {}, "adjacency matrix"),
        ("0,1,1,0\n1,0,1,1\n1,1,0,0\n0,1,0,0\n", {}, "adjacency matrix"),
    ],
)
def test_a_bad_edge_list_gets_its_message(text, more, message):
    with pytest.raises(BadInput) as error:
        from_file(text, more=more)
    assert message in str(error.value)
    assert not Path("whorf.db").exists()


@attrs.frozen
class Listed:
    rows: tuple = ()

    def make_edges(self, agents, rng):
        return self.rows


@pytest.mark.parametrize(
    ("network", "agents", "message"),
    [
        (nx.Graph({"a": ["b"], ("far", 1): []}), 3, "the node \"('far', 1)\" has no edge"),
        (nx.Graph([(1, "1")]), 2, 'two nodes that are written "1"'),
        (nx.Graph([(0, 1, {"weight": 2}), (1, 2)]), 3, 'from "1" to "2" has weight = None'),
        ("edges", 10, "needs a `path`"),
        ("lattice", 10, "10 agents do not fill a square"),
        (Lattice(shape=(3, 4)), 10, "has 12 nodes, but agents = 10"),
        ({"use": "ring", "degree": 3}, 10, "network.degree must be 2, 4, 6"),
        (Random(degree=9.5), 10, "each has only 9 others"),
        (Communities(count=6), 10, "too few for each community"),
        (Communities(), 10**6, "The limit is 25,000,000"),
        (Listed(((0, 1), (1, 3))), 3, "there is no agent 3"),
        (Listed(((0, 1), (2, 2))), 3, "agent 2 has an edge to itself"),
        (Listed(((0, 1),)), 3, "agent 2 has no edge"),
        (Listed(((0, 1, -1),)), 2, "above 0"),
    ],
)
def test_a_bad_network_gets_its_message(network, agents, message):
    with pytest.raises(BadInput) as error:
        play(network=network, agents=agents)
    assert message in str(error.value)


def test_a_network_of_your_own_is_a_class_with_one_method():
    played = play(network=Listed(((0, 1), (0, 2))), agents=3, games=100)
    assert set(pairs(played)) == {(0, 1), (1, 0), (0, 2), (2, 0)}


@pytest.mark.parametrize("network", ["ring", nx.Graph({"ann": NAMES[1:]}), "other.csv"])
def test_a_fork_meets_on_its_new_network_from_the_next_game(network):
    Path("other.csv").write_text("source,target\nann,bob\nann,cy\nann,dee\n")
    parent = from_file(CLEAN, 100)
    forked = fork("whorf.db", network=network, games=300, jobs=1).run()
    graph = nx.cycle_graph(4) if network == "ring" else nx.star_graph(3)
    assert forked.call(3, 300) == "agent 3 (dee)"
    assert pairs(forked)[:100] == pairs(parent)
    assert set(pairs(forked)[100:]) == set(graph.to_directed().edges)


def test_a_fork_may_not_rename_the_agents():
    from_file(CLEAN)
    Path("other.csv").write_text(CLEAN.replace("dee", "eve"))
    with pytest.raises(BadInput, match='it has "eve" for "dee"'):
        fork("whorf.db", network="other.csv", games=300, jobs=1)


def test_a_run_goes_on_without_its_edge_list():
    whole = from_file(CLEAN, 300).played()
    from_file(CLEAN, 100)
    Path("edges.csv").unlink()
    assert resume("whorf.db", run=2, games=300, jobs=1).run().played() == whole


def test_communities_that_settled_apart_take_one_word_once_they_meet(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "docs" / "examples" / "contact.py"))
    wins = re.search(r"between = 0.5: large wins in (\d+) runs", capsys.readouterr().out)
    assert int(wins[1]) > 10  # of 20


def test_a_fork_cannot_reweigh_a_graph_that_it_no_longer_has():
    graph = nx.Graph([(a, b, {"weight": weight}) for a, b, weight in EDGES])
    play(network=graph, games=20)
    with pytest.raises(BadInput, match="weight cannot change unless"):
        fork("whorf.db", 1, 10, jobs=1, **{"network.weight": False})


def test_a_large_dense_network_has_its_number_of_edges_spread_evenly(monkeypatch):
    monkeypatch.setattr("whorf.plugins.population.generated.MAX_EDGES", 10_000)
    degrees = [degree for _, degree in graph_of(Random(degree=40), 400).degree]
    assert sum(degrees) == 400 * 40
    assert np.var(degrees) == pytest.approx(40 * 0.9, rel=4 * (2 / 400) ** 0.5)  # binomial
