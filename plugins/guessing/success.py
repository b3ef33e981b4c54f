"""The exact chance that the next guessing game succeeds, without visiting every pair.

In a scene, each lexicon entry stands for at most one object. Give each entry the chance that its
agent says it when that object is the topic, and the chance that its agent picks it on hearing the
word. Over all pairs, the successes are Σ said × Σ heard, less each agent talking to itself.
"""

from typing import ClassVar

import attrs
import numpy as np

from ...kernel import Struct, entries, entries_for, hookimpl
from ..lexicon.speech import NOTHING, lexical_strength
from ..lexicon.vocabulary import entry_offsets, number_words
from .game import Guessing, best_candidates
from .worlds import discriminating, objects_in


@attrs.frozen
class Success:
    """The exact chance that the next game succeeds."""

    for_game: ClassVar = Guessing
    check_bounds: ClassVar = False

    def compute(self, game: Struct) -> float:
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
            chance += over_all_pairs(offsets, signs, said, heard, by_sign) / objects_in(
                world, scene
            )
        return min(1.0, max(0.0, chance / len(world.referents))) * (1 - game.noise)


def speak(
    game: Struct, agent: int, scene: int, lexical: np.ndarray, chosen: np.ndarray, said: np.ndarray
) -> None:
    """Fill `said`. `chosen` is all zeros before and after."""
    for topic in range(objects_in(game.world, scene)):
        ties = best_candidates(game, agent, discriminating(game.world, scene, topic), 1)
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


def over_all_pairs(
    offsets: np.ndarray, signs: np.ndarray, said: np.ndarray, heard: np.ndarray, sums: np.ndarray
) -> float:
    """Successes per ordered pair, summed over topics. `sums` is all zeros before and after."""
    everyone, own, total, agents = 0, 1, 0.0, len(offsets) - 1
    for at, sign in enumerate(signs):
        sums[sign, everyone] += said[at]
    for agent in range(agents):
        first, last = offsets[agent], offsets[agent + 1]
        for at in range(first, last):
            sums[signs[at], own] += said[at]
        for at in range(first, last):
            total += heard[at] * (sums[signs[at], everyone] - sums[signs[at], own])
        for at in range(first, last):
            sums[signs[at], own] = 0.0
    for sign in signs:
        sums[sign, everyone] = 0.0
    return total / (agents * (agents - 1))


@hookimpl
def register_measures() -> dict[str, type]:
    return {"success": Success}
