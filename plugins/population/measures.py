"""Measures that suit any game."""

import math
from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import Stage, Struct, hookimpl


@attrs.frozen
class SuccessRate:
    """The share of games since the previous measure that succeeded."""

    windowed: ClassVar = True

    def build(self, stage: Stage) -> dict[str, Any]:
        return {"succeeds": np.array([outcome.success for outcome in stage.setup.game.outcomes])}

    def compute(self: Any, game: Struct) -> float:
        games = successes = 0
        for outcome in range(len(game.counts)):
            games += game.counts[outcome]
            successes += game.counts[outcome] * self.succeeds[outcome]
        return successes / games if games else math.nan


@hookimpl
def register_measures() -> dict[str, type]:
    return {"success_rate": SuccessRate}
