"""The one reader of users' tables: edge lists, starting states and objects.

DuckDB finds a file's separator and splits it into cells. The cells stay text until the caller
asks for a column as text or as numbers, so `007` and `NA` survive as labels, and a bad number
can be named by its row and column.

    edges = read_table("friends.csv", expect=["source", "target", "weight"])
    sources = edges.text(edges.heading("source") or 0)
    weights = edges.numbers(["weight"])[:, 0]
"""

from .reading import read_table
from .sources import FromTable, packed, unpacked
from .table import Table

__all__ = ["FromTable", "Table", "packed", "read_table", "unpacked"]
