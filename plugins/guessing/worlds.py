"""Worlds for the guessing game.

A world is a list of scenes, a scene a list of objects, and an object the list of categories that
discriminate it in that scene.
"""

import itertools
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import attrs
import numpy as np

from ...kernel import BadInput, Kind, Stage, Struct, between, hookimpl
from ..lexicon.speech import NOTHING

World = Sequence[Sequence[Sequence[int]]]

WORLD = Kind("world", "register_worlds", methods=("make_scenes",))
MAX_CELLS = 10**8  # scenes × categories
MAX_DRAWN = 10**7  # the same for a random world, which tries hundreds of objects for each scene
_EQUATION_1 = ((1, 2), (3, 4)), ((1, 3), (2, 4)), ((1, 4), (2, 3))
_TRIES, _BATCH = 10_000, 100


@attrs.frozen
class Equation1:
    """The paper's equation (1): three scenes that pair off four categories in every way."""

    def make_scenes(self, rng: np.random.Generator) -> World:
        return _EQUATION_1


@attrs.frozen
class Scenes:
    """A world that you list."""

    scenes: tuple = _EQUATION_1
    """Scenes of objects of category numbers, such as [[[1, 2], [3]], [[1], [2, 3]]]."""

    def make_scenes(self, rng: np.random.Generator) -> World:
        return self.scenes


@attrs.frozen
class RandomWorld:
    """Scenes of 2 to 4 objects, told apart by random intervals on sensory channels."""

    categories: int = attrs.field(default=4, validator=between(1, 1000))
    """Intervals on each channel."""
    channels: int = attrs.field(default=5, validator=between(2, 100))
    """How many values each object has."""
    size: int = attrs.field(default=10, validator=between(1, 10_000))
    """How many scenes there are."""

    def __attrs_post_init__(self) -> None:
        if (drawn := self.size * self.channels * self.categories) > MAX_DRAWN:
            raise BadInput(
                f"size × channels × categories come to {drawn:,}. The limit is {MAX_DRAWN:,}."
            )

    def make_scenes(self, rng: np.random.Generator) -> World:
        for _ in range(1000):
            intervals = np.sort(rng.random((2, self.channels, self.categories)), axis=0)
            drawn = (_draw_scene(intervals, rng) for _ in range(self.size))
            scenes = list(itertools.takewhile(len, drawn))
            if len(scenes) == self.size:
                # Of the categories that discriminate exactly the same objects, one is enough.
                kept = np.sort(np.unique(np.vstack(scenes), axis=1, return_index=True)[1])
                return [[(1 + kept[thing[kept]]).tolist() for thing in scene] for scene in scenes]
        raise BadInput("so few categories cannot tell the objects of a scene apart. Add some.")


def _draw_scene(intervals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[object, category] → discriminates. Empty if no try lets every object be told apart."""
    low, high = intervals
    for _ in range(_TRIES // _BATCH):
        present = np.arange(4) < rng.integers(2, 5, (_BATCH, 1))
        values = rng.random((_BATCH, 4, len(low), 1))
        inside = ((low <= values) & (values <= high)).reshape(_BATCH, 4, -1) & present[..., None]
        alone = inside & (inside.sum(axis=1, keepdims=True) == 1)
        if len(good := np.flatnonzero((alone.any(axis=2) == present).all(axis=1))):
            return alone[good[0]][present[good[0]]]
    return np.empty(0)


def complexity(world: World) -> float:
    """How many categories discriminate an object: the mean in a scene, averaged over scenes."""
    return fmean(fmean(len(thing) for thing in scene) for scene in world)


def checked(world: Any) -> list[list[list[int]]]:
    def items(value: Any, where: str, holds: str) -> list[Any]:
        if not isinstance(value, list | tuple | set | frozenset | np.ndarray) or not len(value):
            raise BadInput(f"{where} must be a list of one or more {holds}, not {value!r}.")
        return list(value)

    scenes = []
    for s, scene in enumerate(items(world, "world.scenes", "scenes")):
        where = f"world.scenes[{s}]"
        things = items(scene, where, "objects")
        things = [items(thing, f"{where}[{o}]", "categories") for o, thing in enumerate(things)]
        seen = set()
        for category in itertools.chain(*things):
            if isinstance(category, bool) or not isinstance(category, int | np.integer):
                raise BadInput(f"{where}: a category is a whole number, not {category!r}.")
            if category in seen:
                raise BadInput(
                    f"{where} has category {category} twice: it can fit one object only."
                )
            seen.add(category)
        scenes.append([sorted(map(int, thing)) for thing in things])
    return scenes


def build_world(stage: Stage) -> Struct:
    """In the game, categories are numbered from 0. The log shows the user's numbers."""
    scenes = stage.material("world", lambda rng: checked(stage.part(WORLD).make_scenes(rng)))
    things = [thing for scene in scenes for thing in scene]
    labels = sorted(set().union(*things))
    if len(scenes) * len(labels) > MAX_CELLS:
        raise BadInput(f"the world is too large: scenes × categories may be at most {MAX_CELLS:,}.")
    stage.label("category", labels)
    number = {label: index for index, label in enumerate(labels)}
    referents = np.full((len(scenes), len(labels)), NOTHING, np.int32)
    for s, scene in enumerate(scenes):
        for o, thing in enumerate(scene):
            referents[s, [number[label] for label in thing]] = o
    return Struct(
        referents=referents,
        first_object=np.cumsum([0, *map(len, scenes)]),
        first_category=np.cumsum([0, *map(len, things)]),
        categories=np.array([number[label] for thing in things for label in thing]),
        widest=max(map(len, scenes)),
    )


def objects_in(world: Struct, scene: int) -> int:
    return world.first_object[scene + 1] - world.first_object[scene]


def discriminating(world: Struct, scene: int, thing: int) -> np.ndarray:
    """The paper's D."""
    at = world.first_object[scene] + thing
    return world.categories[world.first_category[at] : world.first_category[at + 1]]


@hookimpl
def register_worlds() -> dict[str, type]:
    return {"equation-1": Equation1, "scenes": Scenes, "random": RandomWorld}
