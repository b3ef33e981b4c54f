"""Each step of the protocol by itself, on a made-up state, in plain Python."""

import itertools
import math
from collections import Counter

import attrs
import numpy as np
import pytest
from scipy import stats

from whorf.kernel import entries, get, put
from whorf.kernel.compiler import Compiler
from whorf.kernel.draws import restart
from whorf.kernel.run import Run
from whorf.lab.choosing import Chooser
from whorf.lab.experiment import nest
from whorf.lab.registry import Registry
from whorf.lab.resolving import resolve
from whorf.plugins.grounded import Colours, TalkingHeads, scenes
from whorf.plugins.grounded import game as protocol
from whorf.plugins.grounded.categories import prune
from whorf.plugins.grounded.measures import CategoryDistance
from whorf.plugins.grounded.worlds import chips

pytestmark = pytest.mark.filterwarnings("ignore:overflow")  # draws wrap around on purpose

LOW, HIGH = "channel 1, 0 to 0.5", "channel 1, 0.5 to 1"
QUARTERS = [f"channel 1, {a:g} to {a + 0.25:g}" for a in (0, 0.25, 0.5, 0.75)]
RED, GREEN, BLUE = (50, 60, 40), (50, -60, 40), (30, 20, -60)
CHOOSER, COMPILER = Chooser(Registry()), Compiler()


class Bench:
    """Agent 0 speaks to agent 1, about the first object of a scene that the test lays out."""

    def __init__(self, game, monkeypatch, settings):
        layer = nest({"game": game, "agents": 3, "measures": [], **settings})
        setup = resolve(CHOOSER, None, [layer]).setup
        self.run = Run(attrs.evolve(setup, interpreted=tuple(setup.rules)), 1, COMPILER)
        self.game, self.monkeypatch = self.run.game, monkeypatch
        self.tables = {t.name: self.game.tables[at] for at, t in enumerate(self.run.story.tables)}
        self.labels = self.run.state().names.labels.get("category")
        self.game.step = 1000

    def key(self, category):
        return self.labels.index(category) if self.labels else category

    def set(self, table, agent, value, category=None, subkey=0):
        key = 0 if category is None else self.key(category)
        put(self.tables[table], agent, key, subkey, value, 0)

    def give(self, agent, category, strength=1, words=(), at=(), used=0):
        self.set("ontology", agent, strength, category)
        self.set("last_used", agent, used, category)
        for word, value in dict(words).items():
            self.set("lexicon", agent, value, category, word)
        for channel, value in enumerate(at):
            self.set("prototype", agent, value, category, channel)

    def next_step(self):
        self.game.step += 1
        restart(self.game.streams, self.game.stream_keys, self.game.step)

    def play(self, *objects):
        def lay_out(game):
            game.scene.size, game.scene.topic = len(objects), 0
            game.scene.objects[: len(objects)] = np.reshape(objects, (len(objects), -1))

        self.monkeypatch.setattr(protocol, "draw_scene", lay_out)
        self.next_step()
        return self.run.story.outcomes[protocol.play(self.game, 0, 1)].name

    def held(self, table, agent):
        found, keys = {}, self.tables[table].keys
        for key, subkey, value in entries(self.tables[table], agent).tolist():
            category = self.labels[key] if self.labels else key
            found[(category, subkey) if keys == 2 else category] = value
        return found

    def value(self, table, agent):
        return get(self.tables[table], agent, 0, 0, 0.0)

    def points(self, agent):
        held = self.held("prototype", agent)
        return {c: pytest.approx([held[c, at] for at in range(3)]) for c, _ in held}


@pytest.fixture
def trees(monkeypatch):
    return lambda own=(): Bench(TalkingHeads, monkeypatch, {"world.channels": 1, **dict(own)})


@pytest.fixture
def colours(monkeypatch):
    return lambda own=(): Bench(Colours, monkeypatch, dict(own))


# Conceptualizing


@pytest.mark.parametrize(("lambda_", "used"), [(1, QUARTERS[0]), (0, LOW)])
def test_all_that_single_out_the_topic_gain_and_the_best_is_used(trees, lambda_, used):
    bench = trees({"feedback.lambda": lambda_})
    bench.give(0, LOW, 9, {1: 0.4})
    bench.give(0, QUARTERS[0], 2, {2: 0.8, 3: 0.7})
    bench.give(0, HIGH, 5)
    bench.set("discrimination", 0, 0.5)
    bench.play(0.1, 0.9)
    assert bench.held("ontology", 0) == {LOW: 10, QUARTERS[0]: 3, HIGH: 5}
    assert bench.held("last_used", 0) == {LOW: 0, QUARTERS[0]: 0, HIGH: 0} | {used: 1}
    assert bench.game.row.word == (1 if used == LOW else 2)
    assert bench.value("discrimination", 0) == pytest.approx(0.51)


def test_the_score_sees_the_raised_strength(trees):
    bench = trees({"feedback.lambda": 0.5})
    bench.give(0, LOW, 1, {1: 0.9})  # 2 × 0.9 beats 3 × 0.5, though 1 × 0.9 loses to 2 × 0.5
    bench.give(0, QUARTERS[0], 2, {2: 0.5})
    bench.play(0.1, 0.9)
    assert bench.game.row.word == 1


def test_tied_categories_are_used_equally_often(trees):
    bench, said = trees(), Counter()
    bench.give(0, LOW, 1, {1: 0.5})
    bench.give(0, QUARTERS[0], 1, {2: 0.5})
    bench.set("discrimination", 1, 1.0)
    bench.game.grow_below = 0.0
    for _ in range(200):
        bench.play(0.1, 0.9)
        said[bench.game.row.word] += 1
    assert stats.binomtest(said[1], 200).pvalue > 0.001


def test_what_a_speaker_grows_is_not_used_in_that_game(trees):
    bench = trees()
    assert bench.play(0.1, 0.9) == "no_category"
    assert bench.held("ontology", 0) == bench.held("last_used", 0) == {LOW: 1, HIGH: 1}
    assert bench.held("lexicon", 0) == bench.held("ontology", 1) == {}
    assert [bench.value("age", agent) for agent in range(3)] == [1, 1, 0]


@pytest.mark.parametrize(("before", "grows"), [(0.969, True), (0.97, False)])
def test_growth_depends_on_the_updated_success(trees, before, grows):
    bench = trees()
    bench.set("discrimination", 0, before)
    bench.play(0.1, 0.9)
    assert bench.value("discrimination", 0) == pytest.approx(0.98 * before)
    assert bool(bench.held("ontology", 0)) == grows


# Talking


def test_a_hearer_conceptualizes_and_adopts_an_invented_word(trees):
    bench = trees()
    bench.give(0, LOW)
    bench.give(1, QUARTERS[0], 4)
    assert bench.play(0.1, 0.9) == "unknown_word"
    word = bench.game.row.word
    assert bench.held("lexicon", 0) == {(LOW, word): 0.5}
    assert bench.held("lexicon", 1) == {(QUARTERS[0], word): 0.5}
    assert bench.held("ontology", 1) == {QUARTERS[0]: 5}
    assert bench.value("discrimination", 1) == 0.02


def test_a_hearer_with_no_category_grows_and_adopts_nothing(trees):
    bench = trees()
    bench.give(0, LOW, words={7: 0.6})
    bench.play(0.1, 0.9)
    assert (bench.held("ontology", 1), bench.held("lexicon", 1)) == ({LOW: 1, HIGH: 1}, {})


def test_no_referent_leaves_the_speakers_lexicon_alone(trees):
    bench = trees()
    bench.give(0, QUARTERS[0], words={7: 0.6})
    bench.give(1, LOW, words={7: 0.9})
    bench.give(1, QUARTERS[0])
    assert bench.play(0.1, 0.4) == "no_referent"
    assert bench.held("lexicon", 0) == {(QUARTERS[0], 7): 0.6}
    assert bench.held("lexicon", 1) == {(LOW, 7): 0.9, (QUARTERS[0], 7): 0.5}


def test_success_reinforces_the_hearer_and_inhibits_rivals(trees):
    bench = trees()
    bench.give(0, LOW, words={7: 0.6, 8: 0.5})
    bench.give(1, LOW, 3, words={7: 0.5, 9: 0.3})
    assert bench.play(0.1, 0.9) == "success"
    assert bench.held("lexicon", 0) == pytest.approx({(LOW, 7): 0.6, (LOW, 8): 0.35})
    assert bench.held("lexicon", 1) == pytest.approx({(LOW, 7): 0.65})
    assert (bench.held("ontology", 1), bench.held("last_used", 1)) == ({LOW: 3}, {LOW: 1})
    assert bench.value("discrimination", 1) == 0


def test_the_hearer_picks_by_its_categorys_strongest_word_and_may_be_wrong(trees):
    bench = trees()
    bench.give(0, LOW, words={7: 0.6})
    bench.give(1, LOW, words={7: 0.6})
    bench.give(1, HIGH, words={7: 0.5, 8: 0.9})
    assert bench.play(0.1, 0.9) == "wrong_object"
    assert bench.held("lexicon", 0) == pytest.approx({(LOW, 7): 0.42})
    assert bench.held("lexicon", 1) == pytest.approx(
        {(LOW, 7): 0.6, (HIGH, 7): 0.35, (HIGH, 8): 0.9}
    )
    assert bench.held("last_used", 1) == {LOW: 0, HIGH: 1}


def test_a_word_for_a_category_that_the_agent_lacks_points_nowhere(trees):
    bench = trees()
    bench.give(0, LOW, words={7: 0.6})
    bench.set("lexicon", 1, 0.5, LOW, 7)
    assert bench.play(0.1, 0.9) == "no_referent"


def test_an_unheard_word_leaves_the_hearer_as_it_was(trees):
    bench = trees({"game.noise": 1.0})
    bench.give(0, LOW)
    assert bench.play(0.1, 0.9) == "unheard"
    assert bench.held("ontology", 1) == bench.held("lexicon", 1) == {}


def test_committed_agents_only_grow_older(colours):
    bench = colours({"game.learns": False, "game.max_idle": 0})
    for agent in (0, 1):
        bench.give(agent, 1, words={7: 0.5, 8: 0.4}, at=(40, 40, 40))
        bench.give(agent, 2, at=GREEN)
    before = {(name, a): bench.held(name, a) for name in bench.tables for a in (0, 1)}
    outcomes = [bench.play(*scene) for scene in [(RED, GREEN), (GREEN, RED), (RED, RED)]]
    assert outcomes == ["success", "unknown_word", "no_category"]
    assert {key[0] for key in before if before[key] != bench.held(*key)} == {"age", "committed"}


# Trees


def test_an_interval_holds_its_lower_end_and_the_last_holds_both(trees):
    bench = trees()
    bench.give(0, HIGH)
    assert bench.play(0.5, np.nextafter(0.5, 0)) == "unknown_word"
    assert bench.play(1.0, 0.0) != "no_category"
    assert bench.play(0.5, 1.0) == "no_category"


def test_a_tree_grows_at_the_least_missing_depth_and_keeps_a_sibling(trees):
    bench = trees()
    bench.give(0, LOW, 5)
    bench.give(0, QUARTERS[1], 7)
    bench.play(0.1, 0.11)
    assert bench.held("ontology", 0) == {LOW: 5, QUARTERS[0]: 1, QUARTERS[1]: 7}


def test_a_tree_stops_at_its_greatest_depth(trees):
    bench = trees({"categoriser.max_depth": 2})
    for _ in range(4):
        bench.play(1.0, 1.0)
    assert bench.held("ontology", 0).keys() == {LOW, HIGH, *QUARTERS[2:]}


def test_one_channel_grows_at_a_time_and_any_may(trees):
    bench = trees({"world.channels": 3, "categoriser.max_depth": 12})
    for _ in range(21):
        bench.play((0.3, 0.3, 0.3), (0.3, 0.3, 0.3))
    grown = Counter(label.partition(",")[0] for label in bench.held("ontology", 0))
    assert (len(grown), grown.total()) == (3, 42)


def test_idle_leaves_go_with_their_words_and_their_parent_goes_later(trees):
    bench = trees({"update": "bayesian"})
    bench.give(0, LOW, words={6: 0.5})
    bench.give(0, QUARTERS[0], words={7: 0.5, 8: 0.5})
    bench.give(0, HIGH, used=1)
    bench.set("observations", 0, 3, QUARTERS[0], 7)
    bench.set("age", 0, 501)
    prune(bench.game, 0)
    assert bench.held("ontology", 0).keys() == bench.held("last_used", 0).keys() == {LOW, HIGH}
    assert (bench.held("lexicon", 0), bench.held("observations", 0)) == ({(LOW, 6): 0.5}, {})
    prune(bench.game, 0)
    assert bench.held("ontology", 0).keys() == {HIGH}


def test_a_leaf_goes_before_its_parent_whatever_their_order_and_both_agents_prune(trees):
    bench = trees({"game.grow_below": 0.0})
    for agent in (0, 1):
        bench.give(agent, LOW)
        bench.give(agent, QUARTERS[0])
        bench.give(agent, QUARTERS[1], used=400)
        bench.set("age", agent, 500)
    assert bench.play(0.9, 0.8) == "no_category"
    assert [set(bench.held("ontology", a)) for a in (0, 1)] == [{LOW, QUARTERS[1]}] * 2


def test_a_tables_columns_are_scaled_and_named_in_their_own_units(monkeypatch):
    frame = {"weight": [100, 149, 150, 200], "same": [3, 3, 3, 3]}
    bench = Bench(TalkingHeads, monkeypatch, {"world": {"use": "table", "data": frame}})
    bench.give(0, "weight, 150 to 200")
    bench.give(0, "same, 3 to 3.5")
    bench.play((150, 3), (149, 3))
    assert bench.held("ontology", 0) == {"weight, 150 to 200": 2, "same, 3 to 3.5": 1}


# Prototypes


def test_a_prototype_is_made_at_the_topic(colours):
    bench = colours()
    bench.give(0, 1, at=BLUE)
    assert bench.play(RED, GREEN) == "no_category"
    assert bench.points(0) == {1: list(BLUE), bench.game.step: list(RED)}


def test_an_object_goes_to_the_nearest_prototype_and_on_a_tie_the_oldest(colours):
    bench = colours()
    for category, at in [(1, (50, 30, 0)), (2, (50, -30, 0)), (3, BLUE)]:
        bench.give(0, category, at=at)
    bench.play((50, 0, 0), BLUE)
    bench.play((50, -1, 0), BLUE)
    bench.play((50, 0, 0), BLUE)
    assert bench.held("ontology", 0) == {1: 3, 2: 2, 3: 1}


@pytest.mark.parametrize(
    ("adapt", "word", "moved"),
    [("language", 7, {0, 1}), ("language", 8, set()), ("alone", 7, {0}), ("alone", 8, {0})],
)
def test_who_shifts_a_prototype(colours, adapt, word, moved):
    bench = colours({"game.adapt": adapt})
    for agent, known in enumerate((7, word)):
        bench.give(agent, 1, words={known: 0.5}, at=(50, 40, 20))
        bench.give(agent, 2, at=GREEN)
    bench.play(RED, GREEN)
    for agent in (0, 1):
        at = [50, 41, 21] if agent in moved else [50, 40, 20]
        assert bench.points(agent) == {1: at, 2: list(GREEN)}


def test_the_older_survives_a_merge_with_the_words_and_notes_of_both(colours):
    bench = colours({"game.adapt": "alone", "game.noise": 1.0, "update": "bayesian"})
    bench.give(0, 1, 10, {5: 0.9, 6: 0.3, 7: 0.4}, at=(50, 25, 0))
    bench.give(0, 2, 3, {5: 0.6, 6: 0.7, 8: 0.5}, at=(50, 0, 0))
    bench.give(0, 3, at=(50, 25, 20))  # near enough to the merged one, but a merge happens once
    bench.give(0, 4, at=GREEN)
    for (category, word), seen in {
        (1, 5): 15,
        (1, 6): 16,
        (2, 5): 25,
        (2, 6): 26,
        (2, 8): 28,
    }.items():
        bench.set("observations", 0, seen, category, word)
    bench.play((50, 10, 0), GREEN)
    assert bench.points(0) == {1: [50, 12.75, 0], 3: [50, 25, 20], 4: list(GREEN)}
    assert bench.held("ontology", 0) == {1: 14, 3: 1, 4: 1}
    assert bench.held("last_used", 0) == {1: 1, 3: 0, 4: 0}
    assert bench.held("lexicon", 0) == {(1, 5): 0.9, (1, 6): 0.7, (1, 7): 0.4, (1, 8): 0.5}
    assert bench.held("observations", 0) == {(1, 5): 15, (1, 6): 26, (1, 8): 28}


def test_prototypes_at_just_the_merging_distance_stay_apart(colours):
    bench = colours({"game.adapt": "alone"})
    bench.give(0, 1, at=(50, 25, 0))
    bench.give(0, 2, at=(50, 0, 0))
    bench.play((50, 0, 0), RED)
    assert bench.held("ontology", 0) == {1: 1, 2: 2}


def test_an_idle_prototype_is_forgotten_whole(colours):
    bench = colours({"game.max_idle": 100})
    bench.give(0, 1, words={7: 0.5}, at=RED)
    bench.give(0, 2, at=GREEN, used=1)
    bench.set("age", 0, 101)
    prune(bench.game, 0)
    assert (bench.points(0), bench.held("lexicon", 0)) == ({2: list(GREEN)}, {})


def test_the_distance_between_categories_is_a_mean_over_ordered_pairs(colours, trees):
    bench = colours()
    assert math.isnan(CategoryDistance().compute(bench.game))
    bench.give(0, 1, at=(0, 0, 0))
    bench.give(0, 2, at=(0, 3, 16))
    bench.give(1, 3, at=(0, 3, 4))
    assert CategoryDistance().compute(bench.game) == ((5 + 12) / 2 + 5) / 2

    bench = trees({"world.channels": 2})
    bench.give(0, LOW)
    bench.give(0, "channel 2, 0 to 0.5")
    bench.give(1, QUARTERS[1])
    assert CategoryDistance().compute(bench.game) == ((0.5 + 1) / 2 + 0.5) / 2


# Scenes


def drawn(bench, count):
    for _ in range(count):
        bench.next_step()
        scenes.draw_scene(bench.game)
        yield bench.game.scene


def test_a_fresh_scene_has_two_to_four_uniform_objects_and_any_topic(trees):
    kinds, values = Counter(), []
    for scene in drawn(trees({"world.channels": 2}), 900):
        kinds[scene.size, scene.topic] += 1
        values += scene.objects[: scene.size].ravel().tolist()
    cells = [(size, topic) for size in (2, 3, 4) for topic in range(size)]
    assert stats.chisquare([kinds[c] for c in cells], [300 / c[0] for c in cells]).pvalue > 0.001
    assert stats.kstest(values, "uniform").pvalue > 0.001


def test_all_objects_are_drawn_again_so_every_allowed_scene_is_as_likely(monkeypatch):
    values = [0, 1, 1, 2, 5]
    world = {"use": "table", "data": {"x": values}, "scale": False}
    settings = {"world": world, "game.max_objects": 2, "game.min_distance": 2}
    bench = Bench(TalkingHeads, monkeypatch, settings)
    found = Counter(tuple(scene.rows) for scene in drawn(bench, 1000))
    pairs = itertools.permutations(range(5), 2)
    assert found.keys() == {(a, b) for a, b in pairs if abs(values[a] - values[b]) >= 2}
    assert stats.chisquare(list(found.values())).pvalue > 0.001


def test_the_chips_are_the_surveys_and_the_rule_for_tables_would_give_their_distance():
    chart = chips()
    assert chart["number"].tolist() == list(range(1, 331))
    assert chart[140].tolist()[:3] == (141, "A", 0)
    assert chart[140]["lab"].tolist() == [96, -0.06, 0.06]
    space = scenes.Space.of(chart["lab"], "Lab", scale=False)
    assert (space.gaps(4) >= 50).mean() == pytest.approx(0.12, abs=0.015)
    assert space.spacing(4) == pytest.approx(50, abs=1)
