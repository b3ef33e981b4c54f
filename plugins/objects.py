"""The user's own objects: the base of `world.use = "table"`, in every game that has one.

A game derives its world from `ObjectTable`, and reads `values` and `names`. Whatever it works
out from the whole table it should work out once, and not for each run.
"""

import hashlib
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from ..kernel import BadInput
from .tables import read_table


@attrs.frozen(kw_only=True, eq=False)
class ObjectTable:
    """Your own objects, one to a row."""

    path: Path | None = None
    """A CSV, TSV or Parquet file."""
    data: Any = attrs.field(default=None, repr=False)
    """In place of a file: a data frame, a dict of columns or a 2-D array."""
    columns: tuple[str | int, ...] | None = None
    """The columns to use, by heading or by place from 1. Left out, all that hold numbers."""
    header: bool | None = None
    """Whether the file's first row names the columns. Left out, the file decides."""
    separator: str | None = None
    """What stands between the file's cells. Left out, the file decides."""
    values: np.ndarray | None = attrs.field(default=None, repr=False)
    """Filled in for the log: the numbers, with a row for each object."""
    names: tuple[str, ...] = ()
    """Filled in for the log: the headings of the columns that are used."""
    read_as: str = ""
    """Filled in for the log: a digest of the settings with which the values were read."""

    @property
    def is_loaded(self) -> bool:
        """False again in a copy that names another file or other columns."""
        return self.values is not None and self.data is None and self.read_as == self._request()

    def loaded(self) -> Self:
        if self.is_loaded:
            return self
        wanted = [str(column) for column in self.columns or ()]
        table = read_table(
            self._source(), expect=wanted, header=self.header, separator=self.separator
        )
        if self.columns is None:
            names = table.numeric_columns()
        else:
            names = [_heading(column, table.names) for column in self.columns]
        if not names or len(set(names)) < len(names):
            raise BadInput("columns must name one or more columns, each of them once.")
        values = table.numbers(names)
        return attrs.evolve(
            self, data=None, values=values, names=tuple(names), read_as=self._request()
        )

    def _source(self) -> Any:
        if self.path is not None and self.data is not None:
            raise BadInput("takes its objects from `path` or from `data`. Give only one.")
        for source in (self.path, self.data):
            if source is not None:
                return source
        if self.values is None:
            raise BadInput('needs a table of objects, such as path = "objects.csv".')
        if self.values.shape[1:] == (len(self.names),):  # other columns of a frame that is gone
            return dict(zip(self.names, self.values.T, strict=True))
        return self.values

    def _request(self) -> str:
        path = self.path and Path(self.path).as_posix()
        request = path, self.columns and list(self.columns), self.header, self.separator
        return hashlib.sha256(repr(request).encode()).hexdigest()[:12]


def _heading(column: str | int, names: tuple[str, ...]) -> str:
    """As the table spells it. A number is a heading, such as a year, before it is a place."""
    if str(column) in names:
        return str(column)
    if isinstance(column, int) and 1 <= column <= len(names):
        return names[column - 1]
    return next((name for name in names if name.casefold() == str(column).casefold()), str(column))
