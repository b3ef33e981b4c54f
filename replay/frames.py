"""Results as named columns, which pandas and Polars take as they are."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

SHOWN = 40  # rows, in a notebook or at a prompt


class Frame(dict[str, Any]):
    """{name: column}. It shows as a table."""

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]], names: Iterable[str] = ()) -> "Frame":
        names = dict.fromkeys([*names, *(name for row in rows for name in row)])
        return cls({name: [row.get(name) for row in rows] for name in names})

    @classmethod
    def stack(cls, frames: Iterable["Frame"]) -> "Frame":
        """One below another. A column is empty in the rows of a frame that lacks it."""
        frames = list(frames)
        names = dict.fromkeys(name for frame in frames for name in frame)
        return cls({
            name: [cell for frame in frames for cell in frame.get(name, [None] * frame.height)]
            for name in names
        })  # fmt: skip

    @property
    def height(self) -> int:
        return len(next(iter(self.values()), ()))

    def head(self, count: int = 5) -> "Frame":
        return Frame({name: column[:count] for name, column in self.items()})

    def rows(self, limit: int | None = None) -> list[dict[str, Any]]:
        parts = (column[:limit] for column in self.values())
        columns = (part.tolist() if isinstance(part, np.ndarray) else part for part in parts)
        return [dict(zip(self, row, strict=True)) for row in zip(*columns, strict=True)]

    def _cells(self) -> tuple[list[list[str]], str]:
        cells = [list(self), *([brief(cell) for cell in row.values()] for row in self.rows(SHOWN))]
        return cells, f"… and {self.height - SHOWN:,} more rows" * (self.height > SHOWN)

    def __repr__(self) -> str:
        cells, rest = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in cells]
        return "\n".join([*lines, rest]).rstrip()

    def _repr_html_(self) -> str:
        def line(tag: str, row: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in row)}</tr>"

        (head, *body), rest = self._cells()
        rows = "".join(line("td", row) for row in body)
        return f"<table><thead>{line('th', head)}</thead><tbody>{rows}</tbody></table>{rest}"


def brief(value: Any) -> str:
    """A cell, for people to read."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def column_name(key: str, taken: Iterable[str], kind: str = "settings") -> str:
    """The setting `games` is a cap, and the column `games` is how many were played."""
    return f"{kind}.{key}" if key in taken else key


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def titled(frames: Mapping[str, Frame], as_html: bool) -> str:
    if as_html:
        parts = (
            f"<p><b>{html.escape(name)}</b></p>{f._repr_html_()}" for name, f in frames.items()
        )
        return "".join(parts)
    return "\n\n".join(f"{name}\n{frame!r}" for name, frame in frames.items())


def guarded(text: str) -> str:
    """For CSV: a spreadsheet would run text that begins like a formula."""
    return f"'{text}" if re.match(r"[\t\r]|\s*[=+\-@]", text) else text
