"""Starting with words that the user names."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import BadInput, Stage, hookimpl
from ..population.starting import ENTRY, Endowment
from .alignment import FORGOTTEN
from .game import LexiconGame, meanings


@attrs.frozen
class Words:
    """Words that you name."""

    words: Any = ()
    """A word or a list of them; with several meanings, a table such as {0 = "cat", 1 = "dog"}."""
    strength: float = 1.0
    """The strength of each."""

    for_game: ClassVar = LexiconGame

    def loaded(self) -> "Words":
        if self.strength <= FORGOTTEN:
            raise BadInput(f"strength must be above 0, not {self.strength}.")
        if isinstance(self.words, Mapping):
            return attrs.evolve(self, words={str(k): _listed(v) for k, v in self.words.items()})
        return attrs.evolve(self, words=_listed(self.words))

    def make_entries(self, stage: Stage, members: np.ndarray) -> Endowment:
        if not self.words:
            return Endowment()
        tables = {table.name: at for at, table in enumerate(stage.story().tables)}
        kind, known = meanings(stage, "start.words")
        if not isinstance(self.words, Mapping) and len(known) > 1:
            raise BadInput(
                f"start.words must say which {kind} each word is for, such as"
                f' {{{known[0]} = "{self.words[0]}"}}.'
            )
        words = self.words if isinstance(self.words, Mapping) else {known[0]: self.words}
        numbers, entries = {label: at for at, label in enumerate(known)}, []
        for label, names in sorted(words.items()):
            if label not in numbers:
                raise BadInput(
                    f'start.words: there is no {kind} "{label}". The first is {known[0]}, and the'
                    f" last {known[-1]}."
                )
            if names and "ontology" in tables:  # nobody says a word for a category that it lacks
                entries.append((tables["ontology"], numbers[label], 0, 1.0))
            for name in names:
                entries.append((tables["lexicon"], numbers[label], stage.word(name), self.strength))
        return Endowment(np.array(entries, ENTRY))


def _listed(words: Any) -> tuple[str, ...]:
    listed = words if isinstance(words, tuple | list) else [words]
    for word in (each for each in listed if not isinstance(each, str)):
        raise BadInput(f"words must be text in quotes, not {word!r}.")
    return tuple(sorted({word.strip() for word in listed}))


@hookimpl
def register_starting_states() -> dict[str, type]:
    return {"words": Words}
