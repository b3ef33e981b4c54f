"""The exact chance of success over all who can meet, in time linear in the entries or the edges.

A sign is a word with the thing that it is taken for. Each lexicon entry has a sign, a chance of
being said, and a chance of being picked on hearing. A pair succeeds by Σ said × heard over signs.
"""

import math
from typing import Any

import attrs
import numpy as np

from ...kernel import BadInput, Stage, Struct, suggest
from .network import chance_of_edge


def group_numbers(stage: Stage, name: str) -> np.ndarray:
    """The group's place among the groups. With no name, every group's."""
    names = [group.name for group in stage.setup.groups]
    if name and name not in names:
        raise BadInput(f'measures: there is no group "{name}". {suggest(name, names)}')
    return np.array([names.index(name)]) if name else np.arange(len(names))


def in_group(stage: Stage, name: str) -> np.ndarray:
    """For each agent, whether it is in the group. With no name, all are."""
    return stage.group_of == group_numbers(stage, name)[0] if name else np.ones(stage.agents, bool)


@attrs.frozen
class BetweenGroups:
    group: str = ""
    """Count only the games whose speaker is in this group."""
    hearers: str = ""
    """The group of the hearers, if it is not the same."""


@attrs.frozen
class OverPairs(BetweenGroups):
    """The base of a measure that calls `over_pairs`."""

    def build(self, stage: Stage) -> dict[str, Any]:
        hearers = self.hearers or self.group
        return {"speaks": in_group(stage, self.group), "hears": in_group(stage, hearers)}


def over_pairs(
    measure: Struct, game: Struct, offsets: np.ndarray, signs: np.ndarray,
    said: np.ndarray, heard: np.ndarray, sums: np.ndarray,
) -> float:  # fmt: skip
    """The mean over pairs, each as likely as the run makes it; NaN if there are none.

    An agent's entries begin at its offset. `sums` has two zeros for each sign, before and after.
    """
    if game.network.complete:
        total, pairs = _all_pairs(measure.speaks, measure.hears, offsets, signs, said, heard, sums)
    else:
        first, second = measure.speaks, measure.hears
        if game.hearer_first:
            first, second, said, heard = second, first, heard, said
        total, pairs = _edges(game, first, second, offsets, signs, said, heard, sums)
    return total / pairs if pairs else math.nan


def as_chance(value: float) -> float:
    """From 0 to 1 in spite of rounding, so that `until = "success >= 1"` can hold. NaN stays."""
    return 1.0 if value > 1 - 1e-12 else 0.0 if value < 0 else value


def _all_pairs(
    speaks: np.ndarray, hears: np.ndarray, offsets: np.ndarray, signs: np.ndarray,
    said: np.ndarray, heard: np.ndarray, sums: np.ndarray,
) -> tuple[float, float]:  # fmt: skip
    """Σ said × Σ heard, less each agent talking to itself."""
    everyone, own, total, speakers, pairs = 0, 1, 0.0, 0, 0.0
    for agent in range(len(speaks)):
        if speaks[agent]:
            speakers += 1
            for at in range(offsets[agent], offsets[agent + 1]):
                sums[signs[at], everyone] += said[at]
    for agent in range(len(hears)):
        if hears[agent]:
            first, last = offsets[agent], offsets[agent + 1]
            pairs += speakers - int(speaks[agent])
            for at in range(first, last):
                sums[signs[at], own] += said[at] * speaks[agent]
            for at in range(first, last):
                total += heard[at] * (sums[signs[at], everyone] - sums[signs[at], own])
            for at in range(first, last):
                sums[signs[at], own] = 0.0
    for sign in signs:
        sums[sign, everyone] = 0.0
    return total, pairs


def _edges(
    game: Struct, starts: np.ndarray, follows: np.ndarray, offsets: np.ndarray,
    signs: np.ndarray, own: np.ndarray, theirs: np.ndarray, sums: np.ndarray,
) -> tuple[float, float]:  # fmt: skip
    """`own` is the chances of whoever is drawn first, and `theirs` those of its neighbours."""
    network, total, pairs = game.network, 0.0, 0.0
    for agent in range(game.agents):
        if starts[agent]:
            for at in range(offsets[agent], offsets[agent + 1]):
                sums[signs[at], 0] += own[at]
            for edge in range(network.offsets[agent], network.offsets[agent + 1]):
                other, successes = network.neighbours[edge], 0.0
                if follows[other]:
                    for at in range(offsets[other], offsets[other + 1]):
                        successes += theirs[at] * sums[signs[at], 0]
                    chance = chance_of_edge(game, agent, edge)
                    total, pairs = total + chance * successes, pairs + chance
            for at in range(offsets[agent], offsets[agent + 1]):
                sums[signs[at], 0] = 0.0
    return total, pairs
