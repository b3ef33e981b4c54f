"""Finding the table among a text file's cells: its title, header and row numbers."""

from pathlib import Path

import numpy as np

from ...kernel import BadInput, notice
from .files import split_cells
from .table import MISSING, NUMERAL, SAMPLE, TEXT, Cells, Rows, Table, holds_numbers, quoted


def read_csv(path: Path, expect: set[str], header: bool | None, separator: str | None) -> Table:
    columns, widths, separator = split_cells(path, separator)
    reach = np.zeros_like(widths)  # a row's width, less the empty cells at its end
    for i, cells in enumerate(columns, start=1):
        reach[cells != ""] = i
    if not reach.any():
        raise BadInput(f"{path} is empty.")
    title, rows = _part_title(columns[0], widths, reach)
    top, width = rows[0], reach[rows].max()
    ragged = (reach[rows] > widths[top]) | (widths[rows] < min(widths[top], width))
    if ragged.any():
        raise _ragged(path, widths, rows[ragged.argmax()], top)

    columns = columns[:width]
    first = [str(cells[top]) for cells in columns]
    told = header is not None
    if not told:
        below = [cells[rows[1:SAMPLE]] for cells in columns]
        header = _is_header(f"{path}, row {top + 1}", first, below, expect)
    if len(title):
        words = str(columns[0][title[-1]])
        # With no header under it, a narrow row may as well be a broken one.
        if not (header or words.startswith(("#", "%")) or title[-1] + 1 < top):
            raise _ragged(path, np.where(widths == widths[top], reach, widths), title[-1], top)
        notice(f'{path}: left out {len(title):,} row(s) of title above row {top + 1}: "{words}".')
    if not header and not told:
        notice(f"{path}: row {top + 1} is read as data. If it is a header, set `header` to true.")
    if len(blank := top + np.flatnonzero(reach[top : rows[-1]] == 0)):
        notice(f"{path}: left out {len(blank):,} blank row(s), the first at row {blank[0] + 1}.")
    if (last := str(columns[0][rows[-1]])).casefold() in ("total", "grand total"):
        notice(f'{path}: row {rows[-1] + 1} ("{last}") is read as data. Remove it if it is a sum.')

    names, rows = (first, rows[1:]) if header else ([""] * width, rows)
    columns = [cells[rows] for cells in columns]
    if header and not names[0] and _counts_up(columns[0]):
        notice(f"{path}: left out the first column, which has no heading and numbers the rows.")
        names, columns = names[1:], columns[1:]
    unheaded = bool(header) and not names[0]
    names = tuple(name or str(i + 1) for i, name in enumerate(names))
    return Table(str(path), names, rows + 1, columns, separator, unheaded)


def _part_title(leading: Cells, widths: Rows, reach: Rows) -> tuple[Rows, Rows]:
    """The rows of the title and of the table. A title is narrower, or one cell and padding."""
    rows = np.flatnonzero(reach)
    body = rows[len(rows) // 2 :]
    width, filled = np.bincount(widths[body]).argmax(), np.bincount(reach[body]).argmax()
    fits = (reach[rows] >= filled) | ((widths[rows] >= width) & (reach[rows] > 1))
    fits &= ~(np.strings.startswith(leading[rows], "#") & (reach[rows] > width))  # a remark
    top = fits.argmax()
    return rows[:top], rows[top:]


def _ragged(path: Path, widths: Rows, row: int, model: int) -> BadInput:
    return BadInput(
        f"{path}, row {row + 1} has {widths[row]} cell(s), but row {model + 1} has "
        f"{widths[model]}. Give every row the same number, the header too, and put quotes "
        "around a cell that holds the separator."
    )


def _is_header(place: str, first: list[str], below: list[Cells], expect: set[str]) -> bool:
    """Whether the first row names the columns.

    DuckDB calls any first row of text a header, which would cost an edge list its first edge.
    """
    if len(expect & {cell.casefold() for cell in first}) >= min(2, len(expect)) > 0:
        return True
    if not first[0] and all(first[1:]) and _counts_up(below[0]):
        return True
    numeric = [pair for pair in zip(first, below, strict=True) if holds_numbers(pair[1])]
    named = {not NUMERAL.fullmatch(top) for top, _ in numeric if top.casefold() not in MISSING}
    words = {top for top in first if top and not NUMERAL.fullmatch(top)}
    if named == {True} and all(words.isdisjoint(cells) for _, cells in numeric):
        return True
    recurs = not all(words.isdisjoint(cells) for cells in below)
    if named == {False} or (not named and recurs) or all(map(NUMERAL.fullmatch, first)):
        return False
    split = " It is one cell: if it should be more, set `separator`." if len(first) == 1 else ""
    raise BadInput(
        f"{place} ({quoted(first)}) may be a header or data. Set `header` to true or false.{split}"
    )


def _counts_up(cells: Cells) -> bool:
    if not len(cells) or cells[0] not in ("0", "1"):
        return False
    return bool((cells == (np.arange(len(cells)) + int(cells[0])).astype(TEXT)).all())
