"""Objects as values on sensory channels, and the drawing of scenes from them.

Values stay in their own units, so that the log speaks of grams or of CIELAB. `scaled` and
`distance` are where the channels are put on one scale.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ...kernel import BadInput, RunFailed, Stage, Struct, below, notice, uniform

MAX_CHANNELS = 1000
MAX_OBJECTS = 20
MAX_DRAWS = 10_000
_ROOMY = 0.12  # the share of scenes that keep the usual distance, as four chips keep 50


@attrs.frozen(eq=False)
class Space:
    """The objects of a world. Make it once: runs share it, however large it is."""

    channels: tuple[str, ...]
    values: np.ndarray = attrs.field(repr=False)
    """A row for each object. With no rows, every object is drawn afresh from 0 up to 1."""
    low: np.ndarray
    span: np.ndarray
    weights: np.ndarray
    """What a difference on each channel is multiplied by, in a distance."""
    given_spacing: float | None = None
    _gaps: dict[int, np.ndarray] = attrs.field(init=False, factory=dict, repr=False)
    _spacings: dict[int, float] = attrs.field(init=False, factory=dict, repr=False)

    @classmethod
    def of(
        cls, values: np.ndarray, channels: Sequence[str], *,
        scale: bool = True, spacing: float | None = None,
    ) -> "Space":  # fmt: skip
        """With `scale`, distances take each channel as running from 0 to 1."""
        if len(channels) > MAX_CHANNELS:
            raise BadInput(f"has {len(channels):,} channels, and the limit is {MAX_CHANNELS:,}.")
        values = np.ascontiguousarray(values, float).reshape(len(values), len(channels))
        if not (np.abs(values) < 1e150).all():  # or a squared distance could overflow
            raise BadInput("needs values between -1e150 and 1e150.")
        ends = values if len(values) else np.zeros((1, len(channels)))
        span = np.ptp(ends, axis=0)
        span[span == 0] = 1.0
        weights = 1 / span if scale else np.ones_like(span)
        return cls(tuple(channels), values, ends.min(axis=0), span, weights, spacing)

    def gaps(self, size: int) -> np.ndarray:
        """For a fixed sample of scenes, the distance between the closest two objects of each."""
        if size not in self._gaps:
            rng = np.random.default_rng(0)
            self._gaps[size] = np.concatenate(
                [self._sample_gaps(rng, size, MAX_DRAWS // 10) for _ in range(10)]
            )
        return self._gaps[size]

    def _sample_gaps(self, rng: np.random.Generator, size: int, count: int) -> np.ndarray:
        if rows := len(self.values):
            drawn = [rng.choice(rows, size, replace=False) for _ in range(count)]
            scenes = self.values[np.transpose(drawn)] * self.weights
        else:
            scenes = rng.random((size, count, len(self.channels)))
        pairs = itertools.combinations(scenes, 2)
        return np.min([np.linalg.norm(one - other, axis=1) for one, other in pairs], axis=0)

    def spacing(self, size: int) -> float:
        """How far apart objects are when they are clearly different. Defaults follow from it."""
        if self.given_spacing is not None:
            return self.given_spacing
        if size not in self._spacings:
            spacing = float(np.quantile(self.gaps(size), 1 - _ROOMY, method="lower"))
            if spacing:  # to two figures, and strictly less, so that rounding rejects no scene
                unit = 10.0 ** (math.floor(math.log10(spacing)) - 1)
                spacing = float(f"{math.floor(spacing / unit - 1e-6) * unit:.2g}")
            notice(
                f"Default distances suit these objects: {spacing:g} for game.min_distance in"
                f" colours, and {spacing / 2:g} for merging prototypes."
            )
            self._spacings[size] = spacing
        return self._spacings[size]


def usual_spacing(stage: Stage, space: Space) -> float:
    """It comes from a sample, so it is logged, and a resumed run reads it back."""
    game: Any = stage.setup.game
    return float(stage.material("world", lambda _: space.spacing(game.max_objects)))


def scaled(game: Struct, thing: int, channel: int) -> float:
    """An object's value on a channel, from 0 for the world's least to 1 for its greatest."""
    world = game.world
    return (game.scene.objects[thing, channel] - world.low[channel]) / world.span[channel]


def distance(game: Struct, one: np.ndarray, other: np.ndarray) -> float:
    """Between two points, each with a value on every channel."""
    return _distance(game, one, other, game.world.channels)


def _distance(game: Struct, one: np.ndarray, other: np.ndarray, channels: int) -> float:
    total = 0.0
    for channel in range(channels):
        gap = (one[channel] - other[channel]) * game.world.weights[channel]
        total += gap * gap
    return math.sqrt(total)


def draw_scene(game: Struct) -> None:
    """Fill `game.scene`: its `size`, its `objects`, and which of them is the `topic`."""
    scene, sizes = game.scene, game.max_objects - game.min_objects + 1
    scene.size = game.min_objects + below(game.encounters, sizes)
    channels = game.world.channels
    for _ in range(MAX_DRAWS):
        # Told that there are three channels, as in CIELAB, the compiler unrolls the loops.
        if _draw_objects(game, 3) if channels == 3 else _draw_objects(game, channels):
            scene.topic = below(game.encounters, scene.size)
            return
    raise RunFailed(
        "10,000 draws gave no scene whose objects are all game.min_distance apart."
        " Lower that, or game.max_objects."
    )


def _draw_objects(game: Struct, channels: int) -> bool:
    """False as soon as two are too close: all are then drawn again."""
    scene, values = game.scene, game.world.values
    objects = scene.objects
    for thing in range(scene.size):
        row = _another_row(game, thing) if len(values) else thing
        scene.rows[thing] = row
        for channel in range(channels):
            value = values[row, channel] if len(values) else uniform(game.encounters)
            objects[thing, channel] = value
        for earlier in range(thing if scene.min_distance else 0):
            if _distance(game, objects[thing], objects[earlier], channels) < scene.min_distance:
                return False
    return True


def _another_row(game: Struct, drawn: int) -> int:
    while True:
        row, taken = below(game.encounters, len(game.world.values)), False
        for earlier in range(drawn):
            taken |= game.scene.rows[earlier] == row
        if not taken:
            return row
