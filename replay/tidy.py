"""The four tidy tables of an export: their columns, and each run's rows in batches."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from ..kernel.errors import BadInput
from ..kernel.log.formats import SPAN
from ..kernel.story import Column
from .cells import Cells, Coded, coded
from .measures import read_measures
from .run import LoggedRun
from .trails import key_column, trails

Batch = dict[str, Cells]
Types = dict[str, set[type]]
"""For each column, the types of the values that it may hold."""

HEAD = ("run", "experiment", "game", "condition", "repeat")


@attrs.frozen
class Steps:
    """A range, or just the `chosen` steps."""

    first: int = 0
    last: int | None = None
    every: int | None = None
    chosen: Sequence[int] = ()

    def __attrs_post_init__(self) -> None:
        if min(self.first, *self.chosen, 0) < 0:
            raise BadInput("steps are numbered from 0.")
        if self.last is not None and self.last < self.first:
            raise BadInput(f"the steps from {self.first} to {self.last} run backwards.")
        if self.every is not None and self.every < 1:
            raise BadInput(f"every must be at least 1, not {self.every}.")
        if self.chosen and (self.first or self.last is not None or self.every):
            raise BadInput("choose either single steps or a range of steps, but not both.")

    def end(self, run: LoggedRun) -> int:
        return run.games if self.last is None else min(self.last, run.games)

    def ranges(self, run: LoggedRun) -> list[tuple[int, int]]:
        found = [(step, step) for step in sorted(set(self.chosen))] or [(self.first, self.end(run))]
        return [(first, last) for first, last in found if first <= last <= run.games]

    def windows(self, run: LoggedRun) -> Iterator[tuple[int, int]]:
        """The ranges, cut where blocks end, so that none is read twice."""
        size = SPAN[run.settings["keep"]]
        for first, last in self.ranges(run):
            while first <= last:
                end = min(last, (max(first - 1, 0) // size + 1) * size)
                yield first, end
                first = end + 1

    def points(self, run: LoggedRun) -> Iterator[int]:
        """For states. With no `every`, a range stands for its last step."""
        for first, last in self.ranges(run):
            yield from range(first, last + 1, self.every) if self.every else [last]


def _types(run: LoggedRun, column: Column) -> set[type]:
    if column.kind in ("word", "choice"):
        return {str}
    labels = [run.names_at(leg).labels.get(column.name, ()) for leg in run.legs]
    found = {type(label) for each in labels for label in each if column.kind == "integer"}
    return found or {float if column.kind == "number" else int}


def _agent_labels(run: LoggedRun) -> Sequence[Any]:
    return run.names_at(run.leg_at(run.games)).labels.get("agent", ())


def _agent_types(run: LoggedRun, name: str) -> Types:
    labels = set(map(type, _agent_labels(run)))
    return {name: {int}} | ({f"{name}_label": labels} if labels else {})


def _key_types(run: LoggedRun) -> Types:
    found: Types = {}
    for key in (key for table in run.story.tables for key in table.keys):
        found.setdefault(key_column(key.name), set()).update(_types(run, key))
    return found


def _labelled(run: LoggedRun, batch: Batch, *agents: str) -> Batch:
    if labels := _agent_labels(run):
        for name in agents:
            cells = coded(batch[name])
            shown = [None if agent is None else labels[agent] for agent in cells.values]
            batch[f"{name}_label"] = Coded(shown, cells.codes)
    return batch


def _game_column(name: str) -> str:
    return f"row.{name}" if name in HEAD else name


class Games:
    def types(self, run: LoggedRun) -> Types:
        own = {_game_column(c.name): _types(run, c) for c in run.story.columns[2:]}
        return {"step": {int}} | _agent_types(run, "speaker") | _agent_types(run, "hearer") | own

    def batches(self, run: LoggedRun, steps: Steps) -> Iterator[Batch]:
        for first, last in steps.windows(run):
            batch = {_game_column(n): cells for n, cells in run.game_columns(first, last).items()}
            yield _labelled(run, batch, "speaker", "hearer")


class ChangeRows:
    def types(self, run: LoggedRun) -> Types:
        return (
            {"step": {int}, **_agent_types(run, "agent"), "table": {str}, **_key_types(run)}
            | {"before": {float}, "after": {float}, "cause": {str}, "rule": {str}, "role": {str}}
            | {**_agent_types(run, "partner"), "outcome": {str}}
        )

    def batches(self, run: LoggedRun, steps: Steps) -> Iterator[Batch]:
        for first, last in steps.ranges(run):
            for trail in trails(run, first, last):
                for part in trail.parts(2**16):
                    yield _labelled(run, part.columns(), "agent", "partner")


class Measures:
    def types(self, run: LoggedRun) -> Types:
        return {"step": {int}, "name": {str}, "value": {float}}

    def batches(self, run: LoggedRun, steps: Steps) -> Iterator[Batch]:
        for rows in read_measures(run.store, ((run.number, *each) for each in steps.windows(run))):
            if len(rows):
                ids, codes = np.unique(rows[:, 1], return_inverse=True)
                names = Coded(list(map(run.store.measure_name, ids.tolist())), codes)
                yield {"step": rows[:, 0].astype(int), "name": names, "value": rows[:, 2]}


class States:
    def types(self, run: LoggedRun) -> Types:
        head = {"step": {int}, **_agent_types(run, "agent"), "table": {str}}
        return head | _key_types(run) | {"value": {float}}

    def batches(self, run: LoggedRun, steps: Steps) -> Iterator[Batch]:
        for state in run.states(steps.points(run)):
            for part in state.as_trail().parts(2**16):
                yield _labelled(run, part.points(state.step), "agent")


SHEETS = {"games": Games(), "changes": ChangeRows(), "measures": Measures(), "state": States()}
