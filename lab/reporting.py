"""What a command that plays games prints afterwards: a summary, and a curve."""

from collections.abc import Callable

import numpy as np

from ..replay import Frame, Log
from ..replay.frames import brief
from ..replay.summary import Estimate, Setting, curve, settings_of
from .commands import echo_json
from .playing import RunsFailed
from .terminal import console, heading, printable, say, show

_MARKS = "*o+x#@"
_RUNS_DRAWN = 2000


def report_runs(play: Callable[[], Log], as_json: bool) -> None:
    """Runs that fail do not keep the others from being reported."""
    try:
        _report(play(), as_json)
    except RunsFailed as failed:
        _report(failed.log, as_json)
        raise


def _report(log: Log, as_json: bool) -> None:
    if as_json:
        echo_json({"runs": log.describe()})
        return
    numbers, settings = log.numbers, settings_of(log)
    if not numbers:
        return
    whole = numbers[-1] - numbers[0] + 1 == len(numbers)
    which = f"Runs {numbers[0]} to {numbers[-1]}" if whole else f"{len(numbers):,} runs"
    games = sum(run["games"] for setting in settings for run in setting.runs)
    heading(f"{which if numbers[1:] else f'Run {numbers[0]}'} of {log.path}: {games:,} games")
    say("Last values: the mean over n finished runs [95% interval]\n")
    show(Frame.of([_row(setting) for setting in settings]))
    names = [name for setting in settings for name in setting.measures]
    if names and len(settings) <= len(_MARKS) and len(numbers) <= _RUNS_DRAWN:
        _draw(log, settings, names[0])


def _row(setting: Setting) -> dict[str, object]:
    n = len(setting.finished)
    row = {"condition": setting.condition, **setting.values, "n": n}
    row["failed"] = sum(run["status"] == "failed" for run in setting.runs) or None
    for name, found in setting.measures.items():
        row[name] = _interval(found) + f" (n = {found.n})" * (0 < found.n < n)
    if reached := setting.reached:
        row |= {"reached": f"{reached.n} of {n}", "after games": _interval(reached)}
    return row


def _interval(found: Estimate) -> str:
    return brief(found.mean) + f" [{brief(found.low)}, {brief(found.high)}]" * (found.n > 1)


def _draw(log: Log, settings: list[Setting], measure: str) -> None:
    from uniplot import plot_to_string

    curves = [(setting.label, curve(log, setting, measure)) for setting in settings]
    curves = [(label, c) for label, c in curves if np.isfinite(c.mean).sum() > 1]
    if not curves:
        return
    out = console()
    coloured = out.color_system is not None
    heading(f"\nMean {measure}, by games played")
    drawing = plot_to_string(
        xs=[c.steps for _, c in curves],
        ys=[c.mean for _, c in curves],
        legend_labels=[printable(label) for label, _ in curves],
        lines=True,
        color=coloured,
        character_set="braille" if coloured else "ascii",
        force_ascii_characters=list(_MARKS),
        x_gridlines=[],
        y_gridlines=[],
        width=max(20, min(out.width - 12, 68)),
        height=14,
    )
    print(drawing)
    if any(c.carried for _, c in curves):
        say("A run that has stopped counts on with its last value.")
