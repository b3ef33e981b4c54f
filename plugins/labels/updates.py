"""Weight update rules: what a listener's weight on one dimension becomes, after a dialogue."""

import attrs

from ...kernel import Kind, Notes, Question, between, hookimpl


@attrs.define
class Dialogue:
    """A dialogue, as it bears on one dimension. A rule's `reweigh` gets one for each dimension.

    The game counts an answer below 0 as 0, and scales the answers to sum to 1. Every field has a
    default, so a test can make one up.
    """

    weight: float = 0.5
    """The listener's weight on this dimension now: the paper's λ."""
    fit: float = 0.9
    """How well this dimension's asserted label fits the element, from 0.5 to 1."""
    rating: float = 0.75
    """How well the whole assertion fits, by the listener's weights: the paper's μ."""
    reliability: float = 0.8
    """The speaker's: the paper's w."""
    best_fit: float = 0.9
    """The highest fit of any dimension."""
    best_is_tied: bool = False
    """Whether several dimensions have it."""
    worst_fit: float = 0.6
    """The lowest fit of any dimension."""
    worst_is_tied: bool = False
    """Whether several dimensions have it."""
    speaker_weight: float = 0.5
    """The speaker's weight on this dimension, which the paper's listener never learns."""
    dimension: float = 1.0
    """Which dimension this is, from 1."""
    dimensions: float = 2.0
    """How many there are."""
    step: float = 1.0
    """The number of the game."""
    random: float = 0.5
    """A draw from 0 up to 1, which is the same for every dimension of this dialogue."""
    notes: Notes = attrs.field(factory=Notes)
    """The numbers that the rules have declared for each weight. Assign to keep a new value."""


WEIGHT_UPDATE = Kind(
    "weight_update", "register_weight_update_rules", (Question("reweigh", Dialogue),)
)


@attrs.frozen
class _Gradual:
    rate: float = attrs.field(default=0.001, validator=between(0, 1))
    """The share of the way that one dialogue moves the weights: the paper's h."""


@attrs.frozen
class LewisLawry(_Gradual):
    """Move towards weights that would rate the assertion as high as its speaker's reliability."""

    def reweigh(self, dialogue: Dialogue) -> float:
        return dialogue.weight + self.rate * _raising(dialogue)


@attrs.frozen
class Altered(_Gradual):
    """The same, and also move to lower a rating that is above the speaker's reliability."""

    def reweigh(self, dialogue: Dialogue) -> float:
        return dialogue.weight + self.rate * (_raising(dialogue) + _lowering(dialogue))


def _raising(dialogue: Dialogue) -> float:
    wanted, room = dialogue.reliability - dialogue.rating, dialogue.best_fit - dialogue.rating
    return 0.0 if dialogue.best_is_tied else _pull(dialogue, dialogue.best_fit, wanted, room)


def _lowering(dialogue: Dialogue) -> float:
    wanted, room = dialogue.rating - dialogue.reliability, dialogue.rating - dialogue.worst_fit
    return 0.0 if dialogue.worst_is_tied else _pull(dialogue, dialogue.worst_fit, wanted, room)


def _pull(dialogue: Dialogue, favoured: float, wanted: float, room: float) -> float:
    """The paper's A − λ. All weight on the `favoured` fit would move the rating by `room`."""
    if wanted <= 0 or room <= 0:
        return 0.0
    return min(1.0, wanted / room) * ((dialogue.fit == favoured) - dialogue.weight)


@hookimpl
def register_weight_update_rules() -> dict[str, type]:
    return {"lewis-lawry": LewisLawry, "altered": Altered}
