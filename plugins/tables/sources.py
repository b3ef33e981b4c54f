"""What the parts that read a user's table share."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ...kernel import BadInput
from .reading import read_table
from .table import Table


@attrs.frozen(kw_only=True, eq=False, slots=False)
class FromTable:
    path: Path | None = None
    """A CSV, TSV or Parquet file."""
    data: Any = attrs.field(default=None, repr=False)
    """In Python, in place of a file: a data frame, a dict of columns or an array."""
    header: bool | None = None
    """Whether the file's first row names its columns. Left out, the file shows it."""
    separator: str | None = None
    """What stands between the file's cells. Left out, the file shows it."""

    @property
    def source(self) -> str:
        return str(self.path or "the data")

    def read(self, expect: Iterable[str]) -> Table:
        if self.path is None and self.data is None:
            raise BadInput("needs a `path` or, in Python, `data`.")
        if self.path is not None and self.data is not None:
            raise BadInput("takes a `path` or `data`, and not both. Give only one.")
        source = self.path or self.data
        return read_table(source, expect=expect, header=self.header, separator=self.separator)


def packed(text: Any) -> np.ndarray:
    """Lists of text as an array, which the log keeps once and apart from the settings."""
    return np.frombuffer(json.dumps(text).encode(), np.uint8)


def unpacked(array: np.ndarray | None) -> Any:
    return [] if array is None else json.loads(array.tobytes())
