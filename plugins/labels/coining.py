"""The coining game: our answer to the further work of Lewis & Lawry (2013).

Agents play the weights game on two attributes, and remember what they hear of. One that finds a
conjunction to have a further attribute, which neither of its labels predicts, makes a concept of
it and coins a word. Hearers work out what the word might mean, and settle on one as in the
minimal naming game.
"""

from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import (
    FIXED,
    NO_WORD,
    BadInput,
    Cause,
    Column,
    Outcome,
    Stage,
    Struct,
    Table,
    between,
    entries_for,
    has,
    hookimpl,
    new_word,
    put,
    remove,
    uniform,
)
from ..population.game import turn_over
from ..population.starting import check_entries, given_states
from .concepts import (
    ASSERTED,
    COMPOSITE,
    COMPOSITES,
    FEWEST_TO_FIT,
    clear_memory,
    composite_of,
    count_exemplars,
    find_emergence,
    fit_concept,
    has_attribute,
    has_concept,
    keep_concept,
    keep_fit,
    membership,
    recall,
    recall_concept,
    remember,
)
from .given import check_concepts, check_memory
from .weights import DIMENSION, Weights, converse, draw_weights
from .worlds import WORLD


def born(game: Struct, agent: int) -> None:
    draw_weights(game, agent)
    clear_memory(game, agent)


def play(game: Struct, speaker: int, hearer: int) -> int:
    converse(game, speaker, hearer)
    remember(game, hearer)
    composite = game.row.composite = composite_of(game.element[0], game.element[1])
    turn = uniform(game.choices)
    word = game.row.word = produce(game, speaker, composite, game.element, turn)
    if word == NO_WORD:
        return game.outcome.no_word
    if not has_concept(game, hearer, composite):
        inferred = infer(game, hearer, composite, word)
        return game.outcome.inferred if inferred else game.outcome.no_concept
    recall_concept(game, hearer, composite)
    if not has_attribute(game.element[game.finding.dimension], game.finding.emergence):
        return game.outcome.mismatch
    if not has(game.lexicon, hearer, composite, word):
        put(game.lexicon, hearer, composite, word, 1.0, game.cause.adopt)
        return game.outcome.adopted
    keep_only(game, speaker, composite, word)
    keep_only(game, hearer, composite, word)
    return game.outcome.success


def produce(game: Struct, agent: int, composite: int, element: np.ndarray, turn: float) -> int:
    """One of the agent's words, if its concept fits. `turn`, from 0 up to 1, says which."""
    words = entries_for(game.lexicon, agent, composite)
    if len(words) and membership(game, agent, composite, element) >= game.speak_at:
        return words[int(turn * len(words))].subkey
    return NO_WORD


def infer(game: Struct, hearer: int, composite: int, word: int) -> bool:
    """A word is reason enough to look for a concept, on evidence too weak to coin one."""
    elements, finding = recall(game, hearer), game.finding
    found = (
        find_emergence(game, elements, composite, False)
        and has_attribute(game.element[finding.dimension], finding.emergence)
        and fit_concept(game, elements, composite)
    )
    if found:
        keep_concept(game, hearer, composite, word, game.cause.infer)
    return found


def keep_only(game: Struct, agent: int, composite: int, word: int) -> None:
    words = entries_for(game.lexicon, agent, composite)
    for index in range(len(words) - 1, -1, -1):  # so that a removal moves none still to come
        if words[index].subkey != word:
            remove(game.lexicon, agent, composite, words[index].subkey, game.cause.align)


def between_games(game: Struct) -> None:
    turn_over(game)
    timestep = len(game.network.neighbours) or game.agents * (game.agents - 1)
    if game.step > 1 and (game.step - 1) % (game.check_every * timestep) == 0:
        for agent in range(game.agents):
            elements = recall(game, agent)
            for composite in range(COMPOSITES):
                if count_exemplars(elements, composite) >= game.min_exemplars:
                    check(game, agent, elements, composite)


def check(game: Struct, agent: int, elements: np.ndarray, composite: int) -> None:
    if has_concept(game, agent, composite):
        recall_concept(game, agent, composite)
        if fit_concept(game, elements, composite):
            keep_fit(game, agent, composite, game.cause.refit)
    elif find_emergence(game, elements, composite, True) and fit_concept(game, elements, composite):
        keep_concept(game, agent, composite, new_word(game), game.cause.coin)
        put(game.coined, agent, composite, 0, game.step, game.cause.coin)


_MEMORY = Table("memory", (Column("slot"), DIMENSION))
_SAYS = "{speaker} asserts {composite} and adds {word}. "
_EVIDENCE = (
    "(in {exemplars} exemplars, the mean of x{attribute} was {emergence} beyond that of either"
    " label, with standard error {standard_error})"
)


@attrs.frozen(kw_only=True)
class Coining(Weights):
    """Notice an emergent attribute, coin a concept and a word, and spread them. Our extension."""

    memory_size: int = attrs.field(
        default=200, validator=between(FEWEST_TO_FIT, 100_000), metadata=FIXED
    )
    """How many of the latest elements a listener remembers."""
    check_every: int = attrs.field(default=5, validator=between(1, 10_000))
    """Timesteps between each agent's checks. A timestep has a game for each ordered pair."""
    min_exemplars: int = attrs.field(default=20, validator=between(FEWEST_TO_FIT))
    """The fewest exemplars of a composite from which an agent concludes anything."""
    min_emergence: float = attrs.field(default=0.1, validator=between(0, 1))
    """To coin a word, the exemplars' mean must lie this far beyond both of its labels' means."""
    standard_errors: float = attrs.field(default=3.0, validator=between(0))
    """It must also lie this many standard errors beyond them."""
    breadth: float = attrs.field(default=4.0, validator=between(0, 1000))
    """A concept's μ falls to 0 at this many times its instances' mean distance."""
    speak_at: float = attrs.field(default=0.5, validator=between(0, 1))
    """The least μ at which a speaker adds the concept's word."""

    tables: ClassVar = (
        *Weights.tables,
        Table("lexicon", (COMPOSITE, Column("word", "word")), "strength"),
        Table("prototype", (COMPOSITE, DIMENSION)),
        Table("threshold", (COMPOSITE,), "distance"),
        Table("attribute", (COMPOSITE,), "number"),
        Table("emergence", (COMPOSITE,), "difference"),
        Table("standard_error", (COMPOSITE,)),
        Table("exemplars", (COMPOSITE,), "count"),
        Table("coined", (COMPOSITE,), "step"),
        Table("heard", (), "elements"),
        _MEMORY,
    )
    columns: ClassVar = (*Weights.columns, COMPOSITE, Column("word", "word"))
    outcomes: ClassVar = (
        Outcome("no_word", "{speaker} asserts {composite}. {hearer} rates that {rating}."),
        Outcome("success", _SAYS + "{hearer} knows the word, and both keep only it.", success=True),
        Outcome("adopted", _SAYS + "{hearer} adds the word to its own concept."),
        Outcome("inferred", _SAYS + "{hearer} forms a concept for the word."),
        Outcome("no_concept", _SAYS + "{hearer} finds no concept for the word."),
        Outcome("mismatch", _SAYS + "{hearer} has a concept whose attribute the element lacks."),
    )
    causes: ClassVar = (
        *Weights.causes,
        Cause("remember"),
        Cause("coin", "invent", sentence="coined {word} for {composite} " + _EVIDENCE),
        Cause(
            "infer", "adopt", sentence="took {word} for a new concept of {composite} " + _EVIDENCE
        ),
        Cause("adopt", "adopt"),
        Cause("align", "forget"),
        Cause("refit"),
    )
    parts: ClassVar = {**Weights.parts, WORLD: "emergent"}
    defaults: ClassVar = {
        "games": 18_000,
        "measure_every": 900,  # each utility takes as long as some 10,000 games
        "measures": ["concepts", "word_agreement", "utility", "word_gain"],
    }

    born = staticmethod(born)
    between = staticmethod(between_games)
    play = staticmethod(play)

    def asserted(self, dimensions: int) -> int:
        return ASSERTED

    def build(self, stage: Stage) -> dict[str, Any]:
        built = super().build(stage)
        if (dimensions := built["world"].dimensions) <= ASSERTED:
            raise BadInput(
                f"coining needs a world of at least 3 dimensions, not {dimensions}: two to assert,"
                " and one in which something can emerge."
            )
        if self.min_exemplars > self.memory_size:
            raise BadInput(
                f"game.min_exemplars is {self.min_exemplars}, but game.memory_size is only"
                f" {self.memory_size}, so no agent could ever coin a word."
            )
        remembered = stage.agents * self.memory_size * dimensions
        check_entries(remembered, "agents × game.memory_size × dimensions")
        finding = Struct(
            dimension=0, emergence=0.0, standard_error=0.0, exemplars=0,
            first=0.0, second=0.0, third=0.0, threshold=0.0,
        )  # fmt: skip
        return built | {"finding": finding, "recalled": np.zeros((self.memory_size, dimensions))}

    def populate(self, stage: Stage) -> dict[str, Any]:
        fields, dimensions = super().populate(stage), stage.part(WORLD).dimensions
        for agent, given in given_states(stage, fields["starting"]):
            check_memory(agent, given, self.memory_size, dimensions)
            check_concepts(agent, given, dimensions)
        # The slots that a state leaves out stay, blank.
        fields["starting"].replaces[:, self.tables.index(_MEMORY)] = False
        return fields


@hookimpl
def register_games() -> dict[str, type]:
    return {"coining": Coining}
