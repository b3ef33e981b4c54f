"""Update rules: an entry's strength after it was used. At 0 or less, the entry is forgotten."""

from typing import ClassVar

import attrs

from ...kernel import between, hookimpl
from .records import Birth, Use


@attrs.frozen
class RescorlaWagner:
    """Move a share of the way to 1 or to 0 (De Beule & De Vylder 2005)."""

    rate: float = attrs.field(default=0.3, validator=between(0, 1))
    """That share: the paper's p."""
    forget_at: float = attrs.field(default=0.25, validator=between(0, 1))
    """Forget an entry that an inhibition leaves this weak. Fitted by us, not in the paper."""

    def update(self, use: Use) -> float:
        if use.reinforce:
            return use.strength + self.rate * (1 - use.strength)
        weakened = use.strength - self.rate * use.strength
        return weakened if weakened > self.forget_at else 0.0


@attrs.frozen
class Additive:
    """Gain or lose a fixed amount, up to a strength of 1."""

    gain: float = attrs.field(default=0.1, validator=between(0, 1))
    """Added by a reinforcement."""
    loss: float = attrs.field(default=0.1, validator=between(0, 1))
    """Taken by an inhibition."""

    def update(self, use: Use) -> float:
        return min(1.0, use.strength + (self.gain if use.reinforce else -self.loss))


@attrs.frozen
class Frequency:
    """Count an entry's reinforcements, from 1, and never weaken it."""

    def initial(self, birth: Birth) -> float:
        return 1.0

    def update(self, use: Use) -> float:
        return use.strength + 1 if use.reinforce else use.strength


@attrs.frozen
class Bayesian:
    """The posterior mean chance of reinforcement, from a symmetric beta prior."""

    prior: float = attrs.field(default=2.0, validator=between(0))
    """How many observations the prior is worth. 2 is the uniform prior."""
    forget_at: float = attrs.field(default=0.25, validator=between(0, 1))
    """Forget an entry that an inhibition leaves this weak."""

    notes: ClassVar = {"observations": 0.0}

    def update(self, use: Use) -> float:
        use.notes.observations += 1
        seen = 1.0 if use.reinforce else 0.0
        mean = use.strength + (seen - use.strength) / (self.prior + use.notes.observations)
        return mean if use.reinforce or mean > self.forget_at else 0.0


@attrs.frozen
class NoUpdate:
    """Change nothing."""

    start: float = attrs.field(default=0.5, validator=between(0))
    """The strength of a new entry."""

    def initial(self, birth: Birth) -> float:
        return self.start

    def update(self, use: Use) -> float:
        return use.strength


@hookimpl
def register_update_rules() -> dict[str, type]:
    return {
        "rescorla-wagner": RescorlaWagner,
        "additive": Additive,
        "frequency": Frequency,
        "bayesian": Bayesian,
        "none": NoUpdate,
    }
