"""Words. In a game a word is an integer; people see a name.

An invented word is the step of its invention, plus 2^34 for each word coined earlier in that step.
Words that the user names are negative, and 0 is no word.
"""

from collections.abc import Container

from .structs import Struct
from .tables import NoRoom

NO_WORD = 0
STEP_BITS = 34

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_SCATTER = 2654435761  # prime, so multiplying by it permutes the names of each length
# pandas reads the first as missing, and nobody wants the others in a figure.
_TAKEN = {"none", "dago", "dike", "kike", "nazi", "niga", "paki", "pedo", "puta", "puto", "rape"}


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
    while name in _TAKEN or name in given:
        name += "x"
    return name
