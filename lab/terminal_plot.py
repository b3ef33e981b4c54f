"""The mean curves that a command draws in the terminal."""

import math

import numpy as np
from rich.text import Text

from ..replay import Log
from ..replay.summary import curve, settings_of
from .terminal import console, heading, printable, say

MARKS = dict(zip("*o+x#@", ("blue", "yellow", "magenta", "green", "cyan", "red"), strict=True))
_WIDTH, _MOST_ROWS = 50, 12


def draw_curves(log: Log, measure: str) -> None:
    """One for each setting. A value stands in the row whose label is nearest to it."""
    import plotille

    curves = [(setting.label, curve(log, setting, measure)) for setting in settings_of(log)]
    curves = [(label, c) for label, c in curves if np.isfinite(c.mean).sum() > 1]
    if not curves:
        return
    out, figure, legend = console(), plotille.Figure(), Text()
    ticks, gap = _round_ticks(np.concatenate([c.mean for _, c in curves]))
    figure.width, figure.height, figure.origin = _WIDTH, len(ticks), False
    figure.with_colors = coloured = out.color_system is not None
    figure.x_label = "games"
    figure.register_label_formatter(float, _tick)
    figure.y_ticks_fkt = lambda below, _: f"{round(below / gap) * gap:,.8g}"  # pyright: ignore[reportOperatorIssue]
    figure.set_x_limits(0.0, float(max(c.steps[-1] for _, c in curves)))
    # A row is four dots high, and plotille rounds to the nearest dot.
    figure.set_y_limits(ticks[0] - 3 / 8 * gap, ticks[-1] + 5 / 8 * gap)
    for (label, c), (mark, colour) in zip(curves, MARKS.items(), strict=False):
        steps, mean = c.steps[np.isfinite(c.mean)], c.mean[np.isfinite(c.mean)]
        dense = np.linspace(steps[0], steps[-1], 8 * _WIDTH)
        points = dense.tolist(), np.interp(dense, steps, mean).tolist()
        figure.scatter(*points, lc=colour, marker=None if coloured else mark)
        legend.append(f"{'⣿' if coloured else mark} {printable(label)}   ", colour)
    heading(f"\nMean {measure}, by games played")
    _arrow, _top_edge, *rows = figure.show().replace("\u2800", " ").splitlines()
    print("\n".join(rows))
    out.print(legend)
    if any(c.carried for _, c in curves):
        say("A run that has stopped counts on with its last value.")


def _round_ticks(values: np.ndarray) -> tuple[list[float], float]:
    """Enough to cover the values, and the gap between them: 1, 2 or 5 times a power of ten."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    least = max(high - low, 1e-5 * abs(high)) / (_MOST_ROWS - 1) or 0.1
    power = 10.0 ** math.floor(math.log10(least))
    gap = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
    return [gap * at for at in range(round(low / gap), round(high / gap) + 1)], gap


def _tick(val: float, chars: int, delta: float, left: bool = False) -> str:
    """The names are plotille's."""
    return (f"{val:,.0f}" if val >= 100 else f"{val:.3g}").ljust(chars)
