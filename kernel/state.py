"""The state at one step, as people and plain Python measures see it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from .errors import BadInput, suggest
from .log.formats import Changes
from .story import Column, Story
from .words import NO_WORD


@attrs.frozen
class Names:
    """What the integers of one run stand for."""

    word: Callable[[int], str]
    labels: Mapping[str, Sequence[Any]]
    """By column name, such as the user's own numbers for categories. Agents' are under "agent"."""

    def show(self, column: Column, values: np.ndarray) -> list[Any]:
        plain = values.tolist()
        if column.kind == "word":
            return [None if word == NO_WORD else self.word(word) for word in plain]
        if column.kind == "number":
            return [None if value != value else value for value in plain]
        labels = column.choices or (column.kind == "integer" and self.labels.get(column.name))
        return [labels[at] if 0 <= at < len(labels) else None for at in plain] if labels else plain


@attrs.frozen(eq=False, repr=False, slots=False)
class State:
    story: Story
    names: Names
    groups: Mapping[str, Sequence[range]]
    step: int
    entries: Changes
    """In order of table, agent and keys."""
    outcomes: Mapping[str, int] = attrs.field(factory=dict)
    """For a measure: how many games had each outcome since the previous measure."""

    @functools.cached_property
    def size(self) -> int:
        return sum(len(members) for group in self.groups.values() for members in group)

    @property
    def agents(self) -> list["Agent"]:
        return [self.agent(number) for number in range(self.size)]

    def agent(self, number: int) -> "Agent":
        if not 0 <= number < self.size:
            raise BadInput(f"there is no agent {number}: they are numbered 0 to {self.size - 1}.")
        return Agent(self, number)

    def table(self, name: str, agent: int | None = None) -> dict[str, list[Any]]:
        """A table's columns: `agent`, its keys and its value."""
        names = [table.name for table in self.story.tables]
        if name not in names:
            raise BadInput(f'there is no table "{name}". {suggest(name, names)}')
        table, entries = self.story.tables[index := names.index(name)], self.entries
        entries = entries[slice(*np.searchsorted(entries.table, [index, index + 1]))]
        if agent is not None:
            entries = entries[slice(*np.searchsorted(entries.agent, [agent, agent + 1]))]
        keys = zip(table.keys, (entries.key, entries.subkey), strict=False)
        shown = {column.name: self.names.show(column, values) for column, values in keys}
        return {"agent": entries.agent.tolist(), **shown, table.value: entries.value.tolist()}


@attrs.frozen(eq=False, repr=False)
class Agent:
    """Each table is an attribute: `agent.lexicon` is {(category, word): strength}.

    A table with one key is {key: value}, and one with none is the value, or None.
    """

    state: State
    number: int

    @property
    def group(self) -> str:
        groups = self.state.groups.items()
        return next(name for name, parts in groups if any(self.number in part for part in parts))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "state":
            raise AttributeError(name)
        try:
            _, *keys, values = self.state.table(name, self.number).values()
        except BadInput as error:
            raise AttributeError(error) from None
        if not keys:
            return values[0] if values else None
        return dict(zip(keys[0] if len(keys) == 1 else zip(*keys), values))  # noqa: B905
