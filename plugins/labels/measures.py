"""Measures of the weights that agents hold."""

import math
from typing import Any, ClassVar

import attrs

from ...kernel import BadInput, Stage, Struct, get, hookimpl
from .weights import Weights
from .worlds import WORLD, dimension_names


@attrs.frozen
class _OfWeight:
    dimension: int | str = 1
    """Its number from 1, or the heading of a table's column. The first has the paper's λ."""

    for_game: ClassVar = Weights

    def build(self, stage: Stage) -> dict[str, Any]:
        game: Any = stage.setup.game
        names = dimension_names(stage.part(WORLD))
        names = names[: game.asserted(len(names))]
        places = {at + 1: at for at in range(len(names))} | {n: at for at, n in enumerate(names)}
        if self.dimension not in places:
            raise BadInput(
                f"measures: there is no weight on dimension {self.dimension}."
                f" Choose from: {', '.join(map(str, names))}."
            )
        return {"key": places[self.dimension]}


@attrs.frozen
class WeightMean(_OfWeight):
    """The population's mean weight on one dimension."""

    def compute(self: Any, game: Struct) -> float:
        return mean_weight(game, self.key)


@attrs.frozen
class WeightSD(_OfWeight):
    """The sample standard deviation, between agents, of the weight on one dimension."""

    def compute(self: Any, game: Struct) -> float:
        mean, squares = mean_weight(game, self.key), 0.0
        for agent in range(game.agents):
            squares += (get(game.weights, agent, self.key, 0, 0.0) - mean) ** 2
        return math.sqrt(squares / (game.agents - 1))


def mean_weight(game: Struct, dimension: int) -> float:
    total = 0.0
    for agent in range(game.agents):
        total += get(game.weights, agent, dimension, 0, 0.0)
    return total / game.agents


@hookimpl
def register_measures() -> dict[str, type]:
    return {"weight_mean": WeightMean, "weight_sd": WeightSD}
