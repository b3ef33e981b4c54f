"""Saying and understanding a word."""

import math

from ...kernel import Struct, ask, below, entries, entries_for, new_word, uniform
from .alignment import age_of, learn

NOTHING = -1


def prefer(
    game: Struct, best: tuple[float, int, int], score: float, candidate: int
) -> tuple[float, int, int]:
    """Keep the (score, ties, candidate) that scores highest, breaking ties evenly as they come."""
    top, ties, chosen = best
    if score > top:
        return score, 1, candidate
    if score < top:
        return best
    return top, ties + 1, candidate if below(game.choices, ties + 1) == 0 else chosen


def lexical_strength(game: Struct, agent: int, meaning: int) -> float:
    lexicon, top = entries(game.lexicon, agent), 0.0
    if len(lexicon) > 8:  # a short one is quicker to read whole than to search
        lexicon = entries_for(game.lexicon, agent, meaning)
    for index in range(len(lexicon)):
        value = lexicon[index].value * (lexicon[index].key == meaning)
        top = value if value > top else top
    return top


def score(game: Struct, agent: int, category: int, ontological: float, ahead: int) -> float:
    """The feedback rule's score for a category, in this game or the one that is 1 `ahead`."""
    candidate = game.score.record
    candidate.ontological, candidate.lexical = ontological, lexical_strength(game, agent, category)
    candidate.step, candidate.age = game.step + ahead, age_of(game, agent) + ahead
    return ask(game.score, agent)


def produce(game: Struct, speaker: int, meaning: int) -> int:
    """The strongest word for the meaning. A speaker with none invents one."""
    words, top, ties = entries_for(game.lexicon, speaker, meaning), -math.inf, 0
    for entry in words:
        if entry.value > top:
            top, ties = entry.value, 0
        ties += entry.value == top
    if not ties:
        word = new_word(game)
        learn(game, speaker, meaning, word, False)
        return word
    chosen = below(game.choices, ties) if ties > 1 else 0  # one draw, though hundreds may tie
    if ties < len(words):
        for at in range(len(words)):
            chosen += at <= chosen and words[at].value < top
    return words[chosen].subkey


def is_heard(game: Struct) -> bool:
    return game.noise == 0 or uniform(game.accidents) >= game.noise


def interpret(game: Struct, hearer: int, word: int) -> int:
    """Of the word's categories that point to an object, the lexically strongest; or `NOTHING`.

    The game supplies `referent(game, agent, category)`: an object of the scene, or `NOTHING`.
    """
    best = -math.inf, 0, NOTHING
    for entry in entries(game.lexicon, hearer):
        if entry.subkey == word and game.referent(game, hearer, entry.key) != NOTHING:
            best = prefer(game, best, lexical_strength(game, hearer, entry.key), entry.key)
    return best[2]


def knows(game: Struct, agent: int, word: int) -> bool:
    found = False
    for entry in entries(game.lexicon, agent):
        found |= entry.subkey == word
    return found
