"""The guessing game of De Beule & De Vylder (2005).

A speaker names one object of a scene, by way of a category that tells it from the others. The
hearer points. With feedback, an agent prefers categories whose words have worked, so that the
language shapes the ontology.
"""

import math
from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import (
    Cause,
    Column,
    Outcome,
    Stage,
    Struct,
    Table,
    below,
    get,
    has,
    hookimpl,
    put,
    scratch,
)
from ..lexicon import FEEDBACK, LexiconGame, lexicon_table
from ..lexicon.alignment import align, grow_older, learn, update
from ..lexicon.game import UNHEARD
from ..lexicon.speech import NOTHING, interpret, is_heard, knows, produce, score
from .worlds import WORLD, build_world, discriminating, objects_in


def play(game: Struct, speaker: int, hearer: int) -> int:
    grow_older(game, speaker, hearer)
    topic = draw_topic(game)
    observe(game, speaker, topic)
    meant = conceptualize(game, speaker, topic)
    word = game.row.word = produce(game, speaker, meant)
    if not is_heard(game):
        return game.outcome.unheard

    understood = interpret(game, hearer, word)
    if understood == NOTHING:
        known = knows(game, hearer, word)
        if known and game.inhibit_on_no_referent:
            update(game, speaker, meant, word, False, True)
        learn(game, hearer, conceptualize(game, hearer, topic), word, True)
        return game.outcome.no_referent if known else game.outcome.unknown_word

    success = referent(game, hearer, understood) == game.row.topic
    align(game, speaker, meant, hearer, understood, word, success)
    return game.outcome.success if success else game.outcome.wrong_object


def draw_topic(game: Struct) -> np.ndarray:
    """Draw a scene and one of its objects. Returns the categories that discriminate that object."""
    row = game.row
    row.scene = below(game.encounters, len(game.world.referents))
    row.topic = below(game.encounters, objects_in(game.world, row.scene))
    return discriminating(game.world, row.scene, row.topic)


def referent(game: Struct, agent: int, category: int) -> int:
    return game.world.referents[game.row.scene, category]


def observe(game: Struct, speaker: int, topic: np.ndarray) -> None:
    for category in topic:
        strength = get(game.ontology, speaker, category, 0, 0.0)
        if strength and game.learns[speaker]:
            put(game.ontology, speaker, category, 0, strength + 1, game.cause.observe)


def conceptualize(game: Struct, agent: int, topic: np.ndarray) -> int:
    ties = best_candidates(game, agent, topic, 0)
    if ties:
        return game.tied[below(game.choices, ties) if ties > 1 else 0]
    for category in topic:
        if not has(game.ontology, agent, category, 0):
            game.tied[ties] = category
            ties += 1
    category = game.tied[below(game.choices, ties)]
    if game.learns[agent]:
        put(game.ontology, agent, category, 0, 1.0, game.cause.categorize)
    return category


def best_candidates(game: Struct, agent: int, topic: np.ndarray, ahead: int) -> int:
    """Leave the best in `game.tied`, and count them: 0 if the agent would add a category.

    With `ahead` = 1, score them as the speaker of the next game would.
    """
    top, ties, candidates, all_zero = -math.inf, 0, 0, True
    for category in topic:
        strength = get(game.ontology, agent, category, 0, 0.0)
        if strength:
            value = score(game, agent, category, strength + ahead * game.learns[agent], ahead)
            candidates, all_zero = candidates + 1, all_zero and value == 0
            if value > top:
                top, ties = value, 0
            if value == top:
                game.tied[ties] = category
                ties += 1
    return 0 if game.explore and all_zero and candidates < len(topic) else ties


_SAYS = "{speaker} says {word} for object {topic} of scene {scene}. "


@attrs.frozen(kw_only=True)
class Guessing(LexiconGame):
    """Name an object by a category that discriminates it (De Beule & De Vylder 2005)."""

    explore: bool = True
    """Add a category when all that the agent has score 0. Fitted by us, not in the paper."""
    inhibit_on_no_referent: bool = True
    """Weaken a word that the hearer knows but cannot match to an object. Not in the paper."""

    tables: ClassVar = (
        Table("ontology", (Column("category"),), "strength"),
        lexicon_table("category"),
    )
    columns: ClassVar = Column("scene"), Column("topic"), Column("word", "word")
    outcomes: ClassVar = (
        Outcome("unknown_word", _SAYS + "The word is new to {hearer}."),
        Outcome("success", _SAYS + "{hearer} points to it.", success=True),
        Outcome("no_referent", _SAYS + "{hearer} knows the word, but finds no object for it."),
        Outcome("wrong_object", _SAYS + "{hearer} points to another object."),
        UNHEARD,
    )
    causes: ClassVar = (*LexiconGame.causes, Cause("categorize", "invent"), Cause("observe"))
    parts: ClassVar = {WORLD: "equation-1", FEEDBACK: "modulated", **LexiconGame.parts}
    defaults: ClassVar = {"measures": ["success", "lexicon_size"]}
    check_bounds: ClassVar = False

    play = staticmethod(play)

    def build(self, stage: Stage) -> dict[str, Any]:
        world = build_world(stage)
        tied = scratch(world.referents.shape[1], np.int64)
        return super().build(stage) | {"world": world, "tied": tied, "referent": referent}


@hookimpl
def register_games() -> dict[str, type]:
    return {"guessing": Guessing}
