"""Nine ideas about learning, each a few lines long. All of them run compiled.

whorf run guessing --plugin docs/examples/rules.py --sweep update=practised,fading --set repeats=20
"""

import math
from typing import ClassVar

import attrs
import numpy as np

from whorf.kernel import hookimpl
from whorf.plugins.lexicon import Birth, Candidate, Rival, Use


def towards(strength, reinforce, rate):
    """The paper's update, forgetting at 0.25."""
    moved = strength + rate * ((1.0 if reinforce else 0.0) - strength)
    return moved if reinforce or moved > 0.25 else 0.0


@attrs.frozen
class ByRole:
    """Speaker and hearer learn at different rates."""

    speaker: float = 0.1
    hearer: float = 0.4

    def update(self, use: Use) -> float:
        return towards(use.strength, use.reinforce, self.speaker if use.is_speaker else self.hearer)


@attrs.frozen
class Practised:
    """The rate falls with the number of times that this entry has been used."""

    rate: float = 0.5
    notes: ClassVar = {"uses": 0.0}

    def update(self, use: Use) -> float:
        if not use.is_rival:
            use.notes.uses += 1
        return towards(use.strength, use.reinforce, self.rate / math.sqrt(max(1, use.notes.uses)))


@attrs.frozen
class Ageing:
    """The rate falls with the agent's age."""

    rate: float = 0.5
    halved_at: float = 500.0

    def update(self, use: Use) -> float:
        return towards(use.strength, use.reinforce, self.rate / (1 + use.age / self.halved_at))


@attrs.frozen
class Proportional:
    """Inhibition grows with the winner's strength, and hits homonyms half as hard."""

    force: float = 0.2

    def inhibit(self, rival: Rival) -> float:
        return rival.strength - self.force * rival.winner * (1.0 if rival.is_synonym else 0.5)


@attrs.frozen
class Inattentive:
    """An update happens only with some chance."""

    chance: float = 0.5

    def update(self, use: Use) -> float:
        if use.random >= self.chance:
            return use.strength
        return towards(use.strength, use.reinforce, 0.3)


@attrs.frozen
class Ramp:
    """λ rises from 0 to 1 over the first games."""

    ramp: int = 1000

    def score(self, category: Candidate) -> float:
        weight = min(1.0, category.step / self.ramp)
        return category.ontological ** (1 - weight) * category.lexical**weight


@attrs.frozen
class Fading:
    """At its next use, an entry has faded by the time since its last."""

    half_life: float = 2000.0
    notes: ClassVar = {"last_used": 0.0}

    def initial(self, birth: Birth) -> float:
        birth.notes.last_used = birth.step
        return 0.5

    def update(self, use: Use) -> float:
        faded = use.strength * 0.5 ** (max(0.0, use.step - use.notes.last_used) / self.half_life)
        use.notes.last_used = use.step
        return towards(faded, use.reinforce, 0.3)


@attrs.frozen
class Wary:
    """An adopted word starts weaker than an invented one."""

    def initial(self, birth: Birth) -> float:
        return 0.3 if birth.adopted else 0.6

    def update(self, use: Use) -> float:
        return towards(use.strength, use.reinforce, 0.3)


@attrs.frozen
class Shaped:
    """The rate depends on the strength, along a curve that is chosen by name."""

    curve: str = "bell"
    rates: tuple[float, float] = (0.3, 0.4)
    """For a reinforcement, and for an inhibition."""

    def update(self, use: Use) -> float:
        rate = self.rates[0] if use.reinforce else self.rates[1]
        if self.curve == "bell":
            rate *= np.exp(-((use.strength - 0.5) ** 2))
        elif self.curve == "sine":
            rate *= math.sin(math.pi * use.strength / 2)
        return towards(use.strength, use.reinforce, rate)


@hookimpl
def register_update_rules():
    return {
        "by-role": ByRole,
        "practised": Practised,
        "ageing": Ageing,
        "inattentive": Inattentive,
        "fading": Fading,
        "wary": Wary,
        "shaped": Shaped,
    }


@hookimpl
def register_inhibition_rules():
    return {"proportional": Proportional}


@hookimpl
def register_feedback_rules():
    return {"ramp": Ramp}
