"""Pictures of one agent's categories. Each takes a replayed state, and draws on the axes given."""

import itertools
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ...kernel import BadInput, State
from .trees import interval
from .worlds import CIELAB, chips

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROWS, _COLUMNS = "ABCDEFGHIJ", 41
_WHITE = 0.95047, 1.0, 1.08883  # D65. The chips were measured under C, which is close.
_XYZ_TO_RGB = (3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.2040, 1.0570)


def has_chart(state: State) -> bool:
    """Whether the agents have prototypes in CIELAB."""
    tables = {table.name for table in state.story.tables}
    return "prototype" in tables and tuple(state.names.labels.get("channel", ())) == CIELAB


def has_trees(state: State) -> bool:
    labels = state.names.labels
    first = [*labels.get("category", ())[:1], *labels.get("channel", ())[:1]]
    return len(first) == 2 and str(first[0]).startswith(f"{first[1]}, ")


def strongest_words(state: State, agent: int) -> dict[Any, str]:
    """By category. Of tied words, the first in the alphabet, so that agents agree."""
    ranked = sorted(state.agent(agent).lexicon.items(), key=lambda each: (-each[1], each[0][1]))
    return dict(key for key, _ in reversed(ranked))


def chip_names(state: State, agent: int) -> list[str | None]:
    """The agent's word for each chip, in the order of their numbers. None where it has no word."""
    if not has_chart(state):
        raise BadInput("the chart needs a run whose agents have prototypes of L*, a* and b*.")
    held, lab = state.agent(agent).prototype, chips()["lab"]
    categories = list(dict.fromkeys(category for category, _ in held))
    if not categories:
        return [None] * len(lab)
    points = np.array([[held[category, channel] for channel in CIELAB] for category in categories])
    nearest = np.linalg.norm(lab[:, None] - points, axis=2).argmin(axis=1)
    words = strongest_words(state, agent)
    return [words.get(categories[at]) for at in nearest]


def draw_chips(ax: "Axes") -> None:
    """The World Color Survey's chart, as it is."""
    _paint(ax, _rgb(chips()["lab"]))


def draw_chart(ax: "Axes", state: State, agent: int) -> None:
    """The chart, painted by the agent's words. Chips for which it has none are left blank.

    A word has the mean colour of the chips that the population gives it, so agents that agree
    look alike.
    """
    names, chart = np.array(chip_names(state, agent)), chips()
    others = [chip_names(state, other) for other in range(min(state.size, 20)) if other != agent]
    everyone, colours = np.array([names, *others]), np.full((len(chart), 3), np.nan)
    places, written = np.column_stack(_places()), []
    for word in filter(None, dict.fromkeys(names)):
        lab = np.average(chart["lab"], axis=0, weights=(everyone == word).sum(axis=0))
        colours[names == word] = _rgb(lab)
        own = places[names == word]
        if len(own) >= 4:
            row, column = _place_for_word(own, written)
            written.append((row, column))
            ink = "black" if lab[0] > 55 else "white"
            _write(
                ax, np.clip(column, 2, _COLUMNS - 3), row, word, ha="center", color=ink, fontsize=6
            )
    _paint(ax, colours)


def draw_trees(ax: "Axes", state: State, agent: int) -> None:
    """A block for each node, under its parent. The darker, the stronger its strongest word."""
    if not has_trees(state):
        raise BadInput("this picture needs a run whose agents have trees.")
    channels = state.names.labels["channel"]
    numbered = attrs.evolve(state, names=attrs.evolve(state.names, labels={}))
    own, words = numbered.agent(agent), strongest_words(numbered, agent)
    lexicon, trees = own.lexicon, defaultdict(list)
    for category in own.ontology:
        channel, low, high = interval(category, len(channels))
        trees[channel].append((category, low, high, round(-np.log2(high - low))))
    heights = [max((node[3] for node in trees[at]), default=1) + 0.6 for at in range(len(channels))]
    tops = [0, *itertools.accumulate(heights)]
    for channel, nodes in trees.items():
        for category, low, high, depth in nodes:
            word, y = words.get(category), tops[channel] + depth - 0.5
            strength = min(1.0, lexicon.get((category, word), 0.0))
            colour = (0.0, 0.447, 0.698, 0.15 + 0.45 * strength) if word else "#e8e8e8"
            ax.barh(y, high - low, 1, low, color=colour, edgecolor="white", linewidth=1)
            if word and depth <= 3:  # a deeper block is narrower than its word
                _write(ax, (low + high) / 2, y, word, ha="center", fontsize=6)
    ax.set(xlim=(0, 1), ylim=(tops[-1] - 0.4, -0.2), xticks=[0, 0.25, 0.5, 0.75, 1])
    ax.set_yticks([top + 0.5 for top in tops[:-1]], channels, parse_math=False)
    ax.set_xlabel("Share of the channel's range")
    _strip(ax)


def _places() -> tuple[list[int], np.ndarray]:
    chart = chips()
    return [_ROWS.index(row) for row in chart["row"]], chart["column"]


def _place_for_word(own: np.ndarray, written: list[tuple[int, int]]) -> tuple[int, int]:
    """The chip that is deepest among the word's own, and not beside another word."""
    depth = np.exp(-(((own[:, None] - own) / (1.5, 2.5)) ** 2).sum(axis=2)).sum(axis=1)
    for row, column in written:
        depth[(own[:, 0] == row) & (np.abs(own[:, 1] - column) < 6)] /= 10
    return tuple(own[depth.argmax()])


def _paint(ax: "Axes", colours: np.ndarray) -> None:
    image = np.zeros((len(_ROWS), _COLUMNS, 4))
    image[_places()] = np.column_stack([np.nan_to_num(colours), ~np.isnan(colours[:, 0])])
    ax.imshow(image, interpolation="nearest", aspect=1.3)
    ax.set(xticks=[], yticks=[])
    _strip(ax)


def _strip(ax: "Axes") -> None:
    ax.grid(False)
    ax.tick_params(axis="y", length=0)
    ax.spines[:].set_visible(False)


def _write(ax: "Axes", x: float, y: float, text: str, **style: Any) -> None:
    ax.text(x, y, text, va="center", parse_math=False, **style)


def _rgb(lab: np.ndarray) -> np.ndarray:
    """CIELAB to sRGB, clipped to what a screen can show."""
    lightness, a, b = np.moveaxis(lab, -1, 0)
    y = (lightness + 16) / 116
    roots = np.stack([y + a / 500, y, y - b / 200], axis=-1)
    xyz = np.where(roots > 6 / 29, roots**3, 3 * (6 / 29) ** 2 * (roots - 4 / 29)) * _WHITE
    linear = np.clip(xyz @ np.transpose(_XYZ_TO_RGB), 0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
