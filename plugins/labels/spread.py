"""Measures of how far coined concepts and their words have spread."""

import math
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from ...kernel import Stage, Struct, entries, entries_for, hookimpl
from ..lexicon.vocabulary import entry_offsets, number_words
from .coining import Coining

_SIGNS = ("++", "+-", "-+", "--")  # in the order of the composites
_ALL = -1


@attrs.frozen
class _OfComposites:
    composite: Literal["all", "++", "+-", "-+", "--"] = "all"
    """Count only the composite with these signs: "+-" is L1 ∧ ¬L2."""

    for_game: ClassVar = Coining

    def build(self, stage: Stage) -> dict[str, Any]:
        return {"only": _SIGNS.index(self.composite) if self.composite in _SIGNS else _ALL}


@attrs.frozen
class Concepts(_OfComposites):
    """Concepts per agent."""

    def compute(self: Any, game: Struct) -> float:
        return count(game, game.threshold, self.only) / game.agents


@attrs.frozen
class WordsCoined(_OfComposites):
    """How many words the present agents have coined."""

    def compute(self: Any, game: Struct) -> float:
        return count(game, game.coined, self.only)


@attrs.frozen
class WordAgreement(_OfComposites):
    """The chance that an agent with a concept, and any other agent, draw the same word for it."""

    def compute(self: Any, game: Struct) -> float:
        words, distinct = number_words(game, int(entry_offsets(game)[game.agents]))
        earlier = np.zeros(distinct)  # each word's chance, summed over the agents so far
        matches, at = 0.0, 0
        for agent in range(game.agents):
            for entry in entries(game.lexicon, agent):
                if self.only == _ALL or entry.key == self.only:
                    chance = 1 / len(entries_for(game.lexicon, agent, entry.key))
                    matches += 2 * chance * earlier[words[at]]
                    earlier[words[at]] += chance
                at += 1
        concepts = count(game, game.threshold, self.only)
        return matches / (concepts * (game.agents - 1)) if concepts else math.nan


def count(game: Struct, table: Struct, only: int) -> int:
    total = 0
    for agent in range(game.agents):
        total += len(entries(table, agent) if only == _ALL else entries_for(table, agent, only))
    return total


@hookimpl
def register_measures() -> dict[str, type]:
    return {"concepts": Concepts, "words_coined": WordsCoined, "word_agreement": WordAgreement}
