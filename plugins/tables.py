"""The one reader of users' tables: edge lists, starting states and objects.

DuckDB finds a file's separator and splits it into cells. The cells stay text until the caller
asks for a column as text or as numbers, so `007` and `NA` survive as labels, and a bad number
can be named by its row and column.

    edges = read_table("friends.csv", expect=["source", "target", "weight"])
    sources = edges.text(edges.heading("source") or 0)
    weights = edges.numbers(["weight"])[:, 0]
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ..kernel import BadInput, notice, suggest

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_BYTES = 250_000_000
MAX_CELLS = 50_000_000

Cells = NDArray[Any]
"""Text, or the numbers of a data frame as they came."""

Rows = NDArray[np.intp]

_TEXT = np.dtypes.StringDType()
_SAMPLE = 1000  # rows enough to tell a separator, or a column of numbers
_BLANK = "\uffff"  # never in real text; stands in for the blank lines that DuckDB would not count
_END = 2 * _BLANK  # a last row: after an unclosed quote DuckDB drops all, this too, in silence
_BAD_QUOTES = 'has a stray quote. A quoted cell must end with ", and a " inside it is written "".'
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"(?<![^;\t]) *[-+]?[\d.]*,\d+([eE][-+]?\d+)? *(?![^;\t])")
_QUOTED = re.compile(r'"[^"]*"')
# Wider than what is read, so that "1,200" or "5%" gets a message and does not pass for text.
_NUMERAL = re.compile(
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
        cells = self._columns[self._find(column)].astype(_TEXT).tolist()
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
        used = [i for i, cells in enumerate(self._columns) if _holds_numbers(cells)]
        if not used:
            raise BadInput(f"{self.source} has no column of numbers. {self._inventory()}")
        names = [self.names[self._find(i)] for i in used]
        others = [name for i, name in enumerate(self.names) if i not in used]
        left_out = f" Left out, as not numbers: {_quote(others)}." if others else ""
        notice(f"{self.source}: using the numeric columns {_quote(names)}.{left_out}")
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
        return f"It has {_quote(self.names)}."

    def _parse(self, position: int, empty: bool) -> NDArray[np.float64]:
        cells = typed = self._columns[position]
        if cells.dtype != _TEXT:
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


def read_table(
    source: Any,
    *,
    expect: Iterable[str] = (),
    header: bool | None = None,
    separator: str | None = None,
) -> Table:
    """Read a CSV, TSV or Parquet file, a data frame, a dict of columns or a 2-D array.

    `expect` lists headings by which a header can be told from a row of data. `header` and
    `separator` are the user's ways out of an ambiguous file, and the messages call them that.
    """
    if not isinstance(source, str | os.PathLike):
        table = _read_frame(source)
    elif (path := _check_file(source)).suffix.lower() in (".parquet", ".pq"):
        table = _read_parquet(path)
    else:
        table = _read_csv(path, {name.casefold() for name in expect}, header, separator)
    if not len(table):
        raise BadInput(f"{table.source} has no rows of data.")
    return table


# Cells


def _contain(cells: Cells, mark: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, mark) >= 0


def _holds_numbers(cells: Cells) -> bool:
    if cells.dtype != _TEXT:
        return True
    cells = cells[cells != ""]
    sample = [c for c in cells[:: len(cells) // _SAMPLE + 1] if c.casefold() not in _MISSING]
    return 2 * sum(bool(_NUMERAL.fullmatch(cell)) for cell in sample) >= len(sample) > 0


def _explain(cell: str) -> str:
    """Why a cell is not a number, and the way out."""
    if cell.casefold() in _MISSING:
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


def _quote(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


# Files


def _check_file(name: str | os.PathLike[str]) -> Path:
    if "://" in os.fspath(name):
        raise BadInput(f"{name} is a URL. Download the table, and give the path of the file.")
    path = Path(os.path.expanduser(name))
    if not os.path.isfile(path):
        raise BadInput(f"{path} is not a file." if os.path.exists(path) else f"{path} not found.")
    if not os.access(path, os.R_OK):
        raise BadInput(f"{path} cannot be read: permission denied.")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise BadInput(f"{path} has {size:,} bytes. A table may have {MAX_BYTES:,} at most.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise BadInput(f'{path} is a workbook. Save the sheet as "CSV UTF-8".')
    return path


def _check_cells(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise BadInput(
            f"{path} has {rows:,} rows of up to {columns:,} cells. "
            f"A table may have {MAX_CELLS:,} cells at most."
        )


@contextmanager
def _duckdb(path: Path) -> Iterator[tuple[DuckDBPyConnection, Path]]:
    """A DuckDB that can open nothing but one scratch file, which is `getvariable('copy')` in SQL.

    It never sees the user's own path, which it would take for a pattern or a URL.
    """
    import duckdb

    offline: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=offline) as db:
        copy = Path(folder, "table")
        db.execute(f"""
            SET VARIABLE copy = {_literal(str(copy))};
            SET allowed_paths = [{_literal(str(copy))}];
            SET temp_directory = {_literal(str(copy.with_name("spill")))};
            SET enable_external_access = false;
            SET enable_progress_bar = false;
        """)
        try:
            yield db, copy
        except duckdb.Error as error:
            raise BadInput(_retell(path, str(error).replace(str(copy), path.name))) from error


def _literal(text: str) -> str:
    """A string in SQL. Binding it as a parameter would make DuckDB import pandas."""
    return "'" + text.replace("'", "''") + "'"


def _retell(path: Path, error: str) -> str:
    if line := re.search(r"CSV Error on Line: (\d+)", error):
        return f"{path}, row {line[1]} {_BAD_QUOTES}"
    return f"{path} cannot be read as a table. {error.splitlines()[0]}"


def _fetch(db: DuckDBPyConnection, query: str) -> Cells:
    (cells,) = db.execute(query).fetchnumpy().values()
    return np.asarray(cells)


def _read_parquet(path: Path) -> Table:
    with _duckdb(path) as (db, copy):
        shutil.copyfile(path, copy)
        cells = "FROM read_parquet(getvariable('copy'), hive_partitioning = false)"
        names = tuple(name for name, *_ in db.execute(f"DESCRIBE {cells}").fetchall())
        (count,) = _fetch(db, f"SELECT count(*) {cells}")
        _check_cells(path, int(count), len(names))
        # DuckDB writes a float with just the digits that give it back exactly.
        columns = [
            _fetch(db, f"SELECT coalesce(#{i + 1}::VARCHAR, '') {cells}").astype(_TEXT)
            for i in range(len(names))
        ]
    return Table(str(path), names, np.arange(count), columns)


def _decode(path: Path) -> str:
    way_out = 'Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).'
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line} is not UTF-8 text. {way_out}") from None
    if "\0" in text:
        raise BadInput(f"{path} holds null bytes, as UTF-16 and binary files do. {way_out}")
    if not text or text.isspace():
        raise BadInput(f"{path} is empty.")
    return unicodedata.normalize("NFC", text)  # or one "José" could be two nodes


def _find_separator(db: DuckDBPyConnection, copy: Path, text: str) -> str:
    """Ask DuckDB, showing it nothing that is known to lead it astray."""
    head = "\n".join(text.split("\n", _SAMPLE)[:_SAMPLE])
    unquoted = _QUOTED.sub("x", head).replace('"', "")
    # Left in, the decimal commas of "1,5;2,5" would outvote its semicolon.
    lines = [
        _DECIMAL_COMMA.sub("0", line) if ";" in line or "\t" in line else line
        for line in unquoted.split("\n")
        if line.strip()
    ]
    # It trusts the first line most, and that may be a title.
    middle = len(lines) // 2
    copy.write_bytes("\n".join([*lines[middle:], *lines[:middle], ""]).encode())
    sniff = "FROM sniff_csv(getvariable('copy'), quote = '', comment = '', ignore_errors = {})"
    fits_every_line = f"{sniff.format('false')} WHERE SkipRows = 0 AND len(Columns) > 1"
    found = _fetch(db, f"SELECT Delimiter {fits_every_line}")
    return (found if len(found) else _fetch(db, f"SELECT Delimiter {sniff.format('true')}"))[0]


def _split(path: Path, separator: str | None) -> tuple[list[Cells], Rows, str]:
    """Every row of a file, blank or not: the columns, each row's width, and the separator."""
    if separator is not None and (len(separator) != 1 or separator in '"\n\r\0'):
        raise BadInput(f'`separator` must be one character, such as "," or " ", not {separator!r}.')
    text = _decode(path)
    with _duckdb(path) as (db, copy):
        separator = separator or _find_separator(db, copy, text)
        counts = [line.count(separator) for line in _QUOTED.sub("", text).split("\n")]
        _check_cells(path, len(counts) - 1, widest := max(counts) + 1)
        text = re.sub(r"\n(?=\n)", f"\n{_BLANK}", f"\n{text}\n{_END}\n")
        copy.write_bytes(text[1:].encode())
        del text
        names = [f"c{i}" for i in range(widest)]
        db.execute(f"""
            CREATE TABLE cells AS FROM read_csv(
                getvariable('copy'), columns = {dict.fromkeys(names, "VARCHAR")},
                delim = {_literal(separator)}, quote = '"', escape = '"', nullstr = '{_BLANK}',
                auto_detect = false, header = false, null_padding = true, parallel = false
            )
        """)
        widths = _fetch(db, f"SELECT list_count([{', '.join(names)}]) FROM cells")
        if not _fetch(db, f"SELECT count(*) FROM cells WHERE c0 = '{_END}'")[0]:
            raise BadInput(f"{path}, row {len(widths) + 1} {_BAD_QUOTES}")
        columns = [
            _fetch(db, f"SELECT replace(coalesce({name}, ''), '{_BLANK}', '') FROM cells")
            for name in names
        ]
    return [np.strings.strip(cells.astype(_TEXT)) for cells in columns], widths, separator


def _read_csv(path: Path, expect: set[str], header: bool | None, separator: str | None) -> Table:
    columns, widths, separator = _split(path, separator)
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
        below = [cells[rows[1:_SAMPLE]] for cells in columns]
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
    numeric = [pair for pair in zip(first, below, strict=True) if _holds_numbers(pair[1])]
    named = {not _NUMERAL.fullmatch(top) for top, _ in numeric if top.casefold() not in _MISSING}
    words = {top for top in first if top and not _NUMERAL.fullmatch(top)}
    if named == {True} and all(words.isdisjoint(cells) for _, cells in numeric):
        return True
    recurs = not all(words.isdisjoint(cells) for cells in below)
    if named == {False} or (not named and recurs) or all(map(_NUMERAL.fullmatch, first)):
        return False
    split = " It is one cell: if it should be more, set `separator`." if len(first) == 1 else ""
    raise BadInput(
        f"{place} ({_quote(first)}) may be a header or data. Set `header` to true or false.{split}"
    )


def _counts_up(cells: Cells) -> bool:
    if not len(cells) or cells[0] not in ("0", "1"):
        return False
    return bool((cells == (np.arange(len(cells)) + int(cells[0])).astype(_TEXT)).all())


# Data frames


def _read_frame(frame: Any) -> Table:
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
    return np.array([_frame_cell(cell) for cell in cells], dtype=_TEXT)


def _frame_cell(cell: Any) -> str:
    text = str(cell)
    missing = not isinstance(cell, str) and text in ("None", "nan", "<NA>", "NaT", "--")
    return "" if missing else text
