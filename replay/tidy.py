"""The four tidy tables of an export: their columns, and each run's rows in batches."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from ..kernel.errors import BadInput
from ..kernel.story import Column
from .cells import Cells, Coded, coded
from .run import LoggedRun
from .trails import key_column, trails

Batch = dict[str, Cells]
Types = dict[str, set[type]]
"""For each column, the types of the values that it may hold."""

HEAD = ("run", "game", "condition", "repeat")
_STEPS_AT_ONCE = 2**14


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
        for first, last in self.ranges(run):
            for start in range(first, last + 1, _STEPS_AT_ONCE):
                yield start, min(last, start + _STEPS_AT_ONCE - 1)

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
        sql = "SELECT step, name, value FROM measures WHERE run = ? AND step BETWEEN ? AND ?"
        for first, last in steps.windows(run):
            if rows := run.store.query(f"{sql} ORDER BY step", run.number, first, last):
                step, name, value = zip(*rows, strict=True)
                if not set(map(type, value)) <= {float, type(None)}:
                    raise run.store.damaged(f"a measure of run {run.number} is not a number")
                names = coded(np.array(name, str))
                yield {"step": np.array(step), "name": names, "value": np.array(value, float)}


class States:
    def types(self, run: LoggedRun) -> Types:
        head = {"step": {int}, **_agent_types(run, "agent"), "table": {str}}
        return head | _key_types(run) | {"value": {float}}

    def batches(self, run: LoggedRun, steps: Steps) -> Iterator[Batch]:
        for state in run.states(steps.points(run)):
            for part in state.as_trail().parts(2**16):
                yield _labelled(run, part.points(state.step), "agent")


SHEETS = {"games": Games(), "changes": ChangeRows(), "measures": Measures(), "state": States()}
