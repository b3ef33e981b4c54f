"""Checking what a starting state gives an agent of the coining game."""

import numpy as np

from ...kernel import BadInput
from .concepts import ASSERTED, COMPOSITE

Given = dict[str, np.ndarray]
"""An agent's entries, by the name of their table."""

_CONCEPT = "lexicon", "prototype", "threshold", "attribute", "emergence"


def check_memory(agent: int, given: Given, size: int, dimensions: int) -> None:
    memory, heard, whose = given["memory"], given["heard"]["value"].sum(), f"start: agent {agent}"
    if heard < 0 or heard % 1:
        raise BadInput(f"{whose} has heard of {heard:g} elements. Give a whole number from 0 up.")
    if (slots := memory["key"].max(initial=0) + 1) > size:
        raise BadInput(f"{whose} has {slots:,} slots of memory, but game.memory_size is {size:,}.")
    filled = int(min(heard, size))
    if (memory["key"] < filled).sum() != filled * dimensions:
        raise BadInput(
            f"{whose} has heard of {heard:,.0f} elements, so its memory needs {filled:,} slots of"
            f" {dimensions} dimensions. Use the game.memory_size and the world that it had."
        )
    for value in memory["value"][(memory["value"] < 0) | (memory["value"] > 1)][:1]:
        raise BadInput(f"{whose} remembers an attribute of {value:g}, which is not from 0 to 1.")


def check_concepts(agent: int, given: Given, dimensions: int) -> None:
    for composite, name in enumerate(COMPOSITE.choices):
        own = {table: given[table][given[table]["key"] == composite] for table in _CONCEPT}
        if not any(map(len, own.values())):
            continue
        whose = f"start: the concept of agent {agent} for {name}"
        attribute = own["attribute"]["value"].sum()
        if attribute % 1 or not ASSERTED < attribute <= dimensions:
            raise BadInput(f"{whose} needs an attribute from {ASSERTED + 1} to {dimensions}.")
        if sorted(own["prototype"]["subkey"] + 1) != [1, 2, attribute]:
            raise BadInput(f"{whose} needs a prototype on dimensions 1, 2 and {attribute:g}.")
        if not (own["threshold"]["value"] >= 0).any():
            raise BadInput(f"{whose} needs a threshold from 0 up.")
        if not own["emergence"]["value"].any():
            raise BadInput(f"{whose} needs an emergence above or below 0, to give its side.")
