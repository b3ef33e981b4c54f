"""`plot`: a log as a figure."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from ..kernel import BadInput, notice, suggest
from ..replay import Log, open_log
from ..replay.summary import Setting, settings_of
from . import charts, measure_plots
from .selecting import select


def plot(
    log: str | os.PathLike[str] | Log,
    measure: str | Sequence[str] | None = None,
    *,
    against: str | None = None,
    statistic: str | None = None,
    where: Mapping[str, Any] | None = None,
    labels: Sequence[str] | None = None,
    log_x: bool = False,
    log_y: bool = False,
    ax: Axes | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Axes:
    """Draw measures over time, or against a swept setting."""
    log = open_log(log)
    if output is not None:
        charts.format_of(Path(output))
    log = select(log, where=where) if where else log
    settings = _settings(log)
    measures = _measures(settings, measure)[: 1 if statistic == "stop" else None]
    with charts.style():
        axes = [ax] if ax else charts.panels(len(measures))
        for each, name in zip(axes, measures, strict=False):
            each.set(xscale="log" if log_x else "linear", yscale="log" if log_y else "linear")
            if against:
                measure_plots.against_setting(
                    each, log, settings, name, against, statistic or "last", labels
                )
            else:
                measure_plots.over_time(each, log, settings, name, labels)
        if len(axes[0].lines) > 1:
            charts.add_legend(axes[0], below=not ax)
    if output is not None:
        charts.save(axes[0], output)
    return axes[0]


def _settings(log: Log) -> list[Setting]:
    settings = settings_of(log)
    runs = sum(len(setting.runs) for setting in settings)
    finished = sum(len(setting.finished) for setting in settings)
    if not finished:
        raise BadInput(f"{log.path} has no finished run to plot. See `whorf runs`.")
    if finished < runs:
        notice(f"{runs - finished:,} of {runs:,} runs failed or are unfinished, and are left out.")
    return [setting for setting in settings if setting.finished]


def _measures(settings: Sequence[Setting], wanted: str | Sequence[str] | None) -> list[str]:
    known = list(dict.fromkeys(name for s in settings for name in s.finished[0]["measures"]))
    chosen = [wanted] if isinstance(wanted, str) else list(wanted or known)
    if not chosen:
        raise BadInput("these runs took no measures. Add one with `whorf measure`.")
    for name in chosen:
        if name not in known:
            raise BadInput(f'these runs have no measure "{name}". {suggest(name, known)}')
    return chosen
