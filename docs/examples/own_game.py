"""A whole game of your own, with a kind of rule of its own: speakers drift towards what they hear.

Each agent has a rate at which it drops its h's. The speaker says one word, with or without, and an
accommodation rule moves the hearer's rate.

    whorf run drift --plugin own_game.py --sweep accommodation.pull=0.01,0.1
"""

from statistics import pstdev
from typing import ClassVar

import attrs

from whorf.kernel import (
    Cause,
    Column,
    Game,
    Kind,
    Outcome,
    Question,
    Table,
    ask,
    between,
    get,
    hookimpl,
    put,
    uniform,
)


@attrs.define
class Hearing:
    """What an accommodation rule sees."""

    rate: float = 0.5
    dropped: bool = False


ACCOMMODATION = Kind(
    "accommodation", "register_accommodation_rules", (Question("accommodate", Hearing),)
)


@attrs.frozen
class Linear:
    """Move a share of the way towards what was heard."""

    pull: float = attrs.field(default=0.05, validator=between(0, 1))
    """That share."""

    def accommodate(self, hearing: Hearing) -> float:
        return hearing.rate + self.pull * (hearing.dropped - hearing.rate)


@attrs.frozen
class Drift(Game):
    """Say a word with or without its h."""

    tables: ClassVar = (Table("habit", (), "rate"),)
    columns: ClassVar = (Column("rate", "number"),)
    outcomes: ClassVar = (
        Outcome("kept", "{speaker} says 'house' to {hearer}."),
        Outcome("dropped", "{speaker} says 'ouse' to {hearer}."),
    )
    causes: ClassVar = (Cause("start", "given"), Cause("accommodate", rule="accommodation"))
    parts: ClassVar = {ACCOMMODATION: "linear"}
    defaults: ClassVar = {"measures": ["spread"]}

    @staticmethod
    def start(game):
        for agent in range(game.agents):
            put(game.habit, agent, 0, 0, uniform(game.choices), game.cause.start)

    @staticmethod
    def play(game, speaker, hearer):
        game.row.rate = get(game.habit, speaker, 0, 0, 0.0)
        hearing = game.accommodate.record
        hearing.dropped = uniform(game.choices) < game.row.rate
        hearing.rate = get(game.habit, hearer, 0, 0, 0.0)
        put(game.habit, hearer, 0, 0, ask(game.accommodate, hearer), game.cause.accommodate)
        return game.outcome.dropped if hearing.dropped else game.outcome.kept


@attrs.frozen
class Spread:
    """The standard deviation of the agents' rates."""

    for_game: ClassVar = Drift

    def measure(self, state):
        return pstdev(state.table("habit")["rate"])


@hookimpl
def register_games():
    return {"drift": Drift}


@hookimpl
def register_accommodation_rules():
    return {"linear": Linear}


@hookimpl
def register_measures():
    return {"spread": Spread}
