"""What a description is worth: the chance that a listener picks out its target. Nobody learns."""

from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import (
    NO_WORD,
    BadInput,
    Stage,
    Stream,
    Struct,
    below,
    between,
    draw_pair,
    get,
    has,
    hookimpl,
    uniform,
)
from ..population.network import draw_edge, edge_in_turn
from .coining import Coining, produce
from .concepts import composite_of, membership, signed
from .weights import fit_of
from .worlds import WORLD, draw_element

WORD, CONJUNCTION, LABEL = range(3)
MAX_DRAWN = 10**9  # values, each time that a measure is taken


@attrs.frozen
class _Trials:
    trials: int = attrs.field(default=20_000, validator=between(1, 10_000_000))
    """Each draws a speaker, a listener, a target and its distractors."""
    distractors: int = attrs.field(default=4, validator=between(1, 1000))
    """The other elements that the listener chooses among."""

    for_game: ClassVar = Coining
    credit: ClassVar[tuple[float, float, float]]
    """What the scores with the word, the conjunction and the label each count for."""

    def build(self, stage: Stage) -> dict[str, Any]:
        drawn = self.trials * (1 + self.distractors) * stage.part(WORLD).dimensions
        if drawn > MAX_DRAWN:
            raise BadInput(
                f"measures: trials × (distractors + 1) × dimensions come to {drawn:,}."
                f" The limit is {MAX_DRAWN:,}."
            )
        # Streams of one name give the same draws, so all four measures score the same trials.
        return {"draws": stage.stream("utility")}

    def compute(self: Any, game: Struct) -> float:
        scene, total = np.zeros((1 + self.distractors, len(game.element))), 0.0
        for _ in range(self.trials):
            speaker, listener = draw_partners(game, self.draws)
            for thing in range(len(scene)):
                draw_element(game.world, self.draws, scene[thing])
            composite = composite_of(scene[0, 0], scene[0, 1])
            word = produce(game, speaker, composite, scene[0], uniform(self.draws))
            understood = word != NO_WORD and has(game.lexicon, listener, composite, word)
            for way in range(len(self.credit)):
                if self.credit[way]:
                    used = CONJUNCTION if way == WORD and not understood else way
                    total += self.credit[way] * score(game, listener, composite, scene, used)
        return total / self.trials


def draw_partners(game: Struct, draws: Stream) -> tuple[int, int]:
    """A speaker and a listener, as often as they meet in games."""
    network = game.network
    if network.complete:
        return draw_pair(draws, game.agents)
    if game.round_robin:
        return edge_in_turn(network, below(draws, len(network.neighbours)))
    first, second = draw_edge(network, draws)
    return (second, first) if game.hearer_first else (first, second)


def score(game: Struct, listener: int, composite: int, scene: np.ndarray, way: int) -> float:
    """The target is the scene's first element. A tie for first place shares the point."""
    if way == LABEL:
        first = 1.0 * (fit_of(scene[0, 0]) >= fit_of(scene[0, 1]))
        second = 1 - first
    else:
        first = get(game.weights, listener, 0, 0, 0.0)
        second = get(game.weights, listener, 1, 0, 0.0)
    target, ties = 0.0, 0
    for thing in range(len(scene)):
        if way == WORD:
            rating = membership(game, listener, composite, scene[thing])
        else:
            rating = first * signed(composite, 0, scene[thing, 0])
            rating += second * signed(composite, 1, scene[thing, 1])
        if thing == 0:
            target = rating
        elif rating > target:
            return 0.0
        ties += rating == target
    return 1 / ties


@attrs.frozen
class Utility(_Trials):
    """The chance of picking out the target, by the coined word where speaker and listener can."""

    credit: ClassVar = 1.0, 0.0, 0.0


@attrs.frozen
class ConjunctionUtility(_Trials):
    """The chance of picking out the target, by the conjunction alone."""

    credit: ClassVar = 0.0, 1.0, 0.0


@attrs.frozen
class LabelUtility(_Trials):
    """The chance of picking out the target, by the one signed label that fits it best."""

    credit: ClassVar = 0.0, 0.0, 1.0


@attrs.frozen
class WordGain(_Trials):
    """How much coined words add to the chance of picking out the target."""

    credit: ClassVar = 1.0, -1.0, 0.0


@hookimpl
def register_measures() -> dict[str, type]:
    return {
        "utility": Utility,
        "conjunction_utility": ConjunctionUtility,
        "label_utility": LabelUtility,
        "word_gain": WordGain,
    }
