"""How far the players of a naming game agree."""

import math
from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import NO_WORD, Struct, entries, entries_for, hookimpl
from ..lexicon.measures import OfMembers
from ..lexicon.vocabulary import chances_of_saying, entry_offsets, number_signs
from ..population.pairs import OverPairs, as_chance, over_pairs
from .game import Naming


@attrs.frozen
class Consensus(OfMembers):
    """1 when every agent has the same single word for each object, else 0."""

    for_game: ClassVar = Naming

    def compute(self: Any, game: Struct) -> float:
        if not len(self.members):
            return math.nan
        model = entries(game.lexicon, self.members[0])
        for agent in self.members:  # `until` asks often, and the first agents nearly always tell
            lexicon = entries(game.lexicon, agent)
            if len(lexicon) != game.objects:
                return 0.0
            for topic in range(game.objects):
                if lexicon[topic].key != topic or lexicon[topic].subkey != model[topic].subkey:
                    return 0.0
        return 1.0


@attrs.frozen
class Agreement(OfMembers):
    """1 when every agent has the same single strongest word for each object, else 0."""

    for_game: ClassVar = Naming

    def compute(self: Any, game: Struct) -> float:
        if not len(self.members):
            return math.nan
        for topic in range(game.objects):
            shared = NO_WORD
            for agent in self.members:
                word = favourite(game, agent, topic)
                if word == NO_WORD or (shared != NO_WORD and word != shared):
                    return 0.0
                shared = word
        return 1.0


def favourite(game: Struct, agent: int, topic: int) -> int:
    """The word that is stronger than all others, if there is one."""
    top, word = -math.inf, NO_WORD
    for entry in entries_for(game.lexicon, agent, topic):
        if entry.value >= top:
            top, word = entry.value, entry.subkey if entry.value > top else NO_WORD
    return word


@attrs.frozen
class Success(OverPairs):
    """The exact chance that the next game succeeds."""

    for_game: ClassVar = Naming
    check_bounds: ClassVar = False

    def compute(self: Any, game: Struct) -> float:
        offsets = entry_offsets(game)
        signs, distinct = number_signs(game, int(offsets[game.agents]))
        said, heard = chances_of_saying(game, offsets), np.ones(len(signs))
        chance = over_pairs(self, game, offsets, signs, said, heard, np.zeros((distinct, 2)))
        return as_chance(chance / game.objects) * (1 - game.noise)


@hookimpl
def register_measures() -> dict[str, type]:
    return {"consensus": Consensus, "agreement": Agreement, "success": Success}
