"""A game of your own. It gets logging, replay, audit, sweeps and networks as it stands.

whorf plugins check my_part.py
whorf run my-part --plugin my_part.py
whorf replay whorf.db --step 100
"""

from typing import ClassVar

import attrs

from whorf.kernel import Cause, Column, Outcome, Struct, Table, get, hookimpl, put, uniform
from whorf.plugins.population import PopulationGame

# These functions are compiled, so they keep to numbers, loops and the kernel's own functions.
# A table has up to two keys; give 0 for those that it does not have.


def born(game: Struct, agent: int) -> None:
    put(game.vowel, agent, 0, 0, uniform(game.choices), game.cause.start)


def play(game: Struct, speaker: int, hearer: int) -> int:
    said = game.row.said = get(game.vowel, speaker, 0, 0, 0.0)
    own = get(game.vowel, hearer, 0, 0, 0.0)
    if abs(said - own) > game.tolerance:
        return game.outcome.foreign
    put(game.vowel, hearer, 0, 0, own + game.rate * (said - own), game.cause.accommodate)
    return game.outcome.familiar


@attrs.frozen(kw_only=True)
class MyPart(PopulationGame):
    """Hearers move their vowel towards a speaker's, if it is close enough to their own."""

    # Each field is a setting, such as `--set game.rate=0.2`, and a field of `game` above.
    tolerance: float = 0.3
    """The furthest that a familiar vowel can be."""
    rate: float = 0.1
    """The share of the way that the hearer moves."""

    tables: ClassVar = (Table("vowel", keys=(), value="height"),)
    columns: ClassVar = (Column("said", "number"),)
    causes: ClassVar = (*PopulationGame.causes, Cause("accommodate"))
    outcomes: ClassVar = (
        Outcome("familiar", "{speaker} says {said}, and {hearer} moves closer.", success=True),
        Outcome("foreign", "{speaker} says {said}, which is foreign to {hearer}."),
    )

    born = staticmethod(born)
    play = staticmethod(play)


@hookimpl
def register_games() -> dict[str, type]:
    return {"my-part": MyPart}
