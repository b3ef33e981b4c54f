"""Logs to read, each written once. A test that harms one takes a copy."""

import math
from typing import ClassVar

import attrs
import pytest

from whorf.kernel import Cause, Column, Game, Outcome, Table, get, new_word, put, remove
from whorf.lab import run

PEOPLE = ["ann", "[bold]bo", "=cy()", "di\x1b[2J"]


@attrs.frozen
class Scripted(Game):
    """A stranger's game in which nothing is drawn, so that every answer is known beforehand.

    Agent n − 1 speaks to agent n, in a ring of four. The first coins a word, and the next two
    hearers learn it. Then it is lost, by each in turn.
    """

    tilt: float = 0.1

    tables: ClassVar = (
        Table("lexicon", (Column("thing"), Column("word", "word")), "strength"),
        Table("support", (Column("thing"),)),
        Table("shape", (Column("thing"), Column("axis"))),
        Table("mood", ()),
    )
    columns: ClassVar = Column("word", "word"), Column("volume", "number")
    outcomes: ClassVar = (Outcome("chat"),)
    causes: ClassVar = (
        Cause("start", "given"),
        Cause("coin", "invent", sentence="coined {word} for {thing} on {support}, at {shape}"),
        Cause("learn", "adopt"),
        Cause("drop", "forget"),
        Cause("overhear"),
        Cause("sulk", sentence="sulked from {before} to {after} because of {partner}"),
        Cause("arrive", "replace"),
    )
    defaults: ClassVar = {"agents": 4, "games": 7, "measures": []}
    compiled: ClassVar = False

    def build(self, stage):
        stage.label("agent", PEOPLE)
        stage.label("thing", ["-rock", "tree"])
        stage.label("axis", ["x", "y"])
        return {}

    @staticmethod
    def start(game):
        for agent in range(4):
            put(game.mood, agent, 0, 0, game.tilt, game.cause.start)

    @staticmethod
    def between(game):
        if game.step == 7:
            remove(game.lexicon, 2, 0, 1, game.cause.drop)
            put(game.mood, 2, 0, 0, 9, game.cause.arrive)

    @staticmethod
    def meet(game):
        return (game.step - 1) % 4, game.step % 4

    @staticmethod
    def play(game, speaker, hearer):
        game.row.volume = math.nan if game.step == 2 else game.step / 3
        if game.step == 1:
            put(game.support, 0, 0, 0, 12, game.cause.coin)
            put(game.lexicon, 0, 0, new_word(game), 0.5, game.cause.coin)
            put(game.shape, 0, 0, 0, 0.25, game.cause.coin)
            put(game.shape, 0, 0, 1, -3, game.cause.coin)
        if game.step <= 2:
            game.row.word = 1
            put(game.lexicon, hearer, 0, 1, 0.5, game.cause.learn)
        if game.step == 3:
            put(game.mood, 0, 0, 0, get(game.mood, 0, 0, 0, 0) + 0.2, game.cause.overhear)
        if game.step == 4:
            put(game.mood, 0, 0, 0, -1, game.cause.sulk)
        if game.step in (5, 6):
            remove(game.lexicon, speaker, 0, 1, game.cause.drop)
        return game.outcome.chat


@pytest.fixture(scope="session")
def scripted(tmp_path_factory):
    path = tmp_path_factory.mktemp("scripted") / "log.db"
    conditions = {"=sum(A1)": {}, "tilted": {"game": {"tilt": 0.5}}}
    run(Scripted(), seed=1, conditions=conditions, log=path, jobs=1, progress=False)
    return path


@pytest.fixture(scope="session")
def guessing(tmp_path_factory):
    """Runs 1 and 2 have no feedback, and 3 and 4 have. Each spans three blocks."""
    path = tmp_path_factory.mktemp("guessing") / "log.db"
    run(
        "guessing", games=17_000, repeats=2, seed=1, sweep={"feedback.lambda": [0, 1]},
        game={"turnover_every": 3000}, groups={"odd": {"agents": 3, "update": "bayesian"}},
        log=path, jobs=1, progress=False,
    )  # fmt: skip
    return path
