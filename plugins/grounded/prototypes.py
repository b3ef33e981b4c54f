"""Prototypes: a category is a point, and an object belongs to the nearest.

A prototype's number is the step at which it was made, so the older has the lower number.
"""

import math
from typing import Any

import attrs
import numpy as np

from ...kernel import (
    BadInput,
    Column,
    Stage,
    Struct,
    Table,
    between,
    entries,
    entries_for,
    hookimpl,
    put,
    remove,
)
from ..lexicon.speech import NOTHING
from .categories import Categoriser, add_category, merge_categories
from .scenes import MAX_OBJECTS, Space, distance, usual_spacing

PROTOTYPE = Table("prototype", (Column("category"), Column("channel")))


@attrs.frozen
class Prototypes(Categoriser):
    """Add, shift, merge and forget prototypes (after Steels & Belpaeme 2005)."""

    shift_rate: float = attrs.field(default=0.05, validator=between(0, 1))
    """The share of the way to the topic that a prototype moves when it adapts."""
    merge_distance: float | None = attrs.field(default=None, validator=between(0))
    """Merge prototypes that come closer than this. Left out, it suits the world: 25 for chips."""

    def build(self, stage: Stage, space: Space) -> dict[str, Any]:
        given = self.merge_distance
        return {
            "table": stage.add_table(PROTOTYPE),
            "merge_distance": usual_spacing(stage, space) / 2 if given is None else float(given),
            "nearest": np.zeros(MAX_OBJECTS, np.int64),
            "points": np.zeros((2, len(space.channels))),
        }

    def check_start(self, stage: Stage, agent: int, given: dict[str, np.ndarray]) -> None:
        held, placed = given["ontology"]["key"], given["prototype"]["key"]
        whose = f"start: agent {agent} has"
        for category in np.setdiff1d(np.r_[placed, given["lexicon"]["key"]], held)[:1]:
            raise BadInput(
                f"{whose} a prototype or a word for category {category}, which its ontology lacks."
            )
        if len(placed) != len(held) * len(stage.labels("channel") or ()):
            raise BadInput(f"{whose} a category that needs a prototype on every channel.")

    def look(self: Any, game: Struct, agent: int) -> None:
        for thing in range(game.scene.size):
            self.nearest[thing] = _nearest(self, game, agent, game.scene.objects[thing], NOTHING)

    def matches(self: Any, game: Struct, agent: int, category: int, thing: int) -> bool:
        return self.nearest[thing] == category

    def grow(self: Any, game: Struct, agent: int, topic: int) -> None:
        held = entries(game.ontology, agent)  # a starting state may have taken the step's number
        category = max(game.step, held[-1].key + 1) if len(held) else game.step
        add_category(game, agent, category, game.cause.place)
        _place(self, game, agent, category, game.scene.objects[topic], game.cause.place)

    def adapt(self: Any, game: Struct, agent: int, category: int, topic: int) -> None:
        point = _position(self, game, agent, category, self.points[0])
        for channel in range(len(point)):
            point[channel] += self.shift_rate * (
                game.scene.objects[topic, channel] - point[channel]
            )
        _place(self, game, agent, category, point, game.cause.shift)

        neighbour = _nearest(self, game, agent, point, category)
        if neighbour == NOTHING:
            return
        other = _position(self, game, agent, neighbour, self.points[1])
        if distance(game, point, other) < self.merge_distance:
            for channel in range(len(point)):
                point[channel] = (point[channel] + other[channel]) / 2
            older, younger = min(category, neighbour), max(category, neighbour)
            merge_categories(game, agent, older, younger)
            _place(self, game, agent, older, point, game.cause.merge)

    def discard(self: Any, game: Struct, agent: int, category: int, cause: int) -> None:
        for channel in range(game.world.channels):
            remove(game.tables[self.table], agent, category, channel, cause)

    def difference(self: Any, game: Struct, agent: int, own: int, other: int, theirs: int) -> float:
        point = _position(self, game, agent, own, self.points[0])
        return distance(game, point, _position(self, game, other, theirs, self.points[1]))


def _nearest(self: Struct, game: Struct, agent: int, point: np.ndarray, but: int) -> int:
    """The agent's nearest prototype, `but` for one. On a tie, the oldest."""
    held, channels = entries(game.tables[self.table], agent), game.world.channels
    if channels == 3:  # told that there are three, as in CIELAB, the compiler unrolls the loops
        return _search(game, held, point, but, 3)
    return _search(game, held, point, but, channels)


def _search(game: Struct, held: np.ndarray, point: np.ndarray, but: int, channels: int) -> int:
    least, nearest = math.inf, NOTHING
    for index in range(len(held) // channels):
        first, total = index * channels, 0.0
        for channel in range(channels):
            gap = (held[first + channel].value - point[channel]) * game.world.weights[channel]
            total += gap * gap
        category = held[first].key
        closer = (total < least) & (category != but)
        least = total if closer else least
        nearest = category if closer else nearest
    return nearest


def _position(
    self: Struct, game: Struct, agent: int, category: int, into: np.ndarray
) -> np.ndarray:
    for entry in entries_for(game.tables[self.table], agent, category):
        into[entry.subkey] = entry.value
    return into


def _place(
    self: Struct, game: Struct, agent: int, category: int, point: np.ndarray, cause: int
) -> None:
    for channel in range(len(point)):
        put(game.tables[self.table], agent, category, channel, point[channel], cause)


@hookimpl
def register_categorisers() -> dict[str, type]:
    return {"prototypes": Prototypes}
