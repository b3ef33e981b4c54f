"""Measures of the agents' categories."""

import math
from typing import Any, ClassVar

import attrs

from ...kernel import BadInput, Outcome, Stage, Struct, entries, hookimpl
from ..population.measures import ShareOfGames
from .game import GroundedGame

MAX_COMPARED = 2000


@attrs.frozen
class DiscriminativeSuccess(ShareOfGames):
    """The share of games since the previous measure in which the speaker had a category."""

    for_game: ClassVar = GroundedGame

    def counts(self, outcome: Outcome) -> bool:
        return outcome.name != "no_category"


@attrs.frozen
class OntologySize:
    """Categories per agent."""

    for_game: ClassVar = GroundedGame

    def compute(self, game: Struct) -> float:
        total = 0
        for agent in range(game.agents):
            total += len(entries(game.ontology, agent))
        return total / game.agents


@attrs.frozen
class CategoryDistance:
    """The mean distance from an agent's category to another agent's nearest, over ordered pairs."""

    for_game: ClassVar = GroundedGame

    def build(self, stage: Stage) -> dict[str, Any]:
        if stage.agents > MAX_COMPARED:
            raise BadInput(
                f"category_distance compares every pair of agents, and there are {stage.agents:,}."
                f" The limit is {MAX_COMPARED:,}."
            )
        return {}

    def compute(self, game: Struct) -> float:
        total, pairs = 0.0, 0
        for agent in range(game.agents):
            held = entries(game.ontology, agent)
            for other in range(game.agents):
                if other != agent and len(held) and len(entries(game.ontology, other)):
                    pairs += 1
                    for own in held:
                        total += to_nearest(game, agent, own.key, other) / len(held)
        return total / pairs if pairs else math.nan


def to_nearest(game: Struct, agent: int, category: int, other: int) -> float:
    least = math.nan  # and so it stays, for a categoriser that has no `difference`
    for theirs in entries(game.ontology, other):
        gap = game.difference(game.categoriser, game, agent, category, other, theirs.key)
        if math.isnan(least) or gap < least:
            least = gap
    return least


@hookimpl
def register_measures() -> dict[str, type]:
    return {
        "discriminative_success": DiscriminativeSuccess,
        "ontology_size": OntologySize,
        "category_distance": CategoryDistance,
    }
