"""Discrimination trees: each channel is halved, and its halves halved, as the need arises.

Nodes are numbered as in a heap: the root is 1, and the halves of node n are 2n and 2n + 1. So a
category has the same number, and the same meaning, for every agent.
"""

import functools
import itertools
from typing import Any

import attrs
import numpy as np

from ...kernel import BadInput, Stage, Struct, below, between, has, hookimpl
from .categories import Categoriser, add_category
from .scenes import MAX_OBJECTS, Space, scaled

MAX_DEPTH, MAX_NODES = 12, 200_000


def category_of(channels: int, channel: int, node: int) -> int:
    return (node - 2) * channels + channel


def node_at(value: float, depth: int) -> int:
    width = 1 << depth
    return width + min(int(value * width), width - 1)


def interval(category: int, channels: int) -> tuple[int, float, float]:
    """The category's channel, and where it begins and ends on a scale from 0 to 1."""
    node = category // channels + 2
    width = 1 << (node.bit_length() - 1)
    return category % channels, node / width - 1, (node + 1) / width - 1


@attrs.frozen
class Trees(Categoriser):
    """Grow and prune a binary tree on each channel (after Steels 1998)."""

    max_depth: int = attrs.field(default=6, validator=between(1, MAX_DEPTH))
    """How many times a channel can be halved."""

    def build(self, stage: Stage, space: Space) -> dict[str, Any]:
        # A fork may lower the limit, and its agents still have the deeper nodes.
        named = len(stage.labels("category") or ()) // len(space.channels)
        depth = max(self.max_depth, named.bit_length() - 1)
        if (nodes := len(space.channels) * (2 ** (depth + 1) - 2)) > MAX_NODES:
            raise BadInput(
                f"these trees could have {nodes:,} nodes, and the limit is {MAX_NODES:,}."
                " Lower categoriser.max_depth, or use fewer channels."
            )
        ranges = tuple(zip(space.channels, space.low.tolist(), space.span.tolist(), strict=True))
        labels, channel, low, high = _all_nodes(ranges, depth)
        stage.label("category", labels)
        seen = np.zeros((MAX_OBJECTS, len(ranges)))
        return {"channel": channel, "low": low, "high": high, "seen": seen}

    def look(self: Any, game: Struct, agent: int) -> None:
        for thing in range(game.scene.size):
            for channel in range(game.world.channels):
                # The greatest value belongs to the last interval.
                self.seen[thing, channel] = min(scaled(game, thing, channel), 1 - 2.0**-53)

    def matches(self: Any, game: Struct, agent: int, category: int, thing: int) -> bool:
        value = self.seen[thing, self.channel[category]]
        return (self.low[category] <= value) & (value < self.high[category])

    def grow(self: Any, game: Struct, agent: int, topic: int) -> None:
        channels = game.world.channels
        channel = below(game.growth, channels)
        for depth in range(1, self.max_depth + 1):
            node = node_at(scaled(game, topic, channel), depth)
            if not _has_node(game, agent, channel, node):
                for half in (node & ~1, node | 1):
                    if not _has_node(game, agent, channel, half):
                        add_category(
                            game, agent, category_of(channels, channel, half), game.cause.split
                        )
                return

    def removable(self: Any, game: Struct, agent: int, category: int) -> bool:
        channel, lower = self.channel[category], 2 * (category // game.world.channels + 2)
        return not (
            _has_node(game, agent, channel, lower) or _has_node(game, agent, channel, lower + 1)
        )

    def difference(self: Any, game: Struct, agent: int, own: int, other: int, theirs: int) -> float:
        """One less the share of the two intervals' union that both cover."""
        if self.channel[own] != self.channel[theirs]:
            return 1.0
        low, high = self.low, self.high
        both = max(0.0, min(high[own], high[theirs]) - max(low[own], low[theirs]))
        return 1 - both / (high[own] - low[own] + high[theirs] - low[theirs] - both)


def _has_node(game: Struct, agent: int, channel: int, node: int) -> bool:
    return has(game.ontology, agent, category_of(game.world.channels, channel, node), 0)


@functools.lru_cache(maxsize=8)
def _all_nodes(
    ranges: tuple[tuple[str, float, float], ...], depth: int
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """By category: its label, channel and ends. `ranges` has each channel's name, low and span."""
    parts = 2**depth
    edges = [_distinct(low + span * np.arange(parts + 1) / parts) for _, low, span in ranges]
    nodes = [interval(category, len(ranges)) for category in range(len(ranges) * (2 * parts - 2))]
    labels = [
        f"{ranges[at][0]}, {edges[at][int(low * parts)]} to {edges[at][int(high * parts)]}"
        for at, low, high in nodes
    ]
    channel, low, high = map(np.array, zip(*nodes, strict=True))
    return labels, channel, low, high


def _distinct(edges: np.ndarray) -> list[str]:
    """With figures enough to tell the edges apart, so that no two categories share a label."""
    written = ([f"{edge:.{figures}g}" for edge in edges] for figures in range(6, 18))
    apart = (each for each in written if all(a != b for a, b in itertools.pairwise(each)))
    return next(apart, None) or [f"{at}/{len(edges) - 1}" for at in range(len(edges))]


@hookimpl
def register_categorisers() -> dict[str, type]:
    return {"trees": Trees}
