"""An environment of the user's own objects."""

import functools
from typing import Self

import attrs
import numpy as np

from ...kernel import BadInput, notice
from ..objects import ObjectTable
from .environments import Draw


@attrs.frozen(kw_only=True, eq=False)
class Objects(ObjectTable):
    """Your own objects, one to a row, each as likely as any other."""

    scale: bool | None = None
    """Whether to stretch each column over 0 to 1. Left out, only those that go outside it are."""

    uniforms = 1

    def loaded(self) -> Self:
        objects = super().loaded()
        if objects.rows is not objects.values and self.scale is None:
            scaled = ", ".join(np.compress(objects._outside(), objects.names))
            notice(f"These columns go outside 0 to 1, so each is scaled to that range: {scaled}")
        return objects

    @property
    def dimensions(self) -> int:
        return len(self.names)

    def attribute(self, draw: Draw) -> float:
        return self.rows[int(draw.uniforms[0] * len(self.rows)), draw.dimension]

    @functools.cached_property
    def rows(self) -> np.ndarray:
        """The attributes. A value from 0 to 1 is already a label's μ, which scaling would alter."""
        assert self.values is not None
        low, high = self.values.min(axis=0), self.values.max(axis=0)
        scaled = self._outside() | bool(self.scale)
        for at in np.flatnonzero(scaled):
            column = f'the column "{self.names[at]}"'
            if self.scale is False:
                raise BadInput(
                    f"{column} goes from {low[at]:g} to {high[at]:g}, but an attribute lies from"
                    " 0 to 1. Set scale = true."
                )
            if low[at] == high[at]:
                raise BadInput(
                    f"{column} is always {low[at]:g}, so it cannot be scaled to 0 to 1."
                    " Name the others in `columns`."
                )
        if not scaled.any():
            return self.values
        return (self.values - low * scaled) / np.where(scaled, high - low, 1)

    def _outside(self) -> np.ndarray:
        assert self.values is not None
        return (self.values.min(axis=0) < 0) | (self.values.max(axis=0) > 1)
