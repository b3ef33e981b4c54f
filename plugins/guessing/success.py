"""The exact chance that the next guessing game succeeds, without visiting every pair.

In a scene, each lexicon entry stands for at most one object. Give each entry the chance that its
agent says it when that object is the topic, and the chance that its agent picks it on hearing the
word. `over_pairs` does the rest.
"""

from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import Struct, entries, entries_for, has, hookimpl
from ..lexicon.speech import NOTHING, lexical_strength
from ..lexicon.vocabulary import entry_offsets, number_words
from ..population.pairs import OverPairs, as_chance, over_pairs
from .game import Guessing, best_candidates
from .worlds import discriminating, objects_in


@attrs.frozen
class Success(OverPairs):
    """The exact chance that the next game succeeds."""

    for_game: ClassVar = Guessing
    check_bounds: ClassVar = False

    def compute(self: Any, game: Struct) -> float:
        world, offsets = game.world, entry_offsets(game)
        total = int(offsets[game.agents])
        words, distinct = number_words(game, total)
        lexical, said, heard = np.zeros(total), np.zeros(total), np.zeros(total)
        signs = np.zeros(total, np.int64)  # an entry's word and object, as one number
        by_category, by_word = np.zeros(len(game.tied)), np.zeros((distinct, 2))
        by_sign = np.zeros((distinct * world.widest, 2))
        for agent in range(game.agents):
            for index, entry in enumerate(entries(game.lexicon, agent)):
                lexical[offsets[agent] + index] = lexical_strength(game, agent, entry.key)

        chance = 0.0
        for scene in range(len(world.referents)):
            for agent in range(game.agents):
                own = slice(offsets[agent], offsets[agent + 1])
                speak(game, agent, scene, lexical[own], by_category, said[own])
                listen(
                    game, agent, scene, lexical[own], words[own], by_word, heard[own], signs[own]
                )
            successes = over_pairs(self, game, offsets, signs, said, heard, by_sign)
            chance += successes / objects_in(world, scene)
        return as_chance(chance / len(world.referents)) * (1 - game.noise)


def speak(
    game: Struct, agent: int, scene: int, lexical: np.ndarray, chosen: np.ndarray, said: np.ndarray
) -> None:
    """Fill `said`. `chosen` is all zeros before and after."""
    for topic in range(objects_in(game.world, scene)):
        categories = discriminating(game.world, scene, topic)
        ties = best_candidates(game, agent, categories, 1)
        if not ties:  # it would add a category, for which a starting state may have given a word
            for category in categories:
                if not has(game.ontology, agent, category, 0):
                    game.tied[ties] = category
                    ties += 1
        for category in game.tied[:ties]:
            top, synonyms = lexical_strength(game, agent, category), 0
            for entry in entries_for(game.lexicon, agent, category):
                synonyms += entry.value == top
            if synonyms:
                chosen[category] = 1 / (ties * synonyms)
    lexicon = entries(game.lexicon, agent)
    for index, entry in enumerate(lexicon):
        said[index] = chosen[entry.key] if entry.value == lexical[index] else 0.0
    for entry in lexicon:
        chosen[entry.key] = 0.0


def listen(
    game: Struct, agent: int, scene: int, lexical: np.ndarray, words: np.ndarray,
    best: np.ndarray, heard: np.ndarray, signs: np.ndarray,
) -> None:  # fmt: skip
    """Fill `heard` and `signs`. `best` holds each word's top strength and ties, from and to 0."""
    for index, entry in enumerate(entries(game.lexicon, agent)):
        word, thing = words[index], game.world.referents[scene, entry.key]
        signs[index] = word * game.world.widest + max(thing, 0)
        heard[index] = 0.0 if thing == NOTHING else lexical[index]
        if heard[index] > best[word, 0]:
            best[word, 0], best[word, 1] = heard[index], 0.0
        best[word, 1] += heard[index] == best[word, 0]
    for index, word in enumerate(words):
        heard[index] = 1 / best[word, 1] if 0 < heard[index] == best[word, 0] else 0.0
    for word in words:
        best[word, 0] = best[word, 1] = 0.0


@hookimpl
def register_measures() -> dict[str, type]:
    return {"success": Success}
