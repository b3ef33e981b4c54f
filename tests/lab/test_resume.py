from pathlib import Path

import attrs
import numpy as np
import pytest
from logs import cut, digests, games, measures, sql, state

from whorf.kernel import BadInput
from whorf.lab import RunsFailed, resume, run
from whorf.lab.sources import code_of

RULE = '''
import attrs
from whorf.kernel import hookimpl

GAIN = 0.2

@attrs.frozen
class Mine:
    def update(self, use):
        """Up or down."""
        return min(1.0, use.strength + (GAIN if use.reinforce else -0.1))  # capped

@hookimpl
def register_update_rules():
    return {"mine": Mine}
'''
NOISY = {"game.noise": 0.2, "measures": ["success", "success_rate"], "seed": 3, "jobs": 1}


def play(**settings):
    return run("guessing", **NOISY | settings)


@pytest.mark.parametrize(
    ("keep", "stops", "total"),
    [
        ("games", (0, 1005), 8300),
        ("games", (8191, 8192, 8193), 8300),
        ("games", (8200, 16384), 16_500),
        ("measures", (0, 1005, 8192), 8300),
        ("measures", (131072,), 132_000),
    ],
)
def test_an_extended_run_equals_an_uninterrupted_one(keep, stops, total):
    play(games=total, keep=keep)
    play(games=stops[0], keep=keep)
    for stop in (*stops[1:], total):
        resume("whorf.db", 2, games=stop)
    assert games(2) == games(1)
    assert [row for row in measures(2) if row[0] not in stops] == [
        row for row in measures(1) if row[0] not in stops
    ]
    assert set(stops) <= {step for step, _, _ in measures(2)}
    found = digests(rerun=True)
    assert found[1] == found[2]


def test_a_window_of_outcomes_may_reach_back_over_blocks():
    play(games=20_000, measure_every=20_000)
    play(games=20_000, measure_every=20_000)
    cut(2, 16384)
    resume("whorf.db")
    assert measures(2) == measures(1)


def test_a_sweep_is_finished_without_new_legs_and_only_what_was_played_is_reported(whorf):
    play(games=8300, repeats=3, world="random", log="whole.db")
    play(games=8300, repeats=3, world="random")
    cut(2, 8192)
    cut(3, -1)
    assert [r["run"] for r in whorf("resume", "whorf.db", "--json").json["runs"]] == [2, 3]
    assert digests() == digests("whole.db")
    assert sql("SELECT count(*) FROM legs") == [(3,)]
    again = whorf("resume", "whorf.db", "--json")
    assert (again.json, "Nothing to resume" in again.err) == ({"runs": []}, True)


@pytest.mark.parametrize("last", [-1, 8192])
@pytest.mark.parametrize("total", [8300, 9500])
def test_an_unfinished_run_may_be_given_another_length(last, total):
    play(games=total)
    play(games=9000)
    cut(2, last)
    resume("whorf.db", 2, games=total)
    assert measures(2) == measures(1)
    assert len(set(digests(rerun=True).values())) == 1


def test_extending_keeps_the_sweep_together(whorf):
    play(games=100, repeats=2, sweep={"update.rate": [0.2, 0.3]})
    summary = resume("whorf.db", games=200).summary()
    assert set(zip(summary["update.rate"], summary["n"], strict=True)) == {(0.2, 2), (0.3, 2)}


def test_a_raised_cap_stops_where_until_would_have(whorf):
    play(games=50_000, until="success >= 0.7", measure_every=10)
    play(games=20, until="success >= 0.7", measure_every=10)
    result = whorf("resume", "whorf.db", "--games", "5e4", "--json")
    assert [(r["run"], r["stopped_by"]) for r in result.json["runs"]] == [(2, "until")]
    assert "run 1 met `until`" in result.err
    assert len(set(digests().values())) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--games", 50], "is the total"),
        (["--games", "many"], "must be a whole number"),
        (["--games", -1], "must be from 0"),
        (["--run", 9], "has no run 9"),
        (["--run", "3-1"], "not a run"),
    ],
)
def test_bad_requests_change_nothing(whorf, arguments, message):
    play(games=100)
    before = Path("whorf.db").read_bytes()
    result = whorf("resume", "whorf.db", *arguments)
    assert (result.code, message in result.err) == (2, True), result.err
    assert Path("whorf.db").read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [("-0.1", "-0.15", "-0.15"), ("GAIN = 0.2", "GAIN = 0.3", "GAIN = 0.3")],
)
def test_a_changed_rule_is_refused_with_what_changed(whorf, old, new, shown):
    Path("rule.py").write_text(RULE)
    play(games=100, update="mine", plugins=["rule.py"], compiled=False)
    Path("rule.py").write_text(RULE.replace(old, new))
    result = whorf("resume", "whorf.db", "--games", 200, "--plugin", "rule.py")
    assert result.code == 2
    for part in ('update ("mine") has changed', shown, "whorf fork whorf.db --run 1 --step 100"):
        assert part in result.err
    assert sql("SELECT games, status FROM runs") == [(100, "finished")]


WRAPPED = """
import attrs
from whorf.kernel import hookimpl

@attrs.frozen
class Base:
    def update(self, use):
        return use.strength + (0.2 if use.reinforce else -0.1)

@attrs.frozen
class Mine(Base):
    def update(self, use):
        return min(1.0, super().update(use))

@hookimpl
def register_update_rules():
    return {"mine": Mine}
"""


def test_a_change_to_what_a_rule_hands_its_question_to_is_a_change():
    Path("rule.py").write_text(WRAPPED)
    play(games=100, update="mine", plugins=["rule.py"], compiled=False)
    resume("whorf.db", games=150, plugins="rule.py")
    Path("rule.py").write_text(WRAPPED.replace("-0.1", "-0.15"))
    with pytest.raises(BadInput, match=r"(?s)has changed.*-0\.15"):
        resume("whorf.db", games=200, plugins="rule.py")


def test_comments_and_docstrings_are_no_change_and_a_python_rule_stays_python():
    Path("rule.py").write_text(RULE)
    for length in (200, 100):
        play(games=length, update="mine", plugins=["rule.py"], compiled=False)
    Path("rule.py").write_text(RULE.replace("Up or down", "It's\n\n# new").replace("capped", "'"))
    assert (
        resume("whorf.db", games=200, plugins="rule.py").run().recipe.parts["update"].form
        == "python"
    )
    assert len(set(digests().values())) == 1


def test_text_that_looks_like_a_comment_is_code():
    assert code_of('def f():\n    return "a # b"\n') != code_of('def f():\n    return "a # c"\n')
    assert code_of('def f():\n    x = {1:\n "a"}\n') != code_of('def f():\n    x = {1:\n "b"}\n')


@attrs.frozen(eq=False)
class Tabled:
    gains: np.ndarray
    squash: object = abs

    def update(self, use):
        return self.squash(use.strength + self.gains[int(use.reinforce)])


def test_an_object_is_named_again_and_its_arrays_come_from_the_log():
    rule = Tabled(np.array([-0.1, 0.2]), np.tanh)
    for length in (200, 100):
        play(games=length, update=rule, compiled=False)
    with pytest.raises(BadInput, match='uses "Tabled", which is not loaded'):
        resume("whorf.db", games=200)
    with pytest.raises(BadInput, match="squash was a Python object"):
        resume("whorf.db", games=200, plugins=Tabled)
    resume("whorf.db", games=200, plugins=Tabled(np.zeros(2), np.tanh))
    assert state(2) == state(1)


@attrs.frozen
class Brittle:
    at: float = 150.0

    def update(self, use):
        return use.strength / (use.step < self.at)


@pytest.mark.parametrize("at", [101.0, 250.0])
def test_a_failed_run_verifies_and_points_to_fork(at):
    play(games=100, update=Brittle(at), compiled=False)
    with pytest.raises(RunsFailed):
        resume("whorf.db", games=300, plugins=Brittle)
    assert digests(rerun=True, plugins=Brittle)
    with pytest.raises(BadInput, match=r"would fail again.*whorf fork"):
        resume("whorf.db", 1, plugins=Brittle)


def test_damage_is_never_played_on_from(whorf):
    play(games=1000)
    ((table,),) = sql("SELECT row_table FROM setups")
    sql(f"UPDATE {table} SET hearer = hearer + 1 WHERE step = 990")
    result = whorf("resume", "whorf.db", "--games", 2000)
    assert (result.code, "damaged: in run 1, steps 0 to 1000" in result.err) == (2, True)
    assert sql("SELECT games, status FROM runs") == [(1000, "finished")]
