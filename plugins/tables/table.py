"""A table that has been read, and its cells as text or as numbers."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ...kernel import BadInput, notice, suggest

Cells = NDArray[Any]
"""Text, or the numbers of a data frame as they came."""

Rows = NDArray[np.intp]

TEXT = np.dtypes.StringDType()
SAMPLE = 1000  # rows enough to tell a separator, or a column of numbers
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# Wider than what is read, so that "1,200" or "5%" gets a message and does not pass for text.
NUMERAL = re.compile(
    r"[-+−(']*[$€£]?\s?(\d+([,.'’\s]\d{3})*[.,]?\d*|[.,]\d+|inf)(e[-+−]?\d+)?\s?[-%€)]?", re.I
)


@attrs.frozen(eq=False)
class Table:
    """Columns of cells, each asked for by its name or by its position from 0."""

    source: str
    names: tuple[str, ...]  # a column with no heading is named by its place: "1", "2", ...
    rows: Rows = attrs.field(repr=False)  # each row's number, as the user sees it
    _columns: Sequence[Cells] = attrs.field(repr=False)
    _separator: str | None = None  # None for Parquet and for data frames
    _unheaded: bool = False  # the header's first cell is empty, yet the column is still here

    def __len__(self) -> int:
        return len(self.rows)

    def heading(self, *choices: str) -> str | None:
        """The first of `choices` that heads a column, in any letter case."""
        names = {name.casefold() for name in self.names}
        return next((choice for choice in choices if choice.casefold() in names), None)

    def place(self, row: int, column: str | int | None = None) -> str:
        """Where the user finds a row or a cell, to begin a message with. `row` counts from 0."""
        place = f"{self.source}, row {self.rows[row]}"
        if self._separator is None:
            place += " (counting from 0)"
        if column is None:
            return place
        return f'{place}, column "{self.names[column] if isinstance(column, int) else column}"'

    def text(self, column: str | int, *, empty: bool = False, guarded: bool = False) -> list[str]:
        """A column as it was typed, less any spaces around a cell.

        `empty` allows empty cells. `guarded` takes off the apostrophe that an exported CSV file
        puts before text that a spreadsheet would run as a formula.
        """
        held = self._columns[self._find(column)]
        cells = held.astype(TEXT).tolist()
        if held.dtype.kind == "f":
            cells = list(map(unpointed, cells))
        if not empty and "" in cells:
            place = self.place(cells.index(""), column)
            raise BadInput(f"{place} is empty. Fill it in, or remove the row.")
        if guarded and self._separator:
            return [cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell for cell in cells]
        return cells

    def numbers(self, columns: Iterable[str | int], *, empty: bool = False) -> NDArray[np.float64]:
        """Finite numbers, one column for each of `columns`. `empty` reads empty cells as NaN."""
        positions = [self._find(column) for column in columns]
        values = np.empty((len(self), len(positions)))
        for i, position in enumerate(positions):
            values[:, i] = self._parse(position, empty)
        if self._separator == ";":
            self._refuse_thousands(positions)
        return values

    def numeric_columns(self) -> list[str]:
        """The names of the columns that are mostly numbers. A notice says which they are."""
        used = [i for i, cells in enumerate(self._columns) if holds_numbers(cells)]
        if not used:
            raise BadInput(f"{self.source} has no column of numbers. {self._inventory()}")
        names = [self.names[self._find(i)] for i in used]
        others = [name for i, name in enumerate(self.names) if i not in used]
        left_out = f" Left out, as not numbers: {quoted(others)}." if others else ""
        notice(f"{self.source}: using the numeric columns {quoted(names)}.{left_out}")
        return names

    def _find(self, column: str | int) -> int:
        if isinstance(column, int):
            if not 0 <= column < len(self.names):
                raise BadInput(f"{self.source} needs {column + 1} columns. {self._inventory()}")
            if column == 0 and self._unheaded:
                raise BadInput(
                    f"{self.source}: the first column has no heading and does not count up from 0 "
                    "or 1, so it may be row names or data. Remove it, or give it a heading."
                )
            return column
        found = [i for i, name in enumerate(self.names) if name == column] or [
            i for i, name in enumerate(self.names) if name.casefold() == column.casefold()
        ]
        if not found:
            raise BadInput(f'{self.source} has no column "{column}". {suggest(column, self.names)}')
        if len(found) > 1:
            raise BadInput(f'{self.source} has {len(found)} columns "{column}". Rename them.')
        return found[0]

    def _inventory(self) -> str:
        if self._separator and len(self.names) == 1:
            return (
                f'It has one column, which begins "{self._columns[0][0]}". Separate cells with '
                "commas, semicolons or tabs, or set `separator`."
            )
        return f"It has {quoted(self.names)}."

    def _parse(self, position: int, empty: bool) -> NDArray[np.float64]:
        cells = typed = self._columns[position]
        if cells.dtype != TEXT:
            values = cells.astype(float)
            wrong = ~np.isfinite(values)
        else:
            if self._separator == ";":
                cells = np.strings.replace(cells, ",", ".")
            try:
                values = cells.astype(float)
            except ValueError:
                values = np.array([float(c) if _NUMBER.fullmatch(c) else np.nan for c in cells])
            wrong = ~np.isfinite(values) | _contain(cells, "_")  # Python reads 1_2 as 12
            if empty:
                wrong &= cells != ""
        if wrong.any():
            row, count = int(wrong.argmax()), wrong.sum()
            more = f" The column has {count:,} cells to mend." if count > 1 else ""
            raise BadInput(f"{self.place(row, position)} {_explain(str(typed[row]))}{more}")
        return values

    def _refuse_thousands(self, positions: Sequence[int]) -> None:
        """Where commas may be decimal, 1.234 needs a number like 0.5 to show what a point means."""
        texts = {i: self._columns[i] for i in positions}
        commas = any(_contain(cells, ",").any() for cells in texts.values())
        doubt = None
        for position, cells in texts.items():
            for row in np.flatnonzero(_contain(cells, ".")).tolist():
                if re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}", cells[row]):
                    doubt = doubt or f'{self.place(row, position)} holds "{cells[row]}"'
                elif not commas:
                    return
        if doubt:
            raise BadInput(
                f"{doubt}. In a file separated by semicolons, that point may mark thousands. "
                "Use decimal commas throughout, and no mark for thousands."
            )


def unpointed(number: str) -> str:
    """A float's text. 7.0 must be the same label as the 7 in a column of integers."""
    return number.removesuffix(".0")


def _contain(cells: Cells, mark: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, mark) >= 0


def holds_numbers(cells: Cells) -> bool:
    if cells.dtype != TEXT:
        return True
    cells = cells[cells != ""]
    sample = [c for c in cells[:: len(cells) // SAMPLE + 1] if c.casefold() not in MISSING]
    return 2 * sum(bool(NUMERAL.fullmatch(cell)) for cell in sample) >= len(sample) > 0


def _explain(cell: str) -> str:
    """Why a cell is not a number, and the way out."""
    if cell.casefold() in MISSING:
        found = f'holds "{cell}"' if cell else "is empty"
        return f"{found}, where a number is needed. Fill it in, or leave out its row or column."
    if "," in cell:
        return (
            f'holds "{cell}", which is not a plain number. Write it like 1234.5: a decimal comma '
            "is read only in a file separated by semicolons, and thousands take no mark."
        )
    return (
        f'holds "{cell}", which is not a plain, finite number. Write it like -1234.5, '
        "or leave out its row or column."
    )


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
