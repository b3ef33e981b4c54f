"""Choosing how a table is read."""

import os
from collections.abc import Iterable
from typing import Any

from ...kernel import BadInput
from .files import check_file, read_parquet
from .frames import read_frame
from .layout import read_csv
from .table import Table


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
        table = read_frame(source)
    elif (path := check_file(source)).suffix.lower() in (".parquet", ".pq"):
        table = read_parquet(path)
    else:
        table = read_csv(path, {name.casefold() for name in expect}, header, separator)
    if not len(table):
        raise BadInput(f"{table.source} has no rows of data.")
    return table
