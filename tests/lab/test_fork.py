from pathlib import Path

import attrs
import pytest
from logs import cut, digests, games, measures, sql, state

from whorf.kernel import BadInput, WhorfError
from whorf.lab import RunsFailed, diff, fork, open_log, resume, run

NOISY = {"game.noise": 0.2, "measures": ["success", "success_rate"], "seed": 3, "jobs": 1}


def play(game="guessing", **settings):
    return run(game, **NOISY | {"games": 2000} | settings)


def branch(*arguments, **settings):
    return fork("whorf.db", *arguments, jobs=1, **settings)


@pytest.mark.parametrize("keep", ["games", "measures"])
def test_with_nothing_changed_it_equals_its_parent(keep):
    play(games=8305, keep=keep, world="random", **{"game.turnover_every": 300})
    for step in (0, 8191, 8192, 8193, 8304, 8305):
        (number,) = branch(1, step).numbers
        assert (games(number), measures(number)) == (games(1), measures(1))
    assert len(set(digests(rerun=True).values())) == 1


def test_a_changed_rule_takes_effect_at_the_next_game(whorf):
    play()
    arguments = "--run", 1, "--step", 300, "--set", "update=none", "--set", "inhibition=none"
    (found,) = whorf("fork", "whorf.db", *arguments, "--json").json["runs"]
    assert (found["run"], found["parent"], found["forked_at"], found["games"]) == (2, 1, 300, 2000)
    assert "update.rate" not in found["settings"]
    assert (games(2)[:300], state(2, 300)) == (games(1)[:300], state(1, 300))
    assert [game[:3] for game in games(2)] == [game[:3] for game in games(1)]  # the same encounters
    for then, now in zip(state(2, 300), state(2), strict=True):
        assert all(entry in now["lexicon"] for entry in then["lexicon"])
    assert state(2) != state(1)
    assert digests(rerun=True)


def test_from_step_0_it_equals_a_run_that_had_those_settings_all_along():
    play()
    play(update="bayesian")
    branch(1, 0, update="bayesian")
    found = digests()
    assert found[3] == found[2] != found[1]


def test_many_parents_a_sweep_and_repeats(whorf):
    play(repeats=2, world="random")
    arguments = "--run", "1-2", "--step", 500, "--set", "repeats=3", "--sweep", "update.rate=.1,.4"
    runs = whorf("fork", "whorf.db", *arguments, "--json").json["runs"]
    assert [(r["parent"], r["settings"]["update.rate"], r["repeat"]) for r in runs] == [
        (parent, rate, repeat) for parent in (1, 2) for rate in (0.1, 0.4) for repeat in range(3)
    ]
    met = {r["run"]: tuple(game[1:3] for game in games(r["run"])[500:]) for r in runs}
    assert len({*met.values(), tuple(game[1:3] for game in games(1)[500:])}) == 7
    assert met[3] == met[6]  # so rules are compared on the same draws
    worlds = dict(sql("SELECT run, digest FROM leg_materials WHERE name = 'world' ORDER BY leg"))
    assert all(worlds[r["run"]] == worlds[r["parent"]] for r in runs)
    assert worlds[1] != worlds[2]


def test_a_fork_at_step_0_with_fresh_draws_keeps_the_starting_state():
    run("weights", games=10, seed=1)
    branch(1, 0, seed=2)
    assert state(2, 0) == state(1, 0)
    assert state(2) != state(1)


def test_a_fork_of_a_fork_follows_its_parents_turns():
    play()
    branch(1, 500, **{"update.rate": 0.1})
    for step in (0, 100, 500, 700):
        branch(2, step)
    branch(2, 100, **{"update.rate": 0.3})
    found = digests(rerun=True)
    assert {found[number] for number in range(2, 7)} == {found[2]} != {found[1]}
    assert found[7] == found[1]


def test_until_holds_in_a_fork_and_can_be_lifted():
    stop = play(until="success >= 0.7", games=3000).run().games
    play(games=3000)
    assert [branch(1, step).run().games for step in (stop - 1, stop)] == [stop, stop]
    assert state(branch(1, until="none").numbers[0]) == state(2)
    assert digests(rerun=True)


def test_it_can_be_shorter_and_measure_otherwise():
    play()
    play(games=555)
    branch(1, 555, games=555)
    branch(1, 505, measures=["lexicon_size"], measure_every=500)
    found = digests(rerun=True)
    assert found[3] == found[2]
    assert [row[:2] for row in measures(4) if row[0] > 500] == [
        (step, "lexicon_size") for step in (1000, 1500, 2000)
    ]


def test_tables_are_matched_by_name_as_rules_come_and_go(whorf):
    play(update="bayesian", **{"game.turnover_every": 100})
    result = whorf("fork", "whorf.db", "--step", 1000, "--set", "game.turnover_every=0")
    assert 'table "generation"' in result.err
    for parent, forked in zip(state(1, 1000), state(2, 1000), strict=True):
        assert forked == {name: held for name, held in parent.items() if name != "generation"}
    assert any(agent["observations"] for agent in state(2, 1000))
    parted = diff("whorf.db", 1, 2)
    assert parted.first_change.step > 1000
    listed = open_log("whorf.db").runs()
    assert (listed["parent"], listed["forked_at"]) == ([None, 1], [None, 1000])
    branch(2, 1500, update="additive")
    branch(
        3, 700, update="bayesian", **{"game.turnover_every": 100}
    )  # which run 3 has no tables for
    found = digests(rerun=True)
    assert found[4] == found[1]


@attrs.frozen
class Ageing:
    def update(self, use):
        return use.strength + (0.5 - (not use.reinforce)) / use.age


def test_age_that_was_never_kept_is_not_made_up():
    play()
    with pytest.raises(BadInput, match=r'table "age".*Fork from step 0'):
        branch(1, 100, update=Ageing(), compiled=False)
    for seed in (3, 4):
        (number,) = branch(1, 0, update=Ageing(), seed=seed, compiled=False).numbers
        assert sum(agent["age"][0]["games"] for agent in state(number)) == 2 * 2000
    assert digests(rerun=True, plugins=Ageing)


@attrs.frozen
class Brittle:
    def update(self, use):
        return use.strength / (use.step < 150)


def test_a_failed_run_goes_on_under_another_rule_without_its_plugin():
    with pytest.raises(RunsFailed):
        play(update=Brittle(), compiled=False)
    assert branch(1, update="additive").run().status == "finished"
    assert digests(rerun=True, plugins=Brittle)


def test_one_that_is_cut_short_while_copying_resumes():
    play(games=17_000, world="random")
    branch(1, 16_500, seed=9, update="bayesian")
    whole = digests(run=2, rerun=True)
    for last in (16_500, 16384, 8192, -1):
        cut(2, last)
        assert digests(run=2) != whole
        resume("whorf.db")
        assert digests(run=2) == whole


def test_a_long_copy_has_snapshots():
    play(games=60_000, **{"feedback.lambda": 0.0})
    branch(1, 59_000)
    assert sql("SELECT 1 FROM snapshots WHERE run = 2 AND step < 59000")
    assert digests()


def test_games_can_be_dropped_or_recovered_at_any_step():
    play(games=9000)
    play(games=9000, keep="measures")
    branch(1, 8500, keep="measures")
    branch(2, 8500, keep="games")
    found = digests(rerun=True)
    assert (found[3], found[4]) == (found[2], found[1])
    assert open_log("whorf.db").run(4).state(50).game


def test_recovered_games_are_held_to_the_stored_state():
    rule = "import attrs\n@attrs.frozen\nclass Mine:\n  def update(self, use): return {}\n"
    hook = "from whorf.kernel import hookimpl\n"
    hook += "@hookimpl\ndef register_update_rules(): return dict(mine=Mine)"
    Path("rule.py").write_text(rule.format(0.6) + hook)
    play(update="mine", keep="measures", plugins=["rule.py"], compiled=False)
    Path("rule.py").write_text(rule.format(0.7) + hook)
    with pytest.raises(WhorfError, match="run 2 does not hold the games of run 1"):
        branch(1, 0, keep="games", plugins="rule.py", compiled=False)


def test_a_new_network_is_made_and_an_old_one_is_kept():
    Path("ring.csv").write_text(
        "source,target\n" + "".join(f"{a},{(a + 1) % 6}\n" for a in range(6))
    )
    Path("star.csv").write_text("source,target\n" + "".join(f"0,{a}\n" for a in range(1, 6)))
    run("naming", games=400, until="none", seed=1, network="ring.csv", jobs=1)
    Path("ring.csv").unlink()
    branch(1, 200, seed=2)
    branch(1, 200, **{"network.path": "star.csv"})
    assert {(speaker - hearer) % 6 for _, speaker, hearer, *_ in games(2)} == {1, 5}
    assert all(0 in game[1:3] for game in games(3)[200:])
    assert digests(rerun=True)


@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [
        ("guessing", ["--set", "agents=11"], "cannot change agents"),
        ("guessing", ["--set", "world=random"], "cannot change world"),
        ("guessing", ["--set", "game=naming"], "cannot change game"),
        ("naming", ["--set", "game.objects=2"], "cannot change game.objects"),
        ("guessing", ["--step", 101], "steps are 0 to 100"),
        ("guessing", ["--step", -1], "steps are 0 to 100"),
        ("guessing", ["--step", 50, "--set", "games=49"], "no game to play"),
        ("guessing", ["--set", "update.rate=0.1"], "no game to play"),
        ("guessing", ["--step", 50, "--sweep", "update.rate=0.1,7"], "rate must be from 0 to 1"),
        ("guessing", ["--set", "update.rat=0.1"], 'Did you mean "rate"?'),
    ],
)
def test_bad_requests_change_nothing(whorf, game, arguments, message):
    run(game, games=100, until="none", seed=1)
    before = Path("whorf.db").read_bytes()
    result = whorf("fork", "whorf.db", *arguments)
    assert (result.code, message in result.err) == (2, True), result.err
    assert Path("whorf.db").read_bytes() == before


def test_a_fork_that_picks_another_part_of_a_frame_needs_the_frame_again():
    frame = {"step": [1, 2], "agent": [0, 0], "table": ["ontology"] * 2, "category": [1, 2]}
    frame["value"] = [5.0, 7.0]
    run("guessing", games=10, start={"use": "table", "data": frame, "step": 1})
    with pytest.raises(BadInput, match="`data`"):
        fork("whorf.db", 1, 0, start={"step": 2})
    forked = fork("whorf.db", 1, 0, start={"step": 2, "data": frame}).run()
    assert forked.state(0).agent(0).ontology == {2: 7.0}
