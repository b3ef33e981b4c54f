"""Columns of names, held as numbers until the last moment, since few of the names differ."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from .frames import Frame


@attrs.frozen(eq=False)
class Coded:
    """Row `i` holds `values[codes[i]]`."""

    values: Sequence[Any]
    codes: np.ndarray


Cells = np.ndarray | Coded
"""In an array of floats, NaN is an empty cell."""


def coded(cells: Cells) -> Coded:
    if isinstance(cells, Coded):
        return cells
    distinct, codes = np.unique(cells, return_inverse=True)
    return Coded(listed(distinct), codes)


def listed(cells: Cells) -> list[Any]:
    if isinstance(cells, Coded):
        return list(map(cells.values.__getitem__, cells.codes.tolist()))
    if cells.dtype.kind == "f":
        return [None if value != value else value for value in cells.tolist()]
    return cells.tolist()


def framed(columns: dict[str, Cells]) -> Frame:
    return Frame({name: listed(cells) for name, cells in columns.items()})


def only_where(present: np.ndarray, cells: Cells) -> Coded:
    """`cells` has a row for each true one of `present`. The other rows are empty."""
    cells, codes = coded(cells), np.zeros(len(present), np.int64)
    codes[present] = cells.codes + 1
    return Coded([None, *cells.values], codes)
