"""What a categoriser is, and the changes to an ontology that all of them share."""

import math
from typing import Any

import numpy as np

from ...kernel import Kind, Stage, Struct, entries, entries_for, get, put, remove
from ..lexicon.alignment import age_of, forget
from .scenes import Space

CATEGORISER = Kind("categoriser", "register_categorisers", methods=("matches",))


class Categoriser:
    """How an agent forms categories. It needs `matches` and `grow`; the rest are optional.

    All but `build` and `check_start` are compiled into the game. In them, `self` holds the settings
    and what `build` returned, but no methods. A category is an integer from 0, and an object is its
    place in `game.scene.objects`. Whatever an agent remembers must be in a table.
    """

    def build(self, stage: Stage, space: Space) -> dict[str, Any]:
        """Further fields of `self`. This is the place to add tables, and to label categories."""
        return {}

    def check_start(self, stage: Stage, agent: int, given: dict[str, np.ndarray]) -> None:
        """Raise `BadInput` if an agent cannot start with these entries, which are by table."""

    def look(self: Any, game: Struct, agent: int) -> None:
        """Work out whatever `matches` is about to need, for this agent and this scene."""

    def matches(self: Any, game: Struct, agent: int, category: int, thing: int) -> bool:
        raise NotImplementedError

    def grow(self: Any, game: Struct, agent: int, topic: int) -> None:
        """No category singled out the topic: add any with `add_category`."""
        raise NotImplementedError

    def adapt(self: Any, game: Struct, agent: int, category: int, topic: int) -> None:
        """Learn from having used the category for the topic."""

    def removable(self: Any, game: Struct, agent: int, category: int) -> bool:
        """Whether the category may go, now that it has long been idle."""
        return True

    def discard(self: Any, game: Struct, agent: int, category: int, cause: int) -> None:
        """The category is going: remove it from the categoriser's own tables."""

    def difference(self: Any, game: Struct, agent: int, own: int, other: int, theirs: int) -> float:
        """How far one agent's category is from another's, for `category_distance`."""
        return math.nan


METHODS = "look", "matches", "grow", "adapt", "removable", "discard", "difference"


def add_category(game: Struct, agent: int, category: int, cause: int) -> None:
    put(game.ontology, agent, category, 0, 1.0, cause)
    mark_used(game, agent, category, cause)


def count_committed(game: Struct, agent: int) -> None:
    if not game.learns[agent]:
        put(game.committed, agent, 0, 0, get(game.committed, agent, 0, 0, 0.0) + 1, game.cause.age)


def learning_age(game: Struct, agent: int) -> float:
    """The clock of idleness. It stands still for a committed agent, whom a fork may set free."""
    return age_of(game, agent) - get(game.committed, agent, 0, 0, 0.0)


def mark_used(game: Struct, agent: int, category: int, cause: int) -> None:
    if game.learns[agent]:
        put(game.last_used, agent, category, 0, learning_age(game, agent), cause)


def remove_category(game: Struct, agent: int, category: int, cause: int) -> None:
    """Its words go with it."""
    remove(game.ontology, agent, category, 0, cause)
    remove(game.last_used, agent, category, 0, cause)
    game.discard(game.categoriser, game, agent, category, cause)
    for _ in range(len(entries_for(game.lexicon, agent, category))):
        forget(game, agent, category, entries_for(game.lexicon, agent, category)[0].subkey, cause)


def merge_categories(game: Struct, agent: int, kept: int, gone: int) -> None:
    """`kept` gains the strength and the words of `gone`. Of a shared word, the stronger stays."""
    cause, ontology = game.cause.merge, game.ontology
    strength = get(ontology, agent, kept, 0, 0.0) + get(ontology, agent, gone, 0, 0.0)
    put(ontology, agent, kept, 0, strength, cause)
    mark_used(game, agent, kept, cause)
    for index in range(len(entries_for(game.lexicon, agent, gone))):
        entry = entries_for(game.lexicon, agent, gone)[index]  # afresh: `put` moves entries
        word, strength = entry.subkey, entry.value
        if strength > get(game.lexicon, agent, kept, word, 0.0):
            put(game.lexicon, agent, kept, word, strength, cause)
            for note in range(len(game.note_tables)):
                notes = game.tables[game.note_tables[note]]
                noted = get(notes, agent, gone, word, game.note_defaults[note])
                put(notes, agent, kept, word, noted, cause)
    remove_category(game, agent, gone, game.cause.absorb)


def prune(game: Struct, agent: int) -> None:
    """List first and then remove, so that a node does not go in the same game as its children."""
    if not game.learns[agent]:
        return
    before, found = learning_age(game, agent) - game.max_idle, False
    for entry in entries(game.last_used, agent):
        if entry.value < before and game.removable(game.categoriser, game, agent, entry.key):
            found = True
    if found:  # which is rare, so that most games make no list
        for category in [
            entry.key
            for entry in entries(game.last_used, agent)
            if entry.value < before and game.removable(game.categoriser, game, agent, entry.key)
        ]:
            remove_category(game, agent, category, game.cause.prune)
