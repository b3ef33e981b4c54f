import sqlite3
from pathlib import Path

import attrs
import numpy as np
import pytest
from scipy import stats

from whorf.kernel import BadInput
from whorf.lab import RunsFailed, open_log, predict, run
from whorf.plugins.labels import Altered, Dialogue, LewisLawry, Rows, Uniform, Weights
from whorf.plugins.labels import predict as predict_from

A, B = [[0, 1], [0, 0.5]], [[0.25, 0.75], [0, 0.5]]
THREE = [[0, 1], [0.25, 0.75], [0.4, 0.6]]


@attrs.frozen(kw_only=True)
class Plain(Weights):
    """The same functions, uncompiled: a few games then cost less than compiling a new world."""

    compiled = False


def play(game="weights", **settings):
    return run(game, **{"seed": 1, "jobs": 1, "progress": False} | settings)


def final(log, measure):
    return np.array(log.runs()[measure])


def weights_at(logged, step=None):
    state = logged.state(step)
    return np.array(state.table("weights")["weight"]).reshape(state.size, -1)


def starting_with(weights):
    rows = (f"{agent},weights,{at + 1},{w}\n" for agent in (0, 1) for at, w in enumerate(weights))
    Path("start.csv").write_text("agent,table,dimension,value\n" + "".join(rows))
    return {"agents": 2, "start": "start.csv"}


def one_game(weights, x, w, **settings):
    """The listener's weights afterwards."""
    world = Uniform([[each, each] for each in x])
    log = play(Weights(reliability=w), world=world, games=1, **starting_with(weights), **settings)
    return weights_at(log.run())[1]


@pytest.mark.parametrize(
    ("x", "w", "after"),
    [
        ((0.9, 0.4), 0.8, 0.500166667),
        ((0.9, 0.4), 0.7, 0.5),
        ((0.6, 0.1), 1, 0.4995),
        ((0.75, 0.25), 1, 0.5),
    ],
)
def test_single_games_from_an_even_weight(x, w, after):
    assert one_game([1, 1], x, w) == pytest.approx([after, 1 - after], abs=1e-9)


def test_the_target_in_three_dimensions():
    found = one_game([0.5, 0.3, 0.2], [0.6, 0.1, 0.7], 0.8, weight_update={"rate": 1})
    assert found == pytest.approx(np.array([5, 12, 2]) / 19)


def test_a_rule_can_be_tried_on_a_made_up_dialogue():
    assert LewisLawry().reweigh(Dialogue()) == pytest.approx(0.500166667)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([2, -1], "agent 0 has a negative weight, -1"), ([0, 0], "no weight above")],
)
def test_bad_starting_weights_are_named(weights, message):
    with pytest.raises(BadInput, match=message):
        play(**starting_with(weights))


def by_hand(weights, x, w, rate, altered):
    """The paper's formula in two dimensions, and the manual's in more."""
    m = np.maximum(x, 1 - x)
    mu = weights @ m
    k = m.argmax() if mu <= w else m.argmin()
    if (mu > w and not altered) or (m == m[k]).sum() > 1:
        return weights
    if len(m) == 2:
        a = np.clip((w - m[1]) / (m[0] - m[1]), 0, 1)
        return weights + rate * (np.array([a, 1 - a]) - weights)
    return weights + rate * min(1, (w - mu) / (m[k] - mu)) * (np.eye(len(m))[k] - weights)


TIES = Rows([[0.75, 0.25, 0.6], [0.9, 0.4, 0.6], [0.5, 0.5, 0.5], [0.6, 0.1, 0.7]])


@pytest.mark.parametrize("rule", [LewisLawry(rate=0.1), Altered(rate=0.1)])
@pytest.mark.parametrize("world", [Uniform(B), Uniform([*THREE, *B]), TIES])
def test_every_logged_dialogue_follows_the_model(world, rule):
    groups = {"vague": {"members": [1], "game": {"reliability": 0.6}}}
    logged = play(
        (Plain if world is TIES else Weights)(reliability=0.8),
        world=world,
        weight_update=rule,
        agents=4,
        games=240,
        groups=groups,
    ).run()
    weights, rows = weights_at(logged, 0), logged.played().rows()
    for row in rows:
        x = np.array([row[f"x{at + 1}"] for at in range(world.dimensions)])
        w, own = 0.6 if row["speaker"] == 1 else 0.8, weights[row["hearer"]]
        assert row["rating"] == pytest.approx(own @ np.maximum(x, 1 - x))
        assert row["outcome"] == ("accepted" if row["rating"] > w else "doubted")
        own[:] = by_hand(own, x, w, rule.rate, type(rule) is Altered)
    assert weights_at(logged) == pytest.approx(weights, abs=1e-12)
    assert len({(row["speaker"], row["hearer"]) for row in rows[:12]}) == 12  # a timestep
    last = logged.measures().rows()[-1]
    assert last["weight_mean"] == pytest.approx(weights[:, 0].mean())
    assert last["weight_sd"] == pytest.approx(weights[:, 0].std(ddof=1))


@pytest.mark.parametrize(
    ("ranges", "w", "mean", "sd"),
    [
        (A, 0.55, (0.500, 0.047), (0.185, 0.024)),
        (A, 0.6, (0.500, 0.016), (0.0619, 0.008)),
        (A, 0.7, (0.500, 0.003), (0.0086, 0.002)),
        (A, 0.8, (0.500, 0.003), (0.0087, 0.002)),
        (A, 0.9, (0.500, 0.003), (0.0099, 0.002)),
        (A, 1, (0.500, 0.003), (0.0109, 0.002)),
        (B, 0.55, (0.503, 0.034), (0.129, 0.016)),
        (B, 0.6, (0.500, 0.005), (0.0166, 0.003)),
        (B, 0.7, (0.4825, 0.003), (0.0090, 0.002)),
        (B, 0.8, (0.3649, 0.003), (0.0098, 0.002)),
        (B, 0.9, (0.2802, 0.003), (0.0095, 0.002)),
        (B, 1, (0.2500, 0.003), (0.0097, 0.002)),
    ],
)
def test_figure_2(ranges, w, mean, sd):
    settings = {"repeats": 25, "keep": "measures", "measure_every": 180_000}
    log = play(Weights(reliability=w), world=Uniform(ranges), **settings)
    assert final(log, "weight_mean").mean() == pytest.approx(mean[0], abs=mean[1])
    assert final(log, "weight_sd").mean() == pytest.approx(sd[0], abs=sd[1])


def test_no_weight_moves_at_a_reliability_of_one_half():
    logged = play(Weights(reliability=0.5), games=9000).run()
    assert (weights_at(logged) == weights_at(logged, 0)).all()


def test_theorem_5_gives_the_mean_and_variance_throughout():
    agents, rate, p = 400, 0.004, 0.25
    log = play(
        world=Uniform(B),
        weight_update={"rate": rate},
        agents=agents,
        games=4 * agents * 399,
        measure_every=agents * 399,
        keep="measures",
    )
    rows = log.run().measures().rows()
    assert len(rows) == 5
    for row in rows:
        q = (1 - rate) ** (row["step"] / agents)
        sd = (q**2 / 12 + rate * p * (1 - p) / (2 - rate) * (1 - q**2)) ** 0.5
        # Four standard errors each.
        assert row["weight_mean"] == pytest.approx(p + (0.5 - p) * q, abs=4 * sd / agents**0.5)
        assert row["weight_sd"] == pytest.approx(sd, rel=4 / (2 * agents) ** 0.5)


def test_weights_start_uniform_on_the_simplex():
    weights = weights_at(play(world=Uniform(THREE), agents=3000, games=0).run())
    assert weights.sum(axis=1) == pytest.approx(1)
    assert all(stats.kstest(each, stats.beta(1, 2).cdf).pvalue > 1e-3 for each in weights.T)


def settled(settings, dimensions):
    """The mean and SD of each weight, over 100 agents."""
    measures = [
        {"use": name, "dimension": at + 1, "name": f"{name}{at}"}
        for name in ("weight_mean", "weight_sd")
        for at in range(dimensions)
    ]
    log = play(settings, games=2_000_000, keep="measures", measures=measures, measure_every=10**9)
    return np.reshape([final(log, each["name"]) for each in measures], (2, -1))


@pytest.mark.parametrize(
    ("w", "weights"), [(1, (0.737, 0.237, 0.027)), (0.8, (0.621, 0.341, 0.038))]
)
def test_three_dimensions_settle_at_the_known_weights(w, weights):
    settings = {"game": Weights(reliability=w), "world": Uniform(THREE), "agents": 100}
    assert settled(settings, 3)[0] == pytest.approx(weights, abs=0.004)  # 4 standard errors


@pytest.mark.parametrize(
    ("world", "w", "rule"),
    [
        (Uniform(B), 0.4, "altered"),
        (Uniform(THREE), 0.7, "altered"),
        (Uniform([[0, 1], [0.1, 0.6], [0.3, 1], [0.2, 0.9]]), 0.75, "altered"),
        ({"use": "beta", "alpha": [2, 0.5], "beta": [5, 0.7]}, 0.85, "lewis-lawry"),
    ],
)
def test_the_game_settles_where_its_settings_predict(world, w, rule):
    settings = {
        "game": Weights(reliability=w),
        "world": world,
        "weight_update": rule,
        "agents": 100,
    }
    prediction = predict(settings)
    mean, sd = settled(settings, len(prediction.weights))
    assert (abs(mean - prediction.weights) < 4 * np.array(prediction.sd) / 100**0.5).all()
    assert sd == pytest.approx(prediction.sd, rel=4 / 200**0.5)


def test_each_group_is_predicted_from_the_speakers_that_it_hears():
    groups = {"sure": {"agents": 1, "game": {"reliability": 1.0}}}
    logged = play(Weights(reliability=0.7), world=Uniform(B), agents=2, groups=groups).run()
    sure, rest = weights_at(logged)[:, 0]
    assert predict(logged.settings, group="sure").weights[0] == pytest.approx(0.4828, abs=2e-4)
    assert predict(logged.settings, group="rest").weights[0] == pytest.approx(0.25, abs=2e-4)
    assert (sure, rest) == pytest.approx((0.4828, 0.25), abs=0.04)  # four SDs
    with pytest.raises(BadInput, match="name one as `group`"):
        predict(logged.settings)


IMITATE = """
import attrs
from whorf.kernel import hookimpl

@attrs.frozen
class Imitate:
    notes = {"heard": 0.0}

    def reweigh(self, dialogue):
        dialogue.notes.heard += 1
        share = 1 / (1 + dialogue.notes.heard)
        return 3 * (dialogue.weight + share * (dialogue.speaker_weight - dialogue.weight))

@hookimpl
def register_weight_update_rules():
    return {"imitate": Imitate}
"""


def test_an_outside_rule_sees_the_speaker_keeps_notes_and_is_scaled(capsys):
    Path("imitate.py").write_text(IMITATE)
    logged = play(plugins="imitate.py", weight_update="imitate", games=200).run()
    weights, heard = weights_at(logged, 0), np.zeros(10)
    for row in logged.played().rows():
        heard[hearer := row["hearer"]] += 1
        weights[hearer] += (weights[row["speaker"]] - weights[hearer]) / (1 + heard[hearer])
    assert weights_at(logged) == pytest.approx(weights)
    assert logged.state().agent(3).heard == {1: heard[3], 2: heard[3]}
    assert "runs as Python" not in capsys.readouterr().err


@attrs.frozen
class Drop:
    dimensions: float = 1.0

    def reweigh(self, dialogue):
        return -1.0 if dialogue.dimension <= self.dimensions else dialogue.weight


def test_a_negative_answer_counts_as_zero_and_all_zero_ends_the_run():
    assert weights_at(play(weight_update=Drop(), games=90).run()).tolist() == [[0, 1]] * 10
    with pytest.raises(RunsFailed, match="no weight above 0"):
        play(weight_update=Drop(2.0))


def test_newcomers_get_weights_of_their_own():
    logged = play(Weights(reliability=0.0, turnover_every=10), games=11).run()
    before, after = weights_at(logged, 10), weights_at(logged, 11)
    assert (before != after).any(axis=1).sum() == 1
    assert after.sum(axis=1) == pytest.approx(1)


@attrs.frozen
class Mirror:
    reach: float = 1.0
    dimensions, uniforms = 2, 1

    def attribute(self, draw):
        return self.reach * draw.uniforms[0] / (1 + draw.dimension)


def test_an_outside_world_is_played_and_its_values_checked():
    rows = play(world=Mirror(), games=50, measures=[]).run().played()
    assert len(set(rows["x1"])) == 50
    assert rows["x2"] == [x / 2 for x in rows["x1"]]
    with pytest.raises(RunsFailed, match="not from 0 to 1"):
        play(world=Mirror(2.0), measures=[])


FRUIT = "name,size,sweet,ripe\nfig,4,0.9,0.2\nlime,6,0.1,0.4\nmelon,24,0.7,1\n"
SWEET = {"use": "weight_mean", "dimension": "sweet", "name": "sweet"}


def elements_of(logged, dimensions):
    played = logged.played()
    return set(zip(*(played[f"x{at + 1}"] for at in range(dimensions)), strict=True))


def test_a_table_is_scaled_only_where_it_must_be_and_goes_into_the_log(capsys):
    Path("fruit.csv").write_text(FRUIT)
    logged = play(world={"use": "table", "path": "fruit.csv"}, games=90, measures=[SWEET]).run()
    assert elements_of(logged, 3) == {(0, 0.9, 0.2), (0.1, 0.1, 0.4), (1, 0.7, 1)}
    assert "scaled to that range: size\n" in capsys.readouterr().err
    assert list(logged.state().agent(0).weights) == ["size", "sweet", "ripe"]
    assert logged.measures()["sweet"][-1] == pytest.approx(weights_at(logged)[:, 1].mean())
    stored = logged.store.material(logged.settings["world.values"]["material"]).value
    assert stored.tolist() == [[4, 0.9, 0.2], [6, 0.1, 0.4], [24, 0.7, 1]]


def test_a_run_on_a_table_goes_on_without_the_file(whorf):
    Path("fruit.csv").write_text(FRUIT)
    play(world={"use": "table", "path": "fruit.csv"}, sweep={"games": [50, 120]}, measures=[SWEET])
    Path("fruit.csv").unlink()
    assert whorf("resume", "whorf.db", "--run", 1, "--games", 120, "--jobs", 1).code == 0
    resumed, whole = map(open_log("whorf.db").run, (1, 2))
    assert (weights_at(resumed) == weights_at(whole)).all()
    assert whorf("verify", "whorf.db", "--rerun").code == 0


def test_a_saved_spreadsheet_and_a_frame_give_the_run_of_the_clean_file():
    import polars

    Path("fruit.csv").write_text(FRUIT)
    saved = "\ufeff" + FRUIT.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    Path("saved.csv").write_bytes(saved.encode())
    sources = {"path": "fruit.csv"}, {"path": "saved.csv"}, {"data": polars.read_csv("fruit.csv")}
    world = {"use": "table", "columns": ["ripe", "sweet"], "scale": True}
    clean, *others = (
        play(Plain(), world=world | each, games=90, measures=[]).run() for each in sources
    )
    expected = [(0, 1), (0.25, 0), (1, 0.75)]
    assert np.array(sorted(elements_of(clean, 2))) == pytest.approx(np.array(expected))
    assert all(other.played() == clean.played() for other in others)


def test_a_table_is_predicted_like_the_same_rows():
    rows = [[0.9, 0.4], [0.6, 0.1], [0.2, 0.45]]
    world = {"use": "table", "data": np.array(rows)}
    assert predict(world=world).weights == predict_from(Rows(rows)).weights


def test_runs_of_different_dimensions_share_a_view():
    play(sweep={"world.ranges": [A, THREE]}, games=5)
    sql = "SELECT run, count(x2), count(x3) FROM weights_games GROUP BY run"
    assert sqlite3.connect("whorf.db").execute(sql).fetchall() == [(1, 5, 0), (2, 5, 5)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["game.reliability=1.2"], "game.reliability must be from 0 to 1, not 1.2"),
        (["groups.a.agents=2", "groups.a.game.reliability=-1"], "groups.a.game.reliability must"),
        (["weight_update.rate=2"], "weight_update.rate must be from 0 to 1"),
        (["weight_update=alterd"], 'Did you mean "altered"'),
        (["world.ranges=[[0,1],[0.5,0.2]]"], "world.ranges has a reversed range: [0.5, 0.2]"),
        (["world.ranges=[[0,1]]"], "at least 2 dimensions, not 1"),
        ([f"world.ranges={[[0, 1]] * 1001}"], "the limit is 1,000"),
        (["world=beta", "world.alpha=[1,2,3]"], "Mismatched dimensions: alpha has 3, beta has 2"),
        (["agents=10000000", f"world.ranges={THREE}"], "agents × dimensions come to 30,000,000"),
        (["world=equation-1"], "does not suit this game"),
        (['measures=[{use="weight_sd",dimension=3}]'], "no weight on dimension 3"),
        (["world=table"], "needs a table of objects"),
        (["world=table", "world.path=f.csv", "world.scale=false"], '"size" goes from 4 to 6'),
        (["world=table", "world.path=f.csv"], '"legs" is always 2'),
    ],
)
def test_bad_input_is_named_and_nothing_is_played(whorf, settings, message):
    Path("f.csv").write_text("size,legs\n4,2\n6,2\n")
    result = whorf("run", "weights", *(f"--set={each}" for each in settings))
    assert result.code == 2
    assert message in " ".join(result.err.split())
    assert not Path("whorf.db").exists()


@pytest.mark.parametrize(
    ("experiment", "settings", "message"),
    [
        ("guessing", {}, "for the weights game"),
        ("weights", {"weight_update": Drop()}, "knows the rules lewis-lawry and altered"),
        ("weights", {"game.turnover_every": 5}, "keep the weights from settling"),
        ("weights", {"sweep": {"game.reliability": [0.7, 1]}}, "a prediction is for one"),
        (
            "weights",
            {"network": "ring", "groups.a": {"agents": 1, "game": {"reliability": 0.6}}},
            "own mix",
        ),
        ("weights", {"group": "rst"}, 'Did you mean "rest"'),
    ],
)
def test_the_predictor_refuses_what_it_cannot_know(experiment, settings, message):
    with pytest.raises(BadInput, match=message):
        predict(experiment, **settings)
