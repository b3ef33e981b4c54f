"""Plots of one run's history: words that compete for a meaning, and one agent's strengths."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...kernel import BadInput, notice
from ...kernel.story import Table
from ...replay import LoggedRun
from ...replay.frames import brief
from ...replay.trails import key_column
from .charts import COLOURS, Series, add_legend, count_along, draw, label, spoken

MAX_MEANINGS = 6
MAX_LINES = 100
_FAINT: dict[str, Any] = {"color": "#b5b5b5", "linewidth": 0.6, "linestyle": "-", "zorder": 1.5}

Panel = tuple[str, str, list[Series]]
"""A title, what is measured, and its lines, the most notable first."""


def competition(run: LoggedRun, meaning: Any, first: int, last: int | None) -> list[Panel]:
    """For each meaning, the share of agents that prefer each word."""
    shares = run.competition(meaning, first=first, last=last, points=300, words=MAX_LINES + 1)
    _, sense, _, _ = shares
    curves: dict[Any, dict[str, list[tuple[int, float]]]] = {}
    for step, of, word, share in zip(*shares.values(), strict=True):
        curves.setdefault(of, {}).setdefault(word, []).append((step, share))
    if not curves:
        raise BadInput(f"no agent of run {run.number} has a word in these steps.")
    if len(curves) > MAX_MEANINGS:
        notice(f"Showing {MAX_MEANINGS} of {len(curves):,} meanings. Choose one with --meaning.")
    return [
        (
            f"Run {run.number}: preferred words for {sense} {brief(of)}",
            "Share of agents",
            sorted(  # a word that is still in use deserves its name in the legend
                (Series(word, *zip(*points, strict=True)) for word, points in curves[of].items()),
                key=lambda line: not line.y[-1],
            ),
        )
        for of in sorted(curves)[:MAX_MEANINGS]
    ]


def strengths(
    run: LoggedRun, agent: int, table: str | None, first: int, last: int | None
) -> list[Panel]:
    """For each table, a line for each entry that the agent ever held."""
    tables = {each.name: each for each in run.story.tables}
    usual = [name for name, each in tables.items() if each.value == "strength"] or list(tables)[:1]
    found = []
    for name in [table] if table else usual:
        points = run.audit(agent, table=name, first=first, last=last).strengths()
        if lines := _entries(tables[name], points.rows()):
            title = f"Run {run.number}: {name} of {run.call(agent, first)}"
            found.append((title, spoken(tables[name].value), lines))
    if not found:
        raise BadInput(f"agent {agent} of run {run.number} holds nothing to plot in these steps.")
    return found


def _entries(table: Table, points: Sequence[dict[str, Any]]) -> list[Series]:
    """The strongest and longest held come first."""
    entries: dict[tuple[Any, ...], list[tuple[int, float | None]]] = {}
    for point in points:
        key = tuple(point[key_column(column.name)] for column in table.keys)
        entries.setdefault(key, []).append((point["step"], point["value"]))
    lines = [Series(_named(table, key), *zip(*held, strict=True)) for key, held in entries.items()]
    return sorted(lines, key=lambda line: -np.nansum(np.abs(line.y[:-1]) * np.diff(line.x)))


def _named(table: Table, key: tuple[Any, ...]) -> str:
    parts = (
        value if column.kind == "word" else f"{column.name} {brief(value)}"
        for column, value in zip(table.keys, key, strict=True)
    )
    return ", ".join(parts) or table.name


def replacements(run: LoggedRun, agent: int, first: int, last: int | None) -> list[int]:
    """The steps at which a newcomer took the agent's number."""
    causes = [cause.name for cause in run.story.causes if cause.kind == "replace"]
    changes = run.audit(agent, cause=causes, first=first, last=last) if causes else ()
    return sorted({change["step"] for change in changes})


def draw_panel(ax: Axes, panel: Panel, stepped: bool, replaced: Sequence[int] = ()) -> None:
    """The first few lines get a colour and a name. The others are grey."""
    title, quantity, lines = panel
    mark, named = "steps" if stepped else "line", lines[: len(COLOURS)]
    for line in named:
        draw(ax, line, mark, linewidth=1.2)
    if rest := lines[len(named) : MAX_LINES]:
        others = f"the next {len(rest)}" if lines[MAX_LINES:] else f"{len(rest)} more"
        for at, line in enumerate(rest):
            draw(ax, line, mark, **_FAINT, label="" if at else others)
    if replaced:
        across = ax.get_xaxis_transform()
        x, y = np.repeat(replaced, 3), np.tile([0, 1, np.nan], len(replaced))
        ax.plot(x, y, "k", lw=3, alpha=0.15, transform=across, scaley=False, label="a newcomer")
    if ax.get_yscale() == "linear":  # a strength is seen from 0, and a share from 0 to 1
        ax.update_datalim([(1, 0), (1, 0 if stepped else 1)], updatex=False)
    count_along(ax, ticks=4)
    ax.margins(x=0)
    label(ax, "Games played", quantity, title, legend=False)


def legend_beside(ax: Axes) -> None:
    add_legend(ax, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7, handlelength=2.2)
