"""Measures that suit any game."""

import math
from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import Outcome, Stage, Struct, hookimpl
from .pairs import BetweenGroups, group_numbers


@attrs.frozen
class ShareOfGames(BetweenGroups):
    """The base of a measure that is the share of recent games with certain outcomes."""

    windowed: ClassVar = True

    def counts(self, outcome: Outcome) -> bool:
        raise NotImplementedError

    def build(self, stage: Stage) -> dict[str, Any]:
        return {
            "counted": np.array([*map(self.counts, stage.setup.game.outcomes)]),
            "speaking": group_numbers(stage, self.group),
            "hearing": group_numbers(stage, self.hearers or self.group),
        }

    def compute(self: Any, game: Struct) -> float:
        games = counted = 0
        for speakers in self.speaking:
            for hearers in self.hearing:
                for outcome in range(len(self.counted)):
                    games += game.counts[speakers, hearers, outcome]
                    counted += game.counts[speakers, hearers, outcome] * self.counted[outcome]
        return counted / games if games else math.nan


@attrs.frozen
class SuccessRate(ShareOfGames):
    """The share of games since the previous measure that succeeded."""

    def counts(self, outcome: Outcome) -> bool:
        return outcome.success


@hookimpl
def register_measures() -> dict[str, type]:
    return {"success_rate": SuccessRate}
