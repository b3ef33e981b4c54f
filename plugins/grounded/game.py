"""The grounded guessing game, in which agents make their own categories from what they perceive.

The Talking Heads (Steels 1998) and the colour game (Steels & Belpaeme 2005) are this one protocol,
with different worlds and categorisers. Both follow the account in De Beule & De Vylder (2005). They
are not replications of the original experiments, and the constants are ours.
"""

import math
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from ...kernel import (
    BadInput,
    Cause,
    Column,
    Outcome,
    Stage,
    Struct,
    Table,
    between,
    entries,
    get,
    has,
    hookimpl,
    put,
)  # fmt: skip
from ..lexicon import FEEDBACK, LexiconGame, lexicon_table
from ..lexicon.alignment import align, grow_older, learn
from ..lexicon.game import UNHEARD
from ..lexicon.speech import NOTHING, interpret, is_heard, knows, prefer, produce, score
from ..population.starting import given_states
from .categories import CATEGORISER, METHODS, Categoriser, count_committed, mark_used, prune
from .scenes import MAX_DRAWS, MAX_OBJECTS, Space, draw_scene, usual_spacing
from .worlds import WORLD


def play(game: Struct, speaker: int, hearer: int) -> int:
    grow_older(game, speaker, hearer)
    draw_scene(game)
    record_scene(game)
    game.look(game.categoriser, game, speaker)
    meant = conceptualize(game, speaker)
    outcome = game.outcome.no_category
    if meant != NOTHING:
        outcome = talk(game, speaker, hearer, meant)
        if game.alone or outcome == game.outcome.success:
            adapt(game, speaker, meant)
    game.row.category = meant
    for agent in (speaker, hearer):
        count_committed(game, agent)
        prune(game, agent)
    return outcome


def talk(game: Struct, speaker: int, hearer: int, meant: int) -> int:
    word = game.row.word = produce(game, speaker, meant)
    if not is_heard(game):
        return game.outcome.unheard

    game.look(game.categoriser, game, hearer)
    understood = interpret(game, hearer, word)
    if understood == NOTHING:
        known = knows(game, hearer, word)
        category = conceptualize(game, hearer)
        if category != NOTHING:
            learn(game, hearer, category, word, True)
        return game.outcome.no_referent if known else game.outcome.unknown_word

    mark_used(game, hearer, understood, game.cause.use)
    pointed = singled_out(game, hearer, understood)
    game.row.pointed = game.scene.rows[pointed] + 1
    success = pointed == game.scene.topic
    align(game, speaker, meant, hearer, understood, word, success)
    if success and not game.alone:
        adapt(game, hearer, understood)
    return game.outcome.success if success else game.outcome.wrong_object


def conceptualize(game: Struct, agent: int) -> int:
    """The best category that singles out the topic. With none, the agent may grow one for later."""
    topic, learns, best = game.scene.topic, game.learns[agent], (-math.inf, 0, NOTHING)
    for entry in entries(game.ontology, agent):
        category = entry.key
        fits = game.matches(game.categoriser, game, agent, category, topic)
        if fits and singled_out(game, agent, category) == topic:
            strength = entry.value + learns
            put(game.ontology, agent, category, 0, strength, game.cause.observe)
            best = prefer(game, best, score(game, agent, category, strength, 0), category)
    chosen = best[2]
    if learns:
        running = get(game.discrimination, agent, 0, 0, 0.0)
        running += game.average_rate * (int(chosen != NOTHING) - running)
        put(game.discrimination, agent, 0, 0, running, game.cause.observe)
        if chosen != NOTHING:
            mark_used(game, agent, chosen, game.cause.use)
        elif running < game.grow_below:
            game.grow(game.categoriser, game, agent, topic)
    return chosen


def singled_out(game: Struct, agent: int, category: int) -> int:
    """The only object that the category matches, or `NOTHING`."""
    count = total = 0
    for thing in range(game.scene.size):  # by sums, since a branch here is a coin toss
        match = int(game.matches(game.categoriser, game, agent, category, thing))
        count, total = count + match, total + match * thing
    return total if count == 1 else NOTHING


def referent(game: Struct, agent: int, category: int) -> int:
    """A starting state can give an agent a word for a category that it has yet to grow."""
    return singled_out(game, agent, category) if has(game.ontology, agent, category, 0) else NOTHING


def adapt(game: Struct, agent: int, category: int) -> None:
    if game.learns[agent]:
        game.adapt(game.categoriser, game, agent, category, game.scene.topic)


def record_scene(game: Struct) -> None:
    """Objects count from 1: by their row in the world, or else by their place in the scene."""
    scene = game.scene
    game.row.objects, game.row.topic = scene.size, scene.rows[scene.topic] + 1
    for thing in range(min(scene.size, len(scene.columns))):
        game.cells[scene.columns[thing]] = scene.rows[thing] + 1


_SAYS = "{speaker} says {word} for object {topic}, by its category {category}. "
_SIZE = between(2, MAX_OBJECTS)


@attrs.frozen(kw_only=True)
class GroundedGame(LexiconGame):
    """A game derived from this one names its world and its categoriser in `parts`."""

    min_objects: int = attrs.field(default=2, validator=_SIZE)
    """The fewest objects in a scene."""
    max_objects: int = attrs.field(default=4, validator=_SIZE)
    """The most objects in a scene."""
    min_distance: float | None = attrs.field(default=0.0, validator=between(0))
    """A scene is drawn again while two of its objects are closer than this."""
    grow_below: float = attrs.field(default=0.95, validator=between(0, 1))
    """An agent grows categories only while its running discriminative success is below this."""
    average_rate: float = attrs.field(default=0.02, validator=between(0, 1))
    """The weight of the latest attempt in that running success."""
    max_idle: int = attrs.field(default=500, validator=between(0))
    """Prune a category that has gone unused for more than this many of the agent's own games."""
    adapt: Literal["language", "alone"] = "language"
    """Both adapt their categories after a success; or the speaker alone, whatever the outcome."""

    tables: ClassVar = (
        Table("ontology", (Column("category"),), "strength"),
        lexicon_table("category"),
        Table("last_used", (Column("category"),), "age"),
        Table("discrimination", (), "success"),
        Table("committed", (), "games"),
    )
    columns: ClassVar = (
        Column("objects"), Column("topic"), Column("category"), Column("word", "word"),
        Column("pointed"),
    )  # fmt: skip
    outcomes: ClassVar = (
        Outcome(
            "no_category",
            "{speaker} cannot tell object {topic} apart, and says nothing to {hearer}.",
        ),
        Outcome("success", _SAYS + "{hearer} points to it.", success=True),
        Outcome("unknown_word", _SAYS + "The word is new to {hearer}."),
        Outcome("no_referent", _SAYS + "{hearer} knows the word, but finds no object for it."),
        Outcome("wrong_object", _SAYS + "{hearer} points to object {pointed}."),
        UNHEARD,
    )
    causes: ClassVar = (
        *LexiconGame.causes,
        Cause("observe"),
        Cause("use"),
        Cause("add", "invent", sentence="added the category {category}"),
        Cause("split", "invent", sentence="split off {category}"),
        Cause("place", "invent", sentence="made category {category}, at {prototype}"),
        Cause("shift"),
        Cause("merge", "adopt", sentence="merged a neighbour into category {category}"),
        Cause("absorb", "forget", sentence="gave up category {category} in a merge"),
        Cause("prune", "forget", sentence="pruned the idle category {category}"),
    )
    defaults: ClassVar = {
        "games": 50_000,
        "measures": ["success_rate", "discriminative_success", "ontology_size", "lexicon_size"],
    }

    play = staticmethod(play)

    def __attrs_post_init__(self) -> None:
        if self.min_objects > self.max_objects:
            raise BadInput(
                f"min_objects is {self.min_objects}, but game.max_objects is {self.max_objects}."
            )

    def keeps_age(self, stage: Stage) -> bool:
        return True

    def build(self, stage: Stage) -> dict[str, Any]:
        space: Space = stage.part(WORLD).make_space()
        stage.label("channel", space.channels)
        world = Struct(
            channels=len(space.channels), values=space.values,
            low=space.low, span=space.span, weights=space.weights,
        )  # fmt: skip
        own = {
            "world": world,
            "scene": self._scene(stage, space),
            "referent": referent,
            "alone": self.adapt == "alone",
            "growth": stage.stream("growth"),
        }
        return own | _categoriser(stage, space) | super().build(stage)

    def populate(self, stage: Stage) -> dict[str, Any]:
        fields, part = super().populate(stage), stage.part(CATEGORISER)
        if hasattr(part, "check_start"):
            for agent, given in given_states(stage, fields["starting"]):
                part.check_start(stage, agent, given)
        return fields

    def _scene(self, stage: Stage, space: Space) -> Struct:
        size, listed, apart = self.max_objects, len(space.values), self.min_distance
        if 0 < listed < size:
            raise BadInput(
                f"a scene can need {size} different objects, but the world has only {listed}."
                " Add rows, or lower game.max_objects."
            )
        if apart is None:
            apart = usual_spacing(stage, space)
        if apart and apart > (widest := space.gaps(size).max()) * (1 + 1e-9):
            raise BadInput(
                f"game.min_distance is {apart:g}, but no {size} objects were that far apart in"
                f" {MAX_DRAWS:,} draws: the best was {widest:.3g}. Lower it, or game.max_objects."
            )
        columns = [stage.add_column(Column(f"object_{n + 1}")) for n in range(size) if listed]
        return Struct(
            objects=np.zeros((size, len(space.channels))), rows=np.zeros(size, np.int64),
            size=0, topic=0, min_distance=float(apart), columns=np.array(columns, np.int64),
        )  # fmt: skip


def _categoriser(stage: Stage, space: Space) -> dict[str, Any]:
    """Its methods as fields of `game`, and their `self`."""
    part = stage.part(CATEGORISER)
    methods = {name: getattr(type(part), name, getattr(Categoriser, name)) for name in METHODS}
    name = type(part).__name__
    if methods["grow"] is Categoriser.grow:
        raise BadInput(f"the categoriser {name} needs a method `grow`.")
    if (first := stage.material("perception", lambda _: name)) != name:  # in a fork
        raise BadInput(f"these agents have {first}, which cannot become {name}. Start a new run.")
    own = part.build(stage, space) if hasattr(part, "build") else {}
    return methods | {"categoriser": stage.bind(part, **own)}


@attrs.frozen(kw_only=True)
class TalkingHeads(GroundedGame):
    """Name objects by discrimination trees, grown over their sensory channels."""

    parts: ClassVar = {
        WORLD: "uniform", CATEGORISER: "trees", FEEDBACK: "modulated", **LexiconGame.parts
    }  # fmt: skip


@attrs.frozen(kw_only=True)
class Colours(GroundedGame):
    """Name colours by prototypes, which shift and merge as they are used."""

    min_objects: int = attrs.field(default=4, validator=_SIZE)
    """The fewest objects in a scene."""
    min_distance: float | None = attrs.field(default=None, validator=between(0))
    """The least distance between objects. Left out, it suits the world: 50 for the chips."""

    parts: ClassVar = {**TalkingHeads.parts, WORLD: "chips", CATEGORISER: "prototypes"}


@hookimpl
def register_games() -> dict[str, type]:
    return {"talking-heads": TalkingHeads, "colours": Colours}
