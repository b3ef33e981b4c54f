"""What no run can have written. A checksum does not rule it out, and compiled code trusts it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..kernel.errors import DamagedLog
from ..kernel.log.formats import Changes
from ..kernel.log.schema import Recipe


def check_changes(recipe: Recipe, changes: Changes, first: int, last: int) -> None:
    """Of a block or snapshot of these steps."""
    story, step = recipe.story, changes.step
    if any(column.dtype.kind == "f" for column in changes.columns[:-1]):
        raise DamagedLog("a change has a fraction in place of a whole number")
    _check_below("a change", "agent", changes.agent, recipe.settings["agents"])
    _check_below("a change", "table", changes.table, len(story.tables))
    _check_below("a change", "cause", changes.cause, len(story.causes))
    _check_below("a change", "moment", changes.playing, 2)
    if len(step) and (step[0] < first or step[-1] > last or (step[1:] < step[:-1]).any()):
        raise DamagedLog("a change has an impossible step")
    if first == 0 and changes.playing[step == 0].any():
        raise DamagedLog("a change is made in a game before the first")
    if np.isinf(changes.value).any():
        raise DamagedLog("a change has an infinite value")


def check_rows(recipe: Recipe, rows: np.ndarray) -> None:
    for name in ("speaker", "hearer"):
        _check_below("a game", name, rows[name], recipe.settings["agents"])
    _check_below("a game", "outcome", rows["outcome"], len(recipe.story.outcomes))


def check_keys(recipe: Recipe, state: Changes, labels: Mapping[str, Sequence[Any]]) -> None:
    """For a game that looks things up by its keys, with no check of its own."""
    for index, table in enumerate(recipe.story.tables):
        own = state.table == index
        for column, keys in zip(table.keys, (state.key, state.subkey), strict=False):
            if column.kind == "agent":
                _check_below("an entry", column.name, keys[own], recipe.settings["agents"])
            elif column.kind != "word" and (named := column.choices or labels.get(column.name)):
                _check_below("an entry", column.name, keys[own], len(named))


def _check_below(owner: str, what: str, values: np.ndarray, count: int) -> None:
    if len(values) and (values.max() >= count or (values.dtype.kind == "i" and values.min() < 0)):
        raise DamagedLog(f"{owner} has an impossible {what}")
