"""What an author's Python means is what runs, or else the run says why not."""

import functools

import attrs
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


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("slip", [into_a_column, into_a_key])
def test_a_float_is_not_cut_to_fit_an_integer(slip, compiled):
    namespace = {
        "tables": (Table("counts_of", (Column("thing"),)),),
        "columns": (Column("share"),),
        "outcomes": (Outcome("met"),),
        "causes": (Cause("count"),),
        "defaults": {"measures": []},
        "compiled": compiled,
        "play": staticmethod(slip),
    }
    with pytest.raises(WhorfError, match=r"0\.75"):
        run(attrs.frozen(type("Slipping", (Game,), namespace)), games=5, seed=1)
