"""Moving games and changes from one story to another, whose rules keep other tables."""

import attrs
import numpy as np

from ..kernel import BadInput
from ..kernel.log.formats import Changes, Span
from ..kernel.parts import Setup
from ..kernel.story import Story
from ..plugins.population.game import GENERATION


def check_retelling(old: Story, new: Story, setup: Setup, step: int) -> None:
    """Raise unless a history told as `old` up to this step can go on as `new`."""
    for what in ("outcomes", "causes"):
        if [e.name for e in getattr(old, what)] != [e.name for e in getattr(new, what)]:
            raise BadInput(f"the game's {what} are no longer those of the run. Play it afresh.")
    tables = {table.name: table for table in old.tables}
    for table in new.tables:
        if tables.get(table.name, table).keys != table.keys:
            raise BadInput(f'the table "{table.name}" no longer has the keys that it had.')
        # An absent note has its declared value, and an absent generation is the first.
        if table.name not in {*tables, *setup.notes, GENERATION.name} and step > 0:
            raise BadInput(
                f'these rules need the table "{table.name}", which the run never kept, so its'
                f" values at step {step} are unknown. Fork from step 0."
            )
    for column in new.columns:
        if column not in old.columns and column.kind != "number" and step > 0:
            raise BadInput(f'the run\'s games have no column "{column.name}". Fork from step 0.')


def retold_changes(changes: Changes, old: Story, new: Story) -> Changes:
    """Tables are matched by name. Changes to a table that `new` lacks are left out."""
    if old.tables == new.tables:
        return changes
    places = {table.name: index for index, table in enumerate(new.tables)}
    table = np.array([places.get(each.name, -1) for each in old.tables])[changes.table]
    return attrs.evolve(changes, table=table)[table >= 0]


def retold_state(state: Changes, old: Story, new: Story) -> Changes:
    return state if old.tables == new.tables else retold_changes(state, old, new).latest()


def retold(span: Span, old: Story, new: Story, keep: str) -> Span:
    if keep == "measures" or span.rows is None or span.changes is None:
        given = [word for word in span.words if word[0] < 0]
        return attrs.evolve(span, rows=None, changes=None, words=given)
    rows = span.rows
    if old.columns != new.columns:
        rows = np.zeros(len(rows), new.row)
        for column in new.columns:
            rows[column.name] = span.rows[column.name] if column in old.columns else np.nan
    return attrs.evolve(span, rows=rows, changes=retold_changes(span.changes, old, new))
