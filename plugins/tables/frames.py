"""Tables given in Python: data frames, dicts of columns and arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...kernel import BadInput
from .table import TEXT, Cells, Table, unpointed


def read_frame(frame: Any) -> Table:
    if isinstance(frame, Mapping) or hasattr(frame, "items"):  # pandas too
        source, named = "The data frame", list(frame.items())
    elif hasattr(frame, "get_columns"):  # Polars
        source, named = "The data frame", [(cells.name, cells) for cells in frame.get_columns()]
    else:
        array = frame if isinstance(frame, np.ndarray) else np.array(frame, dtype=object)
        if array.ndim != 2:
            raise BadInput(
                "A table is a path, a data frame, a dict of columns or a 2-D array with rows of "
                f"one length. This {type(frame).__name__} is none of them."
            )
        source, named = "The array", list(enumerate(array.T, start=1))
    columns = [_frame_cells(source, name, cells) for name, cells in named]
    if len({len(cells) for cells in columns}) > 1:
        lengths = ", ".join(f'"{name}" has {len(cells)}' for name, cells in named)
        raise BadInput(f"{source} has columns of different lengths: {lengths}.")
    rows = np.arange(len(columns[0]) if columns else 0)
    return Table(source, tuple(str(name) for name, _ in named), rows, columns)


def _frame_cells(source: str, name: Any, cells: Any) -> Cells:
    if isinstance(cells, str | Mapping) or not hasattr(cells, "__len__"):
        raise BadInput(f'{source}: column "{name}" must be a list of cells.')
    if hasattr(cells, "dtype") and not np.ma.is_masked(cells):
        array = np.asarray(cells)
        if array.ndim == 1 and array.dtype.kind in "iuf" and not np.isnan(array).any():
            return array
    return np.array([_frame_cell(cell) for cell in cells], dtype=TEXT)


def _frame_cell(cell: Any) -> str:
    text = str(cell)
    missing = not isinstance(cell, str) and text in ("None", "nan", "<NA>", "NaT", "--")
    return "" if missing else unpointed(text) if isinstance(cell, float | np.floating) else text
