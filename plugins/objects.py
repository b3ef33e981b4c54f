"""The user's own objects: the base of `world.use = "table"`, in every game that has one.

A game derives its world from `ObjectTable`, and reads `values` and `names`. Whatever it works
out from the whole table it should work out once, and not for each run.
"""

import hashlib
from pathlib import Path
from typing import Self

import attrs
import numpy as np

from ..kernel import BadInput
from .tables import FromTable


@attrs.frozen(kw_only=True, eq=False)
class ObjectTable(FromTable):
    """Your own objects, one to a row."""

    columns: tuple[str | int, ...] | None = None
    """The columns to use, by heading or by place from 1. Left out, all that hold numbers."""
    values: np.ndarray | None = attrs.field(default=None, repr=False)
    """Filled in for the log: the numbers, with a row for each object."""
    names: tuple[str, ...] = ()
    """Filled in for the log: the headings of the columns that are used."""
    read_as: str = ""
    """Filled in for the log: a digest of the settings with which the values were read."""
    read_path: str = ""
    """Filled in for the log: the file that they were read from."""

    @property
    def is_loaded(self) -> bool:
        """False again in a copy that names another file or other columns."""
        asked = self._request() == (self.read_as, self.read_path)
        return self.values is not None and self.data is None and asked

    def loaded(self) -> Self:
        if self.is_loaded:
            return self
        wanted = [str(column) for column in self.columns or ()]
        table = self._with_source().read(wanted)
        if self.columns is None:
            names = table.numeric_columns()
        else:
            names = [_heading(column, table.names) for column in self.columns]
        if not names or len(set(names)) < len(names):
            raise BadInput("columns must name one or more columns, each of them once.")
        values, (read_as, read_path) = table.numbers(names), self._request()
        return attrs.evolve(
            self, data=None, values=values, names=tuple(names), read_as=read_as, read_path=read_path
        )

    def _with_source(self) -> FromTable:
        """A frame is not kept once it is read, so its values stand in for it."""
        if self.path is not None or self.data is not None:
            return self
        if self.values is None:
            raise BadInput('needs a table of objects, such as path = "objects.csv".')
        if self.values.shape[1:] == (len(self.names),):
            return FromTable(data=dict(zip(self.names, self.values.T, strict=True)))
        return FromTable(data=self.values)

    def _request(self) -> tuple[str, str]:
        """The path stays apart, since a run's digest leaves out paths."""
        request = self.columns and list(self.columns), self.header, self.separator
        path = Path(self.path).as_posix() if self.path else ""
        return hashlib.sha256(repr(request).encode()).hexdigest()[:12], path


def _heading(column: str | int, names: tuple[str, ...]) -> str:
    """As the table spells it. A number is a heading, such as a year, before it is a place."""
    if str(column) in names:
        return str(column)
    if isinstance(column, int) and 1 <= column <= len(names):
        return names[column - 1]
    return next((name for name in names if name.casefold() == str(column).casefold()), str(column))
