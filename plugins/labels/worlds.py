"""Environments as the `world` of a game."""

from typing import Any

import numpy as np

from ...kernel import Kind, RunFailed, Stage, Stream, Struct, hookimpl, uniform
from .environments import Beta, Emergent, Environment, Normal, Rows, Uniform, require_environment
from .table import Objects

WORLD = Kind("world", "register_worlds", methods=("attribute",))


def dimension_names(environment: Environment) -> list[Any]:
    """What people call the dimensions: their own names, or numbers from 1 as in the paper."""
    return list(getattr(environment, "names", ()) or range(1, environment.dimensions + 1))


def build_world(stage: Stage) -> Struct:
    environment = stage.part(WORLD)
    require_environment(environment)
    stage.label("dimension", dimension_names(environment))
    return Struct(
        environment=stage.bind(environment),
        attribute=type(environment).attribute,
        dimensions=environment.dimensions,
        draw=Struct(dimension=0, uniforms=np.zeros(environment.uniforms)),
    )


def draw_element(world: Struct, stream: Stream, element: np.ndarray) -> None:
    draw = world.draw
    for index in range(len(draw.uniforms)):
        draw.uniforms[index] = uniform(stream)
    for dimension in range(len(element)):
        draw.dimension = dimension
        element[dimension] = value = world.attribute(world.environment, draw)
        if not 0 <= value <= 1:
            raise RunFailed("the world's `attribute` returned a value that is not from 0 to 1.")


@hookimpl
def register_worlds() -> dict[str, type]:
    return {
        "uniform": Uniform,
        "beta": Beta,
        "normal": Normal,
        "rows": Rows,
        "emergent": Emergent,
        "table": Objects,
    }
