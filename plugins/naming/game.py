"""The naming game.

A speaker names an object, and the game succeeds if the hearer has that word for it. The field's
strategies are each a choice of rules and settings. The defaults are the minimal strategy of
Baronchelli et al. (2006).
"""

from typing import Any, ClassVar

import attrs

from ...kernel import (
    FIXED,
    PER_GROUP,
    Cause,
    Column,
    Outcome,
    Stage,
    Struct,
    below,
    between,
    entries_for,
    has,
    hookimpl,
)
from ..lexicon import INHIBITION, UPDATE, LexiconGame, lexicon_table
from ..lexicon.alignment import align, forget, grow_older, learn, update
from ..lexicon.game import UNHEARD
from ..lexicon.speech import is_heard, produce


def play(game: Struct, speaker: int, hearer: int) -> int:
    grow_older(game, speaker, hearer)
    topic = game.row.object = below(game.encounters, game.objects)
    word = game.row.word = produce(game, speaker, topic)
    if not is_heard(game):
        return game.outcome.unheard

    if has(game.lexicon, hearer, topic, word):
        align(game, speaker, topic, hearer, topic, word, True)
        return game.outcome.success

    if game.hearer_forgets[hearer] and game.learns[hearer]:
        abandon(game, hearer, topic)
    learn(game, hearer, topic, word, True)
    if game.speaker_inhibits[speaker]:
        update(game, speaker, topic, word, False, True)
    return game.outcome.unknown_word


def abandon(game: Struct, agent: int, topic: int) -> None:
    words = entries_for(game.lexicon, agent, topic)
    for index in range(len(words) - 1, -1, -1):
        forget(game, agent, topic, words[index].subkey, game.cause.abandon)


_SAYS = "{speaker} says {word} for object {object}. "


@attrs.frozen(kw_only=True)
class Naming(LexiconGame):
    """Agree on a name for each object (Baronchelli et al. 2006)."""

    objects: int = attrs.field(default=1, validator=between(1, 100_000), metadata=FIXED)
    """How many things there are to name."""
    hearer_forgets: bool = attrs.field(default=False, metadata=PER_GROUP)
    """Whether a hearer that adopts a word drops its others for that object."""
    speaker_inhibits: bool = attrs.field(default=True, metadata=PER_GROUP)
    """Whether, after a failure, the speaker has the update rule inhibit the word that it said."""

    tables: ClassVar = (lexicon_table("object"),)
    columns: ClassVar = Column("object"), Column("word", "word")
    outcomes: ClassVar = (
        Outcome("unknown_word", _SAYS + "The word is new to {hearer}."),
        Outcome("success", _SAYS + "{hearer} knows it.", success=True),
        UNHEARD,
    )
    causes: ClassVar = (*LexiconGame.causes, Cause("abandon", "forget"))
    parts: ClassVar = {
        **LexiconGame.parts,
        UPDATE: {"use": "none", "start": 1.0},
        INHIBITION: {"use": "winner-takes-all", "rivals": "synonyms"},
    }
    defaults: ClassVar = {
        "measures": ["success_rate", "total_words", "distinct_words", "consensus"]
    }
    check_bounds: ClassVar = False

    play = staticmethod(play)

    def build(self, stage: Stage) -> dict[str, Any]:
        stage.label("object", range(self.objects))
        return super().build(stage)


@hookimpl
def register_games() -> dict[str, type]:
    return {"naming": Naming}
