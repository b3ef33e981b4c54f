"""What an author's Python means is what runs, or else the run says why not."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import attrs
import numba
import pytest
from logs import games, state

from whorf.kernel import Cause, Column, Game, Outcome, Table, WhorfError, put
from whorf.lab import run


def settle(age, use):
    moved = min(1.0, use.strength + (0.2 if use.reinforce else -0.2))
    return moved if age < 20 else use.strength


@attrs.frozen
class Aging:
    def update(self, use):
        return settle(use.age, use)


BASE, BY_NAME, FEATURE = Aging(), {"aging": functools.partial(Aging.update, None)}, "age"


@attrs.frozen
class ByGlobal:
    def update(self, use):
        return BASE.update(use)


@attrs.frozen
class ByClass:
    def update(self, use):
        return Aging().update(use)


@attrs.frozen
class BySuper(Aging):
    def update(self, use):
        return super().update(use)


@attrs.frozen
class ByField:
    inner: object = BASE

    def update(self, use):
        return self.inner.update(use)


@attrs.frozen
class ByTable:
    def update(self, use):
        return BY_NAME["aging"](use)


@attrs.frozen
class ByName:
    def update(self, use):
        return settle(getattr(use, FEATURE), use)


@pytest.mark.parametrize("rule", [ByGlobal, ByClass, BySuper, ByField, ByTable, ByName])
def test_a_rule_that_hands_the_question_on_plays_as_the_one_that_answers(rule):
    for each in Aging, rule:
        run("guessing", update=each(), games=300, seed=1, compiled=False)
    assert (games(2), state(2)) == (games(1), state(1))
    assert "age" in str(state(2))


def into_a_column(game, speaker, hearer):
    game.row.share = 0.75
    return 0


def into_a_key(game, speaker, hearer):
    put(game.counts_of, speaker, 0.75, 0, 1.0, 0)
    return 0


def game_of(play, compiled=True):
    namespace = {
        "tables": (Table("counts_of", (Column("thing"),)),),
        "columns": (Column("share"), Column("size", "number")),
        "outcomes": (Outcome("met"),),
        "causes": (Cause("count"),),
        "defaults": {"measures": [], "games": 3},
        "compiled": compiled,
        "play": staticmethod(play),
    }
    return attrs.frozen(type("Own", (Game,), namespace))


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("slip", [into_a_column, into_a_key])
def test_a_float_is_not_cut_to_fit_an_integer(slip, compiled):
    with pytest.raises(WhorfError, match=r"0\.75"):
        run(game_of(slip, compiled))


def undeclared(game, speaker, hearer):
    put(game.counts_of, speaker, 0, 0, speaker < hearer, game.cause.copy)
    return 0


def misspelt(game, speaker, hearer):
    game.row.shore = 1
    return 0


def unfinished(game, speaker, hearer):
    put(game.counts_of, speaker, 0, 0, speaker < hearer, game.cause.count)
    if speaker:
        return 0


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        (undeclared, r'game\.cause\.copy\); there is no field "copy"'),
        (misspelt, 'there is no field "shore"'),
        (unfinished, "must return an outcome on every path"),
    ],
)
def test_a_game_that_does_not_compile_is_told_why(slip, said):
    with pytest.raises(WhorfError, match=said):
        run(game_of(slip))


def test_an_integer_to_a_negative_power_is_not_taken_for_0():
    def play(game, speaker, hearer):
        game.row.size = 2 ** (2 - game.step)
        return 0

    with pytest.raises(WhorfError, match=r"(?s)at step 3.*write 2\.0 \*\* -n"):
        run(game_of(play))


def test_an_edit_to_a_vectorized_helper_takes_effect():
    for factor in 1.0, 2.0:
        scaled = numba.vectorize(lambda value: value * factor)  # noqa: B023

        def play(game, speaker, hearer):
            game.row.size = scaled(1.5)  # noqa: B023
            return 0

        assert list(run(game_of(play)).run().played()["size"]) == [1.5 * factor] * 3


PRINTING = """
from test_authors_code import game_of, run

def play(game, speaker, hearer):
    print("step", game.step)
    return 0

run(game_of(play))
"""


def test_a_compiled_game_can_print_and_a_cut_off_cache_is_named():
    Path("printing.py").write_text(PRINTING)
    here = Path(__file__).parent
    env = {"NUMBA_CACHE_DIR": "cache", "PYTHONPATH": f"{here}{os.pathsep}{here.parent}"}

    def script():
        command = [sys.executable, "printing.py"]
        return subprocess.run(
            command, env=os.environ | env, capture_output=True, text=True, timeout=300
        )

    assert script().stdout == "step 1\nstep 2\nstep 3\n"
    for file in Path("cache").rglob("*.nbc"):
        file.write_bytes(b"")
    assert "cut off. Delete cache" in script().stderr
