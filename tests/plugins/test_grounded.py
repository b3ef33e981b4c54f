"""Whole runs of the grounded games: the reference figures, tables, and what the log tells."""

import itertools
import math
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from benchmarks.peers import plain_grounded as peer
from matplotlib.figure import Figure

from whorf.kernel import BadInput
from whorf.lab import fork, open_log, resume, run, verify
from whorf.plugins.grounded import pictures
from whorf.plugins.grounded.worlds import CIELAB, chips

SPHERES = Path(__file__).parents[2] / "docs/examples/spheres.py"
GAMES = "talking-heads", "colours"
FRUIT = {
    "weight": [150, 12, 900, 120, 60, 300, 5, 450],
    "sugar": [0.5, 0.25, 0.75, 0.125, 0.9, 0.35, 0.6, 0.05],
}
ROWS = list(zip(*FRUIT.values(), strict=True))


def play(game, **settings):
    return run(game, **{"games": 2000, "seed": 1, "jobs": 1, "progress": False, **settings})


def sql(query):
    with closing(sqlite3.connect("whorf.db")) as db:
        return db.execute(query).fetchall()


def history(logged):
    """All that happened, whatever the channels are called."""
    changes = [
        column.tobytes() for block in logged.changes(0, logged.games) for column in block.columns
    ]
    return logged.rows(1, logged.games).tolist(), changes


def lines(form, head="weight,sugar\n", rows=ROWS):
    return head + "".join(form.format(*row, n=n) for n, row in enumerate(rows))


# From an independent model, 100 runs: the mean and the SD between runs. Success at 2,000, 10,000
# and 50,000 games; then categories, entries and distance at 50,000.
REFERENCE = [
    ("talking-heads", {},
     [(0.437, 0.057), (0.763, 0.046), (0.936, 0.014), (36.9, 1.6), (33.7, 2.4)]),
    ("talking-heads", {"feedback.lambda": 0},
     [(0.340, 0.048), (0.721, 0.054), (0.956, 0.012), (35.7, 1.5), (32.5, 1.0)]),
    ("talking-heads", {"world.channels": 2},
     [(0.621, 0.045), (0.828, 0.029), (0.920, 0.015), (49.4, 2.2), (37.7, 2.1)]),
    ("colours", {},
     [(0.474, 0.034), (0.742, 0.040), (0.883, 0.026), (13.4, 0.5), (14.7, 0.8), (6.0, 0.7)]),
    ("colours", {"game.adapt": "alone"},
     [(0.473, 0.039), (0.639, 0.029), (0.727, 0.030), (14.2, 0.3), (17.9, 1.0), (11.6, 0.6)]),
]  # fmt: skip


@pytest.mark.parametrize(("game", "settings", "expected"), REFERENCE)
def test_the_reference_figures(game, settings, expected):
    sizes = ["ontology_size", "lexicon_size", "category_distance"][: len(expected) - 3]
    plan = {"games": 50_000, "repeats": 20, "measure_every": 500, "keep": "measures"}
    play(game, measures=["success_rate", *sizes], **plan, **settings)
    means = {
        (n, s): v for n, s, v in sql("SELECT name, step, avg(value) FROM measures GROUP BY 1, 2")
    }
    found = [means["success_rate", step] for step in (2000, 10_000, 50_000)]
    found += [means[name, 50_000] for name in sizes]
    assert found == [pytest.approx(mean, abs=sd) for mean, sd in expected]


def test_the_measures_agree_with_the_logged_games_and_the_peers_distance():
    measures = ["discriminative_success", "ontology_size", "category_distance"]
    logged = play("colours", measures=measures, measure_every=500).run()
    model = peer.Game(peer.Config(world="wcs"), [], 0)
    for agent, own in zip(model.agents, logged.state().agents, strict=True):
        agent.position = {c: [own.prototype[c, at] for at in CIELAB] for c in own.ontology}
    ((spoke,),) = sql("SELECT avg(word IS NOT NULL) FROM colours_games WHERE step > 1500")
    size = np.mean([len(agent.position) for agent in model.agents])
    found = [logged.measures()[name][-1] for name in measures]
    assert found == pytest.approx([spoke, size, model.prototype_distance()])


def test_each_logged_scene_of_chips_keeps_its_distance_and_holds_its_topic():
    play("colours")
    lab = chips()["lab"]
    rows = sql("SELECT topic, object_1, object_2, object_3, object_4 FROM colours_games")
    assert all(topic in scene for topic, *scene in rows)
    pairs = (pair for _, *scene in rows for pair in itertools.combinations(scene, 2))
    assert 50 <= min(math.dist(lab[a - 1], lab[b - 1]) for a, b in pairs) < 51


@pytest.mark.parametrize("game", GAMES)
def test_nothing_outlives_its_category(game):
    settings = {"game.max_idle": 100, "game.turnover_every": 900, "update": "bayesian"}
    logged = play(game, games=5000, **settings).run()
    assert any(change["table"] == "lexicon" for change in logged.audit(cause="prune"))
    for agent in logged.state().agents:
        assert agent.last_used.keys() == agent.ontology.keys() >= {c for c, _ in agent.lexicon}
        assert agent.observations.keys() == agent.lexicon.keys()
        if game == "colours":
            assert agent.prototype.keys() == set(itertools.product(agent.ontology, CIELAB))


def test_comparing_every_pair_of_a_large_population_is_refused():
    with pytest.raises(BadInput, match="The limit is 2,000"):
        play("colours", agents=2001, measures=["category_distance"])


def test_replay_and_audit_say_what_a_category_is(whorf):
    play("talking-heads", **{"game.max_idle": 100})
    (agent,) = whorf("replay", "whorf.db", "--agent", 0, "--json").json["agents"]
    assert "channel 2, 0 to 0.5" in [row["category"] for row in agent["ontology"]]
    story = whorf("audit", "whorf.db", "--agent", 0, "--all").out
    assert re.search(r"split off channel \d, 0.25 to 0.5", story)
    assert re.search(r"pruned the idle category channel \d, [\d.]+ to [\d.]+", story)

    play("colours", games=5000)
    story = whorf("audit", "whorf.db", "--agent", 0, "--all").out
    assert re.search(r"made category \d+, at L\* [\d.]+, a\* [-\d.]+, b\* [-\d.]+", story)
    assert re.search(r"merged a neighbour into category \d+", story)
    assert re.search(r"gave up category \d+ in a merge", story)


# Tables


FORMS = {
    "tabs.tsv": lines("{}\t{}\n", "weight\tsugar\n"),
    "excel.csv": "\ufeff" + lines("{},{}\r\n", "weight,sugar\r\n") + ",\r\n",
    "german.csv": lines("{};{}\n", "weight;sugar\n").replace(".", ","),
    "text.csv": lines('"fruit, no. {n}",{},ripe,{}\n', "name,weight,state,sugar\n"),
    "pandas.csv": lines("{n},{},{}\n", ",weight,sugar\n"),
    "titled.csv": lines("{}, {}\n", "My fruit\n\nweight, sugar\n"),
    "bare.csv": lines("{},{}\n", ""),
}


@pytest.mark.parametrize("game", GAMES)
def test_every_form_of_a_table_gives_the_same_run(game):
    for name, text in FORMS.items():
        Path(name).write_bytes(text.encode())
    pl.DataFrame(FRUIT).write_parquet("fruit.parquet")
    worlds = [{"path": name} for name in [*FORMS, "fruit.parquet"]]
    worlds += [{"data": pl.DataFrame(FRUIT)}, {"data": np.array(ROWS)}]
    worlds += [{"data": {"id": range(8), **FRUIT}, "columns": list(FRUIT)}]
    conditions = {n: {"world": {"use": "table", **world}} for n, world in enumerate(worlds)}
    log = play(game, games=300, conditions=conditions)
    first, *others = (history(log.run(number)) for number in log.numbers)
    assert others == [first] * (len(worlds) - 1)
    assert any(row[2] == 1 for row in first[0])  # and some games succeeded


@pytest.mark.parametrize("game", GAMES)
def test_a_columns_unit_makes_no_difference(game):
    frames = FRUIT, FRUIT | {"weight": [1024 * weight for weight in FRUIT["weight"]]}
    grams, other = (play(game, world={"use": "table", "data": f}).run() for f in frames)
    assert history(grams)[0] == history(other)[0]


@pytest.mark.parametrize("game", GAMES)
def test_a_run_goes_on_without_its_file(game):
    (path := Path("fruit.csv")).write_text(lines("{},{}\n"))
    play(game, world={"use": "table", "path": path}, sweep={"games": [2000, 700]})
    path.unlink()
    resume("whorf.db", 2, games=2000, jobs=1)
    log = open_log("whorf.db")
    assert history(log.run(1))[0] == history(log.run(2))[0]
    assert not verify("whorf.db", rerun=True).faults


def test_the_name_of_a_tables_file_is_no_part_of_the_digest():
    for name in ("one", "other"):
        Path(f"{name}.csv").write_text(lines("{},{}\n"))
        play("colours", games=50, world={"use": "table", "path": f"{name}.csv"}, log=f"{name}.db")
    assert verify("one.db").digest == verify("other.db").digest


def test_a_fork_keeps_the_meaning_of_its_agents_categories():
    play("talking-heads")
    shallow = fork("whorf.db", 1, 1999, jobs=1, **{"categoriser.max_depth": 1}).run()
    before = open_log("whorf.db").run(1).state(1999).agent(0).ontology
    assert len(before) > 10
    assert shallow.state().agent(0).ontology.keys() >= before.keys()
    with pytest.raises(BadInput, match="cannot become"):
        fork("whorf.db", 1, 1000, jobs=1, categoriser="prototypes")


@pytest.mark.parametrize(
    ("text", "setting", "message"),
    [
        (lines("{},{}\n").replace("0.75", "NA"), "seed=1", 'row 4, column "sugar" holds "NA"'),
        (lines("{},{}\n").replace("900", ""), "seed=1", 'row 4, column "weight" is empty'),
        (lines("{},{}\n", rows=ROWS[:3]), "seed=1", "the world has only 3"),
        (lines("{},{}\n"), "game.min_distance=50", "game.min_distance is 50"),
        (lines("{},{}\n"), "game.max_objects=3", "game.max_objects is 3"),
    ],
)
def test_a_table_that_cannot_be_played_is_refused(whorf, text, setting, message):
    Path("fruit.csv").write_text(text)
    table = "--set", "world.use=table", "--set", "world.path=fruit.csv"
    result = whorf("run", "colours", *table, "--set", setting)
    assert (result.code, message in result.err) == (2, True), result.err
    assert not Path("whorf.db").exists()


def test_a_scene_that_is_too_rare_ends_the_run_and_names_the_constraint(whorf):
    # One draw in 1,667 passes, so the check before the run does, and one scene in 400 fails.
    Path("line.csv").write_text("x\n" + "0\n" * 9997 + "1\n" * 3)
    settings = "world.use=table world.path=line.csv game.max_objects=2 game.min_distance=1 seed=1"
    result = whorf(
        "run", "talking-heads", *(f"--set={each}" for each in settings.split()), "--jobs=1"
    )
    assert result.code == 1
    assert "10,000 draws gave no scene whose objects are all game.min_distance" in result.err
    assert "Traceback" not in result.err


# A categoriser from outside


def test_a_third_categoriser_learns_and_is_resumed_exactly():
    own = {"plugins": [SPHERES], "jobs": 1}
    plan = {"measure_every": 1000, "sweep": {"games": [10_000, 4321]}, "game.max_idle": 100}
    play("colours", categoriser="spheres", measures=["success_rate"], **plan, **own)
    resume("whorf.db", 2, games=10_000, **own)
    whole, resumed = map(open_log("whorf.db").run, (1, 2))
    assert history(whole)[0] == history(resumed)[0]
    _, early, *_, late = whole.measures()["success_rate"]
    assert late > max(early, 0.25)  # pointing at random would give 0.25
    assert any(change["table"] == "radius" for change in whole.audit(cause="prune"))
    for agent in whole.state().agents:
        assert agent.radius.keys() == agent.ontology.keys() == {c for c, _ in agent.centre}


def test_a_categoriser_must_be_able_to_grow():
    Path("stunted.py").write_text(SPHERES.read_text().replace("def grow", "def gorw"))
    with pytest.raises(BadInput, match="needs a method `grow`"):
        play("colours", categoriser="spheres", plugins=["stunted.py"])


# Pictures


def test_the_chart_has_the_word_that_the_agent_would_say_for_each_chip():
    logged = play("colours", games=3000).run()
    checked = 0
    for game in logged.played(2960, 3000).rows():
        state, agent = logged.state(game["step"] - 1), game["speaker"]
        held = [v for (c, _), v in state.agent(agent).lexicon.items() if c == game["category"]]
        if held and held.count(max(held)) == 1:
            assert pictures.chip_names(state, agent)[game["topic"] - 1] == game["word"]
            checked += 1
    assert checked > 15

    ax = Figure().subplots()
    pictures.draw_chart(ax, state, 0)
    names, image = pictures.chip_names(state, 0), ax.images[0].get_array().reshape(-1, 4)
    assert len(np.unique(image[image[:, 3] == 1], axis=0)) == len(set(names) - {None})
    with pytest.raises(BadInput, match="trees"):
        pictures.draw_trees(ax, state, 0)


def test_the_trees_have_a_block_for_each_category():
    logged, ax = play("talking-heads").run(), Figure().subplots()
    pictures.draw_trees(ax, logged.state(0), 0)
    pictures.draw_trees(ax, state := logged.state(), 0)
    drawn = sorted(f"{bar.get_x():g} to {bar.get_x() + bar.get_width():g}" for bar in ax.patches)
    assert drawn == sorted(label.partition(", ")[2] for label in state.agent(0).ontology)
    with pytest.raises(BadInput, match="prototypes"):
        pictures.draw_chart(ax, state, 0)


@pytest.mark.parametrize("game", GAMES)
def test_games_played_while_committed_do_not_make_a_category_idle(game):
    play(game, **{"game.max_idle": 100})
    fork("whorf.db", 1, games=4000, jobs=1, **{"game.learns": False})
    freed = fork("whorf.db", 2, games=6000, jobs=1, **{"game.learns": True}).run()
    played = freed.played()
    counted = np.array([played["speaker"], played["hearer"]])
    counted[:, 2000:4000] = -1
    used, pruned = {}, 0
    for change in freed.audit(table="last_used"):
        entry = change["agent"], repr(change["key"])
        if change["cause"] == "prune":
            assert (counted[:, used[entry] : change["step"]] == change["agent"]).sum() > 100
            pruned += change["step"] > 4000
        used[entry] = change["step"]
    assert pruned
