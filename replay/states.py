"""A replayed state: its tables, its language, and the game that led to it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ..kernel.state import Agent, State
from ..kernel.story import Table
from .frames import Frame, titled
from .trails import Trail

if TYPE_CHECKING:
    from .run import LoggedRun

_PROFILE_WIDTH = 8


def profiled(table: Table, labels: Mapping[str, Sequence[Any]]) -> bool:
    """Whether its second key is one of a few named things, as a prototype's channels are."""
    if len(table.keys) < 2 or table.keys[1].kind not in ("integer", "choice"):
        return False
    named = table.keys[1].choices or labels.get(table.keys[1].name, ())
    return 0 < len(named) <= _PROFILE_WIDTH and table.keys[0].name not in named


@attrs.frozen(eq=False, repr=False, slots=False)
class StateView(State):
    run: "LoggedRun" = attrs.field(kw_only=True)

    def agent(self, number: int) -> "AgentView":
        return AgentView(self, super().agent(number).number)

    def table(self, name: str, agent: int | None = None) -> Frame:
        return Frame(super().table(name, agent))

    def as_trail(self) -> Trail:
        """The changes that would build it."""
        nothing = np.full(len(self.entries), np.nan)
        return Trail(self.run, self.run.leg_at(self.step), self.entries, nothing)

    @property
    def game(self) -> dict[str, Any] | None:
        """The game just played, with its `sentence`. There is none at step 0."""
        for game in self.run.played(self.step, self.step).rows():
            return game | {"sentence": self.run.tell(game)}
        return None

    @property
    def shares_meanings(self) -> bool:
        """Whether two agents name one meaning. Where meanings are private, none has a share."""
        if (table := self.story.naming) is None:
            return False
        entries = self.entries[self.entries.table == self.story.tables.index(table)]
        _, first, which = np.unique(entries.key, return_index=True, return_inverse=True)
        return bool((entries.agent != entries.agent[first][which]).any())

    def language(self) -> Frame:
        """For each meaning, the share of agents whose strongest word is each word.

        An agent with tied words is divided between them. Empty if the game has no words.
        """
        table = self.story.naming
        if table is None:
            return Frame()
        entries = self.entries[self.entries.table == self.story.tables.index(table)]
        opens = np.ones(len(entries), bool)
        opens[1:] = (entries.agent[1:] != entries.agent[:-1]) | (
            entries.key[1:] != entries.key[:-1]
        )
        slot = np.cumsum(opens) - 1  # one for each agent and meaning
        top = entries.value == np.maximum.reduceat(entries.value, np.flatnonzero(opens))[slot]
        weights = 1 / np.bincount(slot[top])[slot[top]]
        said = np.column_stack([entries.key[top], entries.subkey[top]]).astype(np.int64)
        # One number for each pair, since `unique` is six times as slow on rows.
        sense, word = (np.unique(column, return_inverse=True)[1] for column in said.T)
        _, first, which = np.unique(
            sense * len(word) + word, return_index=True, return_inverse=True
        )
        pairs = said[first]
        shares = np.bincount(which.ravel(), weights, len(pairs)) / self.size
        order = np.lexsort((-shares, pairs[:, 0]))
        keys = zip(table.keys, pairs[order].T, strict=True)
        shown = {column.name: self.names.show(column, values) for column, values in keys}
        return Frame(shown, share=shares[order].tolist())

    def to_json(self, agent: int | None = None) -> dict[str, Any]:
        chosen = self.agents if agent is None else [self.agent(agent)]
        labels = self.names.labels.get("agent")
        agents = {
            each.number: {"agent": each.number, "group": each.group}
            | ({"label": labels[each.number]} if labels else {})
            | {table.name: [] for table in self.story.tables}
            for each in chosen
        }
        for table in self.story.tables:
            for row in self.table(table.name, agent).rows():
                agents[row.pop("agent")][table.name].append(row)
        head = {"run": self.run.number, "step": self.step, "game": self.game}
        language = {"language": self.language().rows()} if agent is None else {}
        return head | language | {"agents": list(agents.values())}

    def _frames(self) -> dict[str, Frame]:
        where = f"run {self.run.number}, step {self.step:,}"
        tables = {f"{t.name.capitalize()}, {where}": self.table(t.name) for t in self.story.tables}
        return ({f"Language, {where}": self.language()} if self.shares_meanings else {}) | tables

    def __repr__(self) -> str:
        return titled(self._frames(), as_html=False)

    def _repr_html_(self) -> str:
        return titled(self._frames(), as_html=True)


@attrs.frozen(eq=False, repr=False)
class AgentView(Agent):
    def tables(self) -> dict[str, Frame]:
        found = {t.name: self.state.table(t.name, self.number) for t in self.state.story.tables}
        return {
            name: Frame({key: column for key, column in table.items() if key != "agent"})
            for name, table in found.items()
        }

    def compact(self) -> dict[str, Frame]:
        """For people: the tables, with a profile such as a prototype on one row."""
        frames = self.tables()
        for table in self.state.story.tables:
            if profiled(table, self.state.names.labels):
                rows: dict[Any, dict[str, Any]] = {}
                for key, label, value in zip(*frames[table.name].values(), strict=True):
                    rows.setdefault(key, {table.keys[0].name: key})[str(label)] = value
                frames[table.name] = Frame.of(list(rows.values())) or frames[table.name]
        return frames

    def _frames(self) -> dict[str, Frame]:
        where = f"of agent {self.number} at step {self.state.step:,}"
        return {f"{name.capitalize()} {where}": frame for name, frame in self.compact().items()}

    def __repr__(self) -> str:
        return titled(self._frames(), as_html=False)

    def _repr_html_(self) -> str:
        return titled(self._frames(), as_html=True)
