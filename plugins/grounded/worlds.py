"""Worlds for the grounded games. Each makes a `Space` of objects."""

import functools
from pathlib import Path

import attrs
import numpy as np

from ...kernel import Kind, between, hookimpl
from ..objects import ObjectTable
from .scenes import MAX_CHANNELS, Space

WORLD = Kind("world", "register_worlds", methods=("make_space",))
CIELAB = "L*", "a*", "b*"


@attrs.frozen
class Uniform:
    """Objects that are never seen twice, with a value from 0 up to 1 on each channel."""

    channels: int = attrs.field(default=5, validator=between(1, MAX_CHANNELS))
    """How many values each object has."""

    def make_space(self) -> Space:
        return _uniform_space(self.channels)


@functools.cache
def _uniform_space(channels: int) -> Space:
    return Space.of(np.empty((0, channels)), [f"channel {n}" for n in range(1, channels + 1)])


@attrs.frozen
class Chips:
    """The 330 colour chips of the World Color Survey, in unscaled CIELAB."""

    def make_space(self) -> Space:
        return _chip_space()


@functools.cache
def _chip_space() -> Space:
    return Space.of(chips()["lab"], CIELAB, scale=False, spacing=50.0)


def chips() -> np.ndarray:
    """In order of their `number`, each with its `row` and `column` on the chart, and its `lab`."""
    columns = [("number", int), ("row", "U1"), ("column", int), ("lab", float, 3)]
    return np.loadtxt(Path(__file__).with_name("chips.tsv"), columns)


@attrs.frozen(kw_only=True, eq=False)
class TableWorld(ObjectTable):
    """Your own objects: one to a row, with a column for each channel."""

    scale: bool = True
    """Measure distances as if each column ran from 0 to 1. Turn off if they share one unit."""
    _space: Space | None = attrs.field(init=False, repr=False)

    @_space.default  # pyright: ignore[reportAttributeAccessIssue, reportOptionalMemberAccess]
    def _survey(self) -> Space | None:
        if self.values is None or not self.is_loaded:
            return None
        channels = [f"column {name}" if name.isdigit() else name for name in self.names]
        return Space.of(self.values, channels, scale=self.scale)

    def make_space(self) -> Space:
        return self._space or self.loaded().make_space()


@hookimpl
def register_worlds() -> dict[str, type]:
    return {"uniform": Uniform, "chips": Chips, "table": TableWorld}
