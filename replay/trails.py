"""Changes with all that the log leaves implicit: the value before, the rule, and the game."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ..kernel.log.formats import Changes
from ..kernel.log.schema import Leg, Recipe
from ..kernel.story import Story
from .cells import Cells, Coded, coded, listed, only_where

if TYPE_CHECKING:
    from .run import LoggedRun

Chooser = Callable[[Changes], np.ndarray]
"""Marks some of the changes."""

ROLES = ("speaker", "hearer", "bystander")
_RECORDS_AT_ONCE = 2048
_BLOCKS_AT_ONCE, _CHANGES_AT_ONCE = 128, 2**15


@attrs.frozen(eq=False)
class Trail:
    """Some changes of one leg, in order."""

    run: "LoggedRun"
    leg: Leg
    changes: Changes
    before: np.ndarray
    """NaN for a new entry."""

    def __len__(self) -> int:
        return len(self.changes)

    def __getitem__(self, which: Any) -> "Trail":
        return Trail(self.run, self.leg, self.changes[which], self.before[which])

    @property
    def recipe(self) -> Recipe:
        return self.run.store.setup(self.leg.setup)[0]

    @property
    def story(self) -> Story:
        return self.run.story

    @property
    def makes_or_removes(self) -> np.ndarray:
        return np.isnan(self.before) | np.isnan(self.changes.value)

    def parts(self, size: int) -> Iterator["Trail"]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def _owners(self) -> dict[str, Cells]:
        agent = self.changes.agent.astype(np.int64)
        table = Coded([table.name for table in self.story.tables], self.changes.table)
        return {"agent": agent, "table": table}

    def keys(self) -> dict[str, Coded]:
        """A column for each key's name, empty where a table has no such key."""
        found: dict[str, tuple[list[Any], np.ndarray]] = {}
        for index, table in enumerate(self.story.tables):
            own = self.changes.table == index
            for column, keys in zip(table.keys, (self.changes.key, self.changes.subkey)):  # noqa: B905
                values, codes = found.setdefault(column.name, ([None], np.zeros(len(own), int)))
                shown = coded(self.run.spell(self.leg, column, keys[own]))
                codes[own] = shown.codes.astype(int) + len(values)
                values += shown.values
        return {name: Coded(*column) for name, column in found.items()}

    def rules(self) -> Coded:
        """The rule behind each cause, in the agent's own group."""
        parts, groups = self.recipe.parts, self.recipe.group_rows
        names, sources = list(self.recipe.groups), []
        for cause in self.story.causes:
            common = parts.get(cause.rule or "")
            sources += [parts.get(f"groups.{name}.{cause.rule}", common) for name in names]
        at = np.searchsorted([first for first, _, _ in groups], self.changes.agent, "right") - 1
        group = np.array([names.index(name) for _, _, name in groups])[at]
        codes = self.changes.cause.astype(int) * len(names) + group
        return Coded([source and source.use for source in sources], codes)

    def reasons(self) -> dict[str, Cells]:
        """The columns from `before` to `outcome`."""
        playing = self.changes.playing.astype(bool)
        agent, games = self.changes.agent[playing], self.run.rows_at(self.changes.step[playing])
        spoke = agent == games["speaker"]
        role = np.where(spoke, 0, np.where(agent == games["hearer"], 1, 2))
        outcome = self.run.spell(self.leg, self.story.columns[2], games["outcome"])
        return {
            "before": self.before,
            "after": self.changes.value,
            "cause": Coded([cause.name for cause in self.story.causes], self.changes.cause),
            "rule": self.rules(),
            "role": only_where(playing, Coded(ROLES, role)),
            "partner": only_where(playing, np.where(spoke, games["hearer"], games["speaker"])),
            "outcome": only_where(playing, outcome),
        }

    def points(self, step: int | None = None) -> dict[str, Cells]:
        """Flat, with a column for each key, and last the new `value`. `step` dates a state."""
        steps = self.changes.step if step is None else np.full(len(self), step)
        keys = {key_column(name): cells for name, cells in self.keys().items()}
        return {"step": steps, **self._owners(), **keys, "value": self.changes.value}

    def columns(self) -> dict[str, Cells]:
        """Flat, with the reasons."""
        return {n: cells for n, cells in self.points().items() if n != "value"} | self.reasons()

    def records(self) -> Iterator[dict[str, Any]]:
        """As `audit --json` prints them."""
        key_names = {table.name: [key.name for key in table.keys] for table in self.story.tables}
        labels = self.run.names_at(self.leg).labels.get("agent")
        for part in self.parts(_RECORDS_AT_ONCE):
            keys = {name: listed(cells) for name, cells in part.keys().items()}
            columns = {"step": part.changes.step, **part._owners()}
            columns |= {"key": np.arange(len(part)), **part.reasons()}
            for row in zip(*map(listed, columns.values()), strict=True):
                record = dict(zip(columns, row, strict=True))
                at, partner = record["key"], record["partner"]
                record["key"] = {name: keys[name][at] for name in key_names[record["table"]]}
                if labels:
                    record["agent_label"] = labels[record["agent"]]
                    record["partner_label"] = None if partner is None else labels[partner]
                yield record


_TAKEN = {
    "run", "game", "condition", "repeat", "step", "agent", "agent_label", "table", "value",
    "before", "after", "cause", "rule", "role", "partner", "partner_label", "outcome", "a", "b",
}  # fmt: skip


def key_column(name: str) -> str:
    """A game may call a key what a flat table already calls something else."""
    return f"key.{name}" if name in _TAKEN else name


def trails(
    run: "LoggedRun", first: int, last: int, entries: Chooser | None = None
) -> Iterator[Trail]:
    """The changes of these steps, in batches of whole steps.

    `entries` must mark all of an entry's changes or none, since each gives the next its `before`.
    """

    def chosen(changes: Changes) -> Changes:
        return changes[np.flatnonzero(entries(changes))] if entries else changes

    held = [chosen(run.entries(first - 1))] if first else []
    blocks = 1  # to a batch: few at first, so that the first lines come at once
    for leg, start, stop in run.stretches(first, last):
        pending, count = [], 0
        for changes in run.changes(start, stop):
            pending.append(chosen(changes))
            count += len(pending[-1])
            # Each batch sorts all that is held, so a large state calls for a large batch.
            if len(pending) >= blocks or count > _CHANGES_AT_ONCE + sum(map(len, held)) // 2:
                yield _trail(run, leg, held, pending)
                blocks, count = min(2 * blocks, _BLOCKS_AT_ONCE), 0
        if pending:
            yield _trail(run, leg, held, pending)


def _trail(run: "LoggedRun", leg: Leg, held: list[Changes], pending: list[Changes]) -> Trail:
    """Moves `pending` into `held`."""
    both, known = Changes.join([*held, *pending]), sum(map(len, held))
    keys = both.subkey, both.key, both.agent, both.table
    order = np.lexsort(keys)
    same = np.logical_and.reduce([key[1:] == key[:-1] for key in (k[order] for k in keys)])
    before, live = np.full(len(both), np.nan), ~np.isnan(both.value)
    before[order[1:][same]] = both.value[order[:-1][same]]
    live[order[:-1][same]] = False
    held[:], pending[:] = [both[order[live[order]]]], []
    return Trail(run, leg, both[known:], before[known:])


def changes_to_word(story: Story, changes: Changes, word: int) -> np.ndarray:
    """Marks the changes to entries that have this word as a key."""
    marked = np.zeros(len(changes), bool)
    for index, table in enumerate(story.tables):
        for column, keys in zip(table.keys, (changes.key, changes.subkey), strict=False):
            if column.kind == "word":
                marked |= (changes.table == index) & (keys == word)
    return marked
