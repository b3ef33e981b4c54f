"""`run`: what it plays, what it logs and what it prints."""

import gc
import random
import signal
import sqlite3
import subprocess
import time
import weakref
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made_up import live_run
from scipy import stats

from whorf.lab import measure, open_log, resume, run
from whorf.plugins.lexicon import Additive

ENCOUNTER = ("speaker", "hearer", "scene", "topic")


def sql(query, log="whorf.db"):
    with sqlite3.connect(log) as db:
        return db.execute(query).fetchall()


def games(**settings):
    return dict(run("guessing", **{"seed": 1, "games": 400} | settings).run().played())


def test_the_headline_is_fifty_populations_without_feedback_then_fifty_with(whorf):
    result = whorf("run")
    runs = whorf("runs", "whorf.db", "--json").json["runs"]
    assert [(r["run"], r["settings"]["feedback.lambda"], r["repeat"]) for r in runs] == [
        (1 + 50 * weight + repeat, weight, repeat) for weight in (0, 1) for repeat in range(50)
    ]
    assert str(runs[0]["settings"]["seed"]) in result.err
    assert "feedback.lambda = 1" in result.out
    assert "Mean success" in result.out


def test_the_games_do_not_depend_on_what_is_measured():
    assert (
        games() == games(measures=["success_rate"], measure_every=7) == games(until="success > 2")
    )


def test_keeping_only_measures_gives_the_same_measures():
    kept, only = (
        run("guessing", seed=1, games=20_000, keep=keep).run() for keep in ("games", "measures")
    )
    assert kept.measures() == only.measures()
    assert sql("SELECT DISTINCT run FROM guessing_games") == [(1,)]


def test_the_order_of_a_sweep_changes_only_the_numbers_of_the_runs():
    def by_setting(rates):
        log = run("guessing", seed=1, games=300, repeats=2, sweep={"update.rate": rates})
        return {
            (r["update.rate"], r["repeat"]): dict(log.run(r["run"]).played())
            for r in log.runs().rows()
        }

    found = by_setting([0.2, 0.4])
    assert found == by_setting([0.4, 0.2])
    assert found[0.2, 0]["speaker"] != found[0.2, 1]["speaker"]


def test_seeds_that_differ_only_in_high_bits_give_other_games():
    assert games(seed=0)["speaker"] != games(seed=2**35)["speaker"]


def test_a_repeat_meets_the_same_world_and_encounters_under_every_rule():
    sweep = {"update": ["rescorla-wagner", "bayesian"], "feedback.lambda": [0, 1]}
    log = run("guessing", seed=1, games=300, repeats=2, world="random", sweep=sweep)
    met = {0: set(), 1: set()}
    for logged in map(log.run, log.numbers):
        played, world = logged.played(), logged.materials(logged.legs[0])["world"]
        met[logged.record["repeat"]].add(
            (world.digest, *(tuple(played[name]) for name in ENCOUNTER))
        )
    (first,), (second,) = met.values()
    assert all(a != b for a, b in zip(first, second, strict=True))


def test_measures_are_taken_at_the_start_at_round_numbers_and_at_the_end():
    steps = run("guessing", seed=1, games=1234).run().measures()["step"]
    assert steps == [*range(0, 1001, 10), 1100, 1200, 1234]
    assert run("guessing", games=25, measure_every=10).run().measures()["step"] == [0, 10, 20, 25]


def test_until_stops_at_most_one_percent_late():
    shared = {"seed": 1, "repeats": 5, "games": 6000, "agents": 100, "measures": ["lexicon_size"]}
    stopped = run("guessing", until="lexicon_size >= 5", inhibition="none", **shared)
    every = run("guessing", measure_every=1, inhibition="none", **shared)
    for early, full in zip(stopped.describe(), map(every.run, every.numbers), strict=True):
        first = np.argmax(np.array(full.measures()["lexicon_size"]) >= 5)
        assert early["stopped_by"] == "until"
        assert 200 < first <= early["games"] <= 1.01 * first
        assert early["measures"]["lexicon_size"] >= 5


def test_until_adds_its_measure_and_the_summary_says_how_many_got_there(whorf):
    arguments = (
        "--set",
        "seed=1",
        "--set",
        "repeats=8",
        "--set",
        "games=1500",
        "--set",
        "measures=[]",
    )
    out = whorf("run", "guessing", *arguments, "--set", "until=success >= 0.99").out
    times = [games for (games,) in sql("SELECT games FROM runs WHERE stopped_by = 'until'")]
    assert 0 < len(times) < 8
    assert f"{len(times)} of 8" in out
    reached = open_log("whorf.db").summary().rows()[-1]
    assert (reached["n"], reached["mean"]) == (len(times), pytest.approx(np.mean(times)))


def test_the_summary_is_the_mean_with_a_t_interval():
    log = run("guessing", seed=1, games=300, repeats=6)
    values, found = log.runs()["success"], log.summary().rows()[0]
    assert (found["measure"], found["n"]) == ("success", 6)
    interval = stats.t.interval(0.95, 5, np.mean(values), stats.sem(values))
    assert (found["low"], found["high"]) == pytest.approx(interval)


def test_an_undefined_measure_is_null():
    run("guessing", games=10, measures=["success_rate"])
    assert sql("SELECT step, value IS NULL FROM measures") == [(0, 1), (10, 0)]


def test_a_file_its_overrides_conditions_and_sweep_combine(whorf):
    Path("study.toml").write_text(
        """games = 20
        repeats = 2
        [update]
        rate = 0.2
        [conditions.paper]
        [conditions.plain]
        update = "additive"
        [sweep]
        feedback.lambda = [0, 1]
        """
    )
    runs = whorf("run", "study.toml", "--set", "agents=4", "--json").json["runs"]
    assert [(r["condition"], r["settings"]["feedback.lambda"], r["repeat"]) for r in runs] == [
        (name, weight, repeat)
        for name in ("paper", "plain")
        for weight in (0, 1)
        for repeat in (0, 1)
    ]
    assert [runs[at]["settings"].get("update.rate") for at in (0, -1)] == [0.2, None]
    assert {r["settings"]["agents"] for r in runs} == {4}
    again = whorf("run", "study.toml", "--set", "feedback.lambda=0.5", "--json").json["runs"]
    assert [(r["run"], r["settings"]["feedback.lambda"]) for r in again] == [
        (n, 0.5) for n in range(9, 13)
    ]


def test_a_file_from_a_windows_editor_gives_the_same_run():
    text = 'seed = 1\ngames = 50\n[conditions."café"]\nupdate.rate = 0.2\n'
    Path("clean.toml").write_text(text, encoding="utf-8")
    Path("windows.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    clean, windows = (run(f"{name}.toml").run() for name in ("clean", "windows"))
    assert (clean.played(), clean.recipe) == (windows.played(), windows.recipe)


def test_numpy_values_work_and_a_nested_list_is_one_value(whorf):
    scenes = np.array([[[1, 2], [3, 4]], [[1, 3], [2, 4]]])
    log = run(
        "guessing", agents=np.int64(4), games=np.float64(20),
        world={"use": "scenes", "scenes": scenes},
        sweep={"feedback.lambda": np.linspace(0, 1, 3)}, **{"game.explore": np.False_},
    )  # fmt: skip
    assert log.runs()["feedback.lambda"] == [0, 0.5, 1]
    assert log.run().settings["world.scenes"] == scenes.tolist()
    sweep = "world.scenes=[[[1],[2]]],[[[1,2],[3]]]"
    runs = whorf("run", "guessing", "--set", "world=scenes", "--sweep", sweep, "--json").json[
        "runs"
    ]
    assert [r["settings"]["world.scenes"] for r in runs] == [[[[1], [2]]], [[[1, 2], [3]]]]


def test_an_object_and_its_name_give_the_same_run():
    by_name = run("guessing", seed=1, games=300, update={"use": "additive", "gain": 0.2}).run()
    by_object = run("guessing", seed=1, games=300, update=Additive(gain=0.2)).run()
    assert (by_name.played(), by_name.settings) == (by_object.played(), by_object.settings)


def test_measures_go_straight_into_a_data_frame():
    log = run("guessing", games=20, repeats=2, sweep={"update": ["additive", "none"]})
    frame = pl.DataFrame(log.measures())
    assert frame.columns == ["run", "condition", "repeat", "update.use", "step", "name", "value"]
    assert frame.group_by("update.use").len()["len"].to_list() == [2 * 3 * 2] * 2


def test_groups_follow_their_own_rules_and_the_log_knows_them():
    groups = {"fixed": {"agents": 3, "update": "none", "inhibition": "none"}, "a": {"members": [1]}}
    logged = run("guessing", seed=1, games=2000, groups=groups).run()
    strengths = {agent.number: set(agent.lexicon.values()) for agent in logged.state().agents}
    assert [number for number, own in strengths.items() if own == {0.5}] == [0, 2, 3]
    assert [agent.group for agent in logged.state(0).agents][:5] == [
        "fixed",
        "a",
        "fixed",
        "fixed",
        "rest",
    ]
    assert sql("SELECT name, first_agent, last_agent FROM groups")[-1] == ("rest", 4, 9)


def test_plain_sql_reads_the_log_and_looks_up_a_run_without_a_scan():
    logged = run("guessing", seed=1, games=50, repeats=3).run(2)
    rows = sql(
        "SELECT outcome, name FROM guessing_games JOIN words USING (run, word)"
        " WHERE run = 2 ORDER BY step"
    )
    assert rows == list(zip(logged.played()["outcome"], logged.played()["word"], strict=True))
    assert sql("SELECT value FROM settings WHERE run = 2 AND key = 'update.rate'") == [(0.3,)]
    for view in ("runs", "settings", "guessing_games", "words", "measures", "groups"):
        plan = sql(f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE run = 2")
        assert not [step for *_, step in plan if step.startswith("SCAN")], view


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_process_stopped_at_a_random_moment_leaves_whole_games(executable, stop):
    expected = run("guessing", seed=1, games=8000, log="short.db").run()
    command = [executable, "run", "guessing", "--set", "seed=1", "--set", "games=1e9"]
    child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while child.poll() is None and not (
        Path("whorf.db").exists() and Path("whorf.db").stat().st_size > 2e6
    ):
        time.sleep(0.02)
    time.sleep(0.3 + random.random() / 2)
    child.send_signal(stop)
    assert "Traceback" not in child.communicate()[1]
    assert child.returncode == (130 if stop == signal.SIGINT else -stop)
    logged = open_log("whorf.db").run()
    assert (logged.status, logged.record["stopped_by"]) == ("unfinished", None)
    assert sql("SELECT count(*), max(step) FROM guessing_games") == [(logged.games, logged.games)]
    assert sql("PRAGMA quick_check") == [("ok",)]
    assert logged.state().game["step"] == logged.games
    assert logged.state(8000).table("lexicon") == expected.state().table("lexicon")


def test_a_groups_success_rate_counts_its_own_games_live_resumed_and_afterwards():
    across = {"use": "success_rate", "group": "few", "hearers": "rest"}
    shared = {"seed": 1, "measure_every": 100, "groups": {"few": {"agents": 3}}}
    live = run("guessing", games=300, measures=[across | {"name": "across"}], **shared).run()
    games = pl.DataFrame(live.played()).filter(pl.col("speaker") < 3, pl.col("hearer") >= 3)
    windows = games.group_by((pl.col("step") - 1) // 100, maintain_order=True)
    expected = [None, *windows.agg((pl.col("outcome") == "success").mean())["outcome"]]
    assert live.measures()["across"] == pytest.approx(expected)
    run("guessing", games=250, measures=[across | {"name": "across"}], **shared)
    resume("whorf.db", 2, games=300)
    assert open_log("whorf.db").run(2).measures()["across"][-1] == pytest.approx(expected[-1])
    measure("whorf.db", across | {"name": "later"}, 1)
    assert open_log("whorf.db").run(1).measures()["later"] == pytest.approx(expected)


def test_a_finished_run_frees_its_memory_without_the_garbage_collector():
    played = live_run("guessing", games=100)
    played.advance()
    pool = weakref.ref(played.game.lexicon.pool)
    gc.disable()
    try:
        del played
        assert pool() is None
    finally:
        gc.enable()
