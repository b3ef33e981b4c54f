"""Opening a table's file, within the limits, and having DuckDB split it into cells."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...kernel import BadInput
from .table import SAMPLE, TEXT, Cells, Rows, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_BYTES = 250_000_000
MAX_CELLS = 50_000_000

_BLANK = "\uffff"  # never in real text; stands in for the blank lines that DuckDB would not count
_END = 2 * _BLANK  # a last row: after an unclosed quote DuckDB drops all, this too, in silence
_BAD_QUOTES = 'has a stray quote. A quoted cell must end with ", and a " inside it is written "".'
_DECIMAL_COMMA = re.compile(r"(?<![^;\t]) *[-+]?[\d.]*,\d+([eE][-+]?\d+)? *(?![^;\t])")
_UNPOINTED = r"regexp_replace(#{}::VARCHAR, '\.0$', '')"  # as `unpointed` does
_QUOTED = re.compile(r'"[^"]*"')


def check_file(name: str | os.PathLike[str]) -> Path:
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


def read_parquet(path: Path) -> Table:
    with _duckdb(path) as (db, copy):
        shutil.copyfile(path, copy)
        cells = "FROM read_parquet(getvariable('copy'), hive_partitioning = false)"
        names, kinds, *_ = zip(*db.execute(f"DESCRIBE {cells}").fetchall(), strict=True)
        (count,) = _fetch(db, f"SELECT count(*) {cells}")
        _check_cells(path, int(count), len(names))
        # DuckDB writes a float with just the digits that give it back exactly.
        texts = (
            _UNPOINTED.format(at) if kind in ("FLOAT", "DOUBLE") else f"#{at}::VARCHAR"
            for at, kind in enumerate(kinds, 1)
        )
        columns = [_fetch(db, f"SELECT coalesce({t}, '') {cells}").astype(TEXT) for t in texts]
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
    head = "\n".join(text.split("\n", SAMPLE)[:SAMPLE])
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


def split_cells(path: Path, separator: str | None) -> tuple[list[Cells], Rows, str]:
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
    return [np.strings.strip(cells.astype(TEXT)) for cells in columns], widths, separator
