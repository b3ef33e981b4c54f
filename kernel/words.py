"""Words. In a game a word is an integer; people see a name.

An invented word is the step of its invention, plus 2^34 for each word coined earlier in that step.
Words that the user names are negative, and 0 is no word.
"""

import functools
import math
from collections.abc import Callable, Container, Mapping

from .structs import Struct
from .tables import NoRoom

NO_WORD = 0
STEP_BITS = 34

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_SCATTER = 2654435761  # prime, so multiplying by it permutes the names of each length
# pandas reads the first as missing, and nobody wants the others in a figure. No syllable has an h.
_UNFIT = "none", "dago", "dike", "kike", "nazi", "niga", "paki", "pedo", "puta", "puto", "rape"
_MENDED = {name: f"{name[:2]}h{name[3]}" for name in _UNFIT}


def new_word(game: Struct) -> int:
    """A word that nobody has used."""
    coinage = game.coinage
    if coinage.count == len(coinage.words):
        raise NoRoom
    earlier = coinage.count - coinage.settled + (game.step == 0)
    if earlier >= 2 ** (53 - STEP_BITS):  # past this, a float would not hold the word exactly
        raise OverflowError("too many words were invented in one step")
    word = coinage.words[coinage.count] = game.step + (earlier << STEP_BITS)
    coinage.count += 1
    return word


def invented_at(word: int) -> int:
    return word & (2**STEP_BITS - 1) if word > 0 else 0


def name_of(word: int, given: Container[str]) -> str:
    """A pronounceable name that no other invented word has, and that is not among those given."""
    number, length = word, 2
    if word >> STEP_BITS:  # Cantor's pairing keeps these short; a closing consonant sets them apart
        earlier = (word >> STEP_BITS) - 1
        total = invented_at(word) + earlier
        number = total * (total + 1) // 2 + earlier
    while number >= len(_SYLLABLES) ** length:
        number -= len(_SYLLABLES) ** length
        length += 1
    number, name = number * _SCATTER % len(_SYLLABLES) ** length, "n" * (word >> STEP_BITS > 0)
    for _ in range(length):
        number, syllable = divmod(number, len(_SYLLABLES))
        name = _SYLLABLES[syllable] + name
    name = _MENDED.get(name, name)
    while name in given:
        name += "x"
    return name


def namer(given: Mapping[str, int]) -> Callable[[int], str]:
    """The name of any word of a run, whether the user gave it or it was invented."""
    named = {word: name for name, word in given.items()}
    return functools.lru_cache(2**16)(lambda word: named.get(word) or name_of(word, given))


def word_called(name: str, given: Mapping[str, int]) -> int:
    """The word that has this name, or would if it were invented. `NO_WORD` if none can."""
    if name in given:
        return given[name]
    stem, base, number = name.rstrip("x"), len(_SYLLABLES), 0
    stem = next((unfit for unfit, mended in _MENDED.items() if mended == stem), stem)
    syllables = [stem[at : at + 2] for at in range(0, len(stem) - 1, 2)]
    if not set(syllables) <= set(_SYLLABLES):
        return NO_WORD
    for syllable in syllables:
        number = number * base + _SYLLABLES.index(syllable)
    names = base ** len(syllables)
    word = number * pow(_SCATTER, -1, names) % names
    word += sum(base**length for length in range(2, len(syllables)))
    if len(stem) % 2:
        total = (math.isqrt(8 * word + 1) - 1) // 2
        earlier = word - total * (total + 1) // 2
        word = total - earlier + ((earlier + 1) << STEP_BITS)
    return word if word < 2**53 and name_of(word, given) == name else NO_WORD
