"""Measures of the population's lexicon."""

from typing import ClassVar

import attrs

from ...kernel import Struct, entries, hookimpl
from .game import LexiconGame


@attrs.frozen
class LexiconSize:
    """Entries per agent."""

    for_game: ClassVar = LexiconGame

    def compute(self, game: Struct) -> float:
        total = 0
        for agent in range(game.agents):
            total += len(entries(game.lexicon, agent))
        return total / game.agents


@hookimpl
def register_measures() -> dict[str, type]:
    return {"lexicon_size": LexiconSize}
