"""`plot`: a log as a figure."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
from matplotlib.axes import Axes

from ...kernel import BadInput, notice, suggest
from ...replay import Log, open_log
from ...replay.summary import Setting, settings_of
from ..selecting import select
from . import charts, histories, measures


def plot(
    log: str | os.PathLike[str] | Log,
    measure: str | Sequence[str] | None = None,
    *,
    against: str | None = None,
    statistic: Literal["last", "peak", "stop"] | None = None,
    where: Mapping[str, Any] | None = None,
    labels: Sequence[str] | None = None,
    words: bool = False,
    meaning: Any = None,
    agent: int | None = None,
    table: str | None = None,
    run: int | None = None,
    first: int = 0,
    last: int | None = None,
    legend: bool = True,
    log_x: bool = False,
    log_y: bool = False,
    ax: Axes | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Axes:
    """Draw one of four kinds of plot, and return its axes.

        plot(log, "success")                                  # measures over time
        plot(log, "success", against="update.rate", statistic="peak")
        plot(log, words=True, run=3, meaning=2)               # the competition between words
        plot(log, agent=4, run=3, table="lexicon")            # one agent's strengths

    The first two draw a line for each setting. `where` or `run` chooses runs, and `labels` renames
    the lines. The last two show one run, by default the latest, from step `first` to step `last`.

    There is a panel for each measure, meaning or table: the first is returned, and all are in its
    `figure.axes`. Given `ax`, only the first is drawn. `output` is a PNG, SVG or PDF file.
    """
    log, words = open_log(log), words or meaning is not None
    if output is not None:
        charts.format_of(Path(output))
    canvas = _Canvas(ax, log_x, log_y, legend)
    of_measures = {"measure": measure or None, "against": against, "statistic": statistic}
    of_measures |= {"where": where or None, "labels": labels}
    with charts.style():
        if words:
            _refuse("words", **of_measures, agent=agent, table=table)
            found = histories.competition(log.run(run), meaning, first, last)
            ax = _history(canvas, found, stepped=False)
        elif agent is not None:
            _refuse("an agent", **of_measures)
            found = histories.strengths(log.run(run), agent, table, first, last)
            replaced = histories.replacements(log.run(run), agent, first, last)
            ax = _history(canvas, found, stepped=True, replaced=replaced)
        else:
            _refuse("measures", table=table, **{"range of steps": first or last})
            log = log if run is None else log.only([run])
            log = select(log, where=where) if where else log
            ax = _measures(canvas, log, measure, against, statistic, labels)
    if output is not None:
        charts.save(ax, output)
    return ax


@attrs.frozen
class _Canvas:
    ax: Axes | None
    log_x: bool
    log_y: bool
    legend: bool

    def panels(self, count: int, **layout: Any) -> list[Axes]:
        axes = [self.ax] if self.ax else charts.panels(count, **layout)
        for each in axes:
            if self.log_x:
                each.set_xscale("log")
            if self.log_y:
                each.set_yscale("log", nonpositive="mask")
        return axes


def _refuse(kind: str, **given: Any) -> None:
    for name in (name for name, value in given.items() if value is not None):
        raise BadInput(f'"{name}" does not apply to a plot of {kind}.')


def _history(
    canvas: _Canvas,
    found: Sequence[histories.Panel],
    stepped: bool,
    replaced: Sequence[int] = (),
) -> Axes:
    axes = canvas.panels(len(found), columns=1 if len(found) < 3 else 2, sharex=True)
    for ax, panel in zip(axes, found, strict=False):
        histories.draw_panel(ax, panel, stepped, replaced)
        ax.tick_params(labelbottom=True)
        if canvas.legend:
            histories.legend_beside(ax)
    return axes[0]


def _measures(
    canvas: _Canvas,
    log: Log,
    wanted: str | Sequence[str] | None,
    against: str | None,
    statistic: str | None,
    labels: Sequence[str] | None,
) -> Axes:
    settings = _finished(log)
    names = _measure_names(settings, wanted)[: 1 if statistic == "stop" else None]
    if statistic and not against:
        against = _only_sweep(log)
    axes = canvas.panels(len(names))
    for ax, name in zip(axes, names, strict=False):
        if against:
            measures.against_setting(ax, log, settings, name, against, statistic or "last", labels)
        else:
            measures.over_time(ax, log, settings, name, labels)
    if canvas.legend and (len(charts.labelled(axes)) > 1 or labels):
        charts.add_legend(axes[0], below=not canvas.ax)
    return axes[0]


def _finished(log: Log) -> list[Setting]:
    settings = settings_of(log)
    runs = sum(len(setting.runs) for setting in settings)
    finished = sum(len(setting.finished) for setting in settings)
    if not finished:
        raise BadInput(f"there is no finished run to plot. See `whorf runs {log.path}`.")
    if finished < runs:
        notice(f"{runs - finished:,} of {runs:,} runs failed or are unfinished, and are left out.")
    return [setting for setting in settings if setting.finished]


def _measure_names(settings: Sequence[Setting], wanted: str | Sequence[str] | None) -> list[str]:
    runs = (run for setting in settings for run in setting.finished)
    known = list(dict.fromkeys(name for run in runs for name in run["measures"]))
    chosen = [wanted] if isinstance(wanted, str) else list(wanted or known)
    if not chosen:
        raise BadInput("these runs took no measures. Add one with `whorf measure`.")
    for name in chosen:
        if name not in known:
            raise BadInput(f'these runs have no measure "{name}". {suggest(name, known)}')
    return chosen


def _only_sweep(log: Log) -> str:
    if len(swept := log.varied() or ["condition"]) > 1:
        raise BadInput(f"say which setting goes on the x axis with --against. {suggest('', swept)}")
    return swept[0]
