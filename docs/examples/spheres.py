"""A third way to form categories: a sphere around an object that could not be told apart.

whorf run colours --plugin docs/examples/spheres.py --set categoriser=spheres
"""

import math

import attrs
import numpy as np

from whorf.kernel import Column, Table, entries_for, get, hookimpl, put, remove
from whorf.plugins.grounded import add_category, distance


@attrs.frozen
class Spheres:
    """Match whatever lies within a radius of a remembered object."""

    reach: float = 0.8
    """The radius, as a share of the distance to the nearest other object of that scene."""

    def build(self, stage, space):
        return {
            "centres": stage.add_table(Table("centre", [Column("category"), Column("channel")])),
            "radii": stage.add_table(Table("radius", [Column("category")])),
            "point": np.zeros(len(space.channels)),  # scratch space, not memory
        }

    def matches(self, game, agent, category, thing):
        for entry in entries_for(game.tables[self.centres], agent, category):
            self.point[entry.subkey] = entry.value
        radius = get(game.tables[self.radii], agent, category, 0, 0.0)
        return distance(game, self.point, game.scene.objects[thing]) < radius

    def grow(self, game, agent, topic):
        objects, nearest = game.scene.objects, math.inf
        for thing in range(game.scene.size):
            if thing != topic:
                nearest = min(nearest, distance(game, objects[topic], objects[thing]))
        category, cause = game.step, game.cause.add  # at most one agent grows in a game
        add_category(game, agent, category, cause)
        put(game.tables[self.radii], agent, category, 0, self.reach * nearest, cause)
        for channel in range(game.world.channels):
            put(game.tables[self.centres], agent, category, channel, objects[topic, channel], cause)

    def discard(self, game, agent, category, cause):
        remove(game.tables[self.radii], agent, category, 0, cause)
        for channel in range(game.world.channels):
            remove(game.tables[self.centres], agent, category, channel, cause)


@hookimpl
def register_categorisers():
    return {"spheres": Spheres}
