import collections
import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest
from made_up import live_run

from whorf.kernel import BadInput
from whorf.lab import open_log, run
from whorf.plugins.labels import Coining, Emergent, Uniform
from whorf.plugins.labels.utility import Utility

NAMES = {(1, 1): "L1 ∧ L2", (1, 0): "L1 ∧ ¬L2", (0, 1): "¬L1 ∧ L2", (0, 0): "¬L1 ∧ ¬L2"}
SHARED = {"use": "word_agreement", "composite": "++", "name": "shared"}
TIMESTEPS_200 = 18_001  # the checks that follow a game belong to the next step


def play(game="coining", **settings):
    return run(game, **{"seed": 1, "jobs": 1, "progress": False} | settings)


def last_values(chance, repeats, measures):
    settings = {"games": TIMESTEPS_200, "measure_every": 10**6, "keep": "measures"}
    runs = play(world=Emergent(chance), repeats=repeats, measures=measures, **settings).runs()
    return [np.array(column, float) for column in list(runs.values())[-len(measures) :]]


@pytest.mark.parametrize(
    ("chance", "coining", "words", "gain"),
    [
        (0, (0, 3), None, None),
        (0.1, (0, 3), None, None),
        (0.25, (9, 24), (0.70, 0.49), (0.0121, 0.007)),
        (0.5, (25, 25), (1.9, 1.1), (0.0254, 0.002)),
        (0.75, (25, 25), (5.6, 1.6), (0.0212, 0.002)),
        (1, (25, 25), (7.5, 1.6), (0.0088, 0.002)),
    ],
)
def test_the_reference_figures(chance, coining, words, gain):
    coined, shared, gained = last_values(chance, 25, ["words_coined", SHARED, "word_gain"])
    assert coining[0] <= (coined > 0).sum() <= coining[1]
    assert (gained[coined == 0] == 0).all()
    if words:
        assert coined.mean() == pytest.approx(words[0], abs=4 * words[1] / 25**0.5)
        assert gained.mean() == pytest.approx(gain[0], abs=gain[1])
    if chance >= 0.5:
        assert (shared == 1).all()


def test_the_four_utilities_score_the_same_trials():
    names = ["utility", "conjunction_utility", "label_utility", "word_gain"]
    word, conjunction, label, gain = last_values(0.5, 5, names)
    assert word - conjunction == pytest.approx(gain, abs=1e-12)
    assert conjunction.mean() == pytest.approx(0.575, abs=0.007)  # four standard errors
    # The better of two fits is (1 + √U)/2, and must beat four uniform values.
    assert label.mean() == pytest.approx(43 / 80, abs=0.007)


@pytest.mark.filterwarnings("ignore:overflow")  # draws wrap around on purpose
def test_a_tie_shares_the_point():
    class Plain(Coining):
        compiled = False  # or it would be compiled afresh, for another kind of world

    game = live_run(Plain, world=Uniform([[0.7, 0.7]] * 3), measures=[]).game
    measure = SimpleNamespace(trials=5, distractors=4, credit=Utility.credit, draws=game.encounters)
    assert Utility.compute(measure, game) == 0.2


class Agent:
    """The model again, in NumPy and with no tables."""

    def __init__(self):
        self.memory, self.concepts, self.words = collections.deque(maxlen=200), {}, {}

    def exemplars(self, signs):
        elements = np.reshape(self.memory, (-1, 4))
        return elements[((elements[:, :2] >= 0.5) == signs).all(axis=1)]

    def emergence(self, signs, tested):
        elements, own, found = np.array(self.memory), self.exemplars(signs), []
        for j in (2, 3) if len(own) >= 20 else ():
            parents = [elements[(elements[:, i] >= 0.5) == signs[i], j].mean() for i in (0, 1)]
            e = own[:, j].mean() - np.clip(own[:, j].mean(), *sorted(parents))
            error = own[:, j].std(ddof=1) / len(own) ** 0.5
            if abs(e) >= max(0.1, 3 * error) if tested else e:
                found.append((abs(e), j, e > 0, (e, error, len(own))))
        return max(found)[1:] if found else None

    def fit(self, signs, j, side, evidence):
        own = self.exemplars(signs)
        points = own[(own[:, j] >= 0.5) == side][:, [0, 1, j]]
        if len(points) >= 5:
            b = 4 * np.linalg.norm(points - points.mean(axis=0), axis=1).mean()
            self.concepts[signs] = j, side, evidence, points.mean(axis=0), b
        return len(points) >= 5

    def check(self):
        """Returns the composites that it coins a word for."""
        coined = []
        for signs in (each for each in NAMES if len(self.exemplars(each)) >= 20):
            if signs in self.concepts:
                self.fit(signs, *self.concepts[signs][:3])
            elif (found := self.emergence(signs, True)) and self.fit(signs, *found):
                coined.append(signs)
        return coined

    def would_speak(self, signs, x):
        if signs not in self.concepts:
            return False
        j, _, _, prototype, b = self.concepts[signs]
        return 1 - np.linalg.norm(x[[0, 1, j]] - prototype) / b >= 0.5

    def hear(self, speaker, signs, x, word):
        if signs not in self.concepts:
            found = self.emergence(signs, False)
            if not (found and (x[found[0]] >= 0.5) == found[1] and self.fit(signs, *found)):
                return "no_concept"
            self.words[signs] = {word}
            return "inferred"
        j, side, *_ = self.concepts[signs]
        if (x[j] >= 0.5) != side:
            return "mismatch"
        if word not in self.words[signs]:
            self.words[signs].add(word)
            return "adopted"
        self.words[signs], speaker.words[signs] = {word}, {word}
        return "success"


def agreement(agents):
    chances = [
        len(own & other.words.get(signs, set())) / len(own) / len(other.words.get(signs, [0]))
        for agent, other in itertools.permutations(agents, 2)
        for signs, own in agent.words.items()
    ]
    return np.mean(chances) if chances else None


def follow(logged):
    """Play the logged elements and words to the model's agents. Returns the outcomes seen."""
    agents, outcomes = [Agent() for _ in range(10)], set()
    measured = {row["step"]: row for row in logged.measures().rows()}
    for row in logged.played().rows():
        for number, agent in enumerate(agents if row["step"] % 450 == 1 else ()):
            for signs in agent.check():
                coined = logged.audit(number, table="lexicon", cause="coin")
                (word,) = (
                    c["key"]["word"]
                    for c in coined
                    if c["step"] == row["step"] and c["key"]["composite"] == NAMES[signs]
                )
                agent.words[signs] = {word}
        x = np.array([row[f"x{at}"] for at in range(1, 5)])
        signs, speaker, hearer = tuple(x[:2] >= 0.5), agents[row["speaker"]], agents[row["hearer"]]
        hearer.memory.append(x)
        assert row["composite"] == NAMES[signs]
        if speaker.would_speak(signs, x):
            assert row["word"] in speaker.words[signs]
            assert row["outcome"] == hearer.hear(speaker, signs, x, row["word"])
        else:
            assert (row["word"], row["outcome"]) == (None, "no_word")
        outcomes.add(row["outcome"])
        if values := measured.get(row["step"]):
            assert values["concepts"] == sum(len(agent.concepts) for agent in agents) / 10
            assert values["word_agreement"] == pytest.approx(agreement(agents))
    for agent, ours in zip(agents, logged.state().agents, strict=True):
        words = {(NAMES[signs], word) for signs, own in agent.words.items() for word in own}
        assert set(ours.lexicon) == words
        for signs, (j, _, evidence, prototype, b) in agent.concepts.items():
            name = NAMES[signs]
            assert [ours.prototype[name, at] for at in (1, 2, j + 1)] == pytest.approx(prototype)
            assert (ours.attribute[name], ours.threshold[name]) == pytest.approx((j + 1, b))
            found = ours.emergence[name], ours.standard_error[name], ours.exemplars[name]
            assert found == pytest.approx(evidence)
    return outcomes


def test_every_logged_game_follows_the_model():
    measures = {"measures": ["concepts", "word_agreement"], "measure_every": 100}
    log = play(sweep={"world.chance": [0.4, 0.8]}, repeats=2, games=4000, **measures)
    seen = set().union(*(follow(log.run(number)) for number in log.numbers))
    assert seen == {outcome.name for outcome in Coining.outcomes}


def test_the_concept_is_where_the_emergent_elements_are():
    state = play(measures=["concepts"]).run().state()
    prototypes = [[agent.prototype["L1 ∧ L2", at] for at in (1, 2, 3)] for agent in state.agents]
    # Four standard errors, of some 250 instances.
    assert np.mean(prototypes, axis=0) == pytest.approx((0.75, 0.75, 0.9), abs=0.037)
    assert np.mean(prototypes, axis=0)[2] == pytest.approx(0.9, abs=0.015)
    assert state.language()["share"] == [1]


def test_the_weights_game_goes_on_unchanged_on_the_first_two_attributes():
    logged = play(games=900, measures=["weight_mean"]).run()
    weight = logged.state(0).agent(4).weights[1]
    for row in (row for row in logged.played().rows() if row["hearer"] == 4):
        weight += 0.001 * ((abs(row["x1"] - 0.5) > abs(row["x2"] - 0.5)) - weight)
    assert logged.state().agent(4).weights == pytest.approx({1: weight, 2: 1 - weight})


def test_audit_tells_who_coined_what_when_and_why(whorf):
    logged = play(games=3000, measures=["concepts"]).run()
    first = next(iter(logged.audit(table="lexicon", cause="coin")))
    agent = logged.state(first["step"]).agent(first["agent"])
    told = re.search(
        rf"step +{first['step']:,} +agent {agent.number} coined {first['key']['word']} for L1 ∧ L2"
        r" \(in (\d+) exemplars, the mean of x3 was (\S+) beyond .* standard error (\S+)\)\n",
        story := whorf("audit", "whorf.db").out,
    )
    evidence = [
        table["L1 ∧ L2"] for table in (agent.exemplars, agent.emergence, agent.standard_error)
    ]
    assert list(map(float, told.groups())) == pytest.approx(evidence, rel=1e-3)
    assert "by remember" not in story


def test_on_a_network_a_timestep_and_the_trials_go_by_its_edges():
    pairs = {"source": [0, 2, 4, 6, 8], "target": [1, 3, 5, 7, 9]}
    network, measures = {"use": "edges", "data": pairs}, ["word_agreement", "word_gain"]
    logged = play(network=network, games=5000, measures=measures, measure_every=5000).run()
    steps = {change["step"] for change in logged.audit(table="threshold", cause="refit")}
    assert {step % 450 for step in steps} == set(range(1, 450, 50))
    last = logged.measures().rows()[-1]
    assert last["word_agreement"] == pytest.approx(1 / 9)  # each pair has a word of its own
    assert last["word_gain"] > 0.0254 / 2  # among all pairs it would be a ninth of that figure


def test_a_run_resumed_while_its_word_spreads_loses_nothing(whorf):
    play(sweep={"games": [1400, 4000]}, measures=["concepts"])
    assert whorf("resume", "whorf.db", "--run", 1, "--games", 4000, "--jobs", 1).code == 0
    resumed, whole = map(open_log("whorf.db").run, (1, 2))
    assert 0 < len(resumed.state(1400).table("threshold")["agent"]) < 10
    assert list(resumed.audit(first=1401)) == list(whole.audit(first=1401))


def test_a_newcomer_remembers_nothing():
    logged = play(Coining(turnover_every=2000), games=2001, measures=["concepts"]).run()
    (newcomer,) = (agent for agent in logged.state().agents if agent.generation)
    assert newcomer.heard <= 1
    assert not newcomer.prototype
    assert sum(newcomer.weights.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("world=uniform", "at least 3 dimensions, not 2"),
        ("world.chance=1.5", "world.chance must be from 0 to 1"),
        ("game.memory_size=10", "no agent could ever coin a word"),
        ("game.check_every=0", "game.check_every must be from 1"),
        ("agents=1000000", "The limit is"),
        ('measures=[{use="utility",trials=10000000,distractors=99}]', "The limit is"),
        ('measures=[{use="weight_mean",dimension=3}]', "no weight on dimension 3"),
    ],
)
def test_bad_input_is_named(whorf, setting, message):
    result = whorf("run", "coining", "--set", setting)
    assert result.code == 2
    assert message in " ".join(result.err.split())


def starting_with(rows, **settings):
    """Agent 0 has these rows of (table, composite, slot, dimension, value), besides weights."""
    held = [(agent, "weights", "", "", 1, 1) for agent in (0, 1)] + [(0, *row) for row in rows]
    names = "agent", "table", "composite", "slot", "dimension", "value"
    start = {"use": "table", "data": dict(zip(names, zip(*held, strict=True), strict=True))}
    return play(agents=2, start=start, measures=[], **{"games": 0} | settings).run()


PET_FISH = [
    ("attribute", "L1 ∧ L2", "", "", 3),
    *(("prototype", "L1 ∧ L2", "", dimension, 0.8) for dimension in (1, 2, 3)),
    ("threshold", "L1 ∧ L2", "", "", 0.5),
    ("emergence", "L1 ∧ L2", "", "", 0.2),
]
ONE_ELEMENT = [("heard", "", "", "", 1), *(("memory", "", 0, at, 0.25) for at in (1, 2, 3, 4))]


def test_a_typed_state_need_not_list_the_blank_slots_of_memory():
    agent = starting_with(PET_FISH + ONE_ELEMENT, games=10).state().agent(0)
    assert (agent.heard, agent.memory[0, 4], agent.attribute) == (6, 0.25, {"L1 ∧ L2": 3})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (PET_FISH[1:], "agent 0 for L1 ∧ L2 needs an attribute from 3 to 4"),
        ([("attribute", "L1 ∧ L2", "", "", 5), *PET_FISH[1:]], "an attribute from 3 to 4"),
        ([("attribute", "L1 ∧ L2", "", "", 4), *PET_FISH[1:]], "on dimensions 1, 2 and 4"),
        (PET_FISH[:4], "needs a threshold"),
        (PET_FISH[:5], "needs an emergence"),
        ([("heard", "", "", "", -1)], "has heard of -1 elements"),
        (ONE_ELEMENT[:-1], "needs 1 slots of 4 dimensions"),
        ([("memory", "", 200, 1, 0.5)], "201 slots of memory, but game.memory_size is 200"),
        ([("memory", "", 0, 1, 7)], "an attribute of 7"),
    ],
)
def test_a_state_that_no_agent_could_have_is_refused(rows, message):
    with pytest.raises(BadInput, match=message):
        starting_with(rows)
