"""Measures of the lexicons of the population, or of one group."""

import math
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from ...kernel import NO_WORD, BadInput, Stage, Struct, entries, hookimpl, suggest
from ..population.pairs import as_chance, in_group
from .game import LexiconGame, meanings
from .vocabulary import (
    chances_of_saying,
    count_entries,
    count_words,
    entry_offsets,
    number_signs,
    strongest,
)

ANY = -1


@attrs.frozen(kw_only=True)
class OfMembers:
    """A measure that reads the numbers of its agents as `self.members`."""

    group: str = ""
    """Measure only this group. "rest" is the agents that are in none."""

    for_game: ClassVar = LexiconGame
    check_bounds: ClassVar = False

    def build(self, stage: Stage) -> dict[str, Any]:
        return {"members": np.flatnonzero(in_group(stage, self.group))}


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@attrs.frozen
class LexiconSize(OfMembers):
    """Entries per agent."""

    def compute(self: Any, game: Struct) -> float:
        return ratio(count_entries(game, self.members), len(self.members))


@attrs.frozen
class TotalWords(OfMembers):
    """The entries of all agents together."""

    def compute(self: Any, game: Struct) -> float:
        return count_entries(game, self.members)


@attrs.frozen
class DistinctWords(OfMembers):
    """How many different words there are."""

    def compute(self: Any, game: Struct) -> float:
        return count_words(game, self.members)


@attrs.frozen
class Synonymy(OfMembers):
    """The words that an agent has for a meaning, where it has any. 1 is no synonyms."""

    def compute(self: Any, game: Struct) -> float:
        named = 0
        for agent in self.members:
            lexicon = entries(game.lexicon, agent)
            for at in range(len(lexicon)):
                named += at == 0 or lexicon[at].key != lexicon[at - 1].key
        return ratio(count_entries(game, self.members), named)


@attrs.frozen
class Homonymy(OfMembers):
    """The meanings that an agent has for a word that it knows. 1 is no homonyms."""

    def compute(self: Any, game: Struct) -> float:
        known = 0
        for at in range(len(self.members)):
            known += count_words(game, self.members[at : at + 1])
        return ratio(count_entries(game, self.members), known)


@attrs.frozen
class LexicalCoherence(OfMembers):
    """The share who would say a meaning's commonest word: the mean over meanings with a word."""

    def build(self, stage: Stage) -> dict[str, Any]:
        return super().build(stage) | {"meanings": len(meanings(stage, "lexical_coherence")[1])}

    def compute(self: Any, game: Struct) -> float:
        offsets = entry_offsets(game)
        signs, distinct = number_signs(game, int(offsets[game.agents]))
        chances = chances_of_saying(game, offsets)
        speakers, most = np.zeros(distinct), np.zeros(self.meanings)
        for agent in self.members:
            for index, entry in enumerate(entries(game.lexicon, agent)):
                at = offsets[agent] + index
                speakers[signs[at]] += chances[at]
                most[entry.key] = max(most[entry.key], speakers[signs[at]])
        total, named = 0.0, 0
        for count in most:
            total, named = total + count, named + int(count > 0)
        return as_chance(ratio(total, named * len(self.members)))


@attrs.frozen(kw_only=True)
class WordShare(OfMembers):
    """The share of the agents who would say a word."""

    word: str = ""
    """Its name, which you gave it or which it got when it was invented."""
    meaning: int | str = ""
    """For which object or category. Left out, for the one that each agent most uses it for."""
    who: Literal["says", "knows"] = "says"
    """With "says", an agent whose two strongest words tie counts half for each."""

    def build(self, stage: Stage) -> dict[str, Any]:
        if not self.word:
            raise BadInput('word_share needs a word: {use = "word_share", word = "bato"}.')
        if (word := stage.find_word(self.word)) == NO_WORD:
            hint = suggest(self.word, stage.words) if stage.words else ""
            raise BadInput(
                f'word_share: no agent starts with "{self.word}", and no invented word can have'
                f" that name. {hint}".rstrip()
            )
        key = ANY
        if self.meaning != "":
            kind, known = meanings(stage, "word_share's `meaning`")
            if str(self.meaning) not in known:
                raise BadInput(f'word_share: there is no {kind} "{self.meaning}".')
            key = known.index(str(self.meaning))
        # `meaning` may be a number or text. Blanking it keeps to one compiled form.
        more = {"sought": word, "key": key, "knowing": self.who == "knows", "meaning": 0}
        return super().build(stage) | more

    def compute(self: Any, game: Struct) -> float:
        total = 0.0
        for agent in self.members:
            lexicon, first, best = entries(game.lexicon, agent), 0, 0.0
            while first < len(lexicon):
                last, top, ties = strongest(lexicon, first)
                for entry in lexicon[first:last]:
                    if entry.subkey == self.sought and (self.key == ANY or entry.key == self.key):
                        best = max(best, 1.0 if self.knowing else (entry.value == top) / ties)
                first = last
            total += best
        return ratio(total, len(self.members))


@hookimpl
def register_measures() -> dict[str, type]:
    return {
        "lexicon_size": LexiconSize,
        "total_words": TotalWords,
        "distinct_words": DistinctWords,
        "synonymy": Synonymy,
        "homonymy": Homonymy,
        "lexical_coherence": LexicalCoherence,
        "word_share": WordShare,
    }
