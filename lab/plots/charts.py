"""How every figure looks, and the few marks that figures are made of."""

import os
import textwrap
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...kernel import BadInput
from ...replay import Frame
from ...replay.summary import Estimate
from ..terminal import printable
from ..thinning import thinned

COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
"""Okabe and Ito's, less the yellow, which is faint on white."""
GREY = "#808080"
FORMATS = "png", "svg", "pdf"
MAX_POINTS = 1000
_DASHES = "-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5))  # for print without colour
_MARKERS = "osD^v"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.min_exponent": 5,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})".replace("#", ""),
    "grid.color": "#ebebeb",
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 2.8,
    "text.usetex": False,
    "text.parse_math": True,  # `plain` relies on it
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "whorf",
}
_drawn: weakref.WeakKeyDictionary[Axes, list["Series"]] = weakref.WeakKeyDictionary()


def _floats(values: Any) -> np.ndarray:
    return np.array(values, float)


@attrs.frozen(eq=False)
class Series:
    """Points with one label, and an interval around each if `low` and `high` are given."""

    label: str
    x: np.ndarray = attrs.field(converter=_floats)
    y: np.ndarray = attrs.field(converter=_floats)
    low: np.ndarray = attrs.field(default=np.array(np.nan), converter=_floats)
    high: np.ndarray = attrs.field(default=np.array(np.nan), converter=_floats)

    @classmethod
    def of(cls, label: str, x: Sequence[float], found: Sequence[Estimate]) -> "Series":
        return cls(label, x, *([getattr(e, end) for e in found] for end in ("mean", "low", "high")))

    @property
    def columns(self) -> tuple[np.ndarray, ...]:
        return np.broadcast_arrays(self.x, self.y, self.low, self.high)


def style() -> Any:
    """A context, so that the user's own figures keep their look."""
    return mpl.rc_context(_STYLE)


def plain(text: str, width: int = 0) -> str:
    """Text that matplotlib shows as it is, not as mathematics."""
    text = printable(text)
    return (textwrap.fill(text, width) if width else text).replace("$", r"\$")


def panels(count: int = 1, columns: int = 2, **shared: Any) -> list[Axes]:
    """The axes of a new figure, as wide as a page of text. It takes `sharex` and `sharey`."""
    from matplotlib import pyplot

    columns = min(count, columns)
    rows = -(-count // columns)
    size = (5.2, 1.0 + 2.4 * rows) if columns == 1 else (7.2, 0.4 + 2.8 * rows)
    with style():
        _, grid = pyplot.subplots(
            rows, columns, figsize=size, layout="constrained", squeeze=False, **shared
        )
    for spare in grid.flat[count:]:
        spare.remove()
    return list(grid.flat[:count])


def draw(
    ax: Axes,
    series: Series,
    mark: Literal["line", "steps", "points", "dots"] = "line",
    look: int | None = None,
    **options: Any,
) -> None:
    """A line with a band, steps, joined points with error bars, or loose dots.

    `look` numbers the colour, dashes and marker: by default, the next. `options` are matplotlib's.
    Set a logarithmic x axis first, so that a long line is thinned evenly along it.
    """
    look = len(drawn(ax)) if look is None else look
    drawn(ax).append(series)
    x, y, low, high = series.columns
    options = {"color": COLOURS[look % len(COLOURS)], "label": plain(series.label)} | options
    dashes, marker = _DASHES[look % len(_DASHES)], _MARKERS[look % len(_MARKERS)]
    if mark == "dots":
        ax.plot(x, y, marker)[0].set(**{"ms": 2.5, "alpha": 0.4} | options)
    elif mark == "points":
        ax.plot(x, y, marker=marker, linestyle=dashes)[0].set(**options)
        ax.vlines(x, low, high, color=options["color"], linewidth=1)
        for at in np.flatnonzero(np.isfinite(y) & np.isposinf(high)):
            edge = {"xy": (x[at], 1), "xycoords": ("data", "axes fraction")}
            arrow = {"arrowstyle": "->", "color": options["color"], "shrinkA": 0}
            ax.annotate("", **edge, xytext=(x[at], low[at]), textcoords="data", arrowprops=arrow)
    else:
        seen = _visible(ax, x, y)
        x, y, low, high = x[seen], y[seen], low[seen], high[seen]
        joined = {"linestyle": dashes, "drawstyle": "steps-post" if mark == "steps" else "default"}
        lone = {"marker": marker} if mark == "line" and np.isfinite(y).sum() == 1 else {}
        ax.plot(x, y)[0].set(**joined | lone | options)
        if np.isfinite(low).any():
            ax.fill_between(x, low, high, color=options["color"], alpha=0.18, linewidth=0)


def drawn(ax: Axes) -> list[Series]:
    return _drawn.setdefault(ax, [])


def _visible(ax: Axes, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    shown = np.flatnonzero(x > 0) if ax.get_xscale() == "log" else np.arange(len(x))
    return shown[thinned(ax.xaxis.get_transform().transform(x[shown]), y[shown], MAX_POINTS)]


def label(ax: Axes, x: str, y: str, title: str = "", legend: bool = True) -> Axes:
    """Name the axes, and add a legend if there is more than one thing to tell apart."""
    ax.set_xlabel(plain(x))
    ax.set_ylabel(plain(y, 40))
    if title:
        ax.set_title(plain(title, 70), loc="left")
    if legend and len(labelled([ax])) > 1:
        add_legend(ax)
    return ax


def add_legend(ax: Axes, below: bool = False, **options: Any) -> None:
    """In the axes; or below the figure, where it covers nothing and serves every panel."""
    lines = labelled(_figure(ax).axes if below else [ax])
    texts = [textwrap.fill(str(line.get_label()), 80) for line in lines]
    blank = [" "] * len(lines)  # matplotlib would drop a label that begins with an underscore
    if below:
        figure = _figure(ax)
        width, height = figure.get_size_inches()
        columns = max(1, min(len(lines), int(width * 15 / (9 + max(map(len, texts))))))
        figure.set_size_inches(width, height + 0.18 * -(-len(lines) // columns))
        made = figure.legend(lines, blank, loc="outside lower center", ncols=columns)
    else:
        made = ax.legend(lines, blank, **options)
    for shown, text in zip(made.get_texts(), texts, strict=True):
        shown.set_text(text)


def labelled(axes: Sequence[Axes]) -> list[Any]:
    """A line for each label. matplotlib names those that have none."""
    lines = {str(line.get_label()): line for ax in axes for line in ax.lines}
    return [line for name, line in lines.items() if name and not name.startswith("_child")]


def spoken(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def count_along(ax: Axes, ticks: int = 5) -> None:
    """The x axis counts games: whole numbers, written out in full."""
    if ax.get_xscale() == "linear":
        ax.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}"))


def data_of(ax: Axes) -> Frame:
    """All that `draw` was given for this figure, before any thinning."""
    rows = [
        {"panel": panel, "series": series.label}
        | dict(zip(("x", "y", "low", "high"), map(float, point), strict=True))
        for panel, each in enumerate(ax.figure.axes, 1)
        for series in drawn(each)
        for point in zip(*series.columns, strict=True)
    ]
    return Frame.of(rows)


def format_of(path: Path) -> str:
    if (suffix := path.suffix[1:].lower()) not in FORMATS:
        raise BadInput(f"cannot tell how to draw {path}: end its name in .png, .svg or .pdf.")
    return suffix


def save(ax: Axes, path: str | os.PathLike[str], **options: Any) -> None:
    """With no date in it, so that the same data give the same file."""
    kind, figure = format_of(Path(path)), _figure(ax)
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    try:
        with style():
            figure.savefig(path, format=kind, metadata=undated, **options)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}.") from error


def close(ax: Axes) -> None:
    """Let pyplot forget the figure. It can still be changed and saved."""
    from matplotlib import pyplot

    pyplot.close(_figure(ax))
    for each in ax.figure.axes:
        _drawn.pop(each, None)


def _figure(ax: Axes) -> Any:
    """The whole figure, even if the axes are in a subfigure."""
    return ax.figure.figure
